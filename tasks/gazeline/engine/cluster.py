"""A Dask client: for a scheduler by address, or for a cluster started here."""

import logging
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.versions import VersionMismatchWarning

from gazeline.engine.settings import Settings
from gazeline.engine.versions import mismatch, versions
from gazeline.errors import GazelineError, InputError

CONNECT_WITHIN_S = 10
WORKER_VARIABLES = {
    "POLARS_MAX_THREADS": "1",
    # Dask's own values make glibc hand each picture's memory back, and fault it in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}
_WORKER_START = """
import gc
gc.set_threshold(50_000)
"""
_LOCAL = {
    # A batch that loses its worker twice is taken apart; see `dispatch`.
    "distributed.scheduler.allowed-failures": 1,
    # Dask would close for good a worker that is just starting again, 15 s after any death.
    "distributed.deploy.lost-worker-timeout": "365d",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    **{
        f"distributed.nanny.pre-spawn-environ.{name}": value
        for name, value in WORKER_VARIABLES.items()
    },
}


@contextmanager
def local_cluster(
    workers: int | None, threads: int, most_tasks: int | None, processes: bool
) -> Iterator[Client]:
    count = min(workers or CPU_COUNT, most_tasks or sys.maxsize)
    stack = ExitStack()
    try:
        with _signals_held():
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="gazeline-dask-"))
            stack.enter_context(dask.config.set({**_LOCAL, "temporary-directory": scratch}))
            cluster = LocalCluster(
                n_workers=count,
                threads_per_worker=threads,
                processes=processes,
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                preload=[_WORKER_START] if processes else [],
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
            client = stack.enter_context(Client(cluster, set_as_default=False))
        yield client
    finally:
        with _signals_held():
            stack.close()


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put Ctrl-C and SIGTERM off until the block ends: Dask cannot close half a cluster.

    A terminal sends Ctrl-C to the workers too, though it is the driver's to handle. Ignoring it
    there would not do, as Polars installs a handler of its own. So it is blocked: the workers
    inherit that from the threads that start here.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the mask again.
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])


@contextmanager
def remote_cluster(address: str) -> Iterator[Client]:
    if address.startswith(("tls://", "wss://")) and not dask.config.get(
        "distributed.comm.tls.ca-file"
    ):
        raise InputError(
            f"{address} needs Dask's TLS settings. Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and "
            "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and __KEY, to the paths of those files."
        )
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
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


class Workers(ExitStack):
    """The cluster that the settings ask for. It starts when first needed, and serves each round."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._client: Client | None = None

    def client(self, most_tasks: int | None = None, is_lone_item: bool = False) -> Client:
        """A lone item has no others to shield from its crash, so its worker needs no process."""
        settings, threads = self._settings, self._settings.threads_per_worker
        self._client = self._client or self.enter_context(
            remote_cluster(settings.scheduler)
            if settings.scheduler
            else local_cluster(settings.workers, threads, most_tasks, not is_lone_item)
        )
        return self._client
