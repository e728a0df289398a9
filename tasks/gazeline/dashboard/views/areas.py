"""Areas that a user draws on a page and names, with their figures and their regions file."""

import io
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
import streamlit as st
from streamlit.components import v2 as components

from gazeline.dashboard import widgets
from gazeline.drawing.page_chart import area_marks, page_chart
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT
from gazeline.pipelines.pages.stimulus import from_store
from gazeline.pipelines.pages.tables import ELEMENTS
from gazeline.pipelines.pages.variants import measure_areas
from gazeline.regions.boxes import BOX
from gazeline.regions.seen import share_in_words
from gazeline.store.content import ContentFiles
from gazeline.store.store import Store

_SCHEMA = {"stimulus": pl.String, "name": pl.String, **dict.fromkeys(BOX, pl.Int64)}
_DRAWING_SCRIPT = (files("gazeline.dashboard.views") / "areas.js").read_text("utf-8")


def show_areas(store: Store, page: dict[str, Any], screen: int, height_px: int) -> None:
    """The areas last as long as the browser's tab. One file has those of all pages."""
    by_page = st.session_state.setdefault("areas", {})
    areas, key = by_page.setdefault(page["page_id"], []), f"areas-{page['page_id']}-{screen}"
    top = (screen - 1) * page["screen_height"]

    def add() -> None:
        drawn, number = (
            st.session_state[key]["area"],
            max((own["id"] for own in areas), default=0) + 1,
        )
        about = {"id": number, "name": f"Area {number}", "stimulus": page["url"]}
        areas.append(drawn | about | {"y": drawn["y"] + top, "viewport": page["viewport"]})

    stimulus = from_store(ContentFiles(store), page["capture_path"]).unpack()
    maps = np.load(io.BytesIO(store.get(page["saliency_path"]))).astype(np.float32)
    left, right = st.columns([2, 1])
    with right:
        widgets.note("Drag on the picture to draw an area. Give it the same name on each variant.")
        for area in areas:
            box = pl.DataFrame([area]).select(*BOX, area="name")
            _show_row(area, areas, measure_areas(stimulus, maps, box), page["page_id"])
        every = [own for drawn in by_page.values() for own in drawn]
        if alike := [own for own in every if own["viewport"] in (page["viewport"], IMAGE_VIEWPORT)]:
            widgets.download("regions", lambda: pl.DataFrame(alike, _SCHEMA))
    with left:
        image, marks = stimulus.image[top : top + page["screen_height"]], area_marks(areas)
        data = {"svg": page_chart(image, top, ELEMENTS.empty(), None, marks), "height": height_px}
        component = components.component("drawing", html="<div></div>", js=_DRAWING_SCRIPT)
        component(data=data, key=key, on_area_change=add)


def _show_row(
    area: dict[str, Any], areas: list[dict[str, Any]], measured: pl.DataFrame, page_id: str
) -> None:
    key = f"area-{page_id}-{area['id']}"
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.text_input("Name", area["name"], key=key, label_visibility="collapsed", width=130)
        area["name"] = (name or "").strip() or area["name"]
        widgets.note("".join(map(share_in_words, measured["attention_share"])) or "Off the page")
        st.button(
            "",
            key=f"{key}-delete",
            icon=":material/delete:",
            type="tertiary",
            help="Delete",
            on_click=areas.remove,
            args=(area,),
        )
