"""A site at a glance: its findings, its templates, and a table of all its pages."""

from gazeline.dashboard.live import live_view
from gazeline.dashboard.views.page import show_page
from gazeline.pipelines.pages import sections
from gazeline.store.store import Store

MOST_FINDINGS, MOST_TEMPLATES, MOST_PAGES = 5, 8, 25


def show(store: Store) -> str:
    view = live_view(store, "pages")
    if "page" in view.state:
        return show_page(view)
    return view.render(
        "site.html.j2",
        **sections.FUNCTIONS,
        **sections.findings_section(view, MOST_FINDINGS),
        **sections.templates_section(view, MOST_TEMPLATES),
        table=sections.page_table(view, MOST_PAGES),
        missing=sections.missing(view, MOST_PAGES),
    )
