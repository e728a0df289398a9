"""Does a crawl keep its rate and its memory from 500 pages to 5,000?"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path
from urllib.parse import quote

import gazeline
from benchmarks.measure import GAZELINE, figure, watch
from benchmarks.serving import serving

MAX_WORKER_MB = 1500


def main(folder: Path, count: int, keep: Path | None) -> None:
    pages = sorted(path.relative_to(folder) for path in folder.rglob("*.html") if path.is_file())
    chosen = random.Random(0).sample(pages, count)
    rates = []
    with serving(folder) as origin, tempfile.TemporaryDirectory() as scratch:
        for size in (count // 10, count):
            catalogue, store = Path(scratch, "pages.txt"), Path(keep or scratch, f"store-{size}")
            catalogue.write_text("\n".join(f"{origin}/{quote(str(it))}" for it in chosen[:size]))
            run = watch([*GAZELINE, "pages", str(catalogue), "--offline", "--out", str(store)], 2)
            rates.append(size / run.seconds)
            failed = gazeline.scan(store, "runs").collect()["items_failed"].item()
            stored_kb = sum(it.stat().st_size for it in store.rglob("*")) / size / 1000
            figure(f"{size:,} pages, {failed} failed", f"{rates[-1]:.2f} pages/s")
            figure("  stored", f"{stored_kb:.0f} kB a page")
    fifth = len(run.worker_mb) // 5
    early, late = (statistics.mean(run.worker_mb[it:][:fifth]) for it in (fifth, -fifth))
    peak, ratio = max(run.worker_mb), rates[1] / rates[0]
    figure("Rate, large against small", f"{ratio:.2f}", "at least 0.9", ratio >= 0.9)
    figure("Worker with its browser, peak", f"{peak:.0f} MB", "under 1,500", peak < MAX_WORKER_MB)
    figure("  mean of the second fifth, and of the last", f"{early:.0f} MB, {late:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds HTML files, such as /usr/share/doc")
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--keep", type=Path, help="keep the stores in this folder")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.pages, arguments.keep)
