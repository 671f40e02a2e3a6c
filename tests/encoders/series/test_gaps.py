import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hyperbit.encoders.scales import GAP, TOP
from hyperbit.encoders.series.gaps import bridged
from hyperbit.schema.series import Series

STEP = st.lists(st.sampled_from([GAP, GAP, 0, 5, TOP]), min_size=2, max_size=2)


def bridged_step_by_step(steps):
    known = [n for n, step in enumerate(steps) if set(step) != {GAP}] or [0]
    steps = steps[known[0] : known[-1] + 1]
    held = [
        next((r for r in channel if r != GAP), TOP // 2) for channel in zip(*steps, strict=True)
    ]
    return [
        held := [old if new == GAP else new for old, new in zip(held, step, strict=True)]
        for step in steps
    ]


@given(st.lists(STEP, min_size=1, max_size=12), st.integers(1, 6))
def test_each_window_is_bridged_from_its_own_readings(steps, window):
    ends = np.arange(len(steps), 0, -1)
    starts = np.maximum(ends - window, 0)
    found = bridged(Series(np.array(steps, np.int16), starts, ends))
    assert [found.steps[a:b].tolist() for a, b in zip(found.starts, found.ends, strict=True)] == [
        bridged_step_by_step(steps[a:b]) for a, b in zip(starts, ends, strict=True)
    ]
