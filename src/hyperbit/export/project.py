"""A model as a folder of C: the library, a host program, examples and a Makefile."""

import os
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hyperbit
from hyperbit.errors import ArgumentError, ExportError, quoted
from hyperbit.export import automaton, classifier, faults, forecaster, unicode
from hyperbit.export.folder import write_folder
from hyperbit.export.plan import Plan, Template
from hyperbit.export.syntax import identifier, literal, wrapped
from hyperbit.schema.numbers import MISSING

_EXPORTERS: dict[str, Callable[[Any, Plan], None]] = {
    "automaton": automaton.describe,
    "classifier": classifier.describe,
    "fault monitor": faults.describe,
    "forecaster": forecaster.describe,
}
_SHARED_FILES = {
    "Makefile": Template("project/Makefile"),
    "library.properties": Template("project/library.properties"),
    "src/model.hb.h": Template("project/model.h"),
    "examples/firmware.c": Template("project/firmware.c"),
    "examples/model_sketch/model_sketch.ino": Template("project/sketch.ino"),
    "board/startup.c": Template("board/startup.c"),
    "board/board.ld": Template("board/board.ld"),
}
_NAME = re.compile(r"(?!hb(_|$))[a-z][a-z0-9_]{0,47}")  # hb_ is the runtime's prefix
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@dataclass(frozen=True)
class Exported:
    """What an export wrote. Flash and RAM are upper bounds for a Cortex-M0 or M4 at -Os."""

    kind: str
    folder: Path
    name: str
    device_bytes: int
    """The model's constant data, exactly."""
    flash_bytes: int
    """That and the code, without the front step's floating point."""
    ram_bytes: int
    """The stack, and the state and results that the caller holds."""
    facts: dict[str, int | str]


def export(model: Any, folder: str | os.PathLike[str], name: str = "model") -> Exported:
    """Write a model as C99. `name` starts each of its symbols, so that models can link together."""
    if not _NAME.fullmatch(name):
        raise ArgumentError(
            f"the name {quoted(name)} cannot start a C symbol. Use up to 48 small letters, digits "
            'and underscores, starting with a letter but not with "hb_".'
        )
    kind = getattr(model, "kind", type(model).__name__)
    if kind not in _EXPORTERS:
        raise ExportError(
            f"this kind of model cannot be exported: {kind}. These can: {', '.join(_EXPORTERS)}."
        )
    plan = Plan(name, kind, files=dict(_SHARED_FILES))
    _EXPORTERS[kind](model, plan)
    write_folder(Path(folder), _render(plan))
    data = plan.data.bytes + plan.front_data.bytes
    flash = data + plan.code_bytes
    return Exported(plan.kind, Path(folder), name, data, flash, plan.ram_bytes, plan.facts)


def name_for(path: Path) -> str:
    """Return the name that a model gets from its file."""
    word = identifier(path.stem)
    return word if _NAME.fullmatch(word) else f"model_{word}".rstrip("_")


def _render(plan: Plan) -> dict[str, bytes]:
    """Fill the plan's templates, and those of the runtime and the host that they include."""
    macros = (f"#define {plan.name.upper()}_{name} {value}" for name, value in plan.sizes.items())
    plan.parts |= {
        "banner": f"// The {plan.kind} {plan.name}, exported by hyperbit {hyperbit.__version__}.",
        "version": f"version={hyperbit.__version__}",
        "sizes": "\n".join(macros),
        "data": plan.data,
        "front_data": plan.front_data,
        "words_for_gap": wrapped(map(literal, sorted(MISSING))),
    }
    waiting = {plan.renamed(path): template for path, template in plan.files.items()}
    written: dict[str, bytes] = {}
    while waiting:
        path, template = waiting.popitem()
        if path == "src/hyperbit/letters.h":
            plan.parts["capitals"] = unicode.capitals()
        if path == "host/normal_tables.h":
            plan.parts |= unicode.normal_tables()
        text = plan.fill(template)
        written[path] = text.encode()
        waiting |= {p: t for p, t in _included(path, text).items() if p not in written}
    return written


def _included(path: str, text: str) -> dict[str, Template]:
    found = {}
    for include in _INCLUDE.findall(text):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), include))
        folder, name = posixpath.split(target)
        if folder == "src/hyperbit":
            found[target] = Template(f"runtime/{name}")
        elif folder == "host":
            source = target if name.endswith("_tables.h") else target.removesuffix("h") + "c"
            found |= {target: Template(target), source: Template(source)}
    return found
