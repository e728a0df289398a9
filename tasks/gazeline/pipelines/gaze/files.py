"""The first round. Read one export, detect, and place its fixations on their stimuli."""

import functools
from dataclasses import astuple, fields

import polars as pl

from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Request, Round, failure_row
from gazeline.errors import InputError, ItemError, for_display
from gazeline.gaze.export import Export, Viewing
from gazeline.gaze.options import ReadOptions
from gazeline.gaze.placement import Placement, Size, place
from gazeline.gaze.scale import Scale
from gazeline.gaze.source import Source
from gazeline.inputs.images import image_size
from gazeline.pipelines.gaze.areas import area_rows
from gazeline.pipelines.gaze.catalogue import Catalogue
from gazeline.pipelines.gaze.conditions import (
    message_rows,
    read_participants,
    variable_rows,
    window_of,
)
from gazeline.pipelines.gaze.events import read_events
from gazeline.pipelines.gaze.file_rows import LOOK_COUNTS, LOOKS, file_rows
from gazeline.pipelines.gaze.items import FileItem
from gazeline.pipelines.gaze.pinned import off_pinned
from gazeline.pipelines.gaze.plan_files import plan_files
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import MESSAGES, TRIAL_VARIABLES
from gazeline.store.content import digest
from gazeline.store.parts import Rows
from gazeline.store.run import Run

UNNAMED = "(unnamed)"
_PLACEMENT = [f"to_{field.name}" for field in fields(Placement)]
_VIEWINGS = {
    **dict.fromkeys(("recording_id", "recording", "participant", "trial", "unit"), str),
    **dict.fromkeys(("onset_ms", "until_ms"), float),
    "lacks_message": bool,
    **dict.fromkeys(("declared_rate_hz", "deg_x", "deg_y"), float),
    "ordered": bool,
    **dict.fromkeys(("stimulus", "problem"), str),
    **dict.fromkeys(("width", "height", *_PLACEMENT), float),
}


def prepare(request: Request[GazeSettings]) -> tuple[Catalogue]:
    return (Catalogue.of_stimuli(request.run.store, request.settings),)


def failure_rows(item: FileItem, stage: str, failure: ItemError) -> Rows:
    return failure_row(item.item_id, item.given, stage, failure)


class FileProcessor(Processor[FileItem]):
    def __init__(self, run: Run, settings: GazeSettings, catalogue: Catalogue) -> None:
        self._files, self._settings, self._catalogue = run.store.files, settings, catalogue
        table = settings.participants
        self._participants = read_participants(Source(self._files, table)) if table else {}
        self._size_of = functools.cache(self._read_size)

    def process(self, item: FileItem, timer: StageTimer) -> Rows:
        settings = self._settings
        options: ReadOptions = settings
        if item.is_marks:  # They are points on the stimulus, whatever the exports hold.
            options = ReadOptions(rows="fixations")
            settings = settings.model_copy(
                update={"screen": None, "fit": None, "from_s": 0, "to_s": None}
                | {"from_message": None, "to_message": None}
            )
        export = Export(Source(self._files, item.location), options)
        events, tallies, are_vendors = read_events(export, settings, timer)
        with timer.stage("place"):
            for viewing in export.viewings:
                viewing.participant = viewing.participant or item.participant
            # An export that names no stimulus shows the only one. In any other, that is a pause.
            if not any(viewing.stimulus for viewing in export.viewings):
                only = self._catalogue.only()
                for viewing in export.viewings:
                    viewing.stimulus = (
                        only.name if only else UNNAMED if settings.has_stimuli else None
                    )
            described = (
                self._describe(own, item, settings, are_vendors) for own in export.viewings
            )
            viewings = pl.DataFrame(list(described), _VIEWINGS, orient="row")
            facts = {
                "file": item.given,
                "format": export.format,
                "detector": "vendor" if are_vendors else settings.detector,
                "clock_origin_ns": export.clock_origin_ns or 0,
                "notes": export.notes,
            }
            if viewings["lacks_message"].all():
                raise export.error("no trial has the messages of `from_message` and `to_message`.")
            logged = {
                TRIAL_VARIABLES: variable_rows(export.viewings, self._participants),
                MESSAGES: message_rows(export.viewings),
            }
            viewings = viewings.with_row_index("viewing")
            events = off_pinned(events, viewings, self._catalogue)
            areas_of = functools.partial(area_rows, export) if settings.interest_areas else None
            rows = file_rows(viewings, events, tallies, logged, areas_of, facts, settings)
        own = rows.pop(LOOKS).with_columns(marked=item.is_marks)
        if settings.interest_areas and not (item.is_marks or own["area"].count()):
            raise export.error("it has no IAREA messages in any trial that is analysed.")
        looks = {LOOKS: own, LOOK_COUNTS: own["stimulus"].value_counts()}
        return looks if item.is_marks else rows | (looks if settings.has_stimuli else {})

    def _describe(
        self, viewing: Viewing, item: FileItem, settings: GazeSettings, are_vendors: bool
    ) -> tuple[object, ...]:
        """A row of `_VIEWINGS`."""
        unit = (are_vendors and viewing.event_unit) or viewing.unit
        screen = settings.screen or viewing.screen
        scale = Scale.of(unit, screen, viewing.px_per_deg)
        stimulus = viewing.stimulus and for_display(viewing.stimulus)
        problem, size, placement = None, None, None
        try:
            window_px = viewing.window_px or (screen.width_px if screen else None)
            fit = settings.fit
            if picture := self._catalogue.find(stimulus, window_px) if stimulus else None:
                stimulus, size = picture.name, self._size_of(picture.location)
                if picture.page_id and not fit:
                    picture.check_width(window_px)
                    fit = "top_left" if screen else None
            if picture or (stimulus and (settings.regions or settings.interest_areas)):
                placement = place(unit, screen, viewing.shown, fit, size)
        except InputError as error:
            problem = f"{item.given}: {error}"
        return (
            digest(item.location, viewing.recording)[:16],
            *(viewing.recording, viewing.participant, viewing.trial, unit),
            *window_of(viewing, settings.from_message, settings.to_message),
            viewing.declared_hz,
            *(factor / scale.per_deg if scale.per_deg else None for factor in scale.factors),
            *(viewing.ordered, stimulus, problem),
            *(size or (None, None)),
            *(astuple(placement) if placement else [None] * len(fields(Placement))),
        )

    def _read_size(self, location: str) -> Size:
        return image_size(self._files.read(location), location)


ROUND = Round(("file", "files"), FileItem, plan_files, FileProcessor, failure_rows, prepare)
