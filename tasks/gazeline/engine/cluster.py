"""A Dask client: for a scheduler by address, or for a cluster started here."""

import logging
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.versions import VersionMismatchWarning

from gazeline.engine.versions import mismatch, versions
from gazeline.errors import GazelineError

CONNECT_WITHIN_S = 10
WORKER_VARIABLES = {
    "POLARS_MAX_THREADS": "1",
    # Dask's own values make glibc hand each picture's memory back, and fault it in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}
_WORKER_START = """
import gc, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle.
gc.set_threshold(50_000)
"""
_LOCAL = {
    # A batch that loses its worker twice is taken apart; see `execute`.
    "distributed.scheduler.allowed-failures": 1,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    **{f"distributed.nanny.pre-spawn-environ.{name}": it for name, it in WORKER_VARIABLES.items()},
}


@contextmanager
def local_cluster(
    workers: int | None, threads: int, most_tasks: int | None, processes: bool
) -> Iterator[Client]:
    count = min(workers or CPU_COUNT, most_tasks or sys.maxsize)
    with (
        tempfile.TemporaryDirectory(prefix="gazeline-dask-") as scratch,
        dask.config.set({**_LOCAL, "temporary-directory": scratch}),
        LocalCluster(
            n_workers=count,
            threads_per_worker=threads,
            processes=processes,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            preload=[_WORKER_START] if processes else [],
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def remote_cluster(address: str) -> Iterator[Client]:
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GazelineError(
            f"No Dask scheduler answers at {address}. Check the address, or leave out "
            f"--scheduler to run on this machine. ({error})"
        ) from None
    with client:
        scheduler = f"The scheduler at {address}"
        try:
            theirs = client.run_on_scheduler(versions)
        except Exception as error:
            raise GazelineError(
                f"{scheduler} cannot load Gazeline. Install it there. ({error})"
            ) from None
        if problem := mismatch(versions(), theirs, scheduler):
            raise GazelineError(problem)
        yield client
