"""What to write for one model, and the filling of the C templates in c/.

In a template, `model_`, `MODEL_` and `model.hb` stand for the exported model's name, and a line
`// @part` for generated text or for another template.
"""

import re
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from hyperbit.export.syntax import Constants

_NAME = re.compile(r"\b(model|MODEL)(?=_|\.hb\b)")
_PART = re.compile(r"^ *(?://|#) @(\w+)\n", re.MULTILINE)


class Template(NamedTuple):
    path: str

    def read(self) -> str:
        return (files("hyperbit.export") / "c" / self.path).read_text("ascii")


@dataclass
class Plan:
    """Each kind of model fills one in. Sizes are in bytes, for a Cortex-M0 at -Os."""

    name: str
    kind: str = ""
    sizes: dict[str, int | str] = field(default_factory=dict)
    """The header's macros, without the model's name."""
    parts: dict[str, str | Template | Constants] = field(default_factory=dict)
    files: dict[str, Template] = field(default_factory=dict)
    data: Constants = field(default_factory=Constants)
    front_data: Constants = field(default_factory=Constants)
    code_bytes: int = 0
    """At most, with the tables that every model shares and the compiler's helpers."""
    ram_bytes: int = 0
    """At most: the stack, and the state and results that the caller holds."""
    facts: dict[str, int | str] = field(default_factory=dict)
    """Anything else that the summary should say."""

    def use(self, folder: str, *, front: bool = False) -> None:
        """Take the templates that every kind of model has from one folder of c/."""
        self.parts |= {
            "interface": Template(f"{folder}/interface.h"),
            "example": Template(f"{folder}/example.c"),
        }
        self.files |= {
            "src/model.hb.c": Template(f"{folder}/model.c"),
            "host/predict.c": Template(f"{folder}/predict.c"),
        }
        if front:
            self.files["src/model.hb.front.c"] = Template(f"{folder}/front.c")

    def renamed(self, text: str) -> str:
        return _NAME.sub(lambda old: self.name if old[0].islower() else self.name.upper(), text)

    def fill(self, template: Template) -> str:
        """Generated text goes in last and is never searched, so a user's words stay as they are."""
        return _PART.sub(lambda found: self._part(found[1]), self.renamed(template.read()))

    def _part(self, name: str) -> str:
        part = self.parts[name]
        return self.fill(part) if isinstance(part, Template) else f"{part}\n" * bool(str(part))
