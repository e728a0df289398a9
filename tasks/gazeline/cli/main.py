"""The command's entry point."""

import atexit
import gc
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from gazeline.cli.compare import compare
from gazeline.cli.dashboard import dashboard
from gazeline.cli.demo import demo
from gazeline.cli.detectors import detectors
from gazeline.cli.doctor import doctor
from gazeline.cli.pipelines import command_for
from gazeline.cli.prune import prune
from gazeline.cli.report import report
from gazeline.cli.retry import retry
from gazeline.cli.terms import terms
from gazeline.cli.train import train
from gazeline.errors import GazelineError
from gazeline.pipelines import PIPELINES
from gazeline.terminal import Warnings, complain

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name, pipeline in PIPELINES.items():
    app.command(name, help=pipeline.summary)(terms if name == "terms" else command_for(pipeline))
for command in (compare, dashboard, detectors, report, retry, prune, demo, doctor):
    app.command()(command)
app.add_typer(train, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gazeline {version('gazeline')}")
        raise typer.Exit


@app.callback()
def gazeline(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Where people look, as Parquet tables."""


def main() -> None:
    # At its usual pace the collector walks the libraries again and again while they load.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.getLogger("gazeline").addHandler(warnings := Warnings())
    try:
        app(prog_name="gazeline")
    except GazelineError as error:
        complain(f"Error: {error}")
        sys.exit(error.exit_status)
    finally:
        logging.getLogger("gazeline").removeHandler(warnings)
