"""Training on 21 languages as a whole process: start, read, learn and save."""

import functools
import json
import random
import sys
import tempfile
from pathlib import Path

from harness import race
from races import text_peers
from races.results import HYPERBIT, Result, Tables, command, require, results_table

LEAST_ACCURACY = 0.994
ROUNDS = 2


def write_for_fasttext(source: Path, to: Path) -> None:
    texts, labels = text_peers.examples(str(source))
    lines = [f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True)]
    random.Random(0).shuffle(lines)
    to.write_text("".join(lines), "utf-8")


def run(data: Path) -> Tables:
    languages = data / "languages"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split in ("train", "test"):
            write_for_fasttext(languages / split, folder / split)

        def peer(which: str, action: str) -> str:
            source = (folder if which == "fasttext" else languages) / action
            program = sys.executable, "-P", text_peers.__file__
            return command(*program, which, action, source, folder / which)

        def ours() -> str:
            (folder / "ours").unlink(missing_ok=True)
            return command(*HYPERBIT, "train", languages / "train", "-o", folder / "ours")

        peers = {"fasttext": ("fastText", 4), "bayes": ("hashing naive Bayes", 2)}
        theirs = {which: functools.partial(peer, which, "train") for which in peers}
        best = race({"ours": ours} | theirs, ROUNDS)
        report = command(*HYPERBIT, "evaluate", folder / "ours", languages / "test", "--json")
        accuracy = json.loads(report)["accuracy"]
        require(accuracy >= LEAST_ACCURACY, f"hyperbit got only {accuracy:.2%} right")
        results = []
        for which, (title, goal) in peers.items():
            answers = f"{float(peer(which, 'test')):.2%}; ours {accuracy:.2%}"
            results.append(
                Result("languages, train", title, best[which], best["ours"], goal, answers)
            )
    yield "languages", results_table(results)
