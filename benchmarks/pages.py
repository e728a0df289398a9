"""The whole `pages` job with its defaults, start-up included, against two plainer ways."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

import gazeline
from benchmarks.measure import GAZELINE, SHARED, best_seconds, figure, quietly
from benchmarks.serving import real_pages
from gazeline.browser.chromium import find_chromium

HERE = Path(__file__).parent
PAGES, TARGET, MOST_KB = 312, 1.8, 250
DELAY_S = 0.05
SELENIUM_TAKES_EVERY = 7


class Contenders:
    """Each gives its command for those pages."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self.store = ""

    def listed(self, urls: list[str]) -> Path:
        (path := Path(self._scratch, "pages.txt")).write_text("\n".join(urls))
        return path

    def ours(self, urls: list[str]) -> list[object]:
        self.store = tempfile.mkdtemp(dir=self._scratch)
        return [*GAZELINE, "pages", self.listed(urls), "--out", self.store]

    def plain(self, urls: list[str]) -> list[object]:
        script = HERE / "plain_playwright.py"
        return [sys.executable, script, find_chromium(), self.listed(urls), self._scratch]


def chromium_share(command: Sequence[object]) -> float:
    """Of the CPU time. Looking takes time itself, so this run is never the timed one."""
    process, spent = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL), {}
    while process.poll() is None:
        with suppress(psutil.Error):
            for each in (process, *process.children(recursive=True)):
                spent[each.pid] = "chrom" in each.name(), sum(each.cpu_times()[:2])
        time.sleep(0.1)
    totals: Counter[bool] = Counter()
    for in_browser, seconds in spent.values():
        totals.update({in_browser: seconds})
    return totals[True] / totals.total()


def against_plain(name: str, contenders: Contenders, urls: list[str]) -> float:
    """They take turns, twice, and each keeps its better time. Returns our pages a second."""
    turns = [[quietly(it(urls)) for it in (contenders.ours, contenders.plain)] for _ in range(2)]
    ours, theirs = (len(urls) / min(it) for it in zip(*turns, strict=True))
    statuses = gazeline.scan(contenders.store, "pages").collect()["status"]
    # A manual may have been packaged without its style sheet. Such a page is loaded twice.
    assert set(statuses) <= {"ok", "incomplete"}
    assert (statuses == "ok").mean() >= 0.98
    value = f"{ours / theirs:.2f}x ({ours:.2f}, {theirs:.2f} pages/s)"
    figure(name, value, f"at least {TARGET}x", ours >= TARGET * theirs)
    files = filter(Path.is_file, Path(contenders.store).rglob("*"))
    stored_kb = sum(path.stat().st_size for path in files) / len(urls) / 1000
    figure("  stored for a page", f"{stored_kb:.0f} kB", f"at most {MOST_KB}", stored_kb <= MOST_KB)
    return ours


def against_selenium(
    contenders: Contenders, urls: list[str], ours: float, python: Path, itti: Path
) -> None:
    some = urls[::SELENIUM_TAKES_EVERY]
    theirs = len(some) / quietly(
        [python, HERE / "plain_selenium.py", itti, contenders.listed(some)]
    )
    value = f"{ours / theirs:.1f}x ({theirs:.2f} pages/s)"
    figure("Against Selenium and a plain Itti-Koch", value, "at least 10x", ours >= 10 * theirs)


def one_page(contenders: Contenders, url: str) -> None:
    ours, theirs = (
        best_seconds(lambda it=it: quietly(it([url])), 7)
        for it in (contenders.ours, contenders.plain)
    )
    value = f"{ours / theirs:.2f} ({ours:.2f} s, {theirs:.2f} s)"
    figure("One page, time against the plain script", value, "at most 2", ours <= 2 * theirs)
    figure("gazeline --help", f"{best_seconds(lambda: quietly([*GAZELINE, '--help'])):.2f} s")


def main(documentation: Path, selenium: Sequence[Path] | None) -> None:
    folders = [SHARED / "pages", documentation]
    with tempfile.TemporaryDirectory() as scratch:
        contenders = Contenders(scratch)
        with real_pages(folders, PAGES) as urls:
            figure("Pages and hosts", f"{len(urls)}, {len({it.split('/')[2] for it in urls})}")
            ours = against_plain("Against Playwright with four tabs", contenders, urls)
            if selenium:
                against_selenium(contenders, urls, ours, *selenium)
            figure("Chromium's share of the CPU", f"{chromium_share(contenders.ours(urls)):.0%}")
            one_page(contenders, urls[0])
        with real_pages(folders, PAGES, DELAY_S) as urls:
            against_plain(f"With every answer {DELAY_S * 1000:.0f} ms late", contenders, urls)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documentation", type=Path, help="more sites, such as /usr/share/doc")
    parser.add_argument(
        "--selenium",
        nargs=2,
        type=Path,
        metavar=("PYTHON", "ITTI"),
        help="a Python with Selenium and OpenCV, and a copy of pySaliencyMap",
    )
    arguments = parser.parse_args()
    main(arguments.documentation, arguments.selenium)
