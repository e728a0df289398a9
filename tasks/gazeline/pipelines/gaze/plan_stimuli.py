"""The second round's items: each stimulus, with everybody's fixations on it."""

import io
import itertools
import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.gaze.catalogue import Catalogue
from gazeline.pipelines.gaze.file_rows import LOOKS
from gazeline.pipelines.gaze.plan_files import MAP_SUFFIXES
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pipeline import Plan, Request, in_batches
from gazeline.regions.boxes import BOX
from gazeline.regions.files import read_regions
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.tables.pages import ELEMENTS

ROWS_AT_ONCE = 1_000_000
LARGEST_POOL = 200_000
POOL = "pool"
"""A sample of all fixations as fractions of their stimulus, for the prior and for shuffling."""

_SCHEMA = pl.Schema(
    {"number": pl.UInt32}
    | dict.fromkeys(("stimulus", "location", "page_id", "regions", "maps", "problem"), pl.String)
)


def input_name(run: Run, name: int | str) -> str:
    return f"{run.round_folder}/inputs/{name}"


def plan_stimuli(request: Request[GazeSettings]) -> Plan:
    run = request.run
    with tempfile.TemporaryDirectory(prefix="gazeline-") as scratch:
        paths: list[Path] = []
        for rows in staged_rows(run.in_round(0), LOOKS):
            paths.append(Path(scratch, str(len(paths))))
            rows.write_parquet(paths[-1], compression="lz4")
        names = _stage_by_stimulus(run, pl.scan_parquet(paths, glob=False)) if paths else []
    return Plan(in_batches(pl.DataFrame(list(_items(request, names)), _SCHEMA)))


def _stage_by_stimulus(run: Run, looks: pl.LazyFrame) -> list[str]:
    """Turn rows by file into rows by stimulus, with only some of them in memory at a time."""
    counts = looks.group_by("stimulus").len().sort("stimulus").collect(engine="streaming")
    counts = counts.with_row_index("number").with_columns(load=col("len").cum_sum() // ROWS_AT_ONCE)
    pool, total = [], max(1, int(counts["len"].sum()))

    def stage(name: int | str, rows: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        rows.write_ipc(buffer, compression="lz4")
        run.store.put(input_name(run, name), buffer.getvalue())

    for load in counts.partition_by("load"):
        numbers = load.lazy().select("stimulus", "number")
        rows = looks.join(numbers, "stimulus", maintain_order="left").collect(engine="streaming")
        each = rows.partition_by("number")
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(stage, [it["number"][0] for it in each], each))
        seen = rows.filter("on_stimulus", ~col("marked"))
        seen = seen.select("number", col("x") / col("width"), col("y") / col("height"))
        pool.append(
            seen.sample(fraction=LARGEST_POOL / total, seed=0) if total > LARGEST_POOL else seen
        )
    if pool:
        stage(POOL, pl.concat(pool))
    return counts["stimulus"].to_list()


def _items(request: Request[GazeSettings], names: list[str]) -> Iterator[dict[str, Any]]:
    settings, store = request.settings, request.run.store
    catalogue = Catalogue.of_stimuli(store, settings)
    regions = read_regions(store.files, settings.regions) if settings.regions else None
    folders = {
        model: Catalogue.of_folder(store.files, folder, MAP_SUFFIXES)
        for model, folder in settings.map_folders.items()
    }
    items: list[dict[str, Any]] = []
    for number, name in enumerate(names):
        items.append(item := {"number": number, "stimulus": name})
        try:
            if boxes := regions and regions.on(name):
                item["regions"] = json.dumps([vars(box) for box in boxes])
            if picture := catalogue.find(name):
                maps = {model: _map_of(name, model, it) for model, it in folders.items()}
                item |= {
                    "location": picture.location,
                    "page_id": picture.page_id,
                    "maps": json.dumps(maps),
                }
        except InputError as error:
            item["problem"] = str(error)
    if settings.pages_run:
        _add_elements(Run(store, settings.pages_run), [it for it in items if "regions" not in it])
    if not any(
        item.get("location") or item.get("regions") or item.get("problem") for item in items
    ):
        advice = "Stimuli are matched by file name or URL. Does the export have a stimulus column?"
        items = [
            item | {"problem": f"No picture or region is for this or any other stimulus. {advice}"}
            for item in items
        ]
    yield from items


def _map_of(stimulus: str, model: str, folder: Catalogue) -> str:
    if (found := folder.find(stimulus)) is None:
        raise InputError(f"The folder {model} has no map for it.")
    return found.location


def _add_elements(pages: Run, items: list[dict[str, Any]]) -> None:
    """An element that spans screenfuls is one region. Ranks are those of the first screenful."""
    by_page = {item["page_id"]: item for item in items if item.get("page_id")}
    rows = (
        row
        for chunk in read_chunks(pages, ELEMENTS, ["page_id", "screen", "selector", "rank", *BOX])
        for row in chunk.filter(col("page_id").is_in(list(by_page))).iter_rows(named=True)
    )
    for page_id, elements in itertools.groupby(rows, key=lambda row: row["page_id"]):
        boxes: dict[str, dict[str, Any]] = {}
        for element in elements:
            rank = element["rank"] if element["screen"] == 1 else None
            box = {"name": element["selector"], **{side: element[side] for side in BOX}}
            boxes.setdefault(
                box["name"], box | {"rank": rank, "is_ranked": element["rank"] is not None}
            )
        by_page[page_id]["regions"] = json.dumps(list(boxes.values()))
