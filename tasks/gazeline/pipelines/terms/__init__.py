"""The `terms` pipeline: extract by page, index by shard, then search and weigh by page."""

from gazeline.pipelines.pipeline import Pipeline, Round
from gazeline.pipelines.terms import extraction, indexing, weighing
from gazeline.pipelines.terms.plan import plan_pages
from gazeline.pipelines.terms.report import render_report
from gazeline.pipelines.terms.settings import TermsSettings

PIPELINE = Pipeline(
    name="terms",
    settings=TermsSettings,
    rounds=(
        Round(
            ("page to read", "pages to read"),
            plan_pages,
            extraction.prepare,
            extraction.failure_rows,
        ),
        Round(
            ("shard to index", "shards to index"),
            indexing.plan,
            indexing.prepare,
            indexing.failure_rows,
        ),
        Round(
            ("page to weigh", "pages to weigh"),
            weighing.plan,
            weighing.prepare,
            extraction.failure_rows,
        ),
    ),
    report=render_report,
)
