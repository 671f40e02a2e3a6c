"""Fault detection and isolation: is something wrong, which fault is it, and which sensors show it?"""

from hyperbit.models.faults.model import FaultMonitor
from hyperbit.models.faults.stream import Stream, Verdicts

__all__ = ["FaultMonitor", "Stream", "Verdicts"]
