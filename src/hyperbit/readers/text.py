"""Text from files and from folders of files, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from hyperbit.errors import DataError, LimitError, listed
from hyperbit.limits import MAX_LINE_LENGTH, MAX_TEXT_LENGTH
from hyperbit.readers.streams import can_reread, open_bytes, source_name

_BLOCK_BYTES = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CLUTTER = frozenset({"__macosx", "__pycache__", "desktop.ini", "thumbs.db"})


def read_text(path: str | Path) -> str:
    """Return a whole file, with every line end as "\\n"."""
    pieces = []
    length = 0
    for piece in _decoded(path, live=False):
        pieces.append(piece)
        length += len(piece)
        if length > MAX_TEXT_LENGTH:
            raise LimitError(
                f"{source_name(path)} has more than {MAX_TEXT_LENGTH:,} characters, which is the "
                "limit. Split it."
            )
    return "".join(pieces)


def read_lines(path: str | Path) -> Iterator[list[str]]:
    """Yield a file's lines in batches, blank ones too. A pipe's lines come as they arrive."""
    for _, block in read_blocks(path, live=True):
        yield block.split("\n")


def read_blocks(path: str | Path, *, live: bool = False) -> Iterator[tuple[int, str]]:
    """Yield (first line's number, whole lines without the last line end), a megabyte at a time.

    With `live`, a block is whatever a pipe has delivered.
    """
    number, unfinished = 1, ""
    for piece in _decoded(path, live=live):
        end = piece.find("\n")
        if len(unfinished) + (len(piece) if end < 0 else end) > MAX_LINE_LENGTH:
            raise LimitError(
                f"{source_name(path)}, line {number}, is longer than {MAX_LINE_LENGTH:,} "
                "characters, which is the limit. Put each example on a line of its own."
            )
        block, line_end, unfinished = (unfinished + piece).rpartition("\n")
        if line_end:
            yield number, block
            number += block.count("\n") + 1
    if unfinished:
        yield number, unfinished


def read_text_folder(path: str | Path) -> Iterator[tuple[list[str], list[str]]]:
    """Yield (texts, labels) from LABEL.txt, an example a line, and LABEL/, an example a file."""
    entries = _entries(Path(path))
    classes = {entry: label for entry in entries if (label := _label(entry))}
    if not classes:
        raise DataError(
            f"{path} holds no examples. It needs a file LABEL.txt with one example a line, or a "
            "folder LABEL with one example a file, for each class."
        )
    if others := [entry.name for entry in entries if entry not in classes]:
        warnings.warn(f"{path}: left out what is not a .txt file: {listed(others)}.", stacklevel=2)
    for entry, label in classes.items():
        count = 0
        for batch in _read_files(entry) if entry.is_dir() else read_lines(entry):
            if texts := list(filter(None, map(str.strip, batch))):
                count += len(texts)
                yield texts, [label] * len(texts)
        if not count:
            warnings.warn(f"{entry} holds no examples.", stacklevel=2)


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: normalize("NFC", entry.name))
    except OSError as error:
        raise DataError(f"cannot read {folder}: {error.strerror}.") from None
    return [
        entry
        for entry in entries
        if not (entry.name.startswith((".", "~$")) or entry.name.endswith("~"))
        and entry.name.lower() not in _CLUTTER
    ]


def _label(entry: Path) -> str:
    name = normalize("NFC", entry.name)
    if entry.is_dir():
        return name.strip()
    stem = name.lower().removesuffix(".gz")
    return name[: name.lower().rindex(".txt")].strip() if stem.endswith(".txt") else ""


def _read_files(folder: Path) -> Iterator[list[str]]:
    texts, length = [], 0
    for entry in _entries(folder):
        if entry.is_dir():
            raise DataError(
                f"{entry} is a folder, where each example of {folder.name} should be a file. "
                f"If its own folders are the classes, give {folder} instead."
            )
        texts.append(read_text(entry))
        if not texts[-1].strip():
            warnings.warn(f"{entry} is empty, and is left out.", stacklevel=2)
        length += len(texts[-1])
        if length >= _BLOCK_BYTES:
            yield texts
            texts, length = [], 0
    yield texts


def _decoded(path: str | Path, *, live: bool) -> Iterator[str]:
    """Yield pieces of text. ASCII reads the same in any case, so the first other byte decides."""
    encoding = "ascii"
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    is_first = True
    with open_bytes(path) as stream:
        read = stream.read1 if live else stream.read
        try:
            while data := read(_BLOCK_BYTES):
                if encoding == "ascii" and not data.isascii():
                    if not data.endswith((b"\n", b"\n\0")):  # so as not to end inside a character
                        data += stream.readline(4 * MAX_LINE_LENGTH)
                    encoding = _encoding(data, path)
                    decoder = codecs.getincrementaldecoder(encoding)()
                text = line_ends.decode(decoder.decode(data))
                if is_first and 5 * text.count("\0", 0, 1000) > min(len(text), 1000):
                    raise _not_text(path)
                text = text.removeprefix("\ufeff") if is_first else text
                is_first = False
                for start in range(0, len(text), _BLOCK_BYTES):
                    yield text[start : start + _BLOCK_BYTES]
            yield line_ends.decode(decoder.decode(b"", final=True), final=True)
        except UnicodeError:
            raise DataError(
                f"{source_name(path)} starts as {encoding.replace('_', '-').upper()} text but does "
                "not go on so: it is cut short or mixes encodings. Save it again as UTF-8."
            ) from None


def _encoding(lines: bytes, path: str | Path) -> str:
    from charset_normalizer import from_bytes

    # Tables do not read like prose, so ask only what the bytes can be, not what looks likely.
    matches = from_bytes(
        lines + b"\0" * (len(lines) % 2),
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    if not matches:
        raise _not_text(path)
    # Nearly any bytes pass as Windows-1252, and `matches.best()` would take "€1,£2" for it.
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _not_text(path: str | Path) -> DataError:
    return DataError(
        f"{source_name(path)} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order "
        f"mark. Save it as UTF-8{'' if can_reread(path) else '; Parquet and xlsx cannot be piped'}."
    )
