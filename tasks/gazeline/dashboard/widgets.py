"""What the views share. Most Streamlit labels are Markdown, so users' text goes through here."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import polars as pl
import streamlit as st
from polars import col
from streamlit.components import v2 as components

from gazeline.drawing.svg import MUTED
from gazeline.store.exports import as_csv
from gazeline.store.reading import run_records
from gazeline.store.run import Run
from gazeline.store.store import MissingFileError, Store

PERCENTS = {"percent": "%.1f%%", "whole percent": "%.0f%%"}
MOST_ROWS = 2000
_CHART_SCRIPT = """export default ({ data, parentElement, setStateValue }) => {
  const box = parentElement.querySelector("div");
  box.innerHTML = data.svg;
  box.firstChild.style.cssText = `display: block; max-height: ${data.height}px; max-width: 100%`;
  box.onclick = ({ target: { dataset: { index } } }) => index && setStateValue("index", +index);
}"""

Columns = Mapping[str, str | tuple[str, str]]
"""For each column to show: its title, and perhaps a format such as `percent` or `%.2f`."""


def title(text: str) -> None:
    st.html(
        f"<div style='font-size:1.3rem;font-weight:700;overflow-wrap:anywhere'>{escape(text)}</div>"
    )


def note(text: str, *, one_line: bool = False, colour: str = MUTED) -> None:
    clipped = "white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
    flow = clipped if one_line else "overflow-wrap:anywhere"
    st.html(f"<div style='color:{colour};{flow}'>{escape(text)}</div>")


def figures(values: Mapping[str, Any]) -> None:
    with st.container(horizontal=True, gap="large"):
        for label, value in values.items():
            st.metric(label, value if isinstance(value, str) else f"{value:,.0f}", width="content")


def empty_state(what: str, command: str, store: Store) -> None:
    st.info(f"{what} This command fills the view:")
    st.code(f"gazeline {command} --out {store.url}", language=None)


def choose_run(store: Store, pipeline: str, heading: str, command: str) -> Run | None:
    """The view's heading, and a choice of run beside it. Without any run, the empty state."""
    records = {record["run_id"]: record for record in run_records(store, pipeline)}
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    left.title(heading, anchor=False)
    if not records:
        empty_state(f"This store has no {pipeline} run yet.", command, store)
        return None
    wanted = st.query_params.get("run")
    chosen = right.selectbox(
        "Run",
        list(records),
        list(records).index(wanted) if wanted in records else 0,
        format_func=lambda run_id: f"{records[run_id]['started_at']:%Y-%m-%d %H:%M} UTC · {run_id}",
        key=f"{pipeline}-run",
        label_visibility="collapsed",
    )
    return Run(store, chosen)


def table(
    rows: pl.DataFrame, columns: Columns, key: str | None = None, **options: Any
) -> int | None:
    """With a key, a row can be picked, and its number is returned."""
    config: dict[str, Any] = {}
    shown = rows.head(MOST_ROWS).select(list(columns))
    for name, spec in columns.items():
        label, form = (spec, None) if isinstance(spec, str) else spec
        if form in PERCENTS:
            shown, form = shown.with_columns(col(name) * 100), PERCENTS[form]
        numbers = st.column_config.NumberColumn(label, format=form, alignment="left")
        config[name] = numbers if shown[name].dtype.is_numeric() else label
    if len(rows) > MOST_ROWS:
        note(f"The first {MOST_ROWS:,} of {len(rows):,} rows. The download has them all.")
    options |= {"column_config": config, "hide_index": True, "placeholder": "\u2013"}
    if key is None:
        st.dataframe(shown, **options)
        return None
    picked = st.dataframe(
        shown, key=key, on_select="rerun", selection_mode="single-cell", **options
    )
    cells = picked["selection"]["cells"]
    return cells[0][0] if cells and cells[0][0] < len(shown) else None


def picture(store: Store, path: str | None, **options: Any) -> None:
    try:
        if path:
            st.image(store.get(path), **{"width": "stretch", **options})
    except MissingFileError:
        note("The picture is no longer in the store.")


def chart(svg: str, key: str, height_px: int) -> int | None:
    """Show a chart of `gazeline.drawing`. Returns the `data-index` that was clicked last."""
    component = components.component("chart", html="<div></div>", js=_CHART_SCRIPT)
    data = {"svg": svg, "height": height_px}
    clicked: int | None = component(data=data, key=key, on_index_change=lambda: None).get("index")
    return clicked


def download(name: str, rows: Callable[[], pl.DataFrame]) -> None:
    """The rows are read only when the button is pressed."""
    label, file = f"Download {name.replace('_', ' ')} as CSV", f"{name}.csv"
    st.download_button(label, lambda: as_csv(rows()), file, "text/csv", on_click="ignore")
