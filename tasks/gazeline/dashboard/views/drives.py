"""Billboards by the attention that they draw."""

from typing import Any

import polars as pl
import streamlit as st

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import scan
from gazeline.drawing.charts import timeline_chart
from gazeline.drawing.svg import INK
from gazeline.pipelines.drives.summaries import (
    FIGURES,
    prediction_in_words,
    ranked_boards,
    timelines,
)
from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS, DRIVES
from gazeline.pipelines.gaze.metric_means import by_model, overall_metrics, training_warnings
from gazeline.store.run import Run
from gazeline.store.store import Store

MOST_BOARDS = 40


def show(store: Store) -> None:
    if (run := widgets.choose_run(store, "drives", "Drives", "drives VIDEO")) is None:
        return
    drives, boards = scan(run, DRIVES).collect(), ranked_boards(run, MOST_BOARDS)
    widgets.figures(
        {"Drives": len(drives), "Frames": drives["frames"].sum(), "Boards": drives["boards"].sum()}
    )
    if boards.is_empty():
        advice = "No billboard was found. You can bring boxes of your own."
        widgets.empty_state(advice, "drives VIDEO --boxes LABELS", store)
        return
    ranking, against_gaze = st.tabs(["Boards", "Against measured gaze"])
    with ranking:
        left, right = st.columns([2, 3], gap="medium")
        key = f"board-{run.id}"
        with left.container(height=640, border=False):
            for number, board in enumerate(boards.to_dicts()):
                _card(store, board, number, key)
        with right:
            _board(run, boards.slice(st.session_state.get(key, 0), 1))
        widgets.download("billboard_tracks", scan(run, BILLBOARD_TRACKS).collect)
    with against_gaze:
        _against_gaze(run)


def _card(store: Store, board: dict[str, Any], number: int, key: str) -> None:
    crop, words, button = st.container(border=True).columns([3, 5, 2], vertical_alignment="center")
    with crop:
        widgets.picture(store, board["crop_path"])
    with words.container(gap=None):
        marks = ["significant"] * bool(board["significant"]) + ["over 2 s"] * bool(
            board["long_dwell"]
        )
        name = board["board"] or f"Track {board['track_id']}"
        widgets.note(" · ".join([f"{number + 1}. {name}", *marks]), colour=INK)
        widgets.note(f"{board['drive'].rpartition('/')[2]} · {board['side']}", one_line=True)
        widgets.note(prediction_in_words(board))
        if board["glances"] is not None:
            widgets.note(f"Measured: {board['total_dwell_s']:.1f} s of gaze")
    kind: Any = "primary" if st.session_state.get(key, 0) == number else "secondary"
    button.button(
        "Show", f"{key}-{number}", type=kind, on_click=st.session_state.update, args=[{key: number}]
    )


def _board(run: Run, board: pl.DataFrame) -> None:
    widgets.picture(run.store, board["frame_path"][0])
    [rows] = timelines(run, board).values()
    if len(rows) > 1:
        points, threshold = rows["time_s", "mean_saliency", "fixated"].rows(), rows["threshold"][0]
        widgets.chart(timeline_chart(points, threshold, zoom=3), "timeline", 210)
        widgets.note(
            f"Predicted saliency from {points[0][0]:.1f} to {points[-1][0]:.1f} s. The dashes are "
            "the threshold, and yellow is measured gaze on it."
        )


def _against_gaze(run: Run) -> None:
    groups = scan(run, BILLBOARDS).group_by("model", "significant", "fixated")
    verdicts = groups.len().drop_nulls().collect()
    if verdicts.is_empty():
        widgets.empty_state(
            "This run has no measured gaze.", "drives VIDEO --gaze EXPORT", run.store
        )
        return
    overall = overall_metrics(run)
    scores = by_model(overall)
    left, right = st.columns([2, 3], gap="large")
    with left:
        model = st.selectbox(
            "Boards in frames, by the verdict of",
            [score for score in scores if score in verdicts["model"]],
        )
        own = verdicts.filter(model=model)
        counts = {(said, looked): count for _, said, looked, count in own.rows()}
        cases = [
            (name, counts.get((True, looked), 0), counts.get((False, looked), 0))
            for name, looked in (("Looked at", True), ("Not looked at", False))
        ]
        titles = {name: name for name in ("Gaze", "Significant", "Not significant")}
        widgets.table(pl.DataFrame(cases, list(titles), orient="row"), titles)
    with right:
        rows = pl.DataFrame(
            {"model": name} | dict.fromkeys(FIGURES) | scores[name] for name in scores
        )
        widgets.table(
            rows, {"model": "Model"} | {name: (title, "%.3f") for name, title in FIGURES.items()}
        )
        for warning in training_warnings(overall):
            widgets.note(warning, colour="#8f5600")
        widgets.download("metrics", lambda: overall)
