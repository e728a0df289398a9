"""Every captured screenful is a labelled example: its ranked elements are the labels."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
from polars import col

from gazeline.elements.detecting import ROLES
from gazeline.inputs.images import Rgb, decode_image
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.regions.boxes import Boxes, boxes_of, corners
from gazeline.store.reading import scan_table
from gazeline.store.store import Store

LOOKS_LIKE = {"link": "text", "media": "image", "icon": "image", "shape": "image"}


@dataclass(frozen=True, eq=False)
class Screen:
    site: str
    size: tuple[int, int]
    read: Callable[[], Rgb]
    edges: Boxes
    """The corners of each element, best rank first."""
    roles: np.ndarray
    """Places in `ROLES`."""


def read_screens(store: Store) -> list[Screen]:
    """The first screenful of each distinct screenshot of a live page."""
    pages = (
        scan_table(store, PAGES)
        .filter(col("viewport") != IMAGE_VIEWPORT, status="ok", method="elements")
        .select("run_id", "page_id", "url", "screenshot_path", "width", "screen_height")
        .unique("screenshot_path", keep="first", maintain_order=True)
    )
    ranked = scan_table(store, ELEMENTS).filter(screen=1).drop_nulls("rank").drop("width")
    role = col("role").replace(LOOKS_LIKE).replace_strict(ROLES, range(len(ROLES)))
    rows = (
        pages.join(ranked, ["run_id", "page_id"]).with_columns(role).sort("screenshot_path", "rank")
    )

    def reader(path: str, height: int) -> Callable[[], Rgb]:
        return lambda: decode_image(store.get(path), path)[:height]

    screens = []
    for own in rows.collect().partition_by("screenshot_path"):
        url, path, width, height = own["url", "screenshot_path", "width", "screen_height"].row(0)
        site = urlsplit(url).netloc or url.rpartition("/")[0]
        edges = corners(boxes_of(own, "content_"))
        screens.append(
            Screen(site, (width, height), reader(path, height), edges, own["role"].to_numpy())
        )
    return screens
