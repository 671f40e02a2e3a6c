"""Text from plain files, gzip files and standard input."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from hyperbit.errors import DataError


def open_bytes(path: str | Path) -> BinaryIO:
    if str(path) == "-":
        return sys.stdin.buffer
    try:
        return (
            cast(BinaryIO, gzip.open(path)) if str(path).endswith(".gz") else Path(path).open("rb")
        )
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}.") from None


def read_text(path: str | Path) -> str:
    with open_bytes(path) as stream:
        return stream.read().decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: str | Path) -> Iterator[list[str]]:
    if text := read_text(path):
        yield text.removesuffix("\n").split("\n")


def read_text_folder(path: str | Path) -> Iterator[tuple[list[str], list[str]]]:
    for entry in sorted(Path(path).iterdir()):
        if entry.is_dir():
            texts = [read_text(file) for file in sorted(entry.iterdir())]
            yield texts, [entry.name] * len(texts)
        elif entry.suffix == ".txt":
            texts = [line for line in read_text(entry).split("\n") if line.strip()]
            yield texts, [entry.stem] * len(texts)
