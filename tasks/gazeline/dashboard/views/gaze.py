"""Measured gaze, and how well each model predicts it."""

from gazeline.dashboard.live import live_view
from gazeline.pipelines.gaze.report import values_for
from gazeline.store.store import Store


def show(store: Store) -> str:
    view = live_view(store, "gaze")
    return view.render("report.html.j2", **values_for(view))
