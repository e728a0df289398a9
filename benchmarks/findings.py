"""Findings: faults and harmless edits in real sites, a site-wide edit, and a million changes."""

import argparse
import re
import resource
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

import gazeline
from benchmarks.measure import GAZELINE, SHARED, figure, quietly
from benchmarks.serving import serving
from gazeline.browser.browser import Browser
from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Capture, Visit
from gazeline.elements.causes import Cause, causes_of
from gazeline.errors import ItemError
from gazeline.pipelines.pages.cause_rows import CAUSE_SCHEMA
from gazeline.pipelines.pages.comparing import Scored, comparison_of
from gazeline.pipelines.pages.findings import Causes
from gazeline.pipelines.pages.screenfuls import predict_maps, score_stimulus
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.stimulus import from_capture
from gazeline.saliency.models import load_model

EDITS = Path(__file__).with_name("edits.js").read_text("utf-8")
FAULTS, HARMLESS = (re.findall(r'(?m)^  "(.+?)":', part) for part in EDITS.split("const HARMLESS"))
NO_TARGET = "no target"
SITE_WIDE = ("bar added", "headline removed", "font changed")
# The edit is named in the query, or else in a script that can change between two runs.
HOOK = f"""<script src=/edits.js></script><script src=/tonight.js></script>
<script>setTimeout(() => {{
  const name = new URLSearchParams(location.search).get("edit") ?? tonight;
  try {{ if (name) ({{ ...FAULTS, ...HARMLESS }})[name]() }}
  catch {{ document.title = "{NO_TARGET}" }}
}}, 1500)</script>"""


def prepared(folder: Path, copy: Path) -> list[str]:
    """Copy the sites, with the hook in each page that `pages.txt` names."""
    shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (copy / "edits.js").write_text(
        f"{{{EDITS}\nObject.assign(window, {{ FAULTS, HARMLESS }})}}", "utf-8"
    )
    (copy / "tonight.js").write_text("var tonight = null")
    paths = (folder / "pages.txt").read_text().split()
    for path in paths:
        with (copy / path).open("a") as page:
            page.write(HOOK)
    return paths


def captures(folder: Path) -> Iterator[tuple[str, dict[str, Capture | ItemError]]]:
    """Of each page, as it is and after each edit that has a target in it."""
    browser = Browser()

    def take(url: str) -> Capture | ItemError:
        try:
            return browser.capture(Visit(url, CaptureOptions(offline=True)))
        except ItemError as failure:
            return failure

    with (
        tempfile.TemporaryDirectory() as copy,
        serving(Path(copy)) as origin,
        ThreadPoolExecutor(3) as pool,
    ):
        names = ["", *FAULTS, *HARMLESS]
        for path in prepared(folder, Path(copy)):
            taken = pool.map(take, (f"{origin}/{path}?edit={name}" for name in names))
            pairs = zip(names, taken, strict=True)
            yield path, {name: own for name, own in pairs if getattr(own, "title", "") != NO_TARGET}
    browser.close()


def causes_by_edit(
    taken: dict[str, Capture | ItemError],
) -> Iterator[tuple[str, list[Cause] | None]]:
    """None for a page that fails, which is a high finding too."""
    settings = PagesSettings()
    model = load_model(settings.model)

    def scored(capture: Capture) -> Scored:
        stimulus = from_capture(capture, "", lambda *_: "").unpack()
        maps = predict_maps(model, stimulus).astype(np.float32)
        return Scored(stimulus, maps, score_stimulus(stimulus, maps, None, settings.method)[0])

    before = scored(taken[""])
    for name, capture in taken.items():
        if isinstance(capture, ItemError):
            yield name, None
        elif name and (
            name in HARMLESS or capture.screens != taken[""].screens or "disabled" in name
        ):
            comparison = comparison_of(before, scored(capture), None)
            yield (
                name,
                causes_of(
                    comparison.changes(settings.min_change), comparison, len(before.stimulus.image)
                ),
            )


def accuracy(folder: Path) -> None:
    alarms = defaultdict(list)
    for _, taken in captures(folder):
        for name, causes in causes_by_edit(taken):
            alarms[name].append(causes is None or any(cause.is_high for cause in causes))
    for names, what, target in (
        (FAULTS, "Faults", "at least 95%"),
        (HARMLESS, "Harmless edits", "at most 2%"),
    ):
        for name in names:
            figure(f"  {name}", f"{sum(alarms[name])} of {len(alarms[name])}")
        every = [alarm for name in names for alarm in alarms[name]]
        share = sum(every) / len(every)
        met = share >= 0.95 if names is FAULTS else share <= 0.02
        figure(
            f"{what} with a high finding",
            f"{share:.1%} ({sum(every)} of {len(every)})",
            target,
            met,
        )


def site_wide(folder: Path, pages: int) -> None:
    """The pages of all the sites, repeated, are taken for one site with many templates."""
    with tempfile.TemporaryDirectory() as scratch, serving(copy := Path(scratch, "site")) as origin:
        paths, listing, store = (
            prepared(folder, copy),
            Path(scratch, "pages.txt"),
            Path(scratch, "store"),
        )
        listing.write_text(
            "\n".join(f"{origin}/{paths[n % len(paths)]}?n={n}" for n in range(pages))
        )
        command = [*GAZELINE, "pages", listing, "--out", store, "--offline", "--run-id"]
        quietly([*command, "before"])
        for number, name in enumerate(SITE_WIDE):
            (copy / "tonight.js").write_text(f"var tonight = {name!r}")
            quietly([*command, number, "--baseline", "before"])
            found, changes = (
                gazeline.scan(store, own).filter(run_id=str(number)).collect()
                for own in ("findings", "element_changes")
            )
            figure(
                f"{name} on {pages:,} pages",
                f"{len(found)} findings, {len(changes):,} changes",
                "at most 3",
                len(found) <= 3,
            )
            print(*(f"  {summary}" for summary in found["summary"][:10]), sep="\n")


def million(count: int) -> None:
    """The worst case: each change is a cause, and half of them are findings of their own."""
    causes, started = Causes(), time.perf_counter()
    for start in range(0, count, 1000):
        number, blank = (
            pl.int_range(start, start + 1000, dtype=pl.UInt64),
            CAUSE_SCHEMA.to_frame().clear(1000),
        )
        key, text = (
            pl.when(number % 2 == 0).then(number % 50).otherwise(number),
            pl.format("The words of element number {}", number),
        )
        rows = blank.with_columns(
            keys=pl.concat_list(number.hash(1), key.hash(2), key.hash(3), key.hash(4)),
            kind=pl.lit("text_changed"),
            noun=pl.lit("text"),
            subject=text,
            detail=text + " now",
            page_id=(number // 4).cast(pl.String),
            is_high=False,
            weight=0.1,
            url=pl.format("https://shop.example/products/item-{}", number // 4),
            picture_path=pl.format("files/00/{}.jpg", number.hash()),
        )
        causes.add(rows.cast(CAUSE_SCHEMA))
    found = sum(map(len, causes.findings()))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    value = f"{peak_mb:.0f} MB, {time.perf_counter() - started:.0f} s"
    figure(
        f"Grouping {count:,} changes into {found:,} findings",
        value,
        "under 1,000 MB",
        peak_mb < 1000,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "site-wide", "million"])
    parser.add_argument("--sites", type=Path, default=SHARED / "pages", help="with a pages.txt")
    parser.add_argument("--pages", type=int, default=1000)
    given = parser.parse_args()
    if given.part == "accuracy":
        accuracy(given.sites)
    elif given.part == "site-wide":
        site_wide(given.sites, given.pages)
    else:
        million(1_000_000)
