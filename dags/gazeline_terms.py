"""Say what pages are about, and whether people look there.

It starts whenever `gazeline_pages` has published, and reads that run in that store.
"""

import site
from pathlib import Path

from airflow.sdk import DAG, Asset

site.addsitedir(str(Path(__file__).parent))  # This may be a subfolder of Airflow's DAG folder.
from gazeline_wiring import DEFAULTS, params, text, wire

with DAG(
    "gazeline_terms",
    schedule=[Asset("gazeline_pages")],
    params=params(
        "HTML, text or JSON Lines files; else the store's pages",
        pages_run=text("The run of `pages`; else the latest"),
        language=text("en or ja; else each page's own"),
    ),
    doc_md=__doc__,
    **DEFAULTS,
):
    tables = ["page_terms", "term_vectors", "term_background"]
    wire("terms", tables, ["_extraction", "_index", "_weights"])
