"""Models as C99 for a microcontroller, and what imprecise hardware would do to them."""

from hyperbit.export.footprint import Footprint, measure
from hyperbit.export.project import Exported, export

__all__ = ["Exported", "Footprint", "export", "measure"]
