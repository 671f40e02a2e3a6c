"""hyperbit faults"""

import typer

app = typer.Typer(
    help="Detect and name faults in sensor data, on one machine or across a plant's nodes.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
