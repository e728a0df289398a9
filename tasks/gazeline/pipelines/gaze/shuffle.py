"""The second round: turn fixations by file into fixations by stimulus, a partition at a time."""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.items import to_frame
from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Plan, Request, Round, in_batches
from gazeline.errors import GazelineError, InputError, ItemError
from gazeline.pipelines.gaze import files
from gazeline.pipelines.gaze.areas import study_regions
from gazeline.pipelines.gaze.catalogue import Catalogue
from gazeline.pipelines.gaze.file_rows import LOOK_COUNTS, LOOKS
from gazeline.pipelines.gaze.items import Partition, StimulusItem, StimulusRegion
from gazeline.pipelines.gaze.plan_files import MAP_SUFFIXES
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pages.tables import ELEMENTS
from gazeline.regions.boxes import BOX
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_by_batch, staged_rows
from gazeline.store.reading import read_by_page
from gazeline.store.run import Run

ROWS_AT_ONCE = 1_000_000
LARGEST_POOL = 200_000
POOL = "_pool"
"""A sample of all fixations as fractions of their stimulus, for the prior and for shuffled AUC."""
FOUND = "_found"
"""The next round's items."""


def plan(request: Request[GazeSettings]) -> Plan:
    counts = staged_by_batch(request.run.in_round(0), LOOK_COUNTS, ["stimulus", "count"])
    totals = (
        counts.group_by("stimulus").agg(col("count").cast(pl.Int64).sum(), "batch").sort("stimulus")
    )
    totals = totals.with_row_index("number").with_columns(
        partition=col("count").cum_sum() // ROWS_AT_ONCE
    )
    share = min(1, LARGEST_POOL / max(1, int(totals["count"].sum())))
    partitions = []
    for own in totals.partition_by("partition"):
        batches = tuple(own["batch"].explode().unique().sort())
        partitions.append(Partition(tuple(own["stimulus"]), own["number"][0], batches, share))
    return Plan(in_batches(to_frame(Partition, partitions), 1), counted=0)


def failure_rows(item: Partition, stage: str, failure: ItemError) -> Rows:
    """Without its fixations, every other stimulus's baselines would be wrong."""
    raise GazelineError(f"The fixations could not be sorted by stimulus: {failure}")


class Shuffler(Processor[Partition]):
    def __init__(self, run: Run, settings: GazeSettings, catalogue: Catalogue) -> None:
        self._run, self._settings, self._catalogue = run, settings, catalogue
        self._regions = (
            study_regions(run.store.files, settings.regions) if settings.regions else None
        )
        self._map_folders = {
            model: Catalogue.of_folder(run.store.files, folder, MAP_SUFFIXES)
            for model, folder in settings.map_folders.items()
        }

    def process(self, item: Partition, timer: StageTimer) -> Rows:
        names = pl.DataFrame({"stimulus": item.stimuli}).with_row_index("number", item.first_number)
        with timer.stage("shuffle"):
            chunks = staged_rows(self._run.in_round(0), LOOKS, item.batches)
            rows = pl.concat(
                chunk.join(names, "stimulus", maintain_order="left") for chunk in chunks
            )
            self._run.store.map(self._stage, rows.partition_by("number"))
            seen = rows.filter("on_stimulus", ~col("marked"))
            pool = seen.select("number", col("x") / col("width"), col("y") / col("height"))
            found = self._with_elements(list(itertools.starmap(self._find, names.rows())))
        return {
            POOL: pool.sample(fraction=item.pool_share, seed=0) if item.pool_share < 1 else pool,
            FOUND: to_frame(StimulusItem, found, typed=True),
        }

    def _stage(self, rows: pl.DataFrame) -> None:
        data = rows.write_ipc(None, compression="lz4").getvalue()
        self._run.store.put(self._run.input_name(rows["number"][0]), data)

    def _find(self, number: int, name: str) -> StimulusItem:
        try:
            boxes = self._regions.on(name) if self._regions else []
            regions = tuple(StimulusRegion(**vars(box)) for box in boxes)
            if not (picture := self._catalogue.named(name)):
                return StimulusItem(number, name, regions=regions)
            maps = tuple(
                _map_of(name, model, folder) for model, folder in self._map_folders.items()
            )
            return StimulusItem(number, name, picture.location, picture.page_id, regions, maps)
        except InputError as error:
            return StimulusItem(number, name, problem=str(error))

    def _with_elements(self, items: list[StimulusItem]) -> list[StimulusItem]:
        """A page without the user's regions gets its elements. One across screenfuls is one."""
        if not self._settings.pages_run:
            return items
        pages, regions = Run(self._run.store, self._settings.pages_run), defaultdict[Any, Any](dict)
        wanted = col("page_id").is_in(
            [item.page_id for item in items if item.page_id and not item.regions]
        )
        for page_id, rows in read_by_page(
            pages, ELEMENTS, ["screen", "selector", "rank", "text", *BOX], wanted
        ):
            for screen, name, rank, text, x, y, width, height in rows.iter_rows():
                first_rank = rank if screen == 1 else None
                region = StimulusRegion(
                    name,
                    "",
                    x,
                    y,
                    width,
                    height,
                    rank=first_rank,
                    is_ranked=rank is not None,
                    text=text,
                )
                regions[page_id].setdefault(name, region)
        return [
            replace(item, regions=item.regions or tuple(regions[item.page_id].values()))
            for item in items
        ]


def _map_of(stimulus: str, model: str, folder: Catalogue) -> str:
    if (found := folder.named(stimulus)) is None:
        raise InputError(f"The folder {model} has no map for it.")
    return found.location


NOUNS = "partition to sort", "partitions to sort"
ROUND = Round(NOUNS, Partition, plan, Shuffler, failure_rows, files.prepare)
