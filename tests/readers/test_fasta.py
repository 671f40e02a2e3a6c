import gzip
from random import Random

import pytest

from hyperbit.errors import DataError
from hyperbit.readers.fasta import is_fasta, read_fasta

PLAIN = ">one first record\nACGTAC\nGT\n>two\nTTNA\n"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.lower().encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode("utf-16"),
        gzip.compress(PLAIN.encode()),
        b"\n; a comment\n> one\tcaf\xe9\n\n 1 ACG TAC \n 7 G--T\n  >two\n;more\nTT.NA",
    ],
    ids=range(6),
)
def test_headers_and_layout_are_skipped(tmp_path, data):
    (path := tmp_path / "x.fa").write_bytes(data)
    assert read_fasta(path) == {"one": "ACGTACGT", "two": "TTNA"}


def test_no_record_is_lost(tmp_path):
    (path := tmp_path / "x.fa").write_text("AC\n>x 1\nGG\n>x 2\nMK*\n>empty\n>\nT")
    with pytest.warns(UserWarning, match="numbered"):
        records = read_fasta(path)
    assert records == {"unnamed": "AC", "x": "GG", "x (2)": "MK*", "empty": "", "unnamed (2)": "T"}


def test_a_foreign_character_is_placed(tmp_path):
    (path := tmp_path / "x.fa").write_text(PLAIN + ";note\nAC>three\n")
    with pytest.raises(DataError, match=r'x\.fa, line 7, has ">"'):
        read_fasta(path)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (PLAIN, "x.txt", True),
        (">p\nMKVLAAGIVGLLLAQWERTYPSDFGHK\nLE\n", "-", True),
        ("ACGT", "X.FA.gz", True),
        ("ACGT", "x.txt", False),
        ("> Shall we meet?\nYes, at noon.\n", "mail.txt", False),
        ("> Shall we meet?\nYes\n", "mail.txt", False),
        ("> Coming?\nAh bad day\n", "mail.txt", False),
        ("> All of it\n> is quoted\n", "mail.txt", False),
    ],
)
def test_fasta_is_told_from_prose(text, name, expected):
    assert is_fasta(text, name) == expected


@pytest.mark.filterwarnings("ignore:.*numbered")
def test_damaged_files_are_read_or_refused(tmp_path):
    random, path, refused = Random(0), tmp_path / "x.fa", 0
    for _ in range(300):
        data = bytearray(PLAIN.encode())
        for _ in range(random.randint(1, 4)):
            place = random.randrange(len(data))
            data[place : place + random.randrange(3)] = [random.choice(b">;\n\r \0\xff\xa0\x1c!a1")]
        path.write_bytes(data)
        try:
            residues = "".join(read_fasta(path).values())
        except DataError:
            refused += 1
        else:
            assert set(residues) <= set("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert 0 < refused < 300
