"""hyperbit automaton"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hyperbit.cli.files import AsJson, ModelOutput, ModelPath, Seed, check_model_output, load_model
from hyperbit.cli.output import note, print_csv, print_facts, print_json
from hyperbit.cli.progress import progress_bars
from hyperbit.errors import ArgumentError, quoted

if TYPE_CHECKING:
    from hyperbit.symbolic.automata import Automaton

app = typer.Typer(
    help="Learn an automaton from traces; show it, check logs against it, or run it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Log = Annotated[
    Path,
    typer.Argument(
        metavar="LOG",
        help="Rows of state,event,next_state; rows of case,activity and perhaps timestamp; or XES.",
    ),
]


@app.command(no_args_is_help=True)
def learn(
    log: Log,
    output: ModelOutput,
    history: Annotated[
        int | None,
        typer.Option(metavar="K", help="In a log of cases, a state is the last K activities (1)."),
    ] = None,
    node: Annotated[
        str | None, typer.Option(metavar="COL", help="Learn one automaton for each value of COL.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Learn the steps that a process takes."""
    from hyperbit.symbolic.automata import Automaton

    check_model_output(output, [log])
    model = Automaton(history=history, node=node, seed=seed)
    with progress_bars():
        update_from_file(model, log)
    model.save(output)
    print_facts(model.describe())


@app.command(no_args_is_help=True)
def show(
    model: ModelPath,
    as_json: AsJson = False,
    dot: Annotated[bool, typer.Option("--dot", help="Print a graph for Graphviz.")] = False,
    state: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only what can follow this state.")
    ] = None,
) -> None:
    """Decode the transitions, and print them as CSV."""
    from hyperbit.symbolic.names import cell_name

    if dot and (as_json or state is not None):
        raise ArgumentError("--dot draws the whole model. Give it without --json and --state.")
    automaton = _load(model)
    if dot:
        print(automaton.to_dot(), end="")
        return
    machines, state = automaton.machines, state and cell_name(state)
    if state is not None and not any(state in machine.states for machine in machines.values()):
        raise ArgumentError(f"{model} has no state {quoted(state)}. Leave out --state to see all.")
    nodes = {n: m.transitions(None if state is None else [state]) for n, m in machines.items()}
    if as_json:
        together = {"transitions": sorted({step for steps in nodes.values() for step in steps})}
        print_json(together if automaton.node is None else together | {"nodes": nodes})
    else:
        rows = [(automaton.node, "state", "event", "next_state")]
        rows += [(node, *step) for node, steps in nodes.items() for step in steps]
        print_csv(row[automaton.node is None :] for row in rows)


@app.command(no_args_is_help=True)
def check(model: ModelPath, log: Log) -> None:
    """List the steps of a log that the model does not allow, as CSV."""
    from hyperbit.readers.events import read_events
    from hyperbit.symbolic.automata import Violation
    from hyperbit.symbolic.automata.logs import is_log

    automaton = _load(model)
    table = read_events(log, automaton.node)
    violations = [found._replace(row=found.row + 1) for found in automaton.check(table)]
    columns = _in_use(Violation._fields, automaton, has_cases=is_log(table))
    print_csv([columns, *([getattr(found, name) for name in columns] for found in violations)])
    note(f"{len(violations):,} of {len(table):,} steps are not allowed.")


@app.command(no_args_is_help=True)
def run(
    model: ModelPath,
    events: Annotated[
        Path,
        typer.Argument(
            metavar="EVENTS", help="A table with a column event, or - to answer a pipe row by row."
        ),
    ],
    start: Annotated[
        list[str] | None,
        typer.Option(metavar="[NODE=]STATE", help="Where to start. Repeat it for several nodes."),
    ] = None,
) -> None:
    """Run the model: events in, possible states out, as CSV."""
    from hyperbit.readers.events import read_events
    from hyperbit.readers.tables import read_batches
    from hyperbit.symbolic.automata import Move
    from hyperbit.symbolic.automata.logs import column_for

    automaton = _load(model)
    execution = automaton.run(_starts(automaton, start or []))
    is_pipe = str(events) == "-"
    tables = read_batches(events, rows=1) if is_pipe else [read_events(events, automaton.node)]
    for batch, table in enumerate(tables):
        moves = [
            move._asdict() | {"allowed": int(move.allowed), "states": " | ".join(move.states)}
            for move in execution.feed(table)
        ]
        columns = _in_use(Move._fields, automaton, has_cases=bool(column_for(table, "case")))
        print_csv([columns] * (batch == 0) + [[move[name] for name in columns] for move in moves])


def update_from_file(model: "Automaton", path: Path) -> None:
    """Teach a model the steps in a file."""
    from hyperbit.readers.events import read_events

    model.partial_fit(read_events(path, model.node))


def _load(path: Path) -> "Automaton":
    from hyperbit.symbolic.automata import Automaton

    return load_model(path, Automaton)


def _in_use(columns: tuple[str, ...], automaton: "Automaton", *, has_cases: bool) -> list[str]:
    used = {"node": automaton.node is not None, "case": has_cases}
    return [name for name in columns if used.get(name, True)]


def _starts(automaton: "Automaton", options: list[str]) -> str | dict[str, str] | None:
    if automaton.node is not None and options and all("=" in option for option in options):
        return dict(option.split("=", 1) for option in options)
    if len(options) > 1:
        raise ArgumentError("give --start once, or as NODE=STATE for each node of the model.")
    return options[0] if options else None
