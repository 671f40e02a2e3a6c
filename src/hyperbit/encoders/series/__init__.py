"""The classifier's encoders for series, and for windows of a long table."""

from hyperbit.encoders.series.encoder import SeriesEncoder, WindowEncoder

__all__ = ["SeriesEncoder", "WindowEncoder"]
