"""The longest exact common substring, by a search over lengths."""

from itertools import cycle

import numpy as np

from hyperbit.symbolic.substrings.alignment import Alignment, align
from hyperbit.symbolic.substrings.pairing import is_in_sorted, sift
from hyperbit.symbolic.substrings.texts import Text
from hyperbit.symbolic.substrings.windows import Signatures


def find_longest(a: Text, b: Text, signatures: Signatures) -> Alignment | None:
    """Return a longest common substring, or None if the texts share no letter."""
    too_long = min(len(a), len(b))
    best = _find_any(a, b, signatures)
    if best is None:
        too_long = signatures.length
        signatures = Signatures.of(a.letters, b.letters, 1)
        best = _find_any(a, b, signatures)
    # Asking for one more letter usually ends the search; the bold steps bound how long it can be.
    bold = cycle((False, True))
    while best and (known := len(best.a)) + 1 < too_long:
        signatures = signatures.lengthen(known)
        length = min(2 * known, (known + too_long) // 2) if next(bold) else known + 1
        if longer := _find_any(a, b, signatures.lengthen(length)):
            best = longer
        else:
            too_long = length
    return best


def _find_any(a: Text, b: Text, signatures: Signatures) -> Alignment | None:
    """Return a common substring at least as long as the signatures, if there is one."""
    sifted_a, sifted_b = sift(signatures.a, signatures.b)
    few, many = sorted((np.sort(signatures.a[sifted_a]), np.sort(signatures.b[sifted_b])), key=len)
    for shared in few[is_in_sorted(few, many)]:
        places_b = np.flatnonzero(signatures.b == shared)
        for i in np.flatnonzero(signatures.a == shared):
            for j in places_b:
                found = align(a, b, int(i), int(j), exact=True)
                if len(found.a) >= signatures.length:
                    return found
    return None
