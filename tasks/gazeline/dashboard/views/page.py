"""One page: its pictures, its elements tied to their boxes, and an element over the nights."""

from typing import Any

import flask
from polars import col

from gazeline.dashboard.history import element_history
from gazeline.dashboard.live import LiveView, live_view
from gazeline.drawing.charts import history_chart
from gazeline.drawing.marks import encode_small_jpeg
from gazeline.errors import InputError
from gazeline.pipelines.pages import sections
from gazeline.pipelines.pages.pictures import Page
from gazeline.pipelines.pages.stored_pages import draw_picture
from gazeline.store.run_tables import FAILURES
from gazeline.store.selecting import select_rows
from gazeline.store.store import Store

MOST_ELEMENTS, MOST_ROWS = 2000, 10


def chosen_page(view: LiveView) -> Page:
    page_id = view.state.get("page", "")
    if not (page := sections.pages_by_id(view.run, [page_id]).get(page_id)):
        raise InputError(f"Run {view.run.id} does not have this page.")
    return page


def picture(store: Store, name: str) -> flask.Response:
    view = live_view(store, "pages")
    jpeg = encode_small_jpeg(draw_picture(view.run, chosen_page(view), name))
    return flask.Response(
        jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"}
    )


def show_page(view: LiveView) -> str:
    page = chosen_page(view)
    ours = col("page_id") == page["page_id"]
    values: dict[str, Any] = {
        "watches": sections.watches(view, MOST_ROWS, ours),
        "changes": sections.changes(view, MOST_ROWS, ours),
    }
    if page["status"] != "ok":
        failures = select_rows(view.run, FAILURES, col("item_id") == page["page_id"])[0]
        values["cause"] = failures["cause"].first()
    else:
        [page] = sections.with_elements(view.run, {page["page_id"]: page}, MOST_ELEMENTS)
        screen = view.choice("screen", range(1, page["screens"] + 1))
        picture = view.choice("picture", list(sections.pictures_of(view, page)))
        ranked = {row["selector"]: row for row in page["elements"] if row["screen"] == screen}
        element = ranked[view.choice("element", list(ranked))] if ranked else None
        values |= {"screen": screen, "picture": picture, "element": element}
        if element:
            nights, left_out = element_history(
                view.run, view.others, page["page_id"], screen, element["selector"]
            )
            values |= {"nights": nights.to_dicts(), "left_out": left_out}
            values["chart"] = history_chart(nights) if len(nights) > 1 else None
    return view.render("page.html.j2", **sections.FUNCTIONS, **values, page=page)
