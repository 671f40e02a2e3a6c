"""Input past a limit is refused, and input at one is read, in a process capped at 2 GB."""

import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from hyperbit.limits import MAX_COLUMNS, MAX_LINE_LENGTH

SCRIPT = """
import resource, sys, warnings
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
warnings.simplefilter("ignore")
from hyperbit.errors import DataError
from hyperbit.readers.tables import read_table
for path in sys.argv[1:]:
    try:
        table = read_table(path)
        print("read", len(table), len(table.names), table.column(table.names[-1]).kind())
    except DataError as error:
        print(error)
"""


def sheet_of(rows, path):
    """Write a workbook whose sheet is this XML."""
    openpyxl.Workbook().save(blank := path.with_name("blank.xlsx"))
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    xml = f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(blank) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        for name in parts.namelist():
            out.writestr(name, xml if name.endswith("sheet1.xml") else parts.read(name))
    return path.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_under_a_memory_cap(tmp_path):
    def sheet(rows):
        header = '<row r="1"><c r="A1" t="inlineStr"><is><t>a</t></is></c></row>'
        return sheet_of(header + rows, tmp_path / "sheet")

    names = ",".join(f"c{index}" for index in range(MAX_COLUMNS)).encode()
    numbers = "".join(f'<row r="{r}"><c r="A{r}"><v>1</v></c></row>' for r in range(2, 200))
    far = "".join(f'<row r="{r}"><c r="XFD{r}"><v>1</v></c></row>' for r in range(200, 40_000))
    cases = [
        (names + b"\n" + b"1," * MAX_COLUMNS, f"read 1 {MAX_COLUMNS} number"),
        (b"a,b\n1," + b"x" * (MAX_LINE_LENGTH - 2), "read 1 2 category"),
        (b"a,b\n1,2" + b"," * (MAX_LINE_LENGTH - 3), "read 1 2 number"),
        (names + b",one more\n", "more than 20,000 columns"),
        (b"1," * (MAX_LINE_LENGTH // 2), "more than 20,000 columns"),
        (b"a,b\n1," + b"x" * MAX_LINE_LENGTH, "line 2, is longer than"),
        (b'a,b\n1,"' + b"2,3\n" * MAX_LINE_LENGTH, "line 2, opens a quote"),
        (gzip.compress(b"a\n") + gzip.compress(b"1" * 999_999 + b"\n") * 9000, "unpacks to more"),
        (sheet(" " * (1 << 26)), "unpacks to more"),
        (sheet('<row r="4000000000"><c r="A4000000000"><v>1</v></c></row>'), "1,048,576 rows"),
        (sheet(numbers + far), "row 200 has 16,384 cells"),
    ]
    paths = [tmp_path / str(index) for index in range(len(cases))]
    for path, (content, _) in zip(paths, cases, strict=True):
        path.write_bytes(content)
    done = subprocess.run([sys.executable, "-c", SCRIPT, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, (_, expected) in zip(done.stdout.splitlines(), cases, strict=True):
        assert expected in line
