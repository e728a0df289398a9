"""What one page's comparison with its baseline adds to the tables."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from gazeline.drawing.marks import encode_jpeg
from gazeline.elements.causes import causes_of
from gazeline.elements.watch_checks import is_replaced
from gazeline.errors import ItemError
from gazeline.pipelines.pages.cause_rows import cause_row, finding_id
from gazeline.pipelines.pages.comparing import Scored, change_rows, comparison_of, draw_changes
from gazeline.pipelines.pages.ignoring import without_ignored
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.older_captures import borne_out, look_alike, was_unfinished
from gazeline.pipelines.pages.screenfuls import score_stimulus
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.pipelines.pages.summaries import NOT_COMPARED, PARTLY_COMPARED
from gazeline.pipelines.pages.tables import ELEMENT_CHANGES
from gazeline.saliency.maps import Map
from gazeline.store.content import ContentFiles
from gazeline.store.parts import Rows
from gazeline.store.store import BadFileError


@dataclass(frozen=True)
class Outcome:
    columns: dict[str, Any] = field(default_factory=dict)
    """Of `pages`."""
    changes: Rows = field(default_factory=dict)
    causes: list[dict[str, Any]] = field(default_factory=list)
    replaced: frozenset[str] = frozenset()
    """Watched selectors that have passed on to another element."""


def compare_with_baseline(
    item: PageItem,
    after: Scored,
    before: Scored | str | None,
    settings: PagesSettings,
    files: ContentFiles,
) -> Outcome:
    """`before` is None if there is nothing to compare, or says why that cannot be done."""
    ignore, matches = (
        settings.site_for(item.address or item.url).ignore,
        after.stimulus.selector_matches,
    )
    if wrong := [own for own in ignore if own in matches and matches[own]["matches"] is None]:
        raise ItemError("bad_input", f"{wrong[0]!r} in `ignore` is not a valid CSS selector.")
    if not item.baseline:
        return Outcome()
    notes, columns = (
        after.stimulus.facts.get("notes", []),
        dict[str, Any](compared_run_id=item.baseline.run_id, compared_url=item.baseline.url),
    )
    if before is None:
        return Outcome(columns)
    if isinstance(before, str):
        return Outcome({"notes": [*notes, f"{NOT_COMPARED} {before}"]})
    stimuli = before.stimulus, after.stimulus
    is_older = stimuli[0].version < stimuli[1].version and all(
        own.elements is not None for own in stimuli
    )

    def score(stimulus: Stimulus, maps: Map, boxes: pl.DataFrame) -> pl.DataFrame:
        return score_stimulus(stimulus, maps, boxes, settings.method)[0]

    comparison = comparison_of(before, after, score)
    changes = without_ignored(comparison.changes(settings.min_change), before, after, ignore)
    if is_older and look_alike(before.stimulus.image, after.stimulus.image):
        changes = [change for change in changes if change.reason == "broken" and not change.before]
    elif is_older and changes:
        try:
            real = (
                [] if was_unfinished(stimuli[0]) else borne_out(changes, comparison, stimuli, files)
            )
        except BadFileError as error:
            return Outcome({"notes": [*notes, f"{NOT_COMPARED} {error}"]})
        if not real:
            columns["notes"] = [
                *notes,
                f"{PARTLY_COMPARED} An earlier Gazeline captured it otherwise.",
            ]
        changes = real
    causes = causes_of(changes, comparison, after.stimulus.facts["screen_height"])
    rows = [cause_row(cause, item.url) for cause in causes]
    table = change_rows(causes, [finding_id(row["keys"][0]) for row in rows])
    if changes or (settings.baseline and item.baseline.url != item.url):
        titles = [f"Before: {item.baseline.url}", f"After: {item.url}"]
        columns["compared_screenshot_path"] = before.stimulus.facts["screenshot_path"]
        columns["change_map_path"] = files.add(
            encode_jpeg(draw_changes(before, after, titles, table)), ".jpg"
        )
    earlier = before.stimulus.selector_matches
    has_lost = any(change.change == "vanished" for change in changes)
    replaced = (
        own
        for own in matches
        if has_lost and is_replaced(earlier.get(own), matches[own], comparison)
    )
    return Outcome(columns, {ELEMENT_CHANGES.name: table}, rows, frozenset(replaced))
