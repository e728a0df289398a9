"""docs/architecture.md says that a pipeline is its own folder and one line elsewhere."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.rig.command import ROOT, finish, on_disk, start, with_env

USE = """
import runpy, sys, gazeline
from infra.reference import schema_files, settings_page
run = gazeline.run("lines", "a.txt", out="store")
count = run.table("line_counts")["lines"].item()
print(count, gazeline.scan("store", "line_counts").collect().height)
print("`--shortest`" in settings_page(), "line_counts.json" in schema_files())
dag = runpy.run_path(sys.argv[1])["DAGS"]["lines"]
print(dag.dag_id, "shortest" in dag.params, *dag.task_ids, dag.get_task("publish").outlets[0].name)
"""


def test_a_folder_and_one_line_give_a_command_an_api_a_dag_and_docs(tmp_path):
    package = shutil.copytree(ROOT / "tasks/gazeline", tmp_path / "copy/gazeline")
    shutil.copytree(Path(__file__).with_name("lines"), package / "pipelines/lines")
    registry = package / "pipelines/__init__.py"
    registry.write_text(registry.read_text().replace('"terms")', '"terms", "lines")'))
    env = with_env(PYTHONPATH=f"{package.parent}:{ROOT}", AIRFLOW_HOME=tmp_path / "airflow")
    Path("a.txt").write_text("a\nlong\nlonger")

    def command(*arguments, status=0):
        return finish(start(*arguments, env=env), status)

    assert "Count only the lines" in command("lines", "--help")
    output = command("lines", "a.txt", "gone.txt", "--shortest", 4, "--out", "store", status=1)
    assert "2 lines" in output
    assert "bad_input: gone.txt" in output
    script = [sys.executable, "-c", USE, ROOT / "dags/gazeline_dags.py"]
    done = subprocess.run(script, env=env, capture_output=True, text=True)
    assert done.stdout.splitlines()[-3:] == [
        "3 2",
        "True True",
        "gazeline_lines True plan process publish check gazeline_line_counts",
    ], done.stderr
    assert "Dropped 2 runs" in command("prune", "store", "--before", "2100-01-01", "--yes")
    assert on_disk("store") == {}
