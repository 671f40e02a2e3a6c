"""Time `match` beside a suffix array, difflib and edlib. substring_recall.py measures recall."""

import difflib
import resource
import subprocess
import sys
from pathlib import Path
from random import Random

import edlib
import numpy as np
from pydivsufsort import divsufsort, kasai

from harness import parse_arguments, print_table, race
from hyperbit.symbolic.substrings import match

BLOCK = 200


def longest_by_suffix_array(a: bytes, b: bytes) -> int:
    joined = a + b"\xff" + b
    suffixes = divsufsort(joined)
    in_a = suffixes < len(a)
    return int(kasai(joined, suffixes)[:-1][in_a[1:] != in_a[:-1]].max())


def longest_by_difflib(a: str, b: str) -> int:
    return difflib.SequenceMatcher(None, a, b, autojunk=False).find_longest_match().size


def blocks_by_edlib(a: bytes, b: bytes) -> int:
    """Count the blocks of a that are in b with at most 10% edits."""
    blocks = (a[start : start + BLOCK] for start in range(0, len(a) - BLOCK + 1, BLOCK))
    return sum(edlib.align(block, b, "HW", k=BLOCK // 10)["editDistance"] >= 0 for block in blocks)


def as_bytes(a: str, b: str) -> tuple[bytes, bytes]:
    """Give the peers one byte a character, outside their timing."""
    _, codes = np.unique(np.frombuffer((a + b).encode("utf-32-le"), np.uint32), return_inverse=True)
    joined = codes.astype(np.uint8).tobytes()
    return joined[: len(a)], joined[len(a) :]


def compare(name: str, a: str, b: str, slow_peers: tuple[str, ...] = ()) -> list[str]:
    raw = as_bytes(a, b)
    if match(a, b).longest.length != longest_by_suffix_array(*raw):
        sys.exit(f"{name}: match and the suffix array disagree")
    quick = {"match": lambda: match(a, b), "suffix array": lambda: longest_by_suffix_array(*raw)}
    slow = {"difflib": lambda: longest_by_difflib(a, b), "edlib": lambda: blocks_by_edlib(*raw)}
    times = race(quick, rounds=3) | race({peer: slow[peer] for peer in slow_peers}, rounds=1)
    cells = [f"{times[tool]:.3g} s" if tool in times else "not run" for tool in (*quick, *slow)]
    return [name, f"{len(a):,} × {len(b):,}", *cells]


def command_cost(a: Path, b: Path) -> str:
    command = [sys.executable, "-m", "hyperbit", "match", a, b]
    times = race({"": lambda: subprocess.run(command, check=True, capture_output=True)}, rounds=3)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000  # Linux gives kB
    return f"The whole command on the two novels takes {times['']:.2f} s and {megabytes:.0f} MB.\n"


def main() -> None:
    folder = parse_arguments(__doc__).data / "sequences"
    paths = folder / "alice.txt", folder / "pride_and_prejudice.txt"
    print(command_cost(*paths))  # first, since a child's peak starts at its parent's size
    alice, pride = (path.read_text("utf-8") for path in paths)
    words = pride.split(" ")
    tenfold = pride + " ".join(Random(0).choices(words, k=9 * len(words)))
    print_table(
        ["texts", "characters", "match", "suffix array", "difflib", "edlib"],
        [
            compare("the novels' openings", alice[:10_000], pride[:40_000], ("difflib", "edlib")),
            compare("the novels", alice, pride, ("edlib",)),
            compare("the second ten times as long", alice, tenfold),
            compare("one letter", "a" * 10**6, "a" * 10**6),
        ],
    )


if __name__ == "__main__":
    main()
