"""While publishing, draw the pages that the report will show. Only then is it known which."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.pipelines.pages.findings import staged_causes
from gazeline.pipelines.pages.pictures import NAMES, Page, save_stored
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.store.parts import Part
from gazeline.store.selecting import among
from gazeline.store.store import BadFileError

MOST_PAGES = 50
THREADS, LARGE_PIXELS = 2, 8_000_000

logger = logging.getLogger(__name__)


def with_pictures(request: Request[PagesSettings]) -> Callable[[Part], Part]:
    """The pages with findings, and for the places that are left, the first of the plan."""
    if request.settings.pictures == "all":
        return lambda part: part
    store, wanted = request.run.store, staged_causes(request).first_page_ids(MOST_PAGES)
    spare = MOST_PAGES - len(wanted)

    def amend(part: Part) -> Part:
        nonlocal spare
        if PAGES.name not in part.tables or not (spare or wanted):
            return part
        pages = pl.DataFrame(part.tables[PAGES.name])
        scored = pages.filter(status="ok").drop("text")
        has_finding = among("page_id", wanted)
        first = scored.filter(~has_finding).head(spare)
        shown, spare = pl.concat([scored.filter(has_finding), first]), spare - len(first)
        if shown.is_empty():
            return part
        elements = pl.DataFrame(part.tables[ELEMENTS.name])

        def draw(page: Page) -> dict[str, str]:
            try:
                paths = save_stored(store, page, elements.filter(page_id=page["page_id"]))
            except BadFileError as error:
                logger.warning("%s has no pictures. %s", page["url"], error)
                paths = {}
            return {"page_id": page["page_id"]} | paths

        is_large = shown.select((col("width") * col("height") > LARGE_PIXELS).any()).item()
        with ThreadPoolExecutor(1 if is_large else THREADS) as pool:
            rows = list(pool.map(draw, shown.to_dicts()))
        schema = dict.fromkeys(["page_id", *(f"{name}_path" for name in NAMES[1:])], pl.String)
        amended = PAGES.conform(pages.update(pl.DataFrame(rows, schema), "page_id"))
        return replace(part, tables=part.tables | {PAGES.name: amended})

    return amend
