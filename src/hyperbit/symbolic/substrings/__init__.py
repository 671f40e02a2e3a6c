"""Passages that two texts share. Hypervectors propose them, and the characters decide."""

from hyperbit.symbolic.substrings.profile import Profile, encode_string, offset_profile
from hyperbit.symbolic.substrings.results import Matches, Passage
from hyperbit.symbolic.substrings.search import match
from hyperbit.symbolic.substrings.texts import Sequences

__all__ = [
    "Matches",
    "Passage",
    "Profile",
    "Sequences",
    "encode_string",
    "match",
    "offset_profile",
]
