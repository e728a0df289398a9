"""Airflow and Dask as `make airflow` starts them, driven through Airflow's REST API."""

import json
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil

from tests.rig.command import ROOT, free_port, is_alive, wait_until, with_env


class Stack:
    def __init__(self, home, workers, **variables):
        self.home, self.port = home, free_port()
        self.script = [sys.executable, ROOT / "infra/local_stack.py", "--home", home]
        ports = [
            "--port",
            str(self.port),
            "--dask-port",
            str(free_port()),
            "--workers",
            str(workers),
        ]
        self.process = psutil.Popen(
            [*self.script, *ports],
            env=with_env(**variables),
            stdout=subprocess.PIPE,
            text=True,
        )

    def log_in(self):
        assert any(line.startswith("Ready") for line in self.process.stdout)
        passwords = json.loads(next(self.home.glob("*passwords*")).read_text())
        origin = f"http://127.0.0.1:{self.port}"
        login = {"username": "admin", "password": passwords["admin"]}
        token = httpx.post(f"{origin}/auth/token", json=login, timeout=60).json()["access_token"]
        headers = {"Authorization": f"Bearer {token}"}
        self.api = httpx.Client(base_url=f"{origin}/api/v2", headers=headers, timeout=60)

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def trigger(self, dag, name, within_s=200, **conf):
        body = {"dag_run_id": name, "logical_date": None, "conf": conf}
        self.api.post(f"/dags/{dag}/dagRuns", json=body).raise_for_status()
        return self.outcome(dag, name, within_s)

    def outcome(self, dag, name, within_s=200):
        path = f"/dags/{dag}/dagRuns/{name}"
        wait_until(lambda: self.get(path)["state"] in ("success", "failed"), within_s, every_s=1)
        tasks = self.get(f"{path}/taskInstances")["task_instances"]
        return sorted((task["task_id"], task["state"]) for task in tasks)


@contextmanager
def running_stack(home, workers, **variables):
    stack = Stack(home, workers, **variables)
    try:
        stack.log_in()
        yield stack
        stack.api.close()
    finally:
        family = stack.process.children(recursive=True)
        subprocess.run([*stack.script, "--stop"], check=True)
        stack.process.communicate(timeout=60)
    assert stack.process.returncode == 0
    assert not list(filter(is_alive, family))
