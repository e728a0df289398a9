"""A worker's memory on 100 million samples in many files, and on one export of 2 GB."""

import os
import tempfile
from pathlib import Path

import gazeline
from benchmarks.measure import GAZELINE, figure, watch
from benchmarks.synthetic import synthetic_gaze, write_asc

MAX_WORKER_MB = 2000


def run(name: str, folder: Path) -> None:
    store = folder.with_suffix(".store")
    done = watch([*GAZELINE, "gaze", str(folder), "--out", str(store)], 0.1)
    samples = gazeline.scan(store, "recordings").collect()["samples"].sum()
    peak = max(done.worker_mb)
    value = f"{peak:.0f} MB, {done.seconds:.0f} s"
    figure(f"{name}: {samples:,} samples", value, "under 2,000 MB", peak < MAX_WORKER_MB)


if __name__ == "__main__":
    gaze = synthetic_gaze(1500)
    with tempfile.TemporaryDirectory() as scratch:
        many, one = Path(scratch, "many"), Path(scratch, "one")
        for folder in (many, one):
            folder.mkdir()
        each = write_asc(many / "0.asc", gaze)
        for number in range(1, 100_000_000 // each + 1):
            os.link(many / "0.asc", many / f"{number}.asc")
        run(f"{number + 1} files", many)
        write_asc(one / "0.asc", gaze, repeats=2 * 10**9 // (many / "0.asc").stat().st_size + 1)
        run(f"One file of {(one / '0.asc').stat().st_size / 1e9:.1f} GB", one)
