"""The `pages` pipeline: catalogue, capture, saliency, score, draw."""

from gazeline.pipelines.pages.plan import plan_pages
from gazeline.pipelines.pages.process import failure_rows, prepare
from gazeline.pipelines.pages.report import render_report
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pipeline import Pipeline
from gazeline.store.tables.pages import ELEMENTS, PAGES, SCANPATHS

PAGES_PIPELINE = Pipeline(
    name="pages",
    settings=PagesSettings,
    tables=(PAGES, ELEMENTS, SCANPATHS),
    plan=plan_pages,
    prepare=prepare,
    failure_rows=failure_rows,
    report=render_report,
)
