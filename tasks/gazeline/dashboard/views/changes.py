"""The findings, the watches, and what changed since the baseline."""

from polars import col

from gazeline.dashboard.live import live_view
from gazeline.errors import InputError
from gazeline.pipelines.pages import sections
from gazeline.store.selecting import ALL
from gazeline.store.store import Store

MOST_ROWS = 25


def show(store: Store) -> str:
    view = live_view(store, "pages")
    finding = view.state.get("finding")
    wanted = col("finding_id") == finding if finding else ALL
    findings = sections.findings_section(view, MOST_ROWS, wanted)
    if finding and not findings["findings"].total:
        raise InputError(f"Run {view.run.id} has no finding {finding!r}.")
    return view.render(
        "changes.html.j2",
        **sections.FUNCTIONS,
        **findings,
        missing=sections.missing(view, MOST_ROWS),
        watches=sections.watches(view, MOST_ROWS),
        changes=sections.changes(view, MOST_ROWS, wanted),
    )
