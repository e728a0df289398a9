"""`gazeline pages`."""

from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.terminal import counted, out, plain, say

if TYPE_CHECKING:
    from gazeline.store.run import Run

PAGES_SHOWN = 6
ELEMENTS_SHOWN = CHANGES_SHOWN = 5
WATCHES_SHOWN = 20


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
    baseline: Annotated[
        str | None, option("Compare with this run, not with the last captures.", "Scoring", "ID")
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
    run_pipeline("pages", flags.pop("sources"), flags, show_results, **renamed)


def show_results(run: "Run", record: dict[str, Any]) -> None:
    if record["items"] <= PAGES_SHOWN:
        show_top_elements(run, PAGES_SHOWN)
    show_changes(run, CHANGES_SHOWN)
    show_gaps(run)
    show_watches(run)


def show_changes(run: "Run", most: int) -> int:
    """Returns how many there are."""
    from rich.table import Table

    from gazeline.pipelines.pages.summaries import biggest_changes

    changes, count = biggest_changes(run, most)
    table = Table("Change", "Before", "After", "Element", "Page", box=None, header_style="dim")
    table.columns[1].justify = table.columns[2].justify = "right"
    for it in changes.to_dicts():
        shares = (
            "" if share is None else f"{share:.1%}"
            for share in (it["share_before"], it["share_after"])
        )
        table.add_row(
            it["change"],
            *shares,
            _short(it["text"] or it["selector"]),
            _short(f"{it['title'] or it['url']}", 32) + f" ({it['viewport']})",
        )
    if count:
        say(counted(count, "change") + ", the largest first" * (count > 1), "bold")
        out.print(table)
        say()
    return count


def show_gaps(run: "Run") -> bool:
    """Name what could not be compared. Returns whether there is any."""
    from gazeline.pipelines.pages.summaries import gaps

    lines = gaps(run)
    for line in lines:
        say(line, "yellow")
    return bool(lines)


def show_watches(run: "Run") -> None:
    from gazeline.pipelines.pages.watching import watches_in_trouble

    for it in watches_in_trouble(run).head(WATCHES_SHOWN).to_dicts():
        if it["broken"]:
            say(
                f"Broken watch: {it['name']} on {it['url']} ({it['viewport']}): {it['reason']}.",
                "red",
            )
        else:
            say(f"Watch {it['name']} for {it['pattern']}: {it['reason']}.", "yellow")


def _short(text: str, most: int = 48) -> str:
    return plain(text if len(text) <= most else f"{text[: most - 1]}…")


def show_top_elements(run: "Run", most: int) -> None:
    from rich.table import Table

    from gazeline.pipelines.pages.report import first_pages

    for page in first_pages(run, most):
        say(f"{page['title'] or page['url']} ({page['viewport']})", "bold")
        table = Table("Rank", "Attention", "Role", "Text", box=None, header_style="dim")
        table.columns[0].justify = table.columns[1].justify = "right"
        for element in page["top"][:ELEMENTS_SHOWN]:
            shown = _short(element["text"] or element["selector"])
            table.add_row(
                str(element["rank"]), f"{element['attention_share']:.1%}", element["role"], shown
            )
        out.print(table)
        say()
