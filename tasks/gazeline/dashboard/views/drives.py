"""Billboards by the attention that they draw."""

from gazeline.dashboard.live import live_view
from gazeline.pipelines.drives.report import values_for
from gazeline.store.store import Store


def show(store: Store) -> str:
    view = live_view(store, "drives")
    return view.render("report.html.j2", **values_for(view))
