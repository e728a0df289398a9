"""Do healthy hosts keep their rate beside one that answers 429 and one that is slow?"""

import argparse
import signal
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import GAZELINE, SHARED, figure
from benchmarks.serving import serving
from tests.rig.site import Reply, Site

HEALTHY_HOSTS = 3
REFUSED_PAGES, SLOW_PAGES, SLOW_S = 2000, 200, 5


def healthy_rate(copies: int, with_trouble: bool) -> float:
    """Healthy pages a second, from the start of the command until the last is asked for."""
    paths = (SHARED / "pages/pages.txt").read_text().split()
    with ExitStack() as stack:
        scratch, asked = Path(stack.enter_context(tempfile.TemporaryDirectory())), set()
        origins = [
            stack.enter_context(serving(SHARED / "pages", asked=asked))
            for _ in range(HEALTHY_HOSTS)
        ]
        healthy = [
            f"{it}/{path}?copy={n}" for it in origins for n in range(copies) for path in paths
        ]
        urls = []
        if with_trouble:
            busy, slow = stack.enter_context(Site()), stack.enter_context(Site())
            refusal, late = Reply("", 429, {"Retry-After": "5"}), Reply("Hi", delay_s=SLOW_S)
            urls += [busy.add(f"/{n}", refusal) for n in range(REFUSED_PAGES)]
            urls += [slow.add(f"/{n}", late) for n in range(SLOW_PAGES)]
        (scratch / "pages.txt").write_text("\n".join(urls + healthy))
        command = [*GAZELINE, "pages", "pages.txt", "--offline", "--out", "store"]
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        with subprocess.Popen(command, cwd=scratch, stdout=quiet, stderr=quiet) as driver:
            while not asked.issuperset(healthy):
                if driver.poll() is not None:
                    raise SystemExit("The run ended before it had asked for every healthy page.")
                time.sleep(0.05)
            seconds = time.perf_counter() - started
            driver.send_signal(signal.SIGINT)
    return len(healthy) / seconds


def main(copies: int, repeats: int) -> None:
    pairs = [[healthy_rate(copies, it) for it in (False, True)] for _ in range(repeats)]
    alone, beside = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    figure("Healthy hosts alone", f"{alone:.2f} pages/s")
    figure("Beside a refusing host and a slow one", f"{beside:.2f} pages/s")
    figure("  share kept", f"{beside / alone:.0%}", "at least 90%", beside / alone >= 0.9)
    figure("  in each pair of runs", ", ".join(f"{b / a:.0%}" for a, b in pairs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=2, help="of the 46 pages, on each host")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    main(arguments.copies, arguments.repeats)
