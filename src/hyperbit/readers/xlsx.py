"""Tables from Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from hyperbit.errors import DataError, HyperbitError, LimitError, import_extra, quoted
from hyperbit.readers.header import HEAD_ROWS, count_expected
from hyperbit.readers.layout import Layout, first_rows
from hyperbit.readers.records import Records, as_record
from hyperbit.readers.streams import check_expansion
from hyperbit.schema.cells import spell_value
from hyperbit.schema.habits import Habits
from hyperbit.schema.table import Table

_CELLS_AT_ONCE = 1 << 16
_SHEET_ROWS = 1 << 20  # Excel's own limit


def read_xlsx(path: Path, expect: Sequence[str]) -> Iterator[Table]:
    """Yield the first visible sheet with the most expected names. A formula gives its value."""
    openpyxl = import_extra("openpyxl", "xlsx")
    with path.open("rb") as file:
        with _reading(path):
            parts = zipfile.ZipFile(file).infolist()
            check_expansion(path.stat().st_size, sum(part.file_size for part in parts), str(path))
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(workbook):
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            heads = {sheet: next(_records(sheet, path, 0)) for sheet in visible}
            filled = [sheet for sheet in visible if any(map(any, first_rows(heads[sheet])))]
            if not filled:
                raise DataError(f"{path} is empty. It needs a header of column names, then rows.")
            sheet = max(filled, key=lambda each: _most_expected(heads[each], expect))
            if len(filled) > 1:
                warnings.warn(
                    f"{path}: only the sheet {quoted(sheet.title)} is read.", stacklevel=2
                )
            layout = Layout(heads[sheet], expect, str(path), "row")
            # A number's cell has no decimal mark, so nothing in the sheet may change its reading.
            yield from layout.tables(_records(sheet, path, len(layout.names)), Habits())


def _most_expected(head: Records, expect: Sequence[str]) -> int:
    return max(count_expected(row, expect) for row in first_rows(head))


def _records(sheet: Any, path: Path, width: int) -> Iterator[Records]:
    """Yield a sheet's rows, padded to `width`, or if that is 0 to the widest in the block."""
    sheet.reset_dimensions()  # some programs write wrong ones, which would cut the table short
    spell = partial(spell_value, name=str(path))
    values = sheet.iter_rows(values_only=True)
    step = max(HEAD_ROWS, _CELLS_AT_ONCE // width) if width else HEAD_ROWS
    for first in range(1, _SHEET_ROWS + 2, step):
        with _reading(path):
            block = list(islice(values, step))
        padded = width or max(map(len, block), default=0)
        rows = [as_record(map(spell, chain(row, [None] * (padded - len(row))))) for row in block]
        yield Records(rows, np.arange(first, first + len(rows)))
        if len(block) < step:
            return
    raise LimitError(f"{path} has more than {_SHEET_ROWS:,} rows, the limit. Save it as CSV.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except HyperbitError:
        raise
    except Exception as error:  # a damaged workbook makes openpyxl raise almost anything
        raise DataError(
            f"{path} is not an xlsx workbook, or is damaged ({quoted(error)}). Save it again as "
            "xlsx or CSV; if it is a zip archive, unpack it."
        ) from None
