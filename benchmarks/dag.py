"""A DAG run under Airflow's real scheduler, from its trigger to its end, against the command."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks.measure import GAZELINE, SHARED, figure, quietly
from benchmarks.serving import real_pages
from tests.rig.airflow import running_stack

SIZES = (1, 1000)


def main(documentation: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        real_pages([SHARED / "pages", documentation], max(SIZES)) as urls,
    ):
        lists, command_s = {size: Path(scratch, f"{size}.txt") for size in SIZES}, {}
        for size, path in lists.items():
            path.write_text("\n".join(urls[:size]))
            command_s[size] = quietly(
                [*GAZELINE, "pages", path, "--out", f"{scratch}/command{size}"]
            )
        with running_stack(Path(scratch, "airflow"), os.cpu_count()) as stack:
            stack.api.patch("/dags/gazeline_terms", json={"is_paused": True}).raise_for_status()
            for size, path in lists.items():
                conf = {"sources": [str(path)], "out": f"{scratch}/dag{size}"}
                started = time.perf_counter()
                tasks = stack.trigger("gazeline_pages", f"of-{size}", 3600, **conf)
                ours, theirs = time.perf_counter() - started, command_s[size]
                assert {state for _, state in tasks} == {"success"}, tasks
                value = f"{ours / theirs - 1:+.0%} ({ours:.0f} s, {theirs:.0f} s)"
                target = ("at most +15%", ours <= 1.15 * theirs) if size == max(SIZES) else ()
                figure(f"The DAG against the command, {size:,} to do", value, *target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documentation", type=Path, help="more sites, such as /usr/share/doc")
    main(parser.parse_args().documentation)
