import pytest

import hyperbit as hb

LOG = {"case": [1, 1, 1, 2, 2], "activity": ["open", "pay", "close", "open", "close"]}


@pytest.fixture(scope="module")
def orders(device):
    return device(hb.Automaton().fit(LOG))


def test_a_log_starts_before_its_first_activity(orders):
    assert orders.predict(["open", "close", "", "pay", "close", "refund"], "-O2 -Werror") == [
        ["1", "open"],
        ["1", "close"],
        ["0", "pay"],
        ["1", "close"],
        ["0", "close"],
    ]


def test_a_monitor_starts_in_a_named_state_or_says_that_it_cannot(orders):
    output = orders.program("""
        model_monitor monitor;
        printf("%d", model_start(&monitor, 0, "pay"));
        printf("%d", model_step(&monitor, "close"));
        printf(" %d", model_start(&monitor, 0, "lost"));
        printf("%d", model_step(&monitor, "open"));
        printf("%d", model_may_be_in(&monitor, "open"));
        printf(" %d", model_start(&monitor, 1, NULL));
        printf("%d", model_step(&monitor, "open"));""")
    assert output == b"11 001 00"


def test_a_whole_number_is_one_name_however_it_is_saved(device):
    model = hb.Automaton().fit([("0", "-3", "10"), ("10", "1.10", "0")])
    lines = ['0.0,-3.0,"10,0"', "10,1.10,0", "10,1.1,0", "00.0,-3,10"]
    assert device(model).predict(lines, "-O0") == [["1"], ["1"], ["0"], ["0"]]


def test_a_row_that_is_neither_an_event_nor_a_step_is_refused(orders):
    done = orders.run(b"open\nopen,pay\n", "-O2 -Werror")
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: line 2: it has 2 cells.")
