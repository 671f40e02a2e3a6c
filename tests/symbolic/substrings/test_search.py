import difflib
import re
import string
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planting import GAPS, MIXED, SUBSTITUTIONS, count_found, damage, plant
from hyperbit.errors import ArgumentError, DataError, LimitError
from hyperbit.readers.fasta import read_fasta
from hyperbit.symbolic.substrings import Sequences, match, texts, windows
from hyperbit.symbolic.substrings.texts import reverse_complement

DNA, LATIN = "ACGT", string.ascii_lowercase + " "
LINE = "worker 7 started, and is waiting for a job to come in on the queue\n"
may_be_cut = pytest.mark.filterwarnings("ignore:the texts repeat")


def noise(seed, length, alphabet=LATIN):
    return "".join(Random(seed).choices(alphabet, k=length))


def grams(text, length):
    return {text[i : i + length] for i in range(len(text) - length + 1)}


def places(found):
    return sorted((p.a, p.b, p.length) for p in found.matches)


def check_marks(passage, a, b):
    """Replay an alignment against the characters."""
    top, bottom = a[passage.a :][: passage.length], b[passage.b :][: passage.b_length]
    assert (len(top), len(bottom)) == (passage.length, passage.b_length)
    top, bottom = iter(top), iter(reverse_complement(bottom) if passage.reverse else bottom)
    for mark in passage.marks:
        x, y = None if mark == "I" else next(top), None if mark == "D" else next(bottom)
        assert (x == y) == (mark == "=")
    assert next(top, None) is next(bottom, None) is None
    assert passage.identity == passage.marks.count("=") / len(passage.marks)
    runs = re.findall(r"(\d+)(.)", passage.cigar)
    assert "".join(mark * int(count) for count, mark in runs) == passage.marks


def check_longest(found, a, b):
    """It is common to both, and nothing one letter longer is."""
    length = found.longest.length if found.longest else 0
    if length:
        assert a[found.longest.a :][:length] == b[found.longest.b :][:length]
        assert found.longest.marks == "=" * length
    shorter, longer = sorted((a, b), key=len)
    wanted = grams(shorter, length + 1)
    assert not any(longer[i : i + length + 1] in wanted for i in range(len(longer) - length))


@st.composite
def related_texts(draw):
    """Two texts built from the same few pieces, so that they share and repeat."""
    alphabet = draw(st.sampled_from(["a", "ab", DNA, LATIN, "\0\né中😀\ud800"]))
    pieces = draw(st.lists(st.text(st.sampled_from(alphabet), max_size=50), min_size=1, max_size=6))
    text = st.lists(st.sampled_from(pieces), max_size=20).map("".join)
    return draw(text), draw(text)


@may_be_cut
@settings(max_examples=150)
@given(related_texts(), st.sampled_from([1, 5, 12, 20, 33, 64]))
def test_all_that_is_reported_is_true_and_no_exact_run_is_lost(pair, min_length):
    a, b = pair
    found = match(a, b, min_length)
    check_longest(found, a, b)
    for passage in found.matches:
        check_marks(passage, a, b)
        assert min(passage.length, passage.b_length) >= min_length
    if found.longest and found.longest.length >= min_length:
        assert any(found.longest.marks in passage.marks for passage in found.matches)
    if found.complete:
        listed = [a[p.a :][: p.length] for p in found.matches]
        listed += [b[p.b :][: p.b_length] for p in found.matches]
        for gram in grams(a, min_length) & grams(b, min_length):
            assert any(gram in text for text in listed)


@given(st.text(max_size=200), st.text(max_size=200))
def test_longest_agrees_with_difflib_in_any_script(a, b):
    longest = match(a, b).longest
    size = difflib.SequenceMatcher(None, a, b, autojunk=False).find_longest_match().size
    assert (longest.length if longest else 0) == size


@may_be_cut
def test_longest_is_exact_even_if_signatures_collide(monkeypatch):
    mix = windows.mix64
    monkeypatch.setattr(windows, "mix64", lambda words: mix(mix(words) >> np.uint64(58)))
    a, b = noise(1, 150, DNA), noise(2, 150, DNA)
    check_longest(match(a, b), a, b)
    b = b[:50] + a[20:100] + b[50:]
    found = match(a, b)
    check_longest(found, a, b)
    check_marks(found.matches[0], a, b)


def test_every_target_gives_the_same_answer(target):
    a = noise(1, 3000)
    b = "#" * 40 + re.sub("(.{9}).", r"\1#", a[1000:1200]) + "#"
    assert places(match(a, b)) == [(1000, 40, 199)]


@pytest.mark.parametrize(("a", "b"), [("", ""), ("", "abc"), ("abc", "xyz"), ({}, {"x": ""})])
def test_nothing_shared_gives_no_match(a, b):
    for found in (match(a, b), match(b, a)):
        assert (found.longest, found.matches, found.complete) == (None, (), True)


@pytest.mark.parametrize("alphabet", ["01", DNA, LATIN])
def test_unrelated_texts_give_no_passage(alphabet):
    a, b = noise(1, 30_000, alphabet), noise(2, 30_000, alphabet)
    found = match(a, b)
    assert (found.matches, found.complete) == ((), True)
    check_longest(found, a, b)


def test_letters_that_share_a_vector_are_told_apart():
    han, hangul = ([chr(first + k) for k in range(6000)] for first in (0x4E00, 0xAC00))
    a, b = noise(1, 50_000, han), noise(2, 50_000, hangul)
    assert match(a, b).longest is None
    assert places(match(a, b + a[-100:])) == [(49_900, 50_000, 100)]


@pytest.mark.parametrize("min_length", [10, 64, 300])
def test_the_minimum_length_is_sharp(min_length):
    a = noise(1, 5000)
    b, offsets = plant("#" * 900, [a[1000:][:min_length], a[3000:][: min_length - 1]])
    assert places(match(a, b, min_length)) == [(1000, offsets[0], min_length)]


@pytest.mark.parametrize("alphabet", [DNA, LATIN])
@pytest.mark.parametrize("evenly", [False, True])
@pytest.mark.parametrize(("rate", "kinds"), [(0.1, SUBSTITUTIONS), (0.05, MIXED), (0.05, GAPS)])
def test_damaged_passages_are_found(alphabet, rate, kinds, evenly):
    a, b = noise(1, 25_000, alphabet), noise(2, 25_000, alphabet)
    assert count_found(Random(3), a, b, 100, 200, rate, kinds, evenly) >= 99


def test_a_gap_is_bridged_and_a_long_insertion_is_not():
    a = noise(1, 600)
    (bridged,) = match(a, a[:200] + "#" * 20 + a[200:400] + a[410:]).matches
    assert (bridged.length, bridged.b_length) == (600, 610)
    assert [bridged.marks.count(mark) for mark in "XID"] == [0, 20, 10]
    assert places(match(a, a[:300] + "#" * 100 + a[300:])) == [(0, 0, 300), (300, 400, 300)]


def test_each_copy_of_a_passage_is_listed():
    passage = noise(1, 100)
    (a, in_a), (b, in_b) = plant("<" * 900, [passage] * 2), plant(">" * 900, [passage] * 3)
    assert places(match(a, b)) == [(i, j, 100) for i in in_a for j in in_b]


def test_moved_paragraphs_do_not_count_as_repeats():
    paragraphs = [f"{noise(seed, 90)}.\n\nThe " for seed in range(200)]
    found = match("".join(paragraphs), "".join(paragraphs[::-1]), max_repeats=1)
    assert (len(found.matches), found.complete) == (200, True)


@may_be_cut
def test_copied_blocks_show_in_logs_that_are_alike_throughout():
    def log(seed):
        numbers = Random(seed).sample(range(10**5, 10**6), 150)
        return [f"{n} INFO served the page to a client, id {n % 9973:04}\n" for n in numbers]

    a, b = log(1), log(2)
    b[20:30], b[100:108] = a[90:100], a[10:18]
    width = len(a[0])
    exact = [p for p in match("".join(a), "".join(b)).matches if "=" * 8 * width in p.marks]
    assert sorted((p.b - p.a) / width for p in exact) == [-70, 90]


@pytest.mark.parametrize(
    ("a", "b", "longest"),
    [
        ("a" * 10**6, "a" * 10**6, 10**6),
        ("a" * 100_000, "a" * 100, 100),
        (LINE * 15_000, LINE * 15_000, 15_000 * len(LINE)),
        (LINE * 2000, "#" + LINE[5:] + LINE * 300, 301 * len(LINE) - 5),
        (LINE * 2000, f"#{LINE}#", len(LINE)),
        (f"#{LINE}#", LINE * 20, len(LINE)),
        (LINE * 2000, LINE.replace("job", "jab"), LINE.index("job") + 1),
        (LINE * 20, LINE * 5, 5 * len(LINE)),
        (LINE * 2000, LINE.replace("job", "jab") * 2000, len(LINE) - 1),
    ],
    ids=range(9),
)
def test_a_repeat_is_one_passage(a, b, longest):
    found = match(a, b)
    assert (found.longest.length, len(found.matches), found.complete) == (longest, 1, True)


def test_scattered_repeats_are_cut_with_a_warning_and_hide_nothing_new():
    unique = noise(1, 70)
    a, b = (
        unique.join(["".join(LINE + filler * n for n in range(80, 180))] * 2) for filler in "<>"
    )
    with pytest.warns(UserWarning, match="may lack some passages"):
        found = match(a, b, max_repeats=10)
    assert not found.complete
    assert len(found.matches) == 11
    assert any(unique in a[p.a :][: p.length] for p in found.matches)


def test_records_are_kept_apart():
    left, right = noise(1, 100, DNA), noise(2, 80, DNA)
    found = match({"left": left, "empty": "", "right": right}, {"both": left + right})
    assert [(p.a_record, p.a, p.b_record, p.b, p.length) for p in found.matches] == [
        ("left", 0, "both", 0, 100),
        ("right", 0, "both", 100, 80),
    ]
    assert match({"x": "ab", "y": "cd"}, {"x": "ab", "y": "cd"}).longest.length == 2
    assert match({"x": "ab", "y": "cd"}, "ab\ncd").longest.length == 2


def test_unknown_bases_match_only_in_plain_text():
    assert match(Sequences(x="N" * 99), Sequences(y="N" * 99)).longest is None
    assert match("N" * 99, "N" * 99).longest.length == 99


def test_the_other_strand_is_searched_on_request():
    a = noise(1, 2000, DNA)
    b = "N" * 30 + reverse_complement(damage(Random(2), a[500:700], 0.05, MIXED, True)) + "N" * 70
    assert not match(a, b).matches
    (passage,) = match(a, b, both_strands=True).matches
    assert (passage.a, passage.b, passage.length, passage.reverse) == (500, 30, 200, True)
    check_marks(passage, a, b)
    assert [reverse_complement(bases) for bases in ("AACGTRN", "AAGU")] == ["NYACGTT", "ACUU"]


def test_bad_arguments_are_named(monkeypatch):
    with pytest.raises(ArgumentError, match="b must be a string"):
        match("a", b"a")
    with pytest.raises(ArgumentError, match="min_length"):
        match("a", "a", 0)
    with pytest.raises(DataError, match='"E" is not a base'):
        match("ACGT", "MEAT", both_strands=True)
    monkeypatch.setattr(texts, "MAX_LETTERS", 5)
    with pytest.raises(LimitError, match="6 characters together"):
        match("abc", "abc")


def test_novels_and_genomes(real_data):
    folder = real_data / "sequences"
    novels = [
        (folder / f"{name}.txt").read_text("utf-8") for name in ("alice", "pride_and_prejudice")
    ]
    (phage,), (plastid,) = (
        read_fasta(folder / f"{name}.fasta").values()
        for name in ("lambda_phage", "arabidopsis_chloroplast")
    )
    for a, b in (novels, (phage, plastid)):
        planted, _ = plant(b, [a[9000:9150], a[30_000:30_064]])
        found = match(a, planted)
        check_longest(found, a, planted)
        assert len(found.matches) == 2
        assert count_found(Random(1), a, b, 100, 200, 0.1, SUBSTITUTIONS) >= 99
