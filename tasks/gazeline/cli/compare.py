"""`gazeline compare`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.pages import show_changes, show_gaps, show_watches
from gazeline.cli.terminal import say
from gazeline.errors import GazelineError

if TYPE_CHECKING:
    from gazeline.store.run import Run

DEFAULT_STORE = "gazeline-compare"
PICTURES_SHOWN = 5
Side = Annotated[
    str,
    typer.Argument(
        help="A URL, an HTML file, a picture, or a run of the store.", show_default=False
    ),
]


def compare(
    before: Side,
    after: Side,
    out: Annotated[
        str, option(f"The store; by default ./{DEFAULT_STORE}.", None, "STORE")
    ] = DEFAULT_STORE,
    viewport: Annotated[
        list[str] | None, option("As for `pages`. Repeatable.", None, "NAME")
    ] = None,
    full_page: Annotated[bool | None, option("Compare every screenful.")] = None,
    model: Annotated[str | None, option("The saliency model for both.", None, "NAME")] = None,
    regions: Annotated[str | None, option("Boxes to compare on pictures.", None, "FILE")] = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
) -> None:
    """Say which elements appeared, vanished, gained or lost attention between two pages or runs."""
    flags = {name: it for name, it in locals().items() if name not in ("before", "after")}
    from gazeline.cli.running import finish, run_to_the_end
    from gazeline.store.reading import finished_runs, first_failures
    from gazeline.store.store import Store

    runs = {run.id for run in finished_runs(Store.at(out))}
    flags |= {"viewports": flags.pop("viewport"), "run_id": None}
    baseline = before
    if before not in runs:
        request, _ = run_to_the_end("pages", [before], flags | {"watches": []})
        for failure in first_failures(request.run, 1)[0] if _all_failed(request.run) else ():
            raise GazelineError(f"{failure['item']} could not be captured: {failure['cause']}")
        baseline = request.run.id
    stored = {"from_run": after} if after in runs else {}
    request, record = run_to_the_end(
        "pages", [] if stored else [after], flags | stored | {"baseline": baseline}
    )
    _show(request.run, record)
    finish("pages", request, record)


def _all_failed(run: "Run") -> bool:
    record = run.record() or {}
    return bool(record["items"] == record["items_failed"])


def _show(run: "Run", record: dict[str, Any]) -> None:
    import polars as pl

    from gazeline.store.reading import read_rows
    from gazeline.store.tables.pages import PAGES

    changes, has_gaps = show_changes(run, most=20), show_gaps(run)
    if not (changes or has_gaps or record["items_failed"]):
        say("No element has changed.", "bold")
    elif not changes and record["items"] > record["items_failed"]:
        say("Not every page could be compared. Those that could show no change.", "bold")
    show_watches(run)
    for path in read_rows(run, PAGES, pl.col("change_map_path").is_not_null())["change_map_path"][
        :PICTURES_SHOWN
    ]:
        say(f"Picture: {run.store.path(path)}")
