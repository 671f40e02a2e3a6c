"""Bytes from plain files, gzip files and standard input."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Any

from hyperbit.errors import DataError, LimitError
from hyperbit.limits import FREE_EXPANSION, MAX_EXPANSION


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def can_reread(path: str | Path) -> bool:
    return str(path) != "-" and Path(path).is_file()


def open_bytes(path: str | Path) -> io.BufferedReader:
    """Open a file, or standard input for "-". Gzip is known by its content, and unpacked."""
    raw = _Source(path)
    stream: io.BufferedReader = io.BufferedReader(raw)
    if stream.peek(2).startswith(b"\x1f\x8b"):
        return io.BufferedReader(_Unpacked(stream, raw))
    return stream


def check_expansion(packed: int, unpacked: int, source: str) -> None:
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise LimitError(
            f"{source} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it or save it as plain text first."
        )


class _Source(io.RawIOBase):
    """Gives what has arrived, raises our errors, and leaves standard input open."""

    def __init__(self, path: str | Path) -> None:
        self.source = source_name(path)
        self.bytes_read = 0
        self._is_ours = False
        try:
            self._file: Any = sys.stdin.buffer if str(path) == "-" else Path(path).open("rb")  # noqa: SIM115
        except OSError as error:
            raise self._unreadable(error) from None
        self._is_ours = str(path) != "-"

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read1(len(buffer))
        except OSError as error:
            raise self._unreadable(error) from None
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)

    def close(self) -> None:
        if self._is_ours:
            self._file.close()
        super().close()

    def _unreadable(self, error: OSError) -> DataError:
        return DataError(f"cannot read {self.source}: {error.strerror or error}.")


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: io.BufferedReader, raw: _Source) -> None:
        self._raw = raw
        self._file = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._file.readinto(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(
                f"{self._raw.source} is a damaged or unfinished gzip file ({error}). Copy it again."
            ) from None
        check_expansion(self._raw.bytes_read, self._file.tell(), self._raw.source)
        return count

    def close(self) -> None:
        self._file.close()
        self._raw.close()
        super().close()
