"""The interactive charts. Those that the reports show too are SVG, from `gazeline.drawing`."""

import base64
import math
from typing import Any

import plotly.graph_objects as go
import polars as pl

from gazeline.dashboard.widgets import label
from gazeline.drawing.marks import encode_jpeg
from gazeline.drawing.space import AXIS_COLOURS
from gazeline.drawing.svg import COLOURS, GRID, MUTED
from gazeline.inputs.images import Rgb

PICKED = "#ffb703"
NUMBERED_RANKS = 5
NAMES_APART = 0.13  # of an axis


def page_figure(image: Rgb, top_px: int, elements: pl.DataFrame, picked: int | None) -> Any:
    """A screenful. Pointing at an element names it, and clicking picks it."""
    height, width = image.shape[:2]
    source = "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(image)).decode()
    figure = go.Figure()
    figure.add_layout_image(
        source=source, x=0, y=top_px, sizex=width, sizey=height, xref="x", yref="y", layer="below"
    )
    x, y, wide, tall = (elements[f"content_{it}"] for it in ("x", "y", "width", "height"))
    words = [
        f"{rank}. {label(text or role)}<br>{share:.1%}"
        for rank, text, role, share in elements["rank", "text", "role", "attention_share"].rows()
    ]
    figure.add_bar(
        x=(x + wide / 2).to_list(),
        width=wide.to_list(),
        base=y.to_list(),
        y=tall.to_list(),
        hovertext=words,
        hoverinfo="text",
        marker={"color": "rgba(0,0,0,0)", "line": {"width": 0}},
    )
    if picked is not None:
        corners = {
            "x0": x[picked],
            "y0": y[picked],
            "x1": (x + wide)[picked],
            "y1": (y + tall)[picked],
        }
        figure.add_shape(
            type="rect",
            line={"color": PICKED, "width": 4},
            fillcolor="rgba(255,214,10,0.08)",
            **corners,
        )
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    figure.update_xaxes(range=[0, width], constraintoward="left", **axis)
    figure.update_yaxes(
        range=[top_px + height, top_px], scaleanchor="x", constraintoward="top", **axis
    )
    return figure.update_layout(showlegend=False, dragmode=False, barmode="overlay")


def add_ranks(figure: Any, elements: pl.DataFrame) -> None:
    for rank, x, y in elements["rank", "content_x", "content_y"].head(NUMBERED_RANKS).rows():
        figure.add_annotation(
            x=x,
            y=y,
            xanchor="right" if x > 40 else "left",
            yanchor="top",
            xshift=-3,
            text=f"<b>{rank}</b>",
            showarrow=False,
            width=17,
            height=17,
            bgcolor=COLOURS[rank > 3],
            font={"color": "white", "size": 13},
        )


def add_scanpath(figure: Any, path: pl.DataFrame) -> None:
    figure.add_scatter(
        x=path["x"].to_list(),
        y=path["y"].to_list(),
        text=path["fixation"].to_list(),
        mode="lines+markers+text",
        hoverinfo="skip",
        line={"color": COLOURS[0], "width": 3},
        marker={"size": 28, "line": {"color": "white", "width": 2}},
        textfont={"color": "white", "size": 15},
    )


def history_figure(nights: pl.DataFrame) -> Any:
    """A night without the element is a cross at zero. A line marks each change of model."""
    figure, gone = go.Figure(), nights.filter(pl.col("attention_share").is_null())
    figure.add_scatter(
        x=nights["night"].to_list(),
        y=nights["attention_share"].to_list(),
        mode="lines+markers",
        customdata=nights["rank"].cast(pl.String).fill_null("none").to_list(),
        hovertemplate="%{x}<br>%{y:.1%}, rank %{customdata}<extra></extra>",
        marker={"size": 8},
    )
    figure.add_scatter(
        x=gone["night"].to_list(),
        y=[0] * len(gone),
        mode="markers",
        marker={"symbol": "x", "color": MUTED},
        hovertemplate="Not seen<extra></extra>",
        cliponaxis=False,
    )
    for night in nights.filter(pl.col("model") != pl.col("model").shift(1))["night"]:
        figure.add_vline(night, line={"dash": "dot", "color": MUTED})
        figure.add_annotation(
            x=night, y=1, yref="paper", text="new model", showarrow=False, xanchor="right"
        )
    return figure.update_yaxes(tickformat=".1%", rangemode="tozero").update_layout(showlegend=False)


def bars(names: list[str], values: list[float], unit: str) -> Any:
    bar = go.Bar(
        x=values,
        y=[label(it) for it in names],
        orientation="h",
        marker={"color": COLOURS[1]},
        text=[f"{it:,.1f} s" if unit == "s" else f"{it:,.0f}" for it in values],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bar).update_yaxes(autorange="reversed", type="category", ticklabelstandoff=8)
    return figure.update_xaxes(visible=False, range=[0, 1.18 * max(values, default=1)])


def timeline_figure(rows: pl.DataFrame) -> Any:
    """One board's rows of `billboards`."""
    figure, looked = go.Figure(), rows.filter("fixated")
    figure.add_scatter(
        x=rows["time_s"].to_list(),
        y=rows["mean_saliency"].to_list(),
        name="Predicted saliency",
        mode="lines",
    )
    figure.add_scatter(
        x=looked["time_s"].to_list(),
        y=looked["mean_saliency"].to_list(),
        name="Measured gaze on it",
        mode="markers",
        marker={"color": PICKED, "size": 9},
    )
    if (threshold := rows["threshold"][0]) is not None:
        figure.add_hline(
            threshold, line={"dash": "dash", "color": MUTED}, annotation_text="threshold"
        )
    figure.update_xaxes(ticksuffix=" s").update_yaxes(rangemode="tozero")
    return figure.update_layout(legend={"orientation": "h", "y": 1.18})


def confusion_figure(counts: dict[tuple[bool, bool], int]) -> Any:
    """Counts by whether a board was predicted to draw the eye, and whether it did."""
    cells = [
        [counts.get((predicted, looked), 0) for predicted in (True, False)]
        for looked in (True, False)
    ]
    heat = go.Heatmap(
        z=cells,
        x=["Significant", "Not significant"],
        y=["Looked at", "Not looked at"],
        zmin=0,
        texttemplate="%{z:,}",
        textfont={"size": 20},
        colorscale=["#f3f4f8", COLOURS[1]],
        showscale=False,
        xgap=4,
        ygap=4,
        hoverinfo="skip",
    )
    return (
        go.Figure(heat).update_yaxes(autorange="reversed", showgrid=False).update_xaxes(side="top")
    )


def space_figure(word: str, vector: list[float], wanted: list[float], terms: pl.DataFrame) -> Any:
    """As `space_chart`, but it can be turned. Crowded terms show their names when pointed at."""
    figure, named = go.Figure(), list[tuple[float, ...]]()

    def arrow(name: str, end: list[float], colour: str, width: int, dash: str = "solid") -> None:
        figure.add_scatter3d(
            **{axis: [0, it / max(1, sum(end))] for axis, it in zip("xyz", end, strict=True)},
            text=["", f"<b>{name}</b>"],
            mode="lines+text",
            hoverinfo="skip",
            line={"color": colour, "width": width, "dash": dash},
            textfont={"color": colour, "size": 14},
        )

    for axis, (kind, colour) in enumerate(AXIS_COLOURS.items()):
        arrow(kind, [axis == it for it in range(3)], colour, 4)
        own = terms.filter(kind=kind)
        names = [label(it, 24) for it in own["related_term"]]
        figure.add_scatter3d(
            **{it: own[it].to_list() for it in "xyz"},
            text=[
                name * _has_room(place, named)
                for name, place in zip(names, own["x", "y", "z"].rows(), strict=True)
            ],
            hovertext=names,
            mode="markers+text",
            hoverinfo="text",
            marker={"size": 4, "color": colour},
            textposition="middle right" if kind == "auditory" else "bottom center",
            textfont={"color": colour, "size": 12},
        )
    arrow(label(word, 24), vector, COLOURS[0], 9)
    arrow("wanted", wanted, MUTED, 4, "dash")
    grid = {
        "title": "",
        "range": [0, 1.05],
        "gridcolor": GRID,
        "showticklabels": False,
        "showspikes": False,
    }
    camera = {"eye": {"x": 1.3, "y": 0.85, "z": 0.55}, "center": {"z": 0.03}}
    scene = dict.fromkeys(("xaxis", "yaxis", "zaxis"), grid) | {
        "aspectmode": "cube",
        "camera": camera,
    }
    return figure.update_layout(scene=scene, showlegend=False, uirevision="kept")


def _has_room(place: tuple[float, ...], named: list[tuple[float, ...]]) -> bool:
    if free := all(math.dist(place, it) > NAMES_APART for it in named):
        named.append(place)
    return free
