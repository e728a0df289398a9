"""Run any pipeline from the terminal, with a progress bar and a closing summary."""

import signal
from collections.abc import Callable
from typing import Any

import typer
from rich import progress
from rich.table import Table

from gazeline.cli.terminal import complain, counted, err, out, plain, say
from gazeline.errors import GazelineError, InputError
from gazeline.inputs.files import is_s3
from gazeline.pipelines import pipeline_named, steps
from gazeline.pipelines.metric_means import by_model, overall_metrics, training_warnings
from gazeline.pipelines.pipeline import Pipeline, Request, Round, S
from gazeline.pipelines.workers import Workers
from gazeline.store.reading import first_failures
from gazeline.store.run import Run, new_run_id
from gazeline.store.store import Store

FAILURES_SHOWN = 5
INTERRUPTED = 130
WORTH_RETRYING = {
    "timeout",
    "unreachable",
    "http_error",
    "rate_limited",
    "crashed",
    "worker_killed",
}


def run_pipeline(
    name: str,
    sources: list[str] | None,
    flags: dict[str, Any],
    show_results: Callable[[Run, dict[str, Any]], None],
    **renamed: str,
) -> None:
    """Flags other than `out`, `run_id` and `config` are settings, of their name or as `renamed`."""
    request, record = run_to_the_end(
        name, sources or [], {renamed.get(it, it): flags[it] for it in flags}
    )
    show_results(request.run, record)
    finish(name, request, record)


def run_to_the_end(
    name: str, sources: list[str], flags: dict[str, Any]
) -> tuple[Request[Any], dict[str, Any]]:
    pipeline, given = pipeline_named(name), dict(flags)
    run = Run(Store.at(given.pop("out")), given.pop("run_id") or new_run_id())
    config = given.pop("config")
    settings = pipeline.settings.load(given, config)
    request = Request(run, sources, settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resume = f"Finished work is kept. To resume, repeat the command with --run-id {request.run.id}"
    try:
        return request, _run_steps(pipeline, request)
    except KeyboardInterrupt:
        complain(f"Stopped. {resume}")
        raise typer.Exit(INTERRUPTED) from None
    except InputError:
        raise
    except GazelineError as error:
        raise GazelineError(f"{error} {resume}") from error


def finish(name: str, request: Request[Any], record: dict[str, Any]) -> None:
    pipeline = pipeline_named(name)
    _summarise(request.run, record, pipeline.rounds)
    steps.check(pipeline, request, record)


def show_metrics(run: Run, titles: dict[str, str]) -> None:
    table, overall = Table("Model", box=None, header_style="dim"), overall_metrics(run)
    for title in titles.values():
        table.add_column(title.partition(" (")[0], justify="right")
    for model, values in by_model(overall).items():
        table.add_row(
            plain(model), *("" if values.get(it) is None else f"{values[it]:.3f}" for it in titles)
        )
    if len(overall):
        out.print(table)
    for warning in training_warnings(overall):
        say(warning, "yellow")


def _run_steps(pipeline: Pipeline[S], request: Request[S]) -> dict[str, Any]:
    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=err,
        transient=True,
        disable=not err.is_terminal,
        refresh_per_second=4,
    )
    with bar:
        with Workers(request.settings) as workers:
            for number in range(len(pipeline.rounds)):
                _run_round(pipeline, request.in_round(number), workers, bar)
        bar.add_task("Publishing", total=None)
        return steps.publish(pipeline, request)


def _run_round(
    pipeline: Pipeline[S], request: Request[S], workers: Workers, bar: progress.Progress
) -> None:
    task, failures = bar.add_task("Planning", total=None), 0
    remaining, nouns = steps.plan(pipeline, request), pipeline.rounds[request.run.round].nouns
    state = counted(remaining.items, *nouns) if remaining.items else "finished earlier"
    resumed = f", {remaining.items_staged:,} done earlier" if remaining.items_staged else ""
    if remaining.items or not request.run.round:
        err.print(f"Run {request.run.id}: {state}{resumed}", style="dim", soft_wrap=True)
    bar.update(task, description="Working", total=remaining.items, completed=remaining.items_staged)

    def advance(items: int, failed: int) -> None:
        nonlocal failures
        failures += failed
        description = f"Working, {failures:,} failed" if failures else "Working"
        bar.update(task, advance=items, description=description)

    steps.process(pipeline, request, workers, advance)
    bar.remove_task(task)


def _summarise(run: Run, record: dict[str, Any], rounds: tuple[Round[S], ...]) -> None:
    failures, counts = first_failures(run, FAILURES_SHOWN)
    for failure in failures:
        say(f"{failure['status']}: {failure['item']}: {failure['cause']}", "yellow")
    seconds = (record["finished_at"] - record["started_at"]).total_seconds()
    outcomes = [f"{count:,} {status}" for status, count in counts.most_common()]
    if len(rounds) == 1:
        done = counted(record["items"], *rounds[0].nouns)
        outcomes.insert(0, f"{record['items'] - record['items_failed']:,} ok")
    else:  # Items of several kinds have no total that would mean anything.
        done = "Done"
    say(f"{done} in {seconds:,.1f} s: {', '.join(outcomes) or 'nothing failed'}", "bold")
    if record["pipeline"] == "pages" and record["sources"] and counts.keys() & WORTH_RETRYING:
        say(f"To try those again: gazeline retry {run.id} --out {run.store.url}", "dim")
    say(f"Tables: {run.store.url}")
    say(f"Report: {run.store.path(record['report_path'])}")
    if is_s3(run.store.url):
        say(f"To read it here: gazeline report {run.store.url} --run-id {run.id}", "dim")
