"""Run any pipeline from the terminal, with a progress bar and a closing summary."""

import signal
from collections.abc import Callable
from typing import Any

import typer
from rich import progress

from gazeline.cli.terminal import complain, counted, err, say
from gazeline.errors import GazelineError, InputError
from gazeline.inputs.files import is_s3
from gazeline.pipelines import steps
from gazeline.pipelines.pipeline import Pipeline, Request, S
from gazeline.store.reading import first_failures
from gazeline.store.run import Run, new_run_id
from gazeline.store.store import Store

FAILURES_SHOWN = 5
INTERRUPTED = 130


def run_pipeline(
    pipeline: Pipeline[S],
    noun: str,
    sources: list[str],
    out: str,
    flags: dict[str, Any],
    run_id: str | None,
    config: str | None,
    show_results: Callable[[Run, dict[str, Any]], None],
) -> None:
    settings = pipeline.settings.load(flags, config)
    request = Request(Run(Store.at(out), run_id or new_run_id()), sources, settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resume = f"Finished work is kept. To resume, repeat the command with --run-id {request.run.id}"
    try:
        record = _run_steps(pipeline, request, noun)
    except KeyboardInterrupt:
        complain(f"Stopped. {resume}")
        raise typer.Exit(INTERRUPTED) from None
    except InputError:
        raise
    except GazelineError as error:
        raise GazelineError(f"{error} {resume}") from error
    show_results(request.run, record)
    _summarise(request.run, record, noun)
    steps.check_failures(record, settings.max_failure_rate)


def _run_steps(pipeline: Pipeline[S], request: Request[S], noun: str) -> dict[str, Any]:
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Planning", total=None)
        remaining = steps.plan(pipeline, request)
        state = counted(remaining.items, noun) if remaining.items else "finished earlier"
        resumed = f", {remaining.items_staged:,} done earlier" if remaining.items_staged else ""
        err.print(f"Run {request.run.id}: {state}{resumed}", style="dim", soft_wrap=True)
        bar.update(
            task, description="Working", total=remaining.items, completed=remaining.items_staged
        )
        failures = 0

        def advance(items: int, failed: int) -> None:
            nonlocal failures
            failures += failed
            bar.update(
                task,
                advance=items,
                description=f"Working, {failures:,} failed" if failures else "Working",
            )

        steps.process(pipeline, request, advance)
        bar.update(task, description="Publishing")
        return steps.publish(pipeline, request)


def _summarise(run: Run, record: dict[str, Any], noun: str) -> None:
    failures, counts = first_failures(run, FAILURES_SHOWN)
    for failure in failures:
        say(f"{failure['status']}: {failure['item']}: {failure['cause']}", "yellow")
    seconds = (record["finished_at"] - record["started_at"]).total_seconds()
    outcomes = [f"{record['items'] - record['items_failed']:,} ok"]
    outcomes += [f"{count:,} {status}" for status, count in counts.most_common()]
    say(f"{counted(record['items'], noun)} in {seconds:,.1f} s: {', '.join(outcomes)}", "bold")
    say(f"Tables: {run.store.url}")
    say(f"Report: {run.store.path(record['report_path'])}")
    if is_s3(run.store.url):
        say(f"To read it here: gazeline report {run.store.url} --run-id {run.id}", "dim")
