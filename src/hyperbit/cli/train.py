"""hyperbit train"""

from pathlib import Path
from typing import Annotated

import typer

from hyperbit.cli.files import (
    Ignore,
    LabelledData,
    ModelOutput,
    Seed,
    Target,
    check_model_output,
    load_model,
    split_names,
)
from hyperbit.cli.output import print_facts
from hyperbit.cli.progress import progress_bars


def run(
    data: LabelledData,
    output: ModelOutput,
    target: Target = None,
    ignore: Ignore = "",
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="margin (the default), ridge or bundle.")
    ] = None,
    dim: Annotated[int | None, typer.Option(metavar="N", help="The bits of a vector.")] = None,
    bits: Annotated[
        int | None, typer.Option(metavar="1|8", help="The bits of a class weight.")
    ] = None,
    ngram: Annotated[int | None, typer.Option(metavar="N", help="The letters of a gram.")] = None,
    window: Annotated[
        int | None, typer.Option(metavar="N", help="Judge a row by the N rows that end with it.")
    ] = None,
    max_bytes: Annotated[
        int | None, typer.Option(metavar="N", help="Fit in this much of a device's flash.")
    ] = None,
    like: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Share its encoder, so as to merge.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a classifier on a table, on texts or on series."""
    from hyperbit.models.classifier import Classifier
    from hyperbit.readers.examples import LabelledFile
    from hyperbit.readers.streams import can_reread

    check_model_output(output, [data])
    other = load_model(like, Classifier) if like else None
    model = Classifier(
        learner,
        dim=dim,
        bits=bits,
        ngram=ngram,
        window=window,
        max_bytes=max_bytes,
        like=other,
        seed=seed,
    )
    source = LabelledFile(data, target, split_names(ignore))
    if other:
        source.target, source.encoder = target or other.target, other.encoder
    with progress_bars():
        if data.is_dir() or can_reread(data):
            model.fit_batches(source)
        else:
            batches = list(source())  # a pipe cannot be read twice
            model.fit_batches(lambda: batches)
        model.save(output)
    print_facts(model.describe())
