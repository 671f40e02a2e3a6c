"""The graph neuron recalls noisy 5×7 letters, beside nearest neighbour on the raw pixels."""

import argparse
from pathlib import Path

import numpy as np

import hyperbit as hb
from hyperbit.encoders.neuron import GraphNeuron

FONT = """
.###. ####. .###. ###.. ##### ##### .###. #...# .###. ..### #...# #.... #...#
#...# #...# #...# #..#. #.... #.... #...# #...# ..#.. ...#. #..#. #.... ##.##
#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ...#. #.#.. #.... #.#.#
##### ####. #.... #...# ####. ####. #.### ##### ..#.. ...#. ##... #.... #.#.#
#...# #...# #.... #...# #.... #.... #...# #...# ..#.. ...#. #.#.. #.... #...#
#...# #...# #...# #..#. #.... #.... #...# #...# ..#.. #..#. #..#. #.... #...#
#...# ####. .###. ###.. ##### #.... .#### #...# .###. .##.. #...# ##### #...#

#...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# #####
#...# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....#
##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#.
#.#.# #...# ####. #...# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#..
#..## #...# #.... #.#.# #.#.. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#...
#...# #...# #.... #..#. #..#. ....# ..#.. #...# .#.#. ##.## #...# ..#.. #....
#...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. #####
"""
LETTERS = np.array(
    [
        [pixel == "#" for pixel in "".join(rows)]
        for block in FONT.strip().split("\n\n")
        for rows in zip(*map(str.split, block.splitlines()), strict=True)
    ]
)
FLIPS = (1, 3, 5, 7, 9)
QUERIES, EXAMPLES = 40, 15  # of each letter
neuron = GraphNeuron(hb.Space(10_000), neurons=35, alphabet=(False, True))


def noisy(random, copies, flips):
    """Return copies of every letter with so many pixels flipped, and which letter each is."""
    labels = np.arange(len(LETTERS)).repeat(copies)
    return LETTERS[labels] ^ (random.random((len(labels), 35)).argsort(axis=1) < flips), labels


def recall(stored, queries):
    memory = hb.ItemMemory(neuron.space)
    memory.add(range(len(LETTERS)), stored)
    return memory.nearest(queries).names[:, 0]


def nearest(stored, queries):
    stored = stored.astype(float)
    return (np.square(stored).sum(axis=1) - 2 * queries @ stored.T).argmin(axis=1)


def accuracies(flips):
    random = np.random.default_rng(flips)
    (examples, taught), (queries, wanted) = (noisy(random, n, flips) for n in (EXAMPLES, QUERIES))
    vectors, asked = neuron.encode(examples), neuron.encode(queries)
    bundles = [hb.bundle(vectors[taught == letter]) for letter in range(len(LETTERS))]
    means = examples.reshape(len(LETTERS), EXAMPLES, 35).mean(axis=1)
    answers = {
        "one shot: graph neuron": recall(neuron.encode(LETTERS), asked),
        "one shot: nearest pixels": nearest(LETTERS, queries),
        "noisy examples: graph neuron": recall(bundles, asked),
        "noisy examples: nearest pixels": taught[nearest(examples, queries)],
        "noisy examples: nearest mean": nearest(means, queries),
    }
    return {name: 100 * np.mean(found == wanted) for name, found in answers.items()}


def draw(path, results):
    import matplotlib.pyplot as plt

    layout = [[str(flips) for flips in FLIPS], ["chart"] * len(FLIPS)]
    figure, axes = plt.subplot_mosaic(
        layout, figsize=(6, 4.4), height_ratios=(1, 4), layout="constrained"
    )
    for flips in FLIPS:
        letter = noisy(np.random.default_rng(flips), 1, flips)[0][0]
        axes[str(flips)].imshow(letter.reshape(7, 5), cmap="Greys")
        axes[str(flips)].set(xticks=[], yticks=[])
    for name, style in zip(results[0], ("C0o-", "C0x--", "C1o-", "C1x--", "C1+:"), strict=True):
        axes["chart"].plot(FLIPS, [result[name] for result in results], style, label=name)
    axes["chart"].set(
        xlabel="pixels flipped, of 35", ylabel="recalled, %", xticks=FLIPS, xlim=(0, 10)
    )
    axes["chart"].legend()
    figure.savefig(path, dpi=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw the accuracies")
    figure = parser.parse_args(arguments).figure
    results = [accuracies(flips) for flips in FLIPS]
    print("| recalled, %, by pixels flipped |", *(f"{flips} |" for flips in FLIPS))
    print("| --- " * (1 + len(FLIPS)) + "|")
    for name in results[0]:
        print(f"| {name} |", *(f"{result[name]:.1f} |" for result in results))
    if figure:
        draw(figure, results)


if __name__ == "__main__":
    main()
