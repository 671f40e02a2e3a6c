"""Find where a damaged phrase lies in a sentence, from one vector for each.

A string is the majority of its symbols, each shifted by its position. Shifting the phrase's vector
slides the phrase along the sentence, and the distance dips where the symbols agree.
"""

import argparse
from pathlib import Path

from hyperbit.symbolic.substrings import offset_profile

TEXT = "a string is the majority of its symbols, each shifted by its position in the string"
PHRASES = {"intact": "shifted by its position", "damaged": "shufted by ist pos1tion"}


def draw(path, profiles):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6, 3.2), layout="constrained")
    for name, profile in profiles.items():
        axes.plot(profile.offsets, profile.distances, marker=".", label=f'"{PHRASES[name]}"')
    axes.axvline(TEXT.index(PHRASES["intact"]), color="grey", linestyle=":", label="true offset")
    axes.set(xlabel="offset of the phrase in the sentence", ylabel="distance (chance is 0.5)")
    axes.legend()
    figure.savefig(path, dpi=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, help="where to draw the profiles")
    figure = parser.parse_args(arguments).figure
    profiles = {name: offset_profile(TEXT, phrase) for name, phrase in PHRASES.items()}
    for name, profile in profiles.items():
        print(
            f"{name} phrase, best at offset {profile.best}: distance {profile.distances.min():.3f}"
        )
    if figure:
        draw(figure, profiles)


if __name__ == "__main__":
    main()
