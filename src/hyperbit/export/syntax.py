"""Values written as C. A user's text never becomes code: it is escaped, wherever it goes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hyperbit.arrays import Array
from hyperbit.errors import ExportError, quoted

MAX_DEVICE_BYTES = 1 << 24
_LONGEST_LITERAL = 4095  # C99 promises no more
_WIDTH = 96
# A question mark could start a trigraph, and a star could open or close a comment.
_PLAIN = frozenset(map(chr, range(32, 127))) - set('"\\?*')


class Key(int):
    """A key or seed of the generator. It counts as eight bytes of the model's data."""


class Constants:
    """Definitions of constant data, and the bytes that they take on a device."""

    def __init__(self) -> None:
        self.bytes = 0
        self._definitions: list[str] = []

    def __str__(self) -> str:
        return "\n\n".join(self._definitions)

    def array(self, name: str, values: Array) -> str:
        """Define a flat array and return its name. C has no empty arrays, so that one is NULL."""
        if not values.size:
            return "NULL"
        self.bytes += values.nbytes
        if self.bytes > MAX_DEVICE_BYTES:
            raise ExportError(
                f"this model has over {MAX_DEVICE_BYTES:,} bytes of data, which is the limit for "
                "export. Train a smaller one; a classifier takes --max-bytes."
            )
        kind = {"d": "double", "f": "float"}.get(values.dtype.char, f"{values.dtype.name}_t")
        self.define(f"{kind} {name}[{values.size}]", wrapped(map(number, values.ravel().tolist())))
        return name

    def names(self, name: str, texts: Sequence[str]) -> str:
        """Define one string that holds all the texts, each with a zero after it."""
        for text in texts:
            if re.search("[\0\ud800-\udfff]", text):
                raise ExportError(
                    f"{quoted(ascii(text)[1:-1])} cannot be exported: a C string holds neither "
                    "a zero byte nor broken Unicode. Rename it, and train again."
                )
        joined = "\0".join(texts).encode()
        self.bytes += len(joined) + 1
        if len(joined) <= _LONGEST_LITERAL:
            body = ' "\\0"\n'.join(f"    {literal(text)}" for text in texts)
        else:
            body = wrapped(f"'\\{byte:o}'" for byte in joined + b"\0")
        self.define(f"char {name}[]", body)
        return name

    def struct(self, kind: str, name: str, **fields: Any) -> None:
        """Define a struct. Each array among its fields is defined first, under the field's name."""
        self.define(f"{kind} {name}", self.fields("", **fields))

    def fields(self, prefix: str, /, **fields: Any) -> str:
        """Return a struct's initialiser. A dict is an inner struct, and a string is C as it is."""
        lines = []
        for field, value in fields.items():
            if isinstance(value, np.ndarray):
                value = self.array(prefix + field, value)
            elif isinstance(value, dict):
                value = braced(self.fields(f"{prefix}{field}_", **value))
            self.bytes += 8 * isinstance(value, Key)
            lines.append(f"    .{field} = {value if isinstance(value, str) else number(value)},")
        return "\n".join(lines)

    def define(self, declaration: str, body: str) -> None:
        self._definitions.append(f"static const {declaration} = {{\n{body}\n}};")


def braced(body: str) -> str:
    """Return an initialiser as one inside another."""
    return "{\n" + re.sub("(?m)^", "    ", body) + "\n    }"


def number(value: float) -> str:
    """Return a number exactly: a float in hexadecimal, which no compiler has to round."""
    if isinstance(value, float):
        return value.hex()
    return f"{int(value):#x}u" if value >= 1 << 63 or isinstance(value, Key) else str(int(value))


def wrapped(items: Iterable[str]) -> str:
    """Return items with commas, on indented lines."""
    lines, line = [], "   "
    for item in items:
        if len(line) + len(item) > _WIDTH:
            lines.append(line)
            line = "   "
        line += f" {item},"
    return "\n".join([*lines, line])


def literal(text: str) -> str:
    """Return a string literal in ASCII. Octal escapes end after three digits; hex ones do not."""
    letters = (chr(b) if chr(b) in _PLAIN else f"\\{b:03o}" for b in _utf8(text))
    return f'"{"".join(letters)}"'


def remark(text: str) -> str:
    """Return text in quotes for a comment, where letters of any script can stay as they are."""
    kept = (c if c in _PLAIN or c.isalnum() else literal(c)[1:-1] for c in quoted(text)[1:-1])
    return f'"{"".join(kept)}"'


def identifier(text: str) -> str:
    """Return the lower-case ASCII words of a text, joined by underscores. It may be empty."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", plain.lower()))[:40].rstrip("_")


def enumerators(prefix: str, names: Sequence[str], notes: Sequence[str] = ()) -> str:
    """Return an enum's body: a distinct constant for each name, numbered in order."""
    lines, taken = [], set()
    for index, name in enumerate(names):
        word = identifier(name) or str(index)
        while word in taken:
            word += f"_{index}"
        taken.add(word)
        note = f": {notes[index]}" if notes else ""
        lines.append(f"  {prefix.upper()}_{word.upper()} = {index},  // {remark(name)}{note}")
    return "\n".join(lines)


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
