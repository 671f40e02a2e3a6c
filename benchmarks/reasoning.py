"""Analogies, the resonator, the bees and automata: how often each is right, and how fast."""

import csv
import functools
import random
import re
import runpy
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import hyperbit as hb
from harness import parse_arguments, print_table, race
from hyperbit.core.noise import flip_bits
from hyperbit.readers.events import read_events
from hyperbit.symbolic.analogies import analogy, one_step_analogy, table_analogy
from hyperbit.symbolic.automata import START, Automaton
from hyperbit.symbolic.resonator import factor
from hyperbit.symbolic.structures import Record
from hyperbit.symbolic.vocabulary import Vocabulary

EXAMPLES = Path(__file__).parent.parent / "examples"
TRIES = 1000
EDGE = re.compile(r'^\s*(\w+)\s*->\s*(\w+)\s*\[label=["<]?(.*?)[">]?\];?\s*$', re.MULTILINE)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def dollar_of_mexico():
    counts = Counter()
    for seed in range(TRIES):
        words = Vocabulary(hb.Space(seed=seed))
        australia = Record.encode(words, {"country": "Australia", "currency": "Dollar"})
        mexico = Record.encode(words, {"country": "Mexico", "currency": "Peso"})
        literal = words.value("Dollar") ^ mexico.vector
        mapped = words.values.clean_up(literal ^ australia.vector)
        counts["one step gives Peso"] += mapped is not None and mapped.name == "Peso"
        counts["the literal query gives nothing"] += words.values.clean_up(literal) is None
    print_table(["dollar of Mexico", f"of {TRIES:,} seeds"], counts.items())


def countries(path):
    rows, table, words = read_rows(path), read_events(path), Vocabulary()
    rows = [{role: cell.strip() for role, cell in row.items() if cell.strip()} for row in rows]
    records = [Record.encode(words, row) for row in rows]
    chance, counts, asked = random.Random(0), Counter(), 0
    while asked < TRIES:
        a, b = chance.sample(range(len(rows)), 2)
        role, x = chance.choice(list(rows[a].items()))
        if list(rows[a].values()).count(x) > 1 or role not in rows[b]:
            continue
        asked += 1
        by_name = table_analogy(table, rows[a]["country"], x, rows[b]["country"], key="country")
        answers = {
            "two steps, as the command asks": [reading.answer for reading in by_name],
            "two steps, among all values": [r.answer for r in analogy(records[a], x, records[b])],
            "one step, among all values": [one_step_analogy(records[a], x, records[b])],
        }
        for method, found in answers.items():
            counts[method] += [match and match.name for match in found] == [rows[b][role]]
    print_table(["unambiguous analogies of countries", f"right of {TRIES:,}"], counts.items())


def resonator(tries=50):
    def solves(seed, factors, items, noise):
        space, chance = hb.Space(seed=seed), random.Random(seed)
        books = [[f"{place}.{item}" for item in range(items)] for place in range(factors)]
        names = [chance.choice(book) for book in books]
        product = flip_bits(hb.bind(*space[names]), noise, seed)
        found = factor(product, [hb.ItemMemory(space, book) for book in books])
        return [match.name for match in found or []] == names

    print_table(
        ["factors", "items each", "bits flipped", f"solved of {tries}"],
        [
            [
                factors,
                items,
                f"{noise:.0%}",
                sum(solves(s, factors, items, noise) for s in range(tries)),
            ]
            for factors, items, noise in [(3, 100, 0), (3, 100, 0.2), (3, 300, 0), (4, 50, 0)]
        ],
    )


def covering_log(path):
    """Return a machine's transitions as rows, each after a shortest way to it."""
    text = path.read_text(encoding="utf-8")
    edges = [(s, label.strip(), t) for s, t, label in EDGE.findall(text) if s != "__start0"]
    ways = {re.search(r"__start0\s*->\s*(\w+)", text)[1]: []}
    for _ in edges:
        ways |= {e[2]: ways[e[0]] + [e] for e in edges if e[0] in ways and e[2] not in ways}
    steps = [step for edge in edges for step in [*ways.get(edge[0], []), edge]]
    return [dict(zip(["state", "event", "next_state"], step, strict=True)) for step in steps]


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


def automata(data):
    results = {"the talk's traces": score(read_rows(EXAMPLES / "traces" / "talk.csv"))}
    for folder in sorted(path for path in (data / "automata").iterdir() if path.is_dir()):
        scores = [score(covering_log(path)) for path in sorted(folder.glob("*.dot"))]
        results[f"{folder.name}, {len(scores)} machines"] = sum(scores, Counter())
    for path in sorted((data / "eventlogs").glob("*.[cx][se][vs]")):
        for history in (1, 3):
            rows = read_rows(path.with_suffix(".csv"))
            results[f"{path.name}, history {history}"] = score(rows, history, path)
    chance = random.Random(0)
    results["random, 5,000 states"] = score(
        [
            {"state": f"s{state}", "event": f"e{event}", "next_state": f"s{chance.randrange(5000)}"}
            for state in range(5000)
            for event in chance.sample(range(200), 10)
        ]
    )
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


def long_logs(data, events):
    """Return two logs of a TCP server and of a hospital, repeated to a length."""
    steps = covering_log(data / "automata" / "TCP" / "tcp_server_ubuntu_trans.dot")
    cases, start = read_rows(data / "eventlogs" / "sepsis_variants.csv"), datetime(2024, 1, 1)

    def event(number):
        copy, row = divmod(number, len(cases))
        time = start + timedelta(seconds=number)
        return [f"{cases[row]['case']}-{copy}", cases[row]["activity"], time.isoformat()]

    return {
        "state,event,next_state": (steps[n % len(steps)].values() for n in range(events)),
        "case,activity,timestamp": map(event, range(events)),
    }


def speed(data, folder):
    rows, path = [], folder / "log.csv"
    for events in (100_000, 1_000_000):
        for header, log in long_logs(data, events).items():
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([header.split(","), *log])
            model = Automaton()
            contestants = {
                "read": functools.partial(read_events, path),
                "csv": functools.partial(read_rows, path),
                "learn": lambda model=model: model.fit(read_events(path)),
            }
            times = race(contestants, rounds=2)
            model.save(folder / "model.hb")
            ratio = times["learn"] / min(times["read"], times["csv"])
            size = (folder / "model.hb").stat().st_size
            seconds = [f"{time:.2f} s" for time in times.values()]
            rows.append([header, f"{events:,}", *seconds, f"{ratio:.1f}×", f"{size:,}"])
    header = ["log", "events", "read_events", "csv.DictReader", "read and learn"]
    print_table([*header, "against the faster reader", "file bytes"], rows)


def main():
    data = parse_arguments(__doc__).data
    dollar_of_mexico()
    countries(data / "tables" / "countries.csv")
    resonator()
    runpy.run_path(str(EXAMPLES / "bees.py"))["main"]([])
    print()
    automata(data)
    with tempfile.TemporaryDirectory() as folder:
        speed(data, Path(folder))


if __name__ == "__main__":
    main()
