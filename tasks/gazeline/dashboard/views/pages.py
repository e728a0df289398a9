"""A searchable gallery of a run's pages."""

from functools import partial

import cv2
import numpy as np
import streamlit as st
from polars import col

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import matching, scan
from gazeline.dashboard.views.page import show_page
from gazeline.drawing.marks import encode_jpeg
from gazeline.drawing.svg import INK
from gazeline.inputs.images import decode_image
from gazeline.pipelines.pages.summaries import VIEW
from gazeline.pipelines.pages.tables import PAGES
from gazeline.store.run import Run
from gazeline.store.store import MissingFileError, Store

ACROSS, AT_ONCE = 4, 12
THUMBNAIL = (480, 338)


def show(store: Store) -> None:
    if (run := widgets.choose_run(store, "pages", "Pages", "pages https://example.com")) is None:
        return
    if page_id := st.query_params.get("page"):
        show_page(run, page_id)
    else:
        _gallery(run)


def _gallery(run: Run) -> None:
    search, turner = st.columns([4, 1], vertical_alignment="bottom")
    hint, icon = "Search titles and addresses", ":material/search:"
    words = search.text_input("Search", placeholder=hint, icon=icon, label_visibility="collapsed")
    rows = matching(scan(run, PAGES), words, "title", "url", "viewport", "state", "status")
    pages = rows.select("page_id", "url", "title", VIEW, "status", "heatmap_path").collect()
    sheets = range(0, len(pages), AT_ONCE)
    start = turner.selectbox(
        "Pages shown",
        sheets[:1000],
        format_func=lambda at: f"{at + 1:,} to {min(at + AT_ONCE, len(pages)):,} of {len(pages):,}",
        label_visibility="collapsed",
        placeholder="None",
    )
    if start is None:
        widgets.note("No page has all of these words.")
        return
    for line in pages.slice(start, AT_ONCE).iter_slices(ACROSS):
        for column, page in zip(st.columns(ACROSS), line.to_dicts(), strict=False):
            with column.container(border=True, gap="xsmall"):
                st.image(
                    _thumbnail(run.store, run.store.url, page["heatmap_path"]), width="stretch"
                )
                widgets.note(page["title"] or page["url"], one_line=True, colour=INK)
                address = page["url"].rstrip("/").partition("://")[2] or page["url"]
                widgets.note(address if len(address) < 34 else f"…{address[-32:]}", one_line=True)
                ok, place = page["status"] == "ok", {"run": run.id, "page": page["page_id"]}
                status = page["status"].replace("_", " ").capitalize()
                name = f"Open ({page['viewport']})" if ok else status
                visit = partial(st.query_params.from_dict, place)
                st.button(name, page["page_id"], disabled=not ok, width="stretch", on_click=visit)
    widgets.download("pages", lambda: rows.select(col("*").exclude("text")).collect())


@st.cache_data(max_entries=2000, show_spinner=False)
def _thumbnail(_store: Store, url: str, path: str | None) -> bytes:
    """The top of the picture, on a card of one shape."""
    width, height = THUMBNAIL
    card = np.full((height, width, 3), (243, 244, 248), np.uint8)
    try:
        image = decode_image(_store.get(path), path) if path else card
    except MissingFileError:
        image = card
    wide = min(width, max(width // 3, image.shape[1] * width // 1000))
    top = image[: max(1, image.shape[1] * height // wide)]
    small = cv2.resize(
        top, (wide, max(1, len(top) * wide // image.shape[1])), interpolation=cv2.INTER_AREA
    )
    card[: len(small), (width - wide) // 2 :][:, :wide] = small
    return encode_jpeg(card)
