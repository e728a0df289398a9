"""How every benchmark times, weighs and reports."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
GAZELINE = [sys.executable, "-m", "gazeline"]


def figure(name: str, value: str, target: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{name:<57} {value:<33} {target:<17} {verdict}".rstrip(), flush=True)


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def quietly(command: Sequence[object]) -> float:
    """Run a command, and return its seconds."""
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[:5]} failed.\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started


@dataclass
class Watched:
    seconds: float = 0
    driver_mb: float = 0
    """The peak of the command's own process."""
    worker_mb: list[float] = field(default_factory=list)
    """At each look, the largest worker with its browser."""


def watch(command: Sequence[str], every_s: float = 0.5) -> Watched:
    """Run a command. Memory is the proportional set size, so shared pages count once."""
    watched, started = Watched(), time.perf_counter()
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            watched.driver_mb = max(watched.driver_mb, _megabytes([driver]))
            families = [[worker, *worker.children(recursive=True)] for worker in driver.children()]
            watched.worker_mb.append(max(map(_megabytes, families), default=0))
        with suppress(psutil.TimeoutExpired):
            driver.wait(every_s)
    watched.seconds = time.perf_counter() - started
    if driver.wait():
        sys.exit(f"{' '.join(command)} failed.")
    return watched


def _megabytes(processes: Sequence[psutil.Process]) -> float:
    return sum(float(process.memory_full_info().pss) for process in processes) / 1e6
