"""Event logs from files: any table, or XES (IEEE 1849)."""

from collections import Counter
from pathlib import Path
from unicodedata import normalize
from xml.sax import SAXException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from hyperbit.errors import DataError, HyperbitError, LimitError, quoted
from hyperbit.limits import MAX_LINE_LENGTH
from hyperbit.readers.streams import open_bytes
from hyperbit.readers.tables import read_table
from hyperbit.schema.cells import text_cells
from hyperbit.schema.grid import ColumnGrid, Origin
from hyperbit.schema.table import Table

MAX_XES_DEPTH = 100
_NAME = "concept:name"
_TIME = "time:timestamp"
_CHUNK_BYTES = 1 << 20


def read_events(path: str | Path, node: str | None = None) -> Table:
    """Return a log as a table. XES gives case, activity, timestamp and the attribute `node`."""
    if not str(path).lower().removesuffix(".gz").endswith((".xes", ".xml")):
        return read_table(path)
    log = _XesLog(str(path), node)
    try:
        with open_bytes(path) as stream:
            log.feed(b"")  # or else an empty file would pass
            while chunk := stream.read(_CHUNK_BYTES):
                log.feed(chunk)
        log.parser.close()
    except HyperbitError:
        raise
    except DefusedXmlException as error:
        raise DataError(
            f"{path} has a DOCTYPE, which XES does not use and whose entities are never expanded. "
            "Remove it."
        ) from error
    except (SAXException, ValueError, LookupError) as error:  # the last two: an unknown encoding
        cause = error.getMessage() if isinstance(error, SAXException) else error
        raise DataError(f"{log.where()} is not valid XML: {cause}. Export it again.") from error
    return log.table()


class _XesLog(ContentHandler):
    """Keeps the attributes that lie directly in a trace or an event, and skips all else."""

    def __init__(self, source: str, node: str | None) -> None:
        super().__init__()
        self.parser = create_parser(forbid_dtd=True)
        self.parser.setContentHandler(self)
        self._source = source
        self._keys = {"activity": _NAME, "timestamp": _TIME}
        if node and node not in ("case", *self._keys):
            self._keys[node] = node
        self._columns: dict[str, list[str]] = {name: [] for name in ["case", *self._keys]}
        self._lines: list[int] = []
        self._open: list[str] = []
        self._trace: dict[str, str] = {}
        self._events: list[dict[str, str]] = []
        self._cases: Counter[str] = Counter()
        self._bytes_without_tag = 0

    def feed(self, chunk: bytes) -> None:
        # The parser starts an unfinished tag again with each chunk, so a huge one would take hours.
        self._bytes_without_tag += len(chunk)
        self.parser.feed(chunk)
        if self._bytes_without_tag > MAX_LINE_LENGTH:
            raise LimitError(
                f"{self.where()} has a tag or text longer than the limit of {MAX_LINE_LENGTH:,} "
                "bytes. Export the log without that attribute."
            )

    def where(self) -> str:
        return f"{self._source}, line {self.parser.getLineNumber()},"

    def table(self) -> Table:
        if not all(self._columns["timestamp"]):
            del self._columns["timestamp"]  # a trace's own order stands
        grid = ColumnGrid(list(map(text_cells, self._columns.values())), len(self._lines))
        origin = Origin(self._source, "line", np.array(self._lines, np.int64))
        return Table(tuple(self._columns), grid, origin)

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        self._open.append(name.rpartition(":")[2])
        self._bytes_without_tag = 0
        if len(self._open) > MAX_XES_DEPTH:
            raise LimitError(f"{self.where()} nests deeper than the limit of {MAX_XES_DEPTH} tags.")
        match self._open:
            case [root] if root != "log":
                raise DataError(f"{self._source} is not XES: it holds {quoted(root)}, not a log.")
            case ["log", "event"]:
                raise DataError(f"{self.where()} has an event outside any trace. Give it a case.")
            case ["log", "trace"]:
                self._trace, self._events = {}, []
            case ["log", "trace", "event"]:
                self._events.append({})
                self._lines.append(self.parser.getLineNumber())
            case ["log", "trace", _]:
                self._trace[attrs.get("key", "")] = attrs.get("value", "")
            case ["log", "trace", "event", _]:
                self._events[-1][attrs.get("key", "")] = attrs.get("value", "")

    def endElement(self, name: str) -> None:  # noqa: N802
        if self._open == ["log", "trace"]:
            self._columns["case"] += [self._unique_case()] * len(self._events)
            inherited = {k: value for k, value in self._trace.items() if k not in (_NAME, _TIME)}
            for column, key in self._keys.items():
                self._columns[column] += (e.get(key, inherited.get(key, "")) for e in self._events)
        self._open.pop()

    def _unique_case(self) -> str:
        """Return the trace's name. Two traces are two cases, even if they are called the same."""
        case = name = normalize("NFC", self._trace.get(_NAME, "").strip()) or "trace"
        while case in self._cases:
            self._cases[name] += 1
            case = f"{name} #{self._cases[name]}"
        self._cases[case] = 1
        return case
