"""The `pages` pipeline: catalogue, capture, saliency, score, compare, draw."""

from gazeline.pipelines.pages.plan import plan_pages
from gazeline.pipelines.pages.process import failure_rows, prepare
from gazeline.pipelines.pages.report import render_report
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.summaries import gaps
from gazeline.pipelines.pages.visits import host_of_item
from gazeline.pipelines.pages.watching import check, conclude
from gazeline.pipelines.pipeline import Pipeline, Round

PIPELINE = Pipeline(
    name="pages",
    settings=PagesSettings,
    rounds=(Round(("page", "pages"), plan_pages, prepare, failure_rows, host_of_item),),
    report=render_report,
    conclude=conclude,
    check=check,
    warnings=gaps,
)
