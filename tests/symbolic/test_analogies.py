import pytest

import hyperbit as hb
from hyperbit.errors import ArgumentError, DataError, LimitError
from hyperbit.symbolic.analogies import MAX_FIELDS, analogy, one_step_analogy, table_analogy
from hyperbit.symbolic.structures import Record
from hyperbit.symbolic.vocabulary import Vocabulary


def pair(seed, country, currency):
    words = Vocabulary(hb.Space(seed=seed))
    australia = Record.encode(words, {"country": "Australia", "currency": "Dollar"})
    return australia, Record.encode(words, {"country": country, "currency": currency})


def test_the_dollar_of_mexico_is_the_peso_and_literally_nothing():
    for seed in range(50):
        australia, mexico = pair(seed, "Mexico", "Peso")
        words = mexico.vocabulary
        assert one_step_analogy(australia, "Dollar", mexico).name == "Peso"
        assert words.values.clean_up(words.value("Dollar") ^ mexico.vector) is None


def test_a_shared_field_never_makes_one_step_answer_wrongly():
    for seed in range(20):
        australia, canada = pair(seed, "Canada", "Dollar")
        match = one_step_analogy(australia, "Australia", canada)
        assert match is None or match.name == "Canada"
        assert analogy(australia, "Australia", canada)[0].answer.name == "Canada"


def test_records_of_different_vocabularies_are_refused():
    with pytest.raises(ArgumentError, match="same Vocabulary"):
        analogy(pair(0, "Mexico", "Peso")[0], "Dollar", pair(1, "Mexico", "Peso")[1])


def test_a_wide_table_gets_the_bits_that_it_needs():
    table = {f"field {n}": [f"a{n}", f"b{n}"] for n in range(300)}
    ((role, answer),) = table_analogy(table, "a0", "a217", "b0", key="field 0")
    assert (role, answer.name) == ("field 217", "b217")
    with pytest.raises(LimitError):
        table_analogy({f"f{n}": ["a"] for n in range(MAX_FIELDS + 1)}, "a", "a", "a", key="f0")


def test_exact_spelling_wins_over_case():
    table = {"key": ["a", "A", "b"], "one": ["x", "X", "1"], "two": ["X", "x", "2"]}
    assert [r.answer.name for r in table_analogy(table, "A", "X", "B", key="key")] == ["1"]


def test_a_number_is_found_however_it_is_spelled_and_keeps_its_digits():
    table = {"id": [1.0, 2.0], "price": ["12,50", "3.10"], "stock": ["4.0", "5.0"]}
    answers = [table_analogy(table, 1, x, "2", key="id")[0].answer.name for x in (12.5, 4)]
    assert answers == ["3.10", "5"]


def test_a_key_must_name_one_row():
    with pytest.raises(DataError, match='repeats "a"'):
        table_analogy({"key": ["a", "a", "b"], "v": ["1", "2", "3"]}, "a", "1", "b", key="key")
