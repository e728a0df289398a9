"""`gazeline pages`."""

from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.terminal import out, plain, say

if TYPE_CHECKING:
    from gazeline.store.run import Run

PAGES_SHOWN = 6
ELEMENTS_SHOWN = 5


def pages(
    out: options.Out,
    sources: Annotated[
        list[str] | None,
        options.sources(
            "SOURCE...", "URLs, sitemaps, catalogues, HTML files, pictures or folders."
        ),
    ] = None,
    viewport: Annotated[
        list[str] | None,
        option(
            "desktop (the default), laptop, wide, tablet, phone or WIDTHxHEIGHT. Repeatable.",
            "Capture",
            "NAME",
        ),
    ] = None,
    full_page: Annotated[
        bool | None, option("Capture and score every screenful.", "Capture")
    ] = None,
    wait_for: Annotated[str | None, option("Wait until this shows.", "Capture", "CSS")] = None,
    hide: Annotated[
        list[str] | None, option("Hide these elements. Repeatable.", "Capture", "CSS")
    ] = None,
    timeout: Annotated[
        float | None, option("Time limit of a page; by default 30.", "Capture", "SECONDS")
    ] = None,
    offline: Annotated[bool | None, option("Let pages reach this machine only.", "Capture")] = None,
    sitemaps: Annotated[
        bool | None, option("Add the pages in each site's sitemaps.", "Finding pages")
    ] = None,
    depth: Annotated[
        int | None, option("Follow links within a site this many steps.", "Finding pages", "N")
    ] = None,
    max_pages: Annotated[
        int | None, option("The most pages to find on one site.", "Finding pages", "N")
    ] = None,
    include: Annotated[
        list[str] | None,
        option("Keep only matching pages. Repeatable.", "Finding pages", "PATTERN"),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        option("Leave out matching pages. Repeatable.", "Finding pages", "PATTERN"),
    ] = None,
    model: Annotated[
        str | None,
        option("web (the default), itti, spectral, unisal, prior or a file.", "Scoring", "NAME"),
    ] = None,
    method: Annotated[
        str | None, option("elements (the default) or inagaki.", "Scoring", "NAME")
    ] = None,
    regions: Annotated[str | None, option("Boxes to score on pictures.", "Scoring", "FILE")] = None,
    from_run: Annotated[
        str | None, option("Score this run's captures again, with no browser.", "Scoring", "ID")
    ] = None,
    run_id: options.RunId = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
    max_failure_rate: options.MaxFailureRate = None,
) -> None:
    """Capture pages, predict attention on them, and rank their elements."""
    flags = dict(locals())
    from gazeline.cli.running import run_pipeline

    renamed = {"viewport": "viewports", "timeout": "timeout_s"}
    run_pipeline("pages", flags.pop("sources"), flags, show_top_elements, **renamed)


def show_top_elements(run: "Run", record: dict[str, Any]) -> None:
    from rich.table import Table

    from gazeline.pipelines.pages.report import first_pages

    if record["items"] > PAGES_SHOWN:
        return
    for page in first_pages(run, PAGES_SHOWN):
        say(f"{page['title'] or page['url']} ({page['viewport']})", "bold")
        table = Table("Rank", "Attention", "Role", "Text", box=None, header_style="dim")
        table.columns[0].justify = table.columns[1].justify = "right"
        for element in page["top"][:ELEMENTS_SHOWN]:
            text = plain(element["text"] or element["selector"])
            shown = text if len(text) <= 48 else f"{text[:47]}…"
            table.add_row(
                str(element["rank"]), f"{element['attention_share']:.1%}", element["role"], shown
            )
        out.print(table)
        say()
