"""The driver's memory and time while it plans and publishes a million synthetic pages."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measure import GAZELINE, figure, quietly, watch
from gazeline.engine.items import read_batches
from gazeline.engine.round import Request
from gazeline.engine.runner import Runner
from gazeline.example import SITE
from gazeline.pipelines.pages import PIPELINE
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.store.parts import Part
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.store.store import Store

HOSTS = 2000
MAX_DRIVER_MB = 1000


def request_in(folder: Path) -> Request[PagesSettings]:
    run = Run(Store.at(folder / "store"), "million")
    return Request(run, [str(folder / "pages.txt")], PagesSettings())


def stage_copies(run: Run, model: Run) -> int:
    """Give each planned page the rows of one real page. Returns its number of elements."""
    size = len(next(read_batches(PageItem, run))[1])
    rows = {table: own for table in PIPELINE.tables.values() if len(own := read_rows(model, table))}
    copies = {
        table: pl.concat([frame] * size).with_columns(run_id=pl.lit(run.id)).to_arrow()
        for table, frame in rows.items()
    }
    for number, items in read_batches(PageItem, run):
        ids = pl.Series([item.page_id for item in items])
        tables = {}
        for table, frame in rows.items():
            column = ids.gather(pl.int_range(len(ids) * len(frame), eager=True) // len(frame))
            copy = copies[table][: len(column)].set_column(1, "page_id", column.to_arrow())
            tables[table.name] = copy.cast(table.arrow_schema)
        run.stage(number, Part(tables, len(items)))
    return max(map(len, rows.values()))


def main(pages: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        urls = (f"https://site-{n % HOSTS}.example/products/item-{n}\n" for n in range(pages))
        with (folder / "pages.txt").open("w") as catalogue:
            catalogue.writelines(urls)
        quietly([*GAZELINE, "pages", SITE / "shop.html", "--out", scratch, "--run-id", "model"])
        shutil.copytree(folder / "files", folder / "store/files")
        for step in ("plan", "publish"):
            if step == "publish":
                elements = stage_copies(request_in(folder).run, Run(Store.at(folder), "model"))
                figure("Staged", f"{pages * elements:,} elements")
            done = watch([sys.executable, "-m", __spec__.name, "--step", step, scratch], 0.05)
            value = f"{done.driver_mb:.0f} MB, {done.seconds:.0f} s"
            figure(
                f"{step} {pages:,} pages", value, "under 1,000 MB", done.driver_mb < MAX_DRIVER_MB
            )
        minutes = done.seconds / 60
        figure("Publishing", f"{minutes:.1f} min", "5 for a million", minutes <= 5 * pages / 1e6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        runner = Runner(PIPELINE, request_in(Path(arguments.step[1])))
        runner.plan(0) if arguments.step[0] == "plan" else runner.publish()
    else:
        main(arguments.pages)
