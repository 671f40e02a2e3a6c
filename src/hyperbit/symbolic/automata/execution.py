"""Running automata side by side on one stream of events."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from hyperbit.symbolic.automata.machine import Machine
from hyperbit.symbolic.automata.steps import as_event_table, find_column, names_in, time_order


class Move(NamedTuple):
    """What an event did to one node."""

    case: str
    node: str
    event: str
    allowed: bool
    states: list[str]
    """The states that the node may now be in."""


class Execution:
    """Events in, possible states out. Each case of each node has its own states."""

    def __init__(
        self, machines: Mapping[str, Machine], start: Mapping[str, list[str]], node: str | None
    ) -> None:
        self._node_column = node
        self._machines = machines
        self._start = start
        self._cases: dict[str, dict[str, list[str]]] = {}

    def states(self, case: str = "") -> dict[str, list[str]]:
        """Return the states that each node may be in."""
        moved = self._cases.get(case, {})
        return {node: list(moved.get(node, states)) for node, states in self._start.items()}

    def step(self, event: str, *, node: str | None = None, case: str = "") -> list[Move]:
        """Give an event to `node`, or else to every node that knows it.

        A node that does not allow the event goes on from wherever that event can lead, so that one
        lost event raises one alarm. An event that it has never seen leaves it where it is.
        """
        event = str(event)
        if node is not None:
            return [self._move(node, event, case)]
        knowing = [name for name, machine in self._machines.items() if event in machine.events]
        return [self._move(name, event, case) for name in knowing or [""]]

    def feed(self, data: Any) -> Iterator[Move]:
        """Step through a table's events in order of time. Case and node columns are optional."""
        table, column = as_event_table(data), self._node_column
        events = names_in(table, "event")
        has_cases = find_column(table, "case") is not None
        cases = names_in(table, "case") if has_cases else [""] * len(table)
        nodes = table.column(column).texts() if column and table.find(column) else [""] * len(table)
        for row in time_order(table).tolist():
            yield from self.step(events[row], node=nodes[row] or None, case=cases[row])

    def end(self, case: str = "") -> None:
        """Forget a case. Its next event starts it anew."""
        self._cases.pop(case, None)

    def _move(self, node: str, event: str, case: str) -> Move:
        if node not in self._machines:
            return Move(case, node, event, False, [])
        machine, moved = self._machines[node], self._cases.setdefault(case, {})
        before = moved.get(node, self._start[node])
        after = machine.next_states(before, event)
        moved[node] = after or machine.next_states(machine.states.names, event) or before
        return Move(case, node, event, bool(after), list(moved[node]))
