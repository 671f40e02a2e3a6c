import json
from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def report(cli, tmp_path):
    def write(data, *options):
        cli("train", data, "--dim", 512, "-o", tmp_path / "m", *options)
        outcome = cli("evaluate", tmp_path / "m", data, "--report", tmp_path / "r.html", "--json")
        return Page(tmp_path / "r.html"), json.loads(outcome.out)

    return write


def test_the_page_has_every_part_and_fetches_nothing(report, penguin_files):
    page, figures = report(penguin_files[0], "--target", "species")
    headings = "Confusion matrix", "Classes", "Calibration", "Accuracy under bit errors"
    assert {*headings, "Columns that matter", "Size on a device"} <= set(page.texts)
    assert {f"{figures['accuracy']:.2%}", "bill_length_mm", "Gentoo"} <= set(page.texts)
    assert not page.attributes & {"src", "href"}


def test_labels_and_column_names_stay_text(report, tmp_path):
    label, column = "<script>alert(1)</script>", "<img src=x>"
    rows = f'{column},label\n1.5,{label}\n2.5,\' onmouseover=\'x\n3.5,"a"" onclick=""b"\n'
    (tmp_path / "t.csv").write_text(rows)
    page, _ = report(tmp_path / "t.csv")
    assert {label, column} <= set(page.texts)
    assert not page.tags & {"script", "img"}
    assert not page.attributes & {"onmouseover", "onclick"}


def test_a_text_model_of_many_classes(report, tmp_path):
    (tmp_path / "texts").mkdir()
    for number in range(45):
        (tmp_path / f"texts/c{number}.txt").write_text(f"text number {number}")
    page, _ = report(tmp_path / "texts")
    assert any("40 of 45 classes" in text for text in page.texts)
    assert "Columns that matter" not in page.texts
