"""What a forecaster returns."""

from typing import Any

import numpy as np

from hyperbit.arrays import Array, Floats


class Forecast(np.ndarray[Any, np.dtype[np.float64]]):
    """An array of forecasts, (steps,) or (steps, series), that also carries its intervals.

    Indexing it and calculating with it give plain arrays and numbers.
    """

    lower: Floats
    upper: Floats
    times: Array | None
    """The datetime64 of each step, if the series had dates."""

    def __new__(
        cls, values: Floats, lower: Floats, upper: Floats, times: Array | None = None
    ) -> "Forecast":
        forecast = np.asarray(values).view(cls)
        forecast.lower, forecast.upper, forecast.times = lower, upper, times
        return forecast

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Forecast) and source.shape == self.shape:
            vars(self).update(vars(source))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __reduce__(self) -> Any:
        if not vars(self):
            return np.asarray(self).__reduce__()
        return Forecast, (np.asarray(self), self.lower, self.upper, self.times)
