"""Draw any page of a finished run, whether or not the run stored its pictures."""

from PIL import Image
from polars import col

from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.inputs.locations import StrPath
from gazeline.pipelines.pages.pictures import Page, stored_pictures
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.redaction import redact
from gazeline.store.reading import existing_store, finished_run, latest_run
from gazeline.store.run import Run
from gazeline.store.selecting import select_rows


def page_picture(
    store: StrPath, page: str, name: str = "heatmap", *, run_id: str | None = None
) -> Image.Image:
    """Draw a picture of a page from its stored capture. No browser is needed.

    Args:
        store: A folder or an `s3://` URL.
        page: A `page_id` or a `url` of the table `pages`.
        name: `screenshot`, `heatmap`, `region_map` or `summary_map`.
        run_id: A run of `pages`. Without it, the latest.

    Returns:
        A Pillow image.

    Raises:
        InputError: The run has no such page, or several at that address, or the page failed.
        GazelineError: The capture's files are gone or damaged.

    Example:
        >>> run = gazeline.run("pages", "shop.html", out="drawn")
        >>> gazeline.page_picture("drawn", "shop.html", "region_map", run_id=run.id).size
        (1280, 900)
    """
    opened = existing_store(store)
    run = finished_run(opened, run_id, "pages") if run_id else latest_run(opened, "pages")
    rows, count = select_rows(
        run, PAGES, (col("page_id") == page) | (col("url") == redact(page)), most=5
    )
    if not count:
        raise InputError(f"Run {run.id} has no page {page}.")
    if count > 1:
        ids = ", ".join(
            f"{own} ({viewport})" for own, viewport in rows["page_id", "viewport"].rows()
        )
        raise InputError(f"Run {run.id} has {count} captures of {page}. Give one's page_id: {ids}.")
    return Image.fromarray(draw_picture(run, rows.row(0, named=True), name))


def draw_picture(run: Run, page: Page, name: str) -> Rgb:
    if page["status"] != "ok":
        raise InputError(f"{page['url']} has no pictures. Its status is {page['status']}.")
    elements = select_rows(run, ELEMENTS, col("page_id") == page["page_id"])[0]
    return stored_pictures(run.store, page, elements).draw(name)
