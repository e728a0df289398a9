"""A Dask scheduler and workers, started as an operator would."""

import subprocess
from contextlib import suppress

import psutil
from distributed import Client

from tests.rig.command import BIN, free_port

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))

    def add_worker(self, *options, env=None):
        return self._start("worker", self.address, "--nthreads", "2", *options, env=env)

    def client(self):
        return Client(self.address, timeout=60, set_as_default=False)

    def wait_for_workers(self, count):
        with self.client() as client:
            client.wait_for_workers(count, timeout=60)

    def _start(self, *arguments, env=None):
        with (self.folder / f"dask-{len(self.processes)}.log").open("w") as log:
            command = [BIN / "dask", *arguments, *_LOOPBACK]
            self.processes.append(
                psutil.Popen(
                    command, stdout=log, stderr=subprocess.STDOUT, cwd=self.folder, env=env
                )
            )
        return self.processes[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            with suppress(psutil.NoSuchProcess):
                for member in (process, *process.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()
