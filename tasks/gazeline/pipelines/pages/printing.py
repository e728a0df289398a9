"""What the terminal shows of a run of `pages`."""

import polars as pl
from rich.table import Table

from gazeline.engine.views import View
from gazeline.pipelines.pages import sections
from gazeline.pipelines.pages.summaries import (
    gaps,
    headlines,
    scores_in_words,
)
from gazeline.pipelines.pages.tables import PAGES
from gazeline.pipelines.pages.watching import watches_in_trouble
from gazeline.regions.seen import seen_probability
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted, out, plain, say, shortened

PAGES_SHOWN = 6
ELEMENTS_SHOWN = CHANGES_SHOWN = 5
WATCHES_SHOWN = 20


def print_findings(run: Run) -> None:
    for line in (lines := headlines(run)):
        say(line, {"High": "red", "Low": None}.get(line.partition(":")[0], "bold"))
    if lines:
        say()


def print_summary(run: Run) -> None:
    print_findings(run)
    if (run.record() or {})["items"] <= PAGES_SHOWN:
        print_top_elements(run, PAGES_SHOWN)
    print_changes(run, CHANGES_SHOWN)
    print_watches(run)


def print_changes(run: Run, most: int) -> int:
    """Returns how many there are."""
    changes = sections.changes(View(run), most)
    count = changes.total
    table = Table("Change", "Before", "After", "Element", "Page", box=None, header_style="dim")
    table.columns[1].justify = table.columns[2].justify = "right"
    for change in changes:
        page = change["page"]
        shares = (
            "" if share is None else f"{share:.1%} / {seen_probability(share):.0%}"
            for share in (change["share_before"], change["share_after"])
        )
        table.add_row(
            change["change"],
            *shares,
            _short(change["text"] or change["selector"]),
            _short(page["title"] or page["url"], 32) + f" ({page['viewport']})",
        )
    if count:
        order = ", the largest first" * (count > 1) + f". These are the first {most}" * (
            count > most
        )
        say(counted(count, "change") + order, "bold")
        say("Attention / seen by", "dim")
        out.print(table)
        say()
    return count


def print_watches(run: Run) -> None:
    watches = watches_in_trouble(run).sort(~pl.col("broken"), maintain_order=True)
    for watch in watches.head(WATCHES_SHOWN).to_dicts():
        if watch["broken"] and watch["url"]:
            page = f"{watch['url']} ({watch['viewport']})"
            say(f"Broken watch: {watch['name']} on {page}: {watch['reason']}.", "red")
        else:
            say(f"Watch {watch['name']} for {watch['pattern']}: {watch['reason']}.", "yellow")
    if len(watches) > WATCHES_SHOWN:
        say(f"And {len(watches) - WATCHES_SHOWN:,} more in the table `watches`.", "yellow")


def _short(text: str, most: int = 48) -> str:
    return plain(shortened(text, most))


def print_top_elements(run: Run, most: int) -> None:
    first = sections.pages_by_id(run, sections.first_page_ids(run, most))
    for page in sections.with_elements(run, first, ELEMENTS_SHOWN):
        say(f"{page['title'] or page['url']} ({page['viewport']})", "bold")
        say(", and ".join(scores_in_words(page)).capitalize(), "dim")
        table = Table("Rank", "Attention", "Seen by", "Role", "Text", box=None, header_style="dim")
        for column in table.columns[:3]:
            column.justify = "right"
        for element in (top := page["elements"][:ELEMENTS_SHOWN]):
            shown = _short(element["text"] or element["selector"])
            if element["fails_contrast"]:
                shown += f" (contrast {element['contrast']:g} fails WCAG AA)"
            share = element["attention_share"]
            figures = str(element["rank"]), f"{share:.1%}", f"{seen_probability(share):.0%}"
            table.add_row(*figures, element["role"], shown)
        out.print(table)
        if reason := sections.rank_in_words(page["method"], top):
            say(reason, "dim")
        say()


def print_comparison(run: Run) -> None:
    record = run.record() or {}
    print_findings(run)
    changes, has_gaps = print_changes(run, most=20), gaps(run)
    if not (changes or has_gaps or record["items_failed"]):
        say("No element has changed.", "bold")
    elif not changes and record["items"] > record["items_failed"]:
        say("Not every page could be compared. Those that could show no change.", "bold")
    print_watches(run)
    changed = read_rows(run, PAGES, pl.col("change_map_path").is_not_null())
    for path in changed["change_map_path"][:CHANGES_SHOWN]:
        say(f"Picture: {run.store.path(path)}")
