"""Building HTML and SVG so that users' text is always escaped."""

import html
from collections.abc import Iterable, Sequence


class Markup(str):
    """Text that is HTML already. Anything else is escaped on its way into an element."""


def element(name: str, *children: object, **attributes: object) -> Markup:
    """Return an element. An attribute's underscores are hyphens, and a last one is dropped."""
    shown = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = (child if isinstance(child, Markup) else html.escape(str(child)) for child in children)
    return Markup(f"<{name}{shown}>{''.join(inner)}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """Return a table whose first column names its rows."""
    head = element("tr", *(element("th", cell, scope="col") for cell in header))
    body = (
        element("tr", element("th", first, scope="row"), *(element("td", cell) for cell in rest))
        for first, *rest in rows
    )
    return element("table", element("thead", head), element("tbody", *body))
