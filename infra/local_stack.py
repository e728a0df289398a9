"""Real Airflow and a Dask cluster on loopback, with Gazeline's DAGs loaded.

The components are started one by one, because `airflow standalone` opens its log servers on every
interface.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from dask.system import CPU_COUNT

from gazeline.engine.cluster import WORKER_VARIABLES

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
HOST = "127.0.0.1"
READY_WITHIN_S = 180
STOP_WITHIN_S = 20


def environment(home: Path, port: int, dask_port: int) -> dict[str, str]:
    return {
        "GAZELINE_OUT": str(home / "store"),
        "GAZELINE_SCHEDULER": f"tcp://{HOST}:{dask_port}",
        "AIRFLOW__CORE__PARALLELISM": "4",
        # Airflow shares the cores with the workers here, so it parses the DAGs less often.
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "300",
        **WORKER_VARIABLES,
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
        "AIRFLOW__API__HOST": HOST,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://{HOST}:{port}",
    }


def components(dask_port: int, workers: int) -> dict[str, list[str]]:
    quiet = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    size = ["--nworkers", str(workers), "--nthreads", "3"]
    return {
        "dask-scheduler": ["dask", "scheduler", "--port", str(dask_port), *quiet],
        "dask-workers": ["dask", "worker", f"tcp://{HOST}:{dask_port}", *size, *quiet],
        "api-server": ["airflow", "api-server"],
        "dag-processor": ["airflow", "dag-processor"],
        "scheduler": ["airflow", "scheduler", "--skip-serve-logs"],
    }


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def start(name: str, command: list[str], home: Path, env: dict[str, str]) -> psutil.Popen:
    with (home / f"{name}.log").open("w") as log:
        return psutil.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def stop(processes: list[psutil.Popen]) -> None:
    """Ask each to end, then end whatever is left of them and their children."""
    family: list[psutil.Process] = [*processes]
    for process in reversed(processes):
        with suppress(psutil.NoSuchProcess):
            family += process.children(recursive=True)
            process.terminate()
    psutil.wait_procs(processes, STOP_WITHIN_S)
    for survivor in psutil.wait_procs(family, 3)[1]:
        with suppress(psutil.NoSuchProcess):
            survivor.kill()


def serve(home: Path, port: int, dask_port: int, workers: int) -> None:
    for taken in filter(is_listening, (port, dask_port)):
        sys.exit(f"Port {taken} is in use. Run `make airflow-stop`, or see --help for other ports.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "stack.pid").write_text(str(os.getpid()))
    env = environment(home, port, dask_port)
    running: dict[str, psutil.Popen] = {}

    def check_all() -> None:
        for name, process in running.items():
            if process.poll() is not None:
                sys.exit(f"{name} has ended. See {home / name}.log")

    try:
        print("Starting Airflow and Dask...", flush=True)
        for step in (["db", "migrate"], ["dags", "reserialize"]):
            running["database"] = start("database", ["airflow", *step], home, env)
            if running["database"].wait():
                sys.exit(f"Airflow's database could not be set up. See {home}/database.log")
            del running["database"]
        for name, command in components(dask_port, workers).items():
            running[name] = start(name, command, home, env)
        deadline = time.monotonic() + READY_WITHIN_S
        while not (is_listening(port) and is_listening(dask_port)):
            check_all()
            if time.monotonic() > deadline:
                sys.exit(f"The stack did not come up. See the logs in {home}")
            time.sleep(0.3)
        passwords = json.loads((home / "simple_auth_manager_passwords.json.generated").read_text())
        print(f"Airflow: http://{HOST}:{port} (user admin, password {passwords['admin']})")
        print(f"Dask:    tcp://{HOST}:{dask_port}, {workers} workers")
        print(f"Store:   {env['GAZELINE_OUT']}")
        print("Ready. Stop with Ctrl-C or `make airflow-stop`.", flush=True)
        while True:
            check_all()
            time.sleep(1)
    except KeyboardInterrupt:
        print("Stopping...", flush=True)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        stop(list(running.values()))
        (home / "stack.pid").unlink(missing_ok=True)


def stop_other(home: Path) -> None:
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        stack = psutil.Process(int((home / "stack.pid").read_text()))
        if any(Path(__file__).name in word for word in stack.cmdline()):
            stack.terminate()
            deadline = time.monotonic() + 2 * STOP_WITHIN_S
            while (home / "stack.pid").exists() and time.monotonic() < deadline:
                time.sleep(0.2)
            return
    print("The stack is not running.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--home", type=Path, default=ROOT / ".airflow", help="for its database and logs"
    )
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--dask-port", type=int, default=8786)
    parser.add_argument("--workers", type=int, default=CPU_COUNT)
    parser.add_argument("--stop", action="store_true", help="stop the stack that uses --home")
    arguments = parser.parse_args()
    if arguments.stop:
        stop_other(arguments.home)
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        serve(arguments.home.resolve(), arguments.port, arguments.dask_port, arguments.workers)
