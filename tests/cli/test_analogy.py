from pathlib import Path

import pytest

COUNTRIES = Path(__file__).parents[2] / "examples" / "countries.csv"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Australia AUD Mexico", "MXN\n"),
        ("australia dollar MEXICO", "Peso\n"),
        ("Japan JP Namibia", "NA\n"),
        ("Namibia NA Sweden", "SE\n"),
        ("Singapore Singapore Japan", "Japan\tcountry\nTokyo\tcapital\n"),
    ],
)
def test_the_answer_is_printed(cli, question, answer):
    assert cli("analogy", COUNTRIES, *question.split(), "--key", "country").out == answer


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("Australia Peso Mexico --key country", "in none of the fields"),
        ("Austrlia AUD Mexico --key country", "Did you mean: Australia"),
        ("Australia AUD Mexico --key land", 'no column "land"'),
    ],
)
def test_a_question_without_an_answer_says_why(cli, question, message):
    assert message in cli("analogy", COUNTRIES, *question.split(), fails=True).err


def test_an_empty_field_is_nothing(cli, tmp_path):
    (tmp_path / "t.csv").write_text("name,pet\nPat,cat\nKim,\n")
    assert (
        cli("analogy", tmp_path / "t.csv", "Pat", "cat", "Kim", "--key", "name").out == "nothing\n"
    )
