"""Made-up series and recordings, whose classes differ only in how they move."""

import numpy as np

PERIODS = {"slow": 24, "medium": 12, "fast": 6}


def wave(random, label, steps, channels=2):
    """Channel 0 is a noisy sine of the label's period, and the others are noise."""
    values = random.normal(0, 0.2, (steps, channels))
    values[:, 0] += np.sin(2 * np.pi * (np.arange(steps) / PERIODS[label] + random.random()))
    return values


def waves(count, seed=0, channels=2):
    """Return series of unequal lengths, and their labels."""
    random = np.random.default_rng(seed)
    labels = [list(PERIODS)[place % 3] for place in range(count)]
    return [wave(random, label, random.integers(40, 80), channels) for label in labels], labels


def recording(runs, seed=0):
    """Return the columns of a long table, in which each label lasts 150 rows."""
    random = np.random.default_rng(seed)
    labels = [list(PERIODS)[place % 3] for place in range(runs)]
    values = np.concatenate([wave(random, label, 150) for label in labels])
    return {"sway": values[:, 0], "hum": values[:, 1], "label": np.repeat(labels, 150)}
