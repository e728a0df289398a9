"""A page's terms, and the background of one word in three dimensions."""

from typing import Any

import polars as pl
import streamlit as st

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import matching, scan
from gazeline.drawing.svg import INK
from gazeline.pipelines.terms.report import word_chart
from gazeline.pipelines.terms.tables import (
    PAGE_TERMS,
    RELATED_TERMS,
    TERM_BACKGROUND,
    TERM_PAGES,
    TERM_VECTORS,
)
from gazeline.store.run import Run
from gazeline.store.store import Store
from gazeline.terms.background import MOST_WANTED, choose_background

MOST_CHOICES = 300
TERMS: widgets.Columns = {
    "rank": "Rank",
    "term": "Term",
    "count": "Uses",
    "attention_share": ("Attention", "percent"),
    "visual": "Visual",
    "auditory": "Auditory",
}
HEADINGS = {"text": "Texts", "image": "Images", "audio": "Audio"}


def show(store: Store) -> None:
    if (run := widgets.choose_run(store, "terms", "Terms", "terms")) is None:
        return
    left, right = st.columns([1, 2])
    word = left.text_input(
        "Word", placeholder="Any word, or part of a page's address", icon=":material/search:"
    )
    pages = scan(run, TERM_PAGES).filter(status="ok").select("page_id", "url", "title", "extract")
    vectors = scan(run, TERM_VECTORS).join(pages, "page_id", maintain_order="left")
    words = matching(vectors, word, "term", "title", "url")
    other = ~pl.col("term").str.to_lowercase().str.contains(word.strip().lower(), literal=True)
    best = words.sort(other, pl.col("v1").is_null(), maintain_order=True).head(MOST_CHOICES)
    choices = best.collect().to_dicts()
    if not choices:
        advice = "The run has a vector for each page's first terms only, and none for this."
        widgets.empty_state(advice, "terms --explain WORD --page URL", store)
        return
    names = [f"{row['term']} · {row['title'] or row['url']}" for row in choices]
    number = right.selectbox(
        "In the page", range(len(names)), format_func=names.__getitem__, key=f"word-{run.id}-{word}"
    )
    vector = choices[number]
    _word(run, vector)
    widgets.title(vector["title"] or vector["url"])
    widgets.note(vector["extract"])
    widgets.table(scan(run, PAGE_TERMS).filter(page_id=vector["page_id"]).collect(), TERMS)
    widgets.download("page_terms", scan(run, PAGE_TERMS).collect)


def _word(run: Run, vector: dict[str, Any]) -> None:
    own = {"page_id": vector["page_id"], "term": vector["term"]}
    related, background = (
        scan(run, table).filter(**own).collect() for table in (RELATED_TERMS, TERM_BACKGROUND)
    )
    if related.is_empty():
        widgets.note(f"This word has no vector. {vector['reason']}")
        return
    values = [vector[name] for name in ("v1", "v2", "v3")]
    left, right = st.columns(2, gap="medium")
    with right:
        names = ("Text", "Visual", "Auditory")
        wanted = [
            column.slider(name, 0.0, MOST_WANTED, 1.0, 0.25, "%g")
            for column, name in zip(st.columns(3, gap="medium"), names, strict=True)
        ]
        chosen = choose_background(background, wanted)
        with st.container(height=450, border=False, gap="xsmall"):
            for (kind,), items in chosen.group_by("kind", maintain_order=True):
                st.subheader(HEADINGS[str(kind)], anchor=False)
                for item in items.to_dicts():
                    with st.container(gap=None):
                        widgets.note(item["text"], colour=INK)
                        widgets.note(item["title"] or item["url"], one_line=True)
            if chosen.is_empty():
                widgets.note("No other page adds anything of the wanted kinds.")
    with left:
        shown = ("\u2013" if value is None else f"{value:.2f}" for value in values)
        widgets.figures(dict(zip(("Linguistic", "Visual", "Auditory"), shown, strict=True)))
        widgets.chart(word_chart(pl.DataFrame([vector]), related, wanted) or "", "word", 470)
