"""`gazeline compare`."""

from collections.abc import Container
from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.reviews import report_paths, write_reports
from gazeline.errors import GazelineError, InputError
from gazeline.inputs.locations import absolute
from gazeline.redaction import redact
from gazeline.terminal import say

if TYPE_CHECKING:
    from gazeline.store.run import Run

DEFAULT_STORE = "gazeline-compare"
MOST_VARIANTS = 26
_SIDES = "Two or more URLs, HTML files, pictures or runs of the store; or a PDF of several pages."


def compare(
    variants: Annotated[list[str], options.sources(_SIDES, "VARIANT")],
    out: Annotated[
        str, option(f"The store; by default ./{DEFAULT_STORE}.", None, "STORE")
    ] = DEFAULT_STORE,
    report: Annotated[
        list[str] | None,
        option("Write the review as .html, .pdf or .csv. Repeatable.", None, "FILE"),
    ] = None,
    title: Annotated[str, option("The review's title.", None, "TEXT")] = "Design review",
    config: options.Config = None,
    **settings: Any,
) -> None:
    """Say what changed between pages, mock-ups or runs, and which variant wins each area."""
    from gazeline.cli.running import print_ending, run_to_the_end
    from gazeline.crawl.sites import SiteSettings
    from gazeline.pipelines.pages.printing import print_comparison
    from gazeline.pipelines.pages.review import print_review, reviews_of
    from gazeline.store.reading import finished_run, finished_runs
    from gazeline.store.store import Store

    paths, store = report_paths(report or []), Store.at(out)
    runs = {run.id for run in finished_runs(store)}
    first, *others = sides = _with_pdf_pages(variants, runs)
    settings["journeys"] = []
    baseline = (
        finished_run(store, first, "pages")
        if first in runs
        else _captured(first, out, settings, config)
    )
    runners = []
    for side in others:
        own = settings | {"baseline": baseline.id}
        if side in runs:
            used = () if runs.issuperset(sides) else SiteSettings.model_fields
            own = {name: own[name] for name in own if name not in used} | {"from_run": side}
        runners.append(
            run_to_the_end("pages", [] if side in runs else [side], out, own, config=config)
        )

    for side, runner in zip(others, runners, strict=True):
        if len(others) > 1:
            say(f"{redact(side)}, against the first", "bold underline")
        print_comparison(runner.request.run)
        print_ending(runner)
        say()
    reviews = reviews_of(
        [baseline, *(own.request.run for own in runners)], runners[0].request.settings
    )
    for review in reviews:
        print_review(review)
    if reviews:
        write_reports(paths, reviews, title, runners[-1].request.settings)
    for runner in runners:
        runner.check()
    if paths and not reviews:
        raise GazelineError(
            "No review was written. Each variant must be one page that could be captured, and "
            "they must have a viewport in common."
        )


def _with_pdf_pages(given: list[str], runs: Container[str]) -> list[str]:
    """Each page of a PDF is a variant."""
    from gazeline.crawl.sources import read_sources
    from gazeline.inputs.files import Files

    sides = []
    for side in given:
        is_pdf = side.lower().endswith(".pdf") and side not in runs
        sides += [source.given for source in read_sources(Files(), [side])] if is_pdf else [side]
    if not 2 <= len(sides) <= MOST_VARIANTS:
        raise InputError(f"compare takes 2 to {MOST_VARIANTS} variants, not {len(sides)}.")
    return sides


def _captured(side: str, out: str, settings: dict[str, Any], config: str | None) -> Run:
    """The first variant, which the others are compared with."""
    from gazeline.cli.running import run_to_the_end
    from gazeline.crawl.sources import parse_source
    from gazeline.inputs.files import Files
    from gazeline.regions.files import read_regions
    from gazeline.store.reading import first_failures

    own, source = settings | {"watches": [], "webhook": ""}, parse_source(side)
    if own.get("regions"):
        boxes = read_regions(Files(), absolute(settings["regions"])).on(source.address)
        if source.kind == "page" or (source.kind == "image" and not boxes):
            del own["regions"]  # A run refuses boxes that are for none of its pictures.
    runner = run_to_the_end("pages", [side], out, own, config=config)
    run, record = runner.request.run, runner.record()
    if record["items"] == record["items_failed"]:
        [failure], _ = first_failures(run, 1)
        raise GazelineError(f"{failure['item']} could not be captured: {failure['cause']}")
    return run
