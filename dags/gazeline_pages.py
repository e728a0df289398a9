"""Capture, score and publish a catalogue of pages each night.

Scheduled runs take their sources from `GAZELINE_SOURCES` (separated by spaces) and their store
from `GAZELINE_OUT`. Other settings come from `GAZELINE_*` variables or the settings file.
"""

import os
import site
from pathlib import Path

from airflow.sdk import DAG, Param

site.addsitedir(str(Path(__file__).parent))  # This may be a subfolder of Airflow's DAG folder.
from gazeline_wiring import DEFAULTS, params, text, texts, wire

with DAG(
    "gazeline_pages",
    schedule=os.environ.get("GAZELINE_PAGES_SCHEDULE", "0 2 * * *"),
    params=params(
        "URLs, sitemaps, catalogues or files",
        "GAZELINE_SOURCES",
        viewports=texts("Such as desktop and phone"),
        full_page=Param(None, "Score every screenful", type=["null", "boolean"]),
        model=text("The saliency model"),
        retry_of=text("Do only the pages that failed in this run"),
    ),
    doc_md=__doc__,
    **DEFAULTS,
):
    wire("pages", ["pages", "elements", "scanpaths", "element_changes", "watches"])
