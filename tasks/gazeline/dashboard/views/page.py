"""One page: its pictures, its elements tied to their boxes, and an element over the nights."""

from typing import Any

import polars as pl
import streamlit as st
from polars import col

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import element_history, page_history, scan
from gazeline.dashboard.views.areas import show_areas
from gazeline.drawing.charts import history_chart
from gazeline.drawing.page_chart import page_chart, rank_marks, scanpath_marks
from gazeline.inputs.images import decode_image
from gazeline.pipelines.pages.summaries import VIEW, scores_in_words
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES, SCANPATHS
from gazeline.regions.seen import seen_probability
from gazeline.store.reading import finished_runs
from gazeline.store.run import Run

PICTURES = {
    "Heat map": "heatmap_path",
    "Regions": "region_map_path",
    "Scanpath": "screenshot_path",
    "Summary": "summary_map_path",
    "Changes": "change_map_path",
    "Draw areas": "capture_path",
}
COLUMNS: widgets.Columns = {
    "rank": "Rank",
    "attention_share": ("Attention", "percent"),
    "seen_probability": ("Seen by", "whole percent"),
    "name": "Element",
}
HEIGHT_PX = 560


def show_page(run: Run, page_id: str) -> None:
    found = (
        scan(run, PAGES)
        .filter(page_id=page_id, status="ok")
        .drop("text")
        .with_columns(VIEW)
        .collect()
    )
    if found.is_empty():
        widgets.note("This run has no capture of that page.")
        _way_back()
        return
    page = found.row(0, named=True)
    with st.container(gap=None):
        widgets.title(page["title"] or page["url"])
        widgets.note(
            " · ".join(
                [page["url"], page["viewport"], *scores_in_words(page), *(page["notes"] or ())]
            )
        )
    with st.container(horizontal=True):
        views = [name for name, column in PICTURES.items() if page[column]]
        view = st.segmented_control(
            "Picture", views, default=views[0], required=True, label_visibility="collapsed"
        )
        screens = range(1, page["screens"] + 1)
        screen, style = 1, dict[str, Any](label_visibility="collapsed", width=130)
        if len(screens) > 1:
            screen = st.selectbox("Screen", screens, format_func="Screen {}".format, **style)
        _way_back()
    if view == "Draw areas":
        show_areas(run.store, page, screen, HEIGHT_PX)
        return
    elements = _elements(run, run.store.url, run.id, page_id)
    ranked = elements.filter(screen=screen).drop_nulls("rank").sort("rank")
    ranked = ranked.with_columns(
        name=pl.when(col("text") != "").then("text").otherwise("role"),
        seen_probability=seen_probability(col("attention_share")),  # Older runs lack it.
    )
    picked = _linked(run, page, PICTURES[view or views[0]], screen, ranked)
    if len(ranked):
        _history(run, page_id, ranked.row(picked or 0, named=True))
    for name, contrast in ranked.filter("fails_contrast")["name", "contrast"].head(5).rows():
        widgets.note(f"A contrast of {contrast:g} fails WCAG AA: {name}", one_line=True)
    widgets.download("elements", lambda: elements)


def _way_back() -> None:
    st.button(
        "All pages", icon=":material/arrow_back:", type="tertiary", on_click=st.query_params.clear
    )


def _linked(
    run: Run, page: dict[str, Any], column: str, screen: int, ranked: pl.DataFrame
) -> int | None:
    """The picture beside the list. Whichever of the two was clicked last picks the element."""
    key, state = f"{run.id}-{page['page_id']}-{screen}", st.session_state
    left, right = st.columns([2, 1])
    with right:
        row = widgets.table(ranked, COLUMNS, f"list-{key}", height=HEIGHT_PX)
    clicks = (row, state.get(f"boxes-{key}", {}).get("index"))
    *earlier, picked = state.get(f"picked-{key}", (None, None, None))
    picked = next(
        (new for new, old in zip(clicks, earlier, strict=True) if new not in (old, None)), picked
    )
    state[f"picked-{key}"] = (*clicks, picked)
    with left:
        if column in ("summary_map_path", "change_map_path"):
            widgets.picture(run.store, page[column])
            return picked
        top = (screen - 1) * page["screen_height"]
        image = decode_image(run.store.get(page[column]), "The picture")[
            top : top + page["screen_height"]
        ]
        marks = rank_marks(ranked) if column == "heatmap_path" else []
        if column == "screenshot_path":
            path = scan(run, SCANPATHS).filter(page_id=page["page_id"], screen=screen)
            marks = scanpath_marks(path.collect())
        widgets.chart(page_chart(image, top, ranked, picked, marks), f"boxes-{key}", HEIGHT_PX)
    return picked


def _history(run: Run, page_id: str, element: dict[str, Any]) -> None:
    runs = [other.id for other in finished_runs(run.store)]
    nights = element_history(_page_history(run, run.store.url, page_id, runs), element)
    with st.container(gap=None):
        widgets.title(f"Over the nights: {element['name'][:80]}")
        widgets.note(element["selector"], one_line=True)
    if len(nights) > 1:
        widgets.chart(history_chart(nights), "history", 220)
    else:
        widgets.note(
            "The page has been captured once. After the next run, this shows the element's "
            "share over time."
        )


@st.cache_data(max_entries=200, ttl=600, show_spinner=False)
def _elements(_run: Run, store: str, run_id: str, page_id: str) -> pl.DataFrame:
    return scan(_run, ELEMENTS).filter(page_id=page_id).collect()


@st.cache_data(max_entries=200, ttl=600, show_spinner=False)
def _page_history(_run: Run, store: str, page_id: str, runs: list[str]) -> pl.DataFrame:
    return page_history(_run.store, page_id)
