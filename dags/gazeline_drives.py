"""Find the billboards of drives, say which draw the eye, and check that against gaze."""

import site
from pathlib import Path

from airflow.sdk import DAG, Param

site.addsitedir(str(Path(__file__).parent))  # This may be a subfolder of Airflow's DAG folder.
from gazeline_wiring import DEFAULTS, params, text, texts, wire

with DAG(
    "gazeline_drives",
    schedule=None,
    params=params(
        "Videos, Glasses 3 recordings or folders of frames",
        gaze=text("An export of gaze in the pictures' coordinates"),
        boxes=text("Boxes to use in place of a detector"),
        models=texts("The saliency models"),
        fps=Param(None, "The rate of a folder's frames", type=["null", "number"]),
        video=Param(None, "Write annotated clips", type=["null", "boolean"]),
    ),
    doc_md=__doc__,
    **DEFAULTS,
):
    tables = ["frames", "billboards", "billboard_tracks"]
    wire("drives", tables, ["_opening", "_segments", "_tracking"])
