"""How many damaged passages `match` finds, and how many it reports in unrelated texts."""

import string
from random import Random

from harness import parse_arguments, print_table
from hyperbit.readers.fasta import read_fasta
from hyperbit.symbolic.substrings import match
from planting import GAPS, MIXED, SUBSTITUTIONS, count_found

ROUNDS, PASSAGES = 5, 200
CASES = {
    "10% substitutions": (200, 0.1, SUBSTITUTIONS),
    "10% substitutions, evenly spaced": (200, 0.1, SUBSTITUTIONS, True),
    "5% mixed edits": (200, 0.05, MIXED),
    "5% gaps, evenly spaced": (200, 0.05, GAPS, True),
    "10% mixed edits": (200, 0.1, MIXED),
    "15% substitutions": (200, 0.15, SUBSTITUTIONS),
    "20% substitutions": (200, 0.2, SUBSTITUTIONS),
    "10% substitutions, short": (80, 0.1, SUBSTITUTIONS),
}
ALPHABETS = {"two letters": "01", "DNA": "ACGT", "a to z": string.ascii_lowercase}


def recall(source: str, host: str, case: tuple) -> str:
    rounds = (count_found(Random(seed), source, host, PASSAGES, *case) for seed in range(ROUNDS))
    return f"{sum(rounds) / (ROUNDS * PASSAGES):.1%}"


def false_passages(alphabet: str) -> int:
    random = Random(0)
    pairs = (("".join(random.choices(alphabet, k=200_000)) for _ in "ab") for _ in range(ROUNDS))
    return sum(len(match(*pair).matches) for pair in pairs)


def main() -> None:
    folder = parse_arguments(__doc__).data / "sequences"
    novels = [
        (folder / f"{name}.txt").read_text("utf-8") for name in ("alice", "pride_and_prejudice")
    ]
    genomes = [
        "".join(read_fasta(folder / f"{name}.fasta").values())
        for name in ("lambda_phage", "arabidopsis_chloroplast")
    ]
    print_table(
        ["damage", "length", "English", "DNA"],
        ([name, c[0], recall(*novels, c), recall(*genomes, c)] for name, c in CASES.items()),
    )
    print_table(
        ["random texts", "passages"], ([n, false_passages(a)] for n, a in ALPHABETS.items())
    )


if __name__ == "__main__":
    main()
