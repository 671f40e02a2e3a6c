"""Simulated honey bees learn "one above the other" and "the figures differ" in 30 trials.

Each trial shows two pairs of unlike figures. The pair that is one above the other gives sugar, and
the pair side by side gives quinine. The tests that follow use figures never seen, and no rewards.
For the control bees, a coin decides between sugar and quinine.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

from hyperbit.symbolic import EpisodicMemory, Template, Vocabulary

BEES = 200
TRIALS = 30
TEMPERATURE = 0.3
SUGAR, QUININE = 1, -1
TRAINING = (["ring", "cross", "bars"], ["blue", "yellow", "violet"])
NOVEL = (["star", "wedge", "grid"], ["black", "grey", "white"])
# Each test sets the right scene against the wrong one: a relation, and whether the figures differ.
TESTS = {
    "above or beside, figures differ": [("above", True), ("beside", True)],
    "above or beside, figures alike": [("above", False), ("beside", False)],
    "differ or alike, above": [("above", True), ("above", False)],
    "differ or alike, beside": [("beside", True), ("beside", False)],
}

template = Template(Vocabulary())


@functools.cache
def episode(relation, shapes, colours):
    figures = ({"shape": s, "colour": c} for s, c in zip(shapes, colours, strict=True))
    return template.fill(relation, *figures)


def scene(random, features, relation, differ):
    drawn = (random.permutation(values).tolist() for values in features)
    return episode(relation, *((first, second if differ else first) for first, second, _ in drawn))


def fly(bee, random, features, kinds):
    """Show a right and a wrong scene on random sides. Return the choice, and if it was right."""
    sides = random.permutation(2)
    scenes = [scene(random, features, *kinds[side]) for side in sides]
    choice = bee.choose(scenes)
    return scenes[choice], sides[choice] == 0


def live(seed, shuffled):
    """Return whether one bee chose rightly in each trial, and then in each test."""
    random = np.random.default_rng(seed)
    bee = EpisodicMemory(template.vocabulary.space, temperature=TEMPERATURE, seed=seed)
    results = []
    for _ in range(TRIALS):
        chosen, right = fly(bee, random, TRAINING, [("above", True), ("beside", True)])
        sweet = random.integers(2) if shuffled else right
        bee.learn(chosen, SUGAR if sweet else QUININE)
        results.append(right)
    return results + [fly(bee, random, NOVEL, kinds)[1] for kinds in TESTS.values()]


def draw(path, groups):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6, 3.2), layout="constrained")
    for name, shares in groups.items():
        axes.plot(range(1, TRIALS + 1), 100 * shares[:TRIALS], marker=".", label=name)
    axes.axhline(50, color="grey", linestyle=":")
    axes.set(xlabel="trial", ylabel=f"right choices, % of {BEES} bees", ylim=(30, 103))
    axes.legend()
    figure.savefig(path, dpi=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw the learning curve")
    figure = parser.parse_args(arguments).figure
    groups = {
        name: np.mean([live(seed, shuffled) for seed in range(BEES)], axis=0)
        for name, shuffled in {"trained": False, "shuffled rewards": True}.items()
    }
    rows = {f"trials {t + 1}-{t + 5}": slice(t, t + 5) for t in range(0, TRIALS, 5)}
    rows |= {f"test: {name}": TRIALS + number for number, name in enumerate(TESTS)}
    print(f"| right choices of {BEES} bees | {' | '.join(groups)} |\n| --- | --- | --- |")
    for name, index in rows.items():
        print(f"| {name} |", *(f"{np.mean(shares[index]):.1%} |" for shares in groups.values()))
    if figure:
        draw(figure, groups)


if __name__ == "__main__":
    main()
