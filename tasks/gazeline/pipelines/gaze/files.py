"""One export on a worker: read, detect, and place its fixations on their stimuli."""

import functools
from collections.abc import Callable
from dataclasses import astuple, fields

import polars as pl

from gazeline.engine.job import Processor, Stopwatch
from gazeline.errors import InputError, ItemError, fit_to_show
from gazeline.gaze.export import Export, ReadOptions, Viewing
from gazeline.gaze.placement import Placement, Size, place
from gazeline.gaze.scale import Scale
from gazeline.gaze.source import Source
from gazeline.inputs.files import Files
from gazeline.inputs.images import image_size
from gazeline.pipelines.gaze.catalogue import Catalogue
from gazeline.pipelines.gaze.events import read_events
from gazeline.pipelines.gaze.file_rows import LOOKS, file_rows
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pipeline import Request, failure_row
from gazeline.store.content import digest
from gazeline.store.parts import Rows
from gazeline.store.run import Item, Manifest

UNNAMED = "(unnamed)"
_VIEWINGS = pl.Schema(
    {
        **dict.fromkeys(("recording_id", "recording", "participant", "trial", "unit"), pl.String),
        **dict.fromkeys(("onset_ms", "declared_rate_hz", "deg_x", "deg_y"), pl.Float64),
        "ordered": pl.Boolean,
        **dict.fromkeys(("stimulus", "problem"), pl.String),
        **dict.fromkeys(
            ("width", "height", *(f"to_{it.name}" for it in fields(Placement))), pl.Float64
        ),
    }
)


def prepare(request: Request[GazeSettings], _: Manifest) -> Callable[[], Processor]:
    store, settings = request.run.store, request.settings
    return functools.partial(
        FileProcessor, store.files, settings, Catalogue.of_stimuli(store, settings)
    )


def failure_rows(item: Item, stage: str, failure: ItemError) -> Rows:
    return failure_row(item["item_id"], item["given"], stage, failure)


class FileProcessor:
    def __init__(self, files: Files, settings: GazeSettings, catalogue: Catalogue) -> None:
        self._files, self._settings, self._catalogue = files, settings, catalogue
        self._size_of = functools.cache(self._read_size)

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        settings, options = self._settings, self._settings.read_options()
        if item["is_marks"]:  # They are points on the stimulus, whatever the exports hold.
            options = ReadOptions(rows="fixations")
            settings = settings.model_copy(
                update={"screen": None, "fit": None, "from_s": 0, "to_s": None}
            )
        export = Export(Source(self._files, item["location"]), options)
        events, tallies, are_vendors = read_events(export, settings, watch)
        with watch.stage("place"):
            # An export that names no stimulus shows the only one. In any other, that is a pause.
            if not any(viewing.stimulus for viewing in export.viewings):
                only = self._catalogue.only()
                for viewing in export.viewings:
                    viewing.stimulus = (
                        only.name if only else UNNAMED if settings.has_stimuli else None
                    )
            viewings = pl.DataFrame(
                [self._describe(it, item, settings, are_vendors) for it in export.viewings],
                _VIEWINGS,
                orient="row",
            )
            facts = {
                "file": item["given"],
                "format": export.format,
                "detector": "vendor" if are_vendors else settings.detector,
                "clock_origin_ns": export.clock_origin_ns or 0,
                "notes": export.notes,
            }
            rows = file_rows(viewings.with_row_index("viewing"), events, tallies, facts, settings)
        looks = {LOOKS: rows.pop(LOOKS).with_columns(marked=item["is_marks"])}
        return looks if item["is_marks"] else rows | (looks if settings.has_stimuli else {})

    def close(self) -> None:
        pass

    def _describe(
        self, viewing: Viewing, item: Item, settings: GazeSettings, are_vendors: bool
    ) -> tuple[object, ...]:
        """A row of `_VIEWINGS`."""
        unit = (are_vendors and viewing.event_unit) or viewing.unit
        screen = settings.screen or viewing.screen
        scale = Scale.of(unit, screen, viewing.px_per_deg)
        stimulus = viewing.stimulus and fit_to_show(viewing.stimulus)
        problem, size, placement = None, None, None
        try:
            if picture := self._catalogue.find(stimulus) if stimulus else None:
                stimulus, size = picture.name, self._size_of(picture.location)
            if picture or (stimulus and settings.regions):
                placement = place(unit, screen, viewing.shown, settings.fit, size)
        except InputError as error:
            problem = f"{item['given']}: {error}"
        return (
            digest(item["location"], viewing.recording)[:16],
            *(viewing.recording, viewing.participant, viewing.trial, unit),
            *(viewing.onset_ms, viewing.declared_hz),
            *(it / scale.per_deg if scale.per_deg else None for it in scale.factors),
            *(viewing.ordered, stimulus, problem),
            *(size or (None, None)),
            *(astuple(placement) if placement else [None] * len(fields(Placement))),
        )

    def _read_size(self, location: str) -> Size:
        return image_size(self._files.read(location), location)
