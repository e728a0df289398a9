"""Gaze on what stays in view while a page scrolls, such as a header, belongs to that element."""

import polars as pl
from polars import col

from gazeline.pipelines.gaze.catalogue import Catalogue


def off_pinned(events: pl.DataFrame, viewings: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Amend `top` of those events, so that they are placed where the screenshot shows it."""
    if not events["top"].count():
        return events
    events = events.join(
        viewings.select("viewing", "stimulus", col("^to_.*$")),
        "viewing",
        "left",
        maintain_order="left",
    )
    # Where an export does not state how far it scrolled, the trial's top is taken as the page's.
    scroll = pl.coalesce("scroll", col("top").max().over("viewing") - col("top")) * col("to_zoom_y")
    x, y = (
        (col(axis) * col(f"to_unit_{axis}") - col(f"to_{edge}") - col(edge).fill_null(0))
        * col(f"to_zoom_{axis}")
        for axis, edge in (("x", "left"), ("y", "top"))
    )
    shifts = [pl.lit(0.0)]
    for name in viewings["stimulus"].drop_nulls().unique():
        for left, top, width, height, starts_px, travel_px in catalogue.pinned_on(name):
            moved = (scroll - starts_px).clip(0, travel_px)
            is_on_it = x.is_between(left, left + width) & (y - moved).is_between(top, top + height)
            shifts.append(pl.when(col("stimulus") == name, is_on_it).then(moved / col("to_zoom_y")))
    amended = events.with_columns(top=col("top") + pl.coalesce(shifts[::-1]))
    return amended.drop("stimulus", "^to_.*$")
