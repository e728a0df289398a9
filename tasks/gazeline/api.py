"""`gazeline.run` and `gazeline.scan`."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from gazeline.engine.isolation import run_isolated
from gazeline.engine.progress import Listener, ignore
from gazeline.engine.reports import notebook_html
from gazeline.engine.runner import Runner
from gazeline.errors import GazelineError, InputError
from gazeline.inputs.frames import column_names
from gazeline.inputs.locations import StrPath
from gazeline.pipelines import all_tables
from gazeline.pipelines.config import runner_for
from gazeline.store.reading import existing_store, read_chunks, scan_table
from gazeline.store.run_tables import RUNS
from gazeline.store.table import Table, Tables

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    """A finished run. A notebook shows its first picture and a few of its rows.

    Attributes:
        id: The run's id, which is `run_id` in the tables.
        exit_status: The command's: 0, or 1 if too much failed, or 3 if a watch is broken.
        problem: Why the status is not 0.
        store: The folder or `s3://` URL that holds the tables.
        report: Where the run's `report.html` is.
    """

    id: str
    exit_status: int
    problem: str | None
    store: str
    report: str
    _runner: Runner = field(repr=False, compare=False)

    def table(self, name: str) -> pl.DataFrame:
        """Read this run's rows of a table.

        Args:
            name: A table of the run's pipeline, `failures` or `runs`.

        Returns:
            The rows, in memory. For more than fit there, use `gazeline.scan`.

        Raises:
            InputError: The pipeline writes no such table.
            GazelineError: The run's files are gone or damaged.
        """
        run, tables = self._runner.request.run, self._runner.pipeline.tables
        table = _table_named(name, {RUNS.name: RUNS} | tables)
        if table is RUNS:
            return pl.DataFrame([self._runner.record()], RUNS.empty().schema)
        return pl.concat([table.empty(), *read_chunks(run, table, must_exist=True)])

    def _repr_html_(self) -> str:
        run, report = self._runner.request.run, self._runner.pipeline.report
        heading = f"Run {self.id}: {self._runner.record()['items_failed']:,} failed"
        picture, rows = report.preview(run)
        lines = [heading, *report.headlines(run), self.problem, *report.warnings(run)]
        jpeg = run.store.get(picture) if picture else None
        return notebook_html([*filter(None, lines), f"Report: {self.report}"], jpeg, rows)


def run(
    pipeline: str,
    sources: StrPath | Iterable[StrPath] = (),
    out: StrPath = "",
    *,
    run_id: str | None = None,
    config: StrPath | None = None,
    progress: Listener | None = None,
    **settings: Any,
) -> RunResult:
    """Run a pipeline to its end, as its command does.

    The run is driven from a process of its own, so a script needs no main guard, and a notebook
    keeps its event loop. Ctrl-C stops it, and the same call with the same `run_id` resumes it.

    Args:
        pipeline: `pages`, `gaze`, `drives` or `terms`.
        sources: One source or several, as on the command line.
        out: The store: a folder or an `s3://` URL.
        run_id: A name for the run. Without it, one is made from the time.
        config: A settings file. Without it, `GAZELINE_CONFIG` or `./gazeline.toml`.
        progress: Called with a `Progress` as the run goes on.
        **settings: Any settings of the pipeline, by their names in docs/settings.md.

    Returns:
        The published run. Failed items and broken watches raise nothing: they are logged as a
        warning, and show in its `exit_status`.

    Raises:
        InputError: An argument, a setting or an input file is wrong.
        GazelineError: The run could not go on. Its finished work is kept.

    Example:
        >>> run = gazeline.run("pages", ["shop.html"], out="store", viewports=["phone"])
        >>> run.exit_status
        0
        >>> run.table("elements").filter(rank=1)["text"].item()
        'Paper lanterns'
    """
    if not out:
        raise InputError("Give `out`, the store: a folder or an s3:// URL.")
    if column_names(sources) is not None:
        raise InputError("`sources` is a list. Of a frame, pass one column.")
    given: list[Any] = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if wrong := [source for source in given if not isinstance(source, str | os.PathLike)]:
        raise InputError(f"Each source is a text or a path, and {wrong[0]!r} is neither.")
    runner = runner_for(pipeline, given, out, settings, run_id, config)
    stored, status, problem = runner.request.run, 0, None
    try:
        run_isolated(runner.run_all, progress or ignore)
    except (KeyboardInterrupt, GazelineError) as error:
        if not isinstance(error, InputError):
            error.add_note(f"Finished work is kept. To resume, give run_id={stored.id!r}.")
        raise
    try:
        runner.check()
    except GazelineError as error:
        status, problem = error.exit_status, str(error)
    for warning in filter(None, [*runner.pipeline.report.warnings(stored), problem]):
        logger.warning("%s", warning)
    report = stored.store.path(stored.report_name)
    return RunResult(stored.id, status, problem, stored.store.url, report, runner)


def scan(store: StrPath, table: str) -> pl.LazyFrame:
    """Query a table of a store, over all its finished runs.

    Args:
        store: A folder or an `s3://` URL.
        table: The table's name, such as `elements`. schemas/README.md lists them.

    Returns:
        A Polars `LazyFrame`. A column that an older run lacks is null in that run's rows.

    Raises:
        InputError: There is no such store or table.

    Example:
        >>> _ = gazeline.run("pages", "shop.html", out="nightly")
        >>> gazeline.scan("nightly", "pages").select("url", "status").collect().rows()
        [('shop.html', 'ok')]
    """
    declared = _table_named(table, all_tables())
    return scan_table(existing_store(store), declared)


def _table_named(name: str, tables: Tables) -> Table:
    if name not in tables:
        raise InputError(f"There is no table {name!r}. Choose from {', '.join(tables)}.")
    return tables[name]
