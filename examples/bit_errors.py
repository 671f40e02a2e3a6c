"""Language recognition on imprecise hardware, beside 8-bit linear models with as many faults."""

import argparse
from pathlib import Path

import numpy as np

import hyperbit as hb
from hyperbit.export import ImpreciseHardware
from hyperbit.readers.text import read_text_folder

RATES = (0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4)
DIMS = (1024, 4096, 10_240)
SYMBOLS = 27  # the letters a to z, and anything else


def read(folder):
    pairs = [pair for batch in read_text_folder(folder) for pair in zip(*batch, strict=True)]
    return [text for text, _ in pairs], np.array([label for _, label in pairs])


def grams(text, n):
    letters = np.minimum(np.frombuffer(text.encode(), np.uint8) - np.uint8(ord("a")), SYMBOLS - 1)
    return np.convolve(letters, SYMBOLS ** np.arange(n), "valid")


def linear_accuracies(train, test, n):
    """Naive Bayes on n-gram counts, with each weight in one byte."""
    classes = np.unique(train[1])
    joined = (" ".join(train[0][row] for row in np.flatnonzero(train[1] == c)) for c in classes)
    counts = np.array([np.bincount(grams(text, n), minlength=SYMBOLS**n) for text in joined]) + 0.1
    weights = np.log(counts / counts.sum(axis=1, keepdims=True))
    weights -= weights.mean(axis=0)
    stored = np.rint(weights * 127 / abs(weights).max()).astype(np.int8)
    seen, accuracies = [grams(text, n) for text in test[0]], []
    for rate in RATES:
        cells = hb.Hypervectors.from_packed(stored.view(np.uint8))
        faulty = ImpreciseHardware().damage(cells, rate).packed.view(np.int8).T.copy()
        answers = [faulty[rows].sum(axis=0).argmax() for rows in seen]
        accuracies.append(np.mean(classes[answers] == test[1]))
    return f"8-bit linear, {n}-grams, {stored.nbytes / 1000:.0f} kB", accuracies


def accuracies(model, test, places, stuck=False):
    machines = (ImpreciseHardware(**dict.fromkeys(places, rate), stuck=stuck) for rate in RATES)
    return [np.mean(machine.predict(model, test[0]) == test[1]) for machine in machines]


def draw(path, panels):
    import matplotlib.pyplot as plt

    figure, pair = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    for axes, (title, curves) in zip(pair, panels.items(), strict=True):
        for name, values in curves.items():
            style = "--" if "linear" in name or "stuck" in name else "-"
            axes.plot(100 * np.array(RATES), 100 * np.array(values), style, marker=".", label=name)
        axes.set(title=title, xlabel="faulty bits, %", ylim=(0, 102))
        axes.legend(fontsize="x-small", loc="lower left")
    pair[0].set_ylabel("accuracy, %")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds languages/train and test")
    parser.add_argument("--figure", type=Path, help="where to draw the curves")
    arguments = parser.parse_args()
    train, test = (read(arguments.data / "languages" / part) for part in ("train", "test"))

    by_size = {}
    for dim in DIMS:
        model = hb.Classifier(dim=dim, bits=1).fit(*train)
        name = f"{dim:,} bits a class, {model.device_bytes / 1000:.0f} kB"
        by_size[name] = accuracies(model, test, ["classes"])
    by_size |= (linear_accuracies(train, test, n) for n in (2, 3))
    everywhere = ["items", "query", "classes"]
    by_place = {
        "item memory, flipped": accuracies(model, test, ["items"]),
        "query, flipped": accuracies(model, test, ["query"]),
        "all three, flipped": accuracies(model, test, everywhere),
        "class memory, stuck": accuracies(model, test, ["classes"], stuck=True),
        "all three, stuck": accuracies(model, test, everywhere, stuck=True),
    }
    panels = {"flipped class bits": by_size, f"other faults, at {DIMS[-1]:,} bits": by_place}
    for title, curves in panels.items():
        print(f"| {title} |", *(f"{rate:.0%} |" for rate in RATES))
        print("| --- " * (len(RATES) + 1) + "|")
        for name, values in curves.items():
            print(f"| {name} |", *(f"{100 * value:.1f} |" for value in values))
        print()
    if arguments.figure:
        draw(arguments.figure, panels)


if __name__ == "__main__":
    main()
