"""Areas that a user draws on a page and names, with their figures and their regions file."""

from typing import Annotated, Any

import flask
import polars as pl
from pydantic import Field, TypeAdapter, ValidationError

from gazeline.dashboard.files import as_download
from gazeline.dashboard.live import LiveView, live_view
from gazeline.dashboard.views.page import chosen_page
from gazeline.errors import InputError
from gazeline.pipelines.pages import sections
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT
from gazeline.pipelines.pages.screenfuls import read_maps
from gazeline.pipelines.pages.stimulus import from_store
from gazeline.pipelines.pages.variants import measure_areas
from gazeline.regions.boxes import BOX
from gazeline.store.content import ContentFiles
from gazeline.store.run import Run
from gazeline.store.store import Store

_Px = Annotated[int, Field(ge=0, le=10**6)]
_AREAS = TypeAdapter(list[tuple[str, str, _Px, _Px, _Px, _Px]])
_SCHEMA = {"page_id": pl.String, "name": pl.String, **dict.fromkeys(BOX, pl.Int64)}


def show(store: Store) -> str:
    view = live_view(store, "pages")
    page = chosen_page(view)
    if page["status"] != "ok":
        raise InputError(f"Run {view.run.id} has no capture of this page.")
    areas = _drawn(view).with_row_index("number").filter(page_id=page["page_id"])
    shares: dict[str, Any] = {}
    if len(areas):
        stimulus = from_store(ContentFiles(store), page["capture_path"]).unpack()
        maps = read_maps(store, page["saliency_path"])
        boxes = areas.select(*BOX, area=pl.col("number").cast(pl.String))
        shares = measure_areas(stimulus, maps, boxes).rows_by_key("area", named=True, unique=True)
    screen = view.choice("screen", range(1, page["screens"] + 1))
    values = {"page": page, "screen": screen, "areas": areas.to_dicts(), "shares": shares}
    return view.render("areas.html.j2", **sections.FUNCTIONS, **values)


def download(store: Store) -> flask.Response:
    """One file has the areas of all pages that share this one's viewport, in any run."""
    view = live_view(store, "pages")
    areas, viewport = _drawn(view), chosen_page(view)["viewport"]
    urls: dict[str, str | None] = {}
    for record in view.others:
        if not (unknown := [own for own in areas["page_id"] if own not in urls]):
            break
        found = sections.pages_by_id(Run(store, record["run_id"]), unknown)
        for page_id, page in found.items():
            urls[page_id] = page["url"] if page["viewport"] in (viewport, IMAGE_VIEWPORT) else None
    stimulus = pl.Series([urls.get(page_id) for page_id in areas["page_id"]], dtype=pl.String)
    rows = areas.with_columns(stimulus=stimulus).drop_nulls()["stimulus", "name", *BOX]
    return as_download("regions", iter([rows]))


def _drawn(view: LiveView) -> pl.DataFrame:
    try:
        rows = _AREAS.validate_json(view.state.get("areas", "[]"))
    except ValidationError:
        raise InputError("The areas in this address are damaged.") from None
    return pl.DataFrame(rows, _SCHEMA, orient="row")
