"""Read eye-tracker exports, find fixations, and hold saliency models against them."""

import site
from pathlib import Path

from airflow.sdk import DAG

site.addsitedir(str(Path(__file__).parent))  # This may be a subfolder of Airflow's DAG folder.
from gazeline_wiring import DEFAULTS, params, text, texts, wire

with DAG(
    "gazeline_gaze",
    schedule=None,
    params=params(
        "Exports, or folders of them",
        stimuli=text("A folder of the pictures that were shown"),
        regions=text("A file of boxes"),
        pages_run=text("A run of `pages` whose pages were shown"),
        models=texts("The saliency models to evaluate"),
        detector=text("adaptive, ivt, idt or vendor"),
        screen=text("Such as 1920x1080, or 1920x1080,531x299,650 with millimetres"),
        fit=text("How pictures lay on the screen: centre, contain, stretch or top_left"),
    ),
    doc_md=__doc__,
    **DEFAULTS,
):
    wire("gaze", ["recordings", "fixations", "region_gaze", "metrics"], ["_files", "_stimuli"])
