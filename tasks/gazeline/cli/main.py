"""The command's entry point."""

import atexit
import gc
import logging
import sys
from collections.abc import Container
from importlib.metadata import version
from typing import Annotated

import typer

from gazeline.cli.approve import approve
from gazeline.cli.compare import compare
from gazeline.cli.dashboard import dashboard
from gazeline.cli.demo import demo
from gazeline.cli.detectors import detectors
from gazeline.cli.doctor import doctor
from gazeline.cli.figures import figures
from gazeline.cli.options import with_flags
from gazeline.cli.pipelines import command_for
from gazeline.cli.prune import prune
from gazeline.cli.report import report
from gazeline.cli.retry import retry
from gazeline.cli.terms import terms
from gazeline.cli.train import train
from gazeline.errors import GazelineError
from gazeline.pipelines import PIPELINES
from gazeline.terminal import Warnings, complain

SET_BY_COMPARE = ("from_run", "baseline", "retry_of")


def _app(words: Container[str]) -> typer.Typer:
    """Only a command that is among the words gets its flags, so that `--help` loads little."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name, pipeline in PIPELINES.items():
        command = terms if name == "terms" else command_for(pipeline)
        settings = pipeline.settings.declared() if name in words else []
        app.command(name, help=pipeline.summary)(with_flags(command, settings))
    of_pages = (
        PIPELINES["pages"].settings.declared() if "compare" in words or "retry" in words else []
    )
    app.command()(with_flags(compare, (own for own in of_pages if own.name not in SET_BY_COMPARE)))
    for_retry = (own for own in of_pages if own.group == "Running" or own.name == "timeout_s")
    app.command()(with_flags(retry, for_retry))
    for other in (approve, dashboard, detectors, figures, report, prune, demo, doctor):
        app.command()(other)
    app.add_typer(train, name="train")
    app.callback()(gazeline)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gazeline {version('gazeline')}")
        raise typer.Exit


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
        _app(sys.argv)(prog_name="gazeline")
    except GazelineError as error:
        complain(f"Error: {error}")
        sys.exit(error.exit_status)
    finally:
        logging.getLogger("gazeline").removeHandler(warnings)
