import json
import random
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import hyperbit as hb
from hyperbit.errors import (
    ArgumentError,
    DataError,
    LimitError,
    MergeError,
    ModelFileError,
    NotFittedError,
)
from hyperbit.storage.container import write_model
from hyperbit.symbolic.automata import START, Automaton
from hyperbit.symbolic.automata.model import MAX_STATES

STEPS = [("a", "x", "b"), ("a", "x", "c"), ("b", "y", "a"), ("c", "z", "c")]


def log(*traces, **columns):
    rows = [(str(case), activity) for case, trace in enumerate(traces) for activity in trace]
    return {"case": [row[0] for row in rows], "activity": [row[1] for row in rows]} | columns


def saved(model, folder):
    model.save(folder / "model.hb")
    return (folder / "model.hb").read_bytes()


@pytest.mark.parametrize("node", [None, "node"])
def test_any_order_and_any_split_give_the_same_file(tmp_path, node):
    chance = random.Random(0)
    sizes = {"node": 3, "state": 30, "event": 5, "next_state": 30}
    rows = [{name: chance.randrange(size) for name, size in sizes.items()} for _ in range(400)]
    whole = saved(Automaton(node=node).fit(rows), tmp_path)
    assert saved(hb.load(tmp_path / "model.hb"), tmp_path) == whole
    assert saved(Automaton(node=node).fit(rows[::-1] * 3), tmp_path) == whole
    in_turn = Automaton(node=node).fit(rows[250:]).with_bit_errors(0.1)
    assert saved(in_turn.partial_fit(rows[:300]), tmp_path) == whole
    a, b, c = (Automaton(node=node).fit([r for r in rows if r["node"] == n]) for n in range(3))
    before = a.transitions()
    assert saved(a.merge(b).merge(c), tmp_path) == saved(c.merge(b.merge(a)), tmp_path) == whole
    assert a.transitions() == before


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda: Automaton(seed=1).fit(log("ab")), "seed"),
        (lambda: Automaton(history=2).fit(log("ab")), "history"),
        (lambda: Automaton().fit(STEPS), "history"),
        (lambda: Automaton(node="activity").fit(log("ab")), "node"),
        (lambda: hb.ItemMemory(hb.Space()), "ItemMemory"),
    ],
)
def test_unlike_models_do_not_merge(other, reason):
    with pytest.raises(MergeError, match=reason):
        Automaton().fit(log("ab")).merge(other())


def test_fit_forgets_and_partial_fit_keeps_to_one_kind_of_table():
    model = Automaton().fit(log("ab"))
    with pytest.raises(DataError, match="set up for a log"):
        model.partial_fit(STEPS)
    assert model.fit(STEPS).transitions() == STEPS
    assert model.partial_fit([]).transitions() == STEPS
    with pytest.raises(DataError, match="names no states"):
        model.check(log("xy"))
    with pytest.raises(DataError, match="no rows"):
        Automaton().fit([])
    with pytest.raises(NotFittedError):
        Automaton().transitions()


def test_questions_about_single_steps():
    model = Automaton().fit(pd.DataFrame(STEPS, columns=["State", "Event", "Next State"]))
    assert model.following("a") == STEPS[:2]
    assert model.following("x") == []
    assert [model.allows("a", "x", "b"), model.allows("b", "x", "a")] == [True, False]
    with pytest.raises(ArgumentError, match="no node"):
        model.following("a", node="pump")


def test_check_gives_each_row_and_its_reason():
    asked = [STEPS[0], ("b", "x", "a"), ("?", "x", "b"), ("a", "?", "b"), ("a", "x", "?")]
    found = Automaton().fit(STEPS).check([*asked, asked[1]])
    assert [(violation.row, violation.reason) for violation in found] == [
        (1, "unseen step"),
        (2, "unknown state"),
        (3, "unknown event"),
        (4, "unknown next state"),
        (5, "unseen step"),
    ]


@pytest.mark.parametrize(
    "times",
    [
        ["10", "9", "9", "2", "11"],
        ["2024-01-01 10:00Z", "2024-01-01 11:00+02:00", *["2024-01-01 09:00Z"] * 2, "2025-01-01"],
    ],
)
def test_cases_may_interleave_and_times_may_tie_or_be_out_of_order(times):
    table = {"case": ["1.1", "1.1", "1.1", "1.10", "1.10"], "activity": list("cabxy")}
    mixed = {name: [c[i] for i in (3, 0, 1, 4, 2)] for name, c in (table | {"time": times}).items()}
    assert Automaton().fit(mixed).transitions() == Automaton().fit(log("abc", "xy")).transitions()


def test_a_time_of_day_is_joined_to_its_date():
    table = log(
        "bca", Date=["2024-01-02", "2024-01-02", "2024-01-01"], Time=["9:05", "10:00", "23:00"]
    )
    assert Automaton().fit(table).transitions() == Automaton().fit(log("abc")).transitions()


def test_a_column_of_times_that_is_all_empty_is_passed_over():
    assert Automaton().fit(log("ba", time=["", ""])).transitions()[-1] == ("b", "a", "a")


def test_a_name_survives_saving_but_keeps_its_digits():
    steps = [(1.0, "gå", "1.10"), (" 1", "ga\u030a", "1.1"), ("007", "gå", "7,0")]
    with pytest.warns(UserWarning, match='"1.1" and "1.10" count as two names'):
        model = Automaton().fit(steps)
    assert model.transitions() == [("007", "gå", "7"), ("1", "gå", "1.1"), ("1", "gå", "1.10")]
    assert model.allows(1, "ga\u030a", "1.10")
    assert model.run(1.0).step(" ga\u030a")[0].states == ["1.1", "1.10"]


@pytest.mark.parametrize("other", ["Pay", "pay.", "ｐａｙ"])
def test_names_that_look_alike_stay_apart_with_a_note(other):
    with pytest.warns(UserWarning, match="two names") as notes:
        assert len(Automaton().fit(log(["pay"], [other])).transitions()) == 2
    assert len(notes) == 1


def test_a_long_history_of_many_activities_keeps_its_steps_apart():
    traces = [[first, *map(str, range(30))] for first in "ab"]
    found = Automaton(history=16).fit(log(*traces)).transitions()
    assert len(found) == 2 * 17 + 14


def test_a_state_is_the_last_activities():
    assert Automaton(history=2).fit(log("abb", "b")).transitions() == [
        (START, "a", "a"),
        (START, "b", "b"),
        ("a", "b", "a > b"),
        ("a > b", "b", "b > b"),
    ]
    assert Automaton(history=9).fit(log("ab")).transitions()[-1] == ("a", "b", "a > b")


def test_no_activity_can_pass_for_another_state():
    model = Automaton(history=2).fit(log([START, "x"], ["a > b", "y"], ["a", "b"]))
    assert [found.event for found in model.check(log("x", "aby"))] == ["x", "y"]


def test_each_node_has_its_own_history_in_a_case():
    model = Automaton(node="by").fit(log("axb", by=["p", "q", "p"]))
    assert model.transitions("p") == [(START, "a", "a"), ("a", "b", "b")]
    found = model.check(log("aaa", by=["p", "q", "r"]))
    assert [(v.node, v.reason) for v in found] == [("q", "unknown event"), ("r", "unknown node")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"state": ["a"], "event": ["b"]}, "needs the columns"),
        ([("a", "", "b")], 'row 0, column "event" is empty'),
        (log("ab", timestamp=["2024-01-01", ""]), "row 1.* has no time"),
    ],
)
def test_a_table_that_says_too_little_is_refused(table, message):
    with pytest.raises(DataError, match=message):
        Automaton().fit(table)


def test_too_many_states_are_refused_and_leave_the_model_as_it_was():
    model = Automaton().fit(STEPS)
    with pytest.raises(LimitError, match="states"):
        model.partial_fit([("a", "x", str(number)) for number in range(MAX_STATES)])
    assert model.transitions() == STEPS


def test_a_run_keeps_every_possible_state_and_recovers():
    model = Automaton().fit(STEPS)
    assert model.run().states() == {"": ["a", "b", "c"]}
    execution = model.run("a")
    assert [execution.step(event)[0][-2:] for event in "xyzz?"] == [
        (True, ["b", "c"]),
        (True, ["a"]),
        (False, ["c"]),
        (True, ["c"]),
        (False, ["c"]),
    ]
    assert [execution.states(), execution.states("other")] == [{"": ["c"]}, {"": ["a"]}]
    execution.end()
    assert execution.states() == {"": ["a"]}
    with pytest.raises(ArgumentError, match="no state"):
        model.run("nowhere")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda part: part.settings.update(nodes=[]),
        lambda part: part.settings.update(history=10**9),
        lambda part: part.parts["0"].settings.update(events=[]),
        lambda part: part.parts["0"].settings.update(states=["s"] * (MAX_STATES + 1)),
        lambda part: part.parts["0"].parts["steps"].arrays.pop("starts"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(tmp_path, spoil):
    part = Automaton().fit(STEPS).to_part()
    spoil(part)
    write_model(tmp_path / "model.hb", "automaton", part)
    with pytest.raises(ModelFileError):
        hb.load(tmp_path / "model.hb")


def test_real_machines_and_logs_are_decoded_and_checked_exactly(real_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    from benchmarks.automata import covering_log, read_rows, score

    machine = covering_log(real_data / "automata" / "TCP" / "tcp_server_ubuntu_trans.dot")
    for counts in (score(machine), score(read_rows(real_data / "eventlogs" / "receipt.csv"), 2)):
        assert set(+counts) == {"transitions", "illegal", "bytes"}


def test_graphviz_draws_any_name_as_it_is(tool):
    names = ['say "a"]; x -> y', "ends in \\", "\\N \\G", "&lt; <b>", "node", "två 状态"]
    rows = [{"by": name, "state": name, "event": name, "next_state": "end"} for name in names]
    dot = Automaton(node="by").fit(rows).to_dot()
    drawn = subprocess.run([tool("dot"), "-Tjson"], input=dot.encode(), capture_output=True)
    graph = json.loads(drawn.stdout)
    shapes = [*graph["objects"], *graph["edges"]]
    texts = [op["text"] for shape in shapes for op in shape["_ldraw_"] if "text" in op]
    assert sorted(texts) == sorted(names * 3 + ["end"] * len(names))
