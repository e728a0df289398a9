"""Run `gazeline` as a user does, and look at what it left."""

import gzip
import io
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import psutil
import pyarrow.parquet as pq
from PIL import Image

import gazeline
from gazeline.cli.main import main

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


def start(*arguments, **options):
    """The command in a process of its own, in a new process group."""
    return psutil.Popen(
        [BIN / "gazeline", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        stdin=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        **options,
    )


def finish(process, status=0):
    output = process.communicate(timeout=200)[0]
    assert process.returncode == status, output
    return output


def run(*arguments, status=0):
    """The command in this process, which saves its start-up. Returns what it printed."""
    output, code = io.StringIO(), None
    with (
        mock.patch("sys.argv", ["gazeline", *map(str, arguments)]),
        mock.patch("signal.signal"),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        try:
            main()
        except SystemExit as end:
            code = end.code
    assert code == status, output.getvalue()
    return output.getvalue()


def table(store, name, **equal):
    rows = gazeline.scan(store, name).collect()
    return rows.filter(**equal) if equal else rows


def on_disk(folder):
    """The bytes of every file, by its name in the folder."""
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def everything_in(store):
    """All that a store holds, unpacked, to be searched."""
    pieces = []
    for name, data in on_disk(store).items():
        if name.endswith((".parquet", ".plan")):
            data = pl.read_parquet(data).write_ndjson().encode()
        pieces.append(gzip.decompress(data) if name.endswith(".gz") else data)
    return b"".join(pieces)


def statuses(store):
    return dict(table(store, "pages").select("url", "status").rows())


def top_texts(store, **equal):
    ranked = table(store, "elements", **equal).filter(pl.col("rank").is_not_null())
    return ranked.sort("screen", "rank")["text"].to_list()


def picture(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def wait_until(condition, within_s=60, every_s=0.02):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(every_s)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def named_like(processes, word):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if word in " ".join(process.cmdline()):
                found.append(process)
    return found


def with_env(**variables):
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def rewrite(store, name, run_id, change):
    """Make a run's table as another release would have written it."""
    for path in Path(store, name).rglob("*.parquet"):
        if run_id in (path.stem, path.parent.name):
            pq.write_table(change(pq.read_table(path)), path)
