"""The options and help texts that several commands share."""

from typing import Annotated

from typer import Exit, Option

import gsjepa

MODELS = "A bundled name, a checkpoint, a run's folder or package.module:name."


def _print_version(asked: bool) -> None:
    if asked:
        print(gsjepa.__version__)
        raise Exit


Model = Annotated[str | None, Option(help=f"{MODELS} [default: default]")]
Partition = Annotated[str | None, Option(help="The composed route's steps, such as 2,2,4.")]
Direct = Annotated[
    str | None, Option(help="A direct forecast that another program saved: a file or a folder. Needs --at.")
]
Composed = Annotated[str | None, Option(help="A composed forecast that another program saved.")]
Device = Annotated[str, Option(help="Where the model runs: auto, cpu, cuda, cuda:N or mps.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone.")]
Version = Annotated[
    bool, Option("--version", help="Print the version and exit.", callback=_print_version, is_eager=True)
]
