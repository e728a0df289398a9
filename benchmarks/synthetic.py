"""Synthetic gaze with known fixations, and the files that trackers would write of it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gazeline import Screen

SCREEN = Screen(1920, 1080, 531, 299, 650)


@dataclass(frozen=True)
class Synthetic:
    samples: pl.DataFrame
    fixations: pl.DataFrame


def synthetic_gaze(
    fixations: int, hz: float = 1000, noise_px: float = 1, seed: int = 0
) -> Synthetic:
    """Rests of 200 to 400 ms, at least 150 px apart, with saccades of 40 ms between them."""
    random = np.random.default_rng(seed)
    lasts_ms = random.uniform(200, 400, fixations)
    end_ms = np.cumsum(lasts_ms + 40) - 40
    x = random.uniform(100, 885, fixations) + 935 * (np.arange(fixations) % 2)
    y = random.uniform(100, 980, fixations)
    time_ms = np.arange(0, end_ms[-1], 1000 / hz)
    edges = np.column_stack([end_ms - lasts_ms, end_ms]).ravel()
    path = {
        axis: np.interp(time_ms, edges, it.repeat(2)) + random.normal(0, noise_px, len(time_ms))
        for axis, it in (("x", x), ("y", y))
    }
    return Synthetic(
        pl.DataFrame({"time_ms": time_ms, **path}),
        pl.DataFrame({"start_ms": end_ms - lasts_ms, "end_ms": end_ms, "x": x, "y": y}),
    )


def write_asc(path: Path, gaze: Synthetic, repeats: int = 1) -> int:
    """One block at 1,000 Hz, with the eye's events among the samples. Returns their number."""
    x, y = (pl.col(it).round(1).cast(pl.String).str.pad_start(7) for it in "xy")
    events = gaze.fixations.select(pl.col("start_ms", "end_ms").cast(pl.Int64), "x", "y")
    with path.open("wb") as file:
        file.write(
            b"** CONVERTED FROM synthetic.edf\nMSG\t900 DISPLAY_COORDS 0 0 1919 1079\n"
            b"MSG\t999 RECCFG CR 1000 2 1 L\nMSG\t999 GAZE_COORDS 0.00 0.00 1919.00 1079.00\n"
            b"START\t1000 \tLEFT\tSAMPLES\tEVENTS\n"
            b"SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
        )
        for offset in range(1000, 1000 + repeats * len(gaze.samples), len(gaze.samples)):
            time = pl.col("time_ms").cast(pl.Int64) + offset
            start, end = pl.col("start_ms") + offset, pl.col("end_ms") + offset
            fixation = pl.format(
                "EFIX L   {}\t{}\t{}\t{}\t{}\t   1000", start, end, end - start, x, y
            )
            lines = [
                gaze.samples.select(
                    at=time, line=pl.format("{}\t{}\t{}\t 1000.0\t...", time, x, y)
                ),
                events.select(at=start, line=pl.format("SFIX L   {}", start)),
                events.select(at=end, line=fixation),
            ]
            ordered = pl.concat(lines).sort("at", maintain_order=True).select("line")
            ordered.write_csv(file, include_header=False, quote_style="never")
        file.write(
            f"END\t{offset + len(gaze.samples)} \tSAMPLES\tEVENTS\tRES\t41.0\t41.0\n".encode()
        )
    return repeats * len(gaze.samples)
