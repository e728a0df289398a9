"""Run any pipeline from the terminal, with a progress bar and a closing summary."""

import signal
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import typer
from rich import progress

from gazeline.engine.progress import Listener, Progress
from gazeline.engine.runner import Runner
from gazeline.errors import GazelineError, InputError
from gazeline.inputs.locations import is_s3
from gazeline.pipelines.config import runner_for
from gazeline.store.reading import failed_item, first_failures
from gazeline.store.run import Run
from gazeline.terminal import complain, counted, err, say

FAILURES_SHOWN = 5
INTERRUPTED = 130
STEPS = {"plan": "Planning", "process": "Working", "publish": "Publishing"}
_FROM_THE_SITE = {"timeout", "unreachable", "http_error", "rate_limited", "blank", "incomplete"}
WORTH_RETRYING = _FROM_THE_SITE | {"crashed", "worker_killed"}


def run_to_the_end(
    name: str,
    sources: Iterable[str],
    out: str,
    settings: Mapping[str, Any],
    run_id: str | None = None,
    config: str | None = None,
) -> Runner:
    runner = runner_for(name, sources, out, settings, run_id, config)
    run = runner.request.run
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    resume = f"Finished work is kept. To resume, repeat the command with --run-id {run.id}"
    try:
        if run.record():
            err.print(f"Run {run.id}: finished earlier", style="dim", soft_wrap=True)
        with _progress_bar() as listener:
            runner.run_all(listener)
    except KeyboardInterrupt:
        complain(f"Stopped. {resume}")
        raise typer.Exit(INTERRUPTED) from None
    except InputError:
        raise
    except GazelineError as error:
        raise GazelineError(f"{error} {resume}") from error
    return runner


def finish(runner: Runner, print_summary: Callable[[Run], None] | None = None) -> None:
    """Show the run, and raise if its exit status is not 0."""
    (print_summary or runner.pipeline.report.print_summary)(runner.request.run)
    print_ending(runner)
    runner.check()


def print_ending(runner: Runner) -> None:
    """What the run lacks, the counts, and where the results are."""
    run, record, rounds = runner.request.run, runner.record(), runner.pipeline.rounds
    may_retry = not getattr(runner.request.settings, "from_run", True)
    for warning in runner.pipeline.report.warnings(run):
        say(warning, "yellow")
    failures, counts = first_failures(run, FAILURES_SHOWN)
    for failure in failures:
        say(f"{failure['status']}: {failed_item(failure)}: {failure['cause']}", "yellow")
    seconds = (record["finished_at"] - record["started_at"]).total_seconds()
    outcomes = [f"{count:,} {status}" for status, count in counts.most_common()]
    if len(rounds) == 1:
        done = counted(record["items"], *rounds[0].nouns)
        outcomes.insert(0, f"{record['items'] - record['items_failed']:,} ok")
    else:  # Items of several kinds have no total that would mean anything.
        done = "Done"
    say(f"{done} in {seconds:,.1f} s: {', '.join(outcomes) or 'nothing failed'}", "bold")
    if may_retry and counts.keys() & WORTH_RETRYING:
        say(f"To try those again: gazeline retry {run.id} --out {run.store.url}", "dim")
    say(f"Tables: {run.store.url}")
    say(f"Report: {run.store.path(record['report_path'])}")
    if is_s3(run.store.url):
        say(f"To read it here: gazeline report {run.store.url} --run-id {run.id}", "dim")


@contextmanager
def _progress_bar() -> Iterator[Listener]:
    columns = progress.SpinnerColumn(), "{task.description}", progress.BarColumn()
    bar = progress.Progress(
        *(*columns, progress.MofNCompleteColumn(), progress.TimeRemainingColumn()),
        console=err,
        transient=True,
        disable=not err.is_terminal,
        refresh_per_second=4,
    )
    step = ""

    def show(now: Progress) -> None:
        nonlocal step
        if now.step != step:
            step, resumed = now.step, f", {now.done:,} done earlier" if now.done else ""
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task("", total=now.total or None, completed=now.done)
            if now.total:
                line = f"Run {now.run_id}: {now.total:,} {now.noun}{resumed}"
                err.print(line, style="dim", soft_wrap=True)
        failed = f", {now.failed:,} failed" if now.failed else ""
        bar.update(bar.task_ids[0], completed=now.done, description=STEPS[now.step] + failed)

    with bar:
        yield show
