"""The talk's memory test: name the token, one of 27, that a reservoir took in d steps ago."""

import argparse
from pathlib import Path

import numpy as np

import hyperbit as hb
from hyperbit.learning.readout import Sums
from hyperbit.learning.ridge import solve_ridge

TOKENS, SIZES, DELAYS = 27, (100, 300, 1000), np.arange(21)
CLIP, BITS = 3, 3  # a neuron holds -3 to 3
WARM_UP, TAUGHT, TESTED = 100, 5000, 2000
SEQUENCE = np.random.default_rng(0).integers(TOKENS, size=WARM_UP + TAUGHT + TESTED)
TRAIN, TEST = np.split(np.arange(WARM_UP, len(SEQUENCE)), [TAUGHT])
TARGETS = np.eye(TOKENS)[SEQUENCE[TRAIN[:, None] - DELAYS]].reshape(TAUGHT, -1)


def accuracies(scores):
    named = scores.reshape(TESTED, len(DELAYS), TOKENS).argmax(axis=-1)
    return (named == SEQUENCE[TEST[:, None] - DELAYS]).mean(axis=0)


def integer_network(neurons):
    states = hb.Reservoir(hb.Space(neurons), CLIP).run(SEQUENCE)
    sums = Sums(neurons, outputs=TARGETS.shape[1])
    sums.add(states[TRAIN], 1000 * TARGETS)  # scores are whole numbers
    return accuracies(sums.solve(penalty=0.1).apply(states[TEST]))


def float_network(neurons):
    """x(n) = tanh(0.9 W x(n-1) + input weights), in float32, with W a ring, which is orthogonal."""
    weights = np.random.default_rng(1).uniform(-0.1, 0.1, (TOKENS, neurons)).astype(np.float32)
    state, states = np.zeros(neurons, np.float32), np.ones((len(SEQUENCE), neurons + 1))
    for step, token in enumerate(SEQUENCE):
        states[step, :-1] = state = np.tanh(0.9 * np.roll(state, 1) + weights[token])
    taught = states[TRAIN]
    return accuracies(states[TEST] @ solve_ridge(taught.T @ taught, taught.T @ TARGETS, 1e-6))


def compare(neurons):
    return {
        "integer": integer_network(neurons),
        "float, equal size": float_network(neurons),
        "float, equal memory": float_network(round(neurons * BITS / 32)),
    }


def draw(path, results):
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 3, figsize=(8, 3), sharey=True, layout="constrained")
    for axes, (neurons, networks) in zip(panels, results.items(), strict=True):
        lines = axes.plot(DELAYS, np.transpose(list(networks.values())), marker=".")
        axes.set(title=f"{neurons:,} neurons", xlabel="delay")
    panels[0].set(ylabel="share of tokens recalled")
    figure.legend(lines, networks, loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw recall by delay")
    figure = parser.parse_args(arguments).figure
    results = {neurons: compare(neurons) for neurons in SIZES}
    print("| neurons | network | delay 5 | 10 | 15 | 20 |\n" + "| --- " * 6 + "|")
    for neurons, networks in results.items():
        for name, shares in networks.items():
            print(f"| {neurons:,} | {name} |", *(f"{share:.2f} |" for share in shares[5::5]))
    if figure:
        draw(figure, results)


if __name__ == "__main__":
    main()
