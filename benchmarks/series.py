"""Series beside aeon's MiniRocket, and windows of forearm EMG beside a random forest."""

import functools
from itertools import pairwise

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from sklearn.ensemble import RandomForestClassifier

import hyperbit as hb
from harness import parse_arguments, print_table, race
from hyperbit.readers.series import read_series
from hyperbit.readers.tables import read_table

SEEDS = range(3)
WINDOWS = (16, 64, 256)
REST = 1


def read_set(folder):
    return [read_series(folder / f"{folder.name}_{part}.ts") for part in ("TRAIN", "TEST")]


def for_aeon(*parts):
    """MiniRocket takes (examples, channels, steps) of one length, so zeros are appended."""
    steps = max(len(one) for series, _ in parts for one in series)
    return [
        (np.array([np.pad(one, ((0, steps - len(one)), (0, 0))).T for one in series]), np.array(y))
        for series, y in parts
    ]


def percent(share):
    return f"{100 * share:.1f}"


def archive(folder):
    names, scores = [], []
    for path in sorted(path for path in folder.iterdir() if path.is_dir()):
        train, test = read_set(path)
        padded_train, padded_test = for_aeon(train, test)
        ours = [hb.Classifier(seed=seed).fit(*train).score(*test) for seed in SEEDS]
        small = hb.Classifier(max_bytes=8192).fit(*train).score(*test)
        theirs = MiniRocketClassifier(random_state=0).fit(*padded_train).score(*padded_test)
        names.append(path.name)
        scores.append([*ours, small, theirs])
    rows = zip([*names, "mean"], [*scores, np.mean(scores, axis=0)], strict=True)
    header = ["test accuracy, %", *(f"seed {seed}" for seed in SEEDS), "in 8 kB", "MiniRocket"]
    print_table(header, [[name, *map(percent, row)] for name, row in rows])


def split_in_time(labels):
    """Flag the rows to train on: the first half of the time that each gesture is practised."""
    gestures = np.unique(labels[labels != REST])
    ends = [0, *(np.flatnonzero(labels == gesture)[-1] + 1 for gesture in gestures[:-1])]
    is_early = np.zeros(len(labels), bool)
    for start, end in pairwise([*ends, len(labels)]):
        middle = (start + end) // 2
        is_early[start : middle + np.argmax(labels[middle:] == REST)] = True
    return is_early


def rolling(values, window):
    """Each row's mean and spread of the last `window` rows, the usual features for a forest."""
    windows = np.lib.stride_tricks.sliding_window_view
    padded = np.pad(values, ((window - 1, 0), (0, 0)), "edge")
    mean, square = (windows(padded**power, window, axis=0).mean(axis=2) for power in (1, 2))
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0))])


def emg(path):
    table = read_table(path)
    values = table.numbers(table.drop(["label"]).names)
    labels = table.column("label").numbers().astype(int)
    is_early = split_in_time(labels)
    X, y, later, truth = values[is_early], labels[is_early], values[~is_early], labels[~is_early]
    changes = np.flatnonzero(np.diff(truth, prepend=-1))
    age = np.arange(len(truth)) - changes.repeat(np.diff([*changes, len(truth)]))

    rows = []
    for window in (None, *WINDOWS):
        is_right = hb.Classifier(window=window).fit(X, y).predict(later) == truth
        forest = RandomForestClassifier(random_state=0).fit(rolling(X, window or 1)[::8], y[::8])
        is_forest_right = forest.predict(rolling(later, window or 1)) == truth
        settled = age >= (window or 1) - 1
        shares = (f[rows].mean() for rows in (..., settled) for f in (is_right, is_forest_right))
        rows.append([window or "none", *map(percent, shares)])
    header = ["window", "all rows, %", "forest", "windows of one label, %", "forest"]
    print(f"{len(y):,} rows to train on, {len(truth):,} to test on\n")
    print_table(header, rows)


def timings(folder):
    train, test = read_set(folder)
    padded_train, padded_test = for_aeon(train, test)
    ours, theirs = hb.Classifier(), MiniRocketClassifier(random_state=0)
    call = functools.partial
    jobs = {
        f"train on {len(train[0])}": [call(ours.fit, *train), call(theirs.fit, *padded_train)],
        f"predict {len(test[0])}": [
            call(ours.predict, test[0]),
            call(theirs.predict, padded_test[0]),
        ],
        "predict one": [call(ours.predict, test[0][:1]), call(theirs.predict, padded_test[0][:1])],
    }
    rows = [
        [job, *(f"{1000 * best:,.1f}" for best in race(dict(enumerate(runs)), 3).values())]
        for job, runs in jobs.items()
    ]
    print_table([f"{folder.name}, ms", "hyperbit", "MiniRocket"], rows)


def main():
    arguments = parse_arguments(__doc__, timings="measure speed, and not accuracy")
    if arguments.timings:
        timings(arguments.data / "timeseries" / "SwedishLeaf")
    else:
        archive(arguments.data / "timeseries")
        emg(arguments.data / "emg" / "subject5.csv.gz")


if __name__ == "__main__":
    main()
