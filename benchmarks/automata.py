"""Automata: whether decoding and checking are exact, and how fast a long log is learnt."""

import csv
import random
import re
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from harness import parse_arguments, print_table, race
from hyperbit.readers.events import read_events
from hyperbit.symbolic.automata import START, Automaton

TALK = Path(__file__).parent.parent / "examples" / "traces" / "talk.csv"
EDGE = re.compile(r'^\s*(\w+)\s*->\s*(\w+)\s*\[label=["<]?(.*?)[">]?\];?\s*$', re.MULTILINE)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def covering_log(path):
    """Return a machine's transitions as rows, each after a shortest way to it."""
    text = path.read_text(encoding="utf-8")
    edges = [(s, label.strip(), t) for s, t, label in EDGE.findall(text) if s != "__start0"]
    assert len(edges) == len(re.findall(r"^\s*(?!__start0)\w+\s*->", text, re.MULTILINE)), path
    ways = {re.search(r"__start0\s*->\s*(\w+)", text)[1]: []}
    for _ in edges:
        ways |= {e[2]: ways[e[0]] + [e] for e in edges if e[0] in ways and e[2] not in ways}
    steps = [step for edge in edges for step in [*ways.get(edge[0], []), edge]]
    return [dict(zip(["state", "event", "next_state"], step, strict=True)) for step in steps]


def random_machine(states=5000):
    chance = random.Random(0)
    return [
        {"state": f"s{state}", "event": f"e{event}", "next_state": f"s{chance.randrange(states)}"}
        for state in range(states)
        for event in chance.sample(range(200), 10)
    ]


def steps_of(rows, history):
    """Return each row's step, worked out without any vector."""
    if history is None:
        return [tuple(row.values()) for row in rows]
    steps, past = [None] * len(rows), {}
    for number in sorted(
        range(len(rows)), key=lambda n: datetime.fromisoformat(rows[n]["timestamp"])
    ):
        case, activity = rows[number]["case"], rows[number]["activity"].strip()
        before = past.get(case, [])
        past[case] = [*before, activity][-history:]
        steps[number] = (" > ".join(before) or START, activity, " > ".join(past[case]))
    return steps


def score(rows, history=None, source=None):
    """Learn a log; count what decoding gets wrong, and what `check` does on a spoilt copy."""
    truth, chance = set(steps_of(rows, history)), random.Random(0)
    model = Automaton(history=history).fit(rows if source is None else read_events(source))
    spoilt = [dict(row) for row in rows]
    for row in chance.sample(spoilt, len(rows) // 5):
        column = "activity" if history else chance.choice(list(row))
        row[column] = chance.choice(rows)[column]
    illegal = {n for n, step in enumerate(steps_of(spoilt, history)) if step not in truth}
    counts = Counter(transitions=len(truth), illegal=len(illegal))
    for prefix, tested in {"": model, "flipped ": model.with_bit_errors(0.1)}.items():
        counts[f"{prefix}decoded"] = len(truth ^ set(tested.transitions()))
        counts[f"{prefix}checked"] = len(illegal ^ {found.row for found in tested.check(spoilt)})
    return counts + Counter(bytes=model.describe()["device_bytes"])


def exactness(data):
    results = {"the talk's traces": score(read_rows(TALK))}
    for folder in sorted(path for path in (data / "automata").iterdir() if path.is_dir()):
        scores = [score(covering_log(path)) for path in sorted(folder.glob("*.dot"))]
        results[f"{folder.name}, {len(scores)} machines"] = sum(scores, Counter())
    for path in sorted((data / "eventlogs").glob("*.[cx][se][vs]")):
        for history in (1, 3):
            rows = read_rows(path.with_suffix(".csv"))
            results[f"{path.name}, history {history}"] = score(rows, history, path)
    results["random, 5,000 states"] = score(random_machine())
    columns = {
        "transitions": "transitions",
        "bytes": "device bytes",
        "decoded": "missing or invented",
        "flipped decoded": "the same, 10% flipped",
        "illegal": "illegal steps planted",
        "checked": "missed or wrongly flagged",
        "flipped checked": "the same, 10% flipped",
    }
    rows = [[name, *(f"{counts[key]:,}" for key in columns)] for name, counts in results.items()]
    print_table(["log", *columns.values()], rows)


def long_logs(data):
    """Yield a name, a header and rows: two real logs repeated to a length, and a large machine."""
    steps = covering_log(data / "automata" / "TCP" / "tcp_server_ubuntu_trans.dot")
    cases, start = read_rows(data / "eventlogs" / "sepsis_variants.csv"), datetime(2024, 1, 1)

    def event(number):
        copy, row = divmod(number, len(cases))
        time = start + timedelta(seconds=number)
        return [f"{cases[row]['case']}-{copy}", cases[row]["activity"], time.isoformat()]

    for events in (100_000, 1_000_000):
        yield (
            "a TCP server",
            list(steps[0]),
            (steps[n % len(steps)].values() for n in range(events)),
        )
        yield "sepsis cases", list(cases[0]), map(event, range(events))
    yield "random, 5,000 states", list(steps[0]), map(dict.values, random_machine())


def speed(data, folder):
    rows, path, saved = [], folder / "log.csv", folder / "model.hb"
    jobs = {
        "read": lambda: read_events(path),
        "learn": lambda: Automaton().fit(read_events(path)).save(saved),
    }
    for name, header, log in long_logs(data):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *log])
        read, learn = race(jobs, rounds=2).values()
        times = [f"{read:.3f} s", f"{learn:.2f} s", f"{learn / read:,.1f}×"]
        rows.append([name, f"{len(read_events(path)):,}", *times, f"{saved.stat().st_size:,}"])
    print_table(["log", "events", "read", "read, learn and save", "ratio", "file bytes"], rows)


def main():
    data = parse_arguments(__doc__).data
    exactness(data)
    with tempfile.TemporaryDirectory() as folder:
        speed(data, Path(folder))


if __name__ == "__main__":
    main()
