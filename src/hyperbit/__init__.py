"""Hyperdimensional computing: learn from few examples, then run bit for bit on a microcontroller.

Names are imported when first used, so that the command line starts without NumPy.
"""

from typing import TYPE_CHECKING, Any

from hyperbit.errors import HyperbitError

if TYPE_CHECKING:
    from hyperbit.core import cpu, theory
    from hyperbit.core.accumulator import Accumulator
    from hyperbit.core.algebra import bind, bundle, distance, pairwise_distances, permute
    from hyperbit.core.hypervectors import Hypervectors, stack
    from hyperbit.core.memory import ItemMemory, Match
    from hyperbit.core.space import Space
    from hyperbit.encoders.levels import LevelEncoder
    from hyperbit.encoders.ngrams import NgramEncoder
    from hyperbit.loading import load

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "core": ["cpu", "theory"],
    "core.accumulator": ["Accumulator"],
    "core.algebra": ["bind", "bundle", "distance", "pairwise_distances", "permute"],
    "core.hypervectors": ["Hypervectors", "stack"],
    "core.memory": ["ItemMemory", "Match"],
    "core.space": ["Space"],
    "encoders.levels": ["LevelEncoder"],
    "encoders.ngrams": ["NgramEncoder"],
    "encoders.reservoir": ["Reservoir"],
    "loading": ["load"],
    "models.classifier": ["Classifier"],
    "models.faults": ["FaultMonitor"],
    "models.forecaster": ["Forecaster"],
    "symbolic.automata": ["Automaton"],
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hyperbit' has no attribute {name!r}")
    module = __import__(f"hyperbit.{_MODULES[name]}", fromlist=[name])
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
