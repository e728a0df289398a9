"""The rows behind `sections.html.j2`, which the report and the dashboard both show."""

import itertools
from collections.abc import Sequence
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.views import Excerpt, View
from gazeline.pipelines.pages.page_templates import page_templates
from gazeline.pipelines.pages.pictures import NAMES, Page
from gazeline.pipelines.pages.summaries import VIEW, first_findings, scores_in_words
from gazeline.pipelines.pages.tables import (
    ELEMENT_CHANGES,
    ELEMENTS,
    FINDINGS,
    MISSING_PAGES,
    PAGES,
    SCANPATHS,
    WATCHES,
)
from gazeline.regions.seen import seen_probability
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.selecting import ALL, among, select_rows, with_words

IS_OK = col("status") == "ok"
SORTS = ["plan", *(way + name for name in ("focus", "clutter", "seen") for way in ("", "-"))]
_PAGE_COLUMNS = [name for name in PAGES.arrow_schema.names if name != "text"]
_PICTURES = {
    "regions": ("Regions", "region_map"),
    "heat": ("Heat map", "heatmap"),
    "scanpath": ("Scanpath", "screenshot"),
    "summary": ("Summary", "summary_map"),
    "screenshot": ("Screenshot", "screenshot"),
    "changes": ("Changes", "change_map"),
}
_OUT_OF_SIGHT = ["hidden", "no_match"]


def pages_by_id(run: Run, page_ids: Sequence[str | None]) -> dict[str, Page]:
    """Rows of `pages`, with the viewport as people are shown it."""
    if not (wanted := list(filter(None, page_ids))):
        return {}
    rows = select_rows(run, PAGES, among("page_id", wanted), columns=_PAGE_COLUMNS)[0]
    found = {page["page_id"]: page for page in rows.with_columns(VIEW).to_dicts()}
    return {page_id: found[page_id] for page_id in wanted if page_id in found}


def first_page_ids(run: Run, most: int) -> list[str]:
    return select_rows(run, PAGES, IS_OK, most=most, columns=["page_id"])[0]["page_id"].to_list()


def with_elements(run: Run, pages: dict[str, Page], worst_rank: int) -> list[Page]:
    """Each gets its ranked `elements`, its `fixations`, and how many elements are `ranked`."""
    ours = among("page_id", list(pages))
    elements = select_rows(run, ELEMENTS, ours & col("rank").is_not_null())[0]
    elements = elements.sort("screen", "rank").with_columns(
        ranked=pl.len().over("page_id", "screen"), area=col("content_width") * col("content_height")
    )
    shown, fixations = (
        elements.filter(col("rank") <= worst_rank),
        select_rows(run, SCANPATHS, ours)[0],
    )
    return [
        page
        | {"elements": shown.filter(page_id=page_id).to_dicts()}
        | {"fixations": fixations.filter(page_id=page_id).to_dicts()}
        for page_id, page in pages.items()
    ]


def findings_section(view: View, most: int, where: pl.Expr = ALL) -> dict[str, Any]:
    return {
        "findings": view.excerpt("findings", FINDINGS, most, where),
        "severities": first_findings(view.run, 0)[1],
        "compared": select_rows(view.run, PAGES, col("compared_run_id").is_not_null(), most=0)[1],
    }


def templates_section(view: View, most: int) -> dict[str, Any]:
    templates, alone = page_templates(view, most)
    rows = [*templates, *(stray for template in templates for stray in template["strays"])]
    pages = pages_by_id(view.run, [row["page_id"] for row in rows])
    for row in rows:
        row["page"] = pages[row["page_id"]]
    return {"templates": templates, "without_template": alone}


def page_table(view: View, most: int) -> Excerpt:
    """All pages, each with the chance of its least seen watched element."""
    sort, least = view.choice("sort", SORTS), _least_seen(view.run)
    seen = col("page_id").replace_strict(least["page_id"], least["seen"], default=None)
    value = {"focus": col("focus"), "clutter": col("clutter"), "seen": seen}.get(sort.lstrip("-"))
    order = [] if value is None else [-value if sort[0] == "-" else value]
    words = view.state.get("q", "")
    where = with_words(words, "title", "url", "viewport", "state", "status", "template")
    pages = view.excerpt("pages", PAGES, most, where, order, _PAGE_COLUMNS)
    watched = least.filter(among("page_id", pages.column("page_id")))
    by_page = watched.rows_by_key("page_id", named=True, unique=True)
    for page in pages:
        page["watch"] = by_page.get(page["page_id"])
    return pages


def _least_seen(run: Run) -> pl.DataFrame:
    columns = ["page_id", "name", "status", "attention_share"]
    watches = pl.concat([WATCHES.empty()[columns], *read_chunks(run, WATCHES, columns)])
    share = pl.when(col("status").is_in(_OUT_OF_SIGHT)).then(0.0).otherwise("attention_share")
    known = watches.select("page_id", "name", seen=seen_probability(share)).drop_nulls()
    return known.sort("seen", maintain_order=True).unique("page_id", keep="first")


def changes(view: View, most: int, where: pl.Expr = ALL) -> Excerpt:
    """The largest rows of `element_changes`, each with its `page`."""
    rows = view.excerpt("changes", ELEMENT_CHANGES, most, where, [-col("share_change").abs()])
    pages = pages_by_id(view.run, rows.column("page_id"))
    for row in rows:
        row["page"] = pages[row["page_id"]]
    return rows


def watches(view: View, most: int, where: pl.Expr = ALL) -> Excerpt:
    return view.excerpt("watches", WATCHES, most, where, [~col("broken"), IS_OK])


def missing(view: View, most: int) -> Excerpt:
    return view.excerpt("missing", MISSING_PAGES, most)


def page_names(run: Run) -> pl.DataFrame:
    columns = ["page_id", "url", "title", "viewport", "state"]
    return pl.concat([PAGES.empty()[columns], *read_chunks(run, PAGES, columns)])


def rank_in_words(method: str, elements: Sequence[dict[str, Any]]) -> str | None:
    """Why a list's shares do not fall as its ranks rise, if they do not."""
    for higher, lower in itertools.pairwise(elements):
        is_lighter = round(higher["attention_share"], 3) < round(lower["attention_share"], 3)
        if is_lighter and higher["screen"] == lower["screen"]:
            reason = (
                "this method weighs an element's size and place too"
                if method == "inagaki"
                else "it is smaller, and rank weighs attention against size"
            )
            return f"Rank {higher['rank']} has less attention than rank {lower['rank']}: {reason}."
    return None


def picture_of(view: View, page: Page, name: str) -> str | None:
    """The dashboard draws any that the run has not stored."""
    if path := page[f"{name}_path"]:
        return view.file(path)
    is_drawn_on_demand = view.is_live and name in NAMES
    return view.link(f"picture/{name}.jpg", page=page["page_id"]) if is_drawn_on_demand else None


def pictures_of(view: View, page: Page) -> dict[str, tuple[str, str]]:
    """By its name in an address, each picture's label and its own address."""
    found = {name: (label, picture_of(view, page, own)) for name, (label, own) in _PICTURES.items()}
    return {name: (label, url) for name, (label, url) in found.items() if url}


FUNCTIONS = {
    own.__name__: own for own in (seen_probability, scores_in_words, rank_in_words, pictures_of)
}
"""Those that the template calls."""
