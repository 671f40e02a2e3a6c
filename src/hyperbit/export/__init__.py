"""Models as C99 for a microcontroller, and what imprecise hardware would do to them."""

from hyperbit.export.costs import Cost, count
from hyperbit.export.footprint import Footprint, measure
from hyperbit.export.imprecise import ImpreciseHardware
from hyperbit.export.project import Exported, export

__all__ = ["Cost", "Exported", "Footprint", "ImpreciseHardware", "count", "export", "measure"]
