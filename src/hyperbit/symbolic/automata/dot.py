"""Automata in Graphviz's DOT language."""

from collections.abc import Mapping

from hyperbit.symbolic.automata.machine import Machine


def to_dot(machines: Mapping[str, Machine]) -> str:
    """Return one graph, with a box around each named node. Names appear only as quoted labels."""
    lines = ["digraph automaton {", "  rankdir=LR;"]
    for number, (node, machine) in enumerate(machines.items()):
        ids = {name: f"n{number}s{row}" for row, name in enumerate(machine.states.names)}
        body = [f"{ids[name]} [label={_label(name)}];" for name in ids]
        body += [
            f"{ids[state]} -> {ids[next_state]} [label={_label(event)}];"
            for state, event, next_state in machine.transitions()
        ]
        if node:
            inner = [f"  {line}" for line in [f"label={_label(node)};", *body]]
            body = [f"subgraph cluster_{number} {{", *inner, "}"]
        lines += [f"  {line}" for line in body]
    return "\n".join([*lines, "}\n"])


def _label(name: str) -> str:
    # Graphviz reads backslashes and HTML entities even inside quotes.
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)
    return '"' + shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
