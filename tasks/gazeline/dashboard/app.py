"""The script that Streamlit runs on each interaction. Its one argument is the store."""

import sys
from functools import partial

import streamlit as st

from gazeline.dashboard.views import changes, drives, gaze, pages, runs, terms
from gazeline.dashboard.widgets import note
from gazeline.errors import GazelineError
from gazeline.store.store import Store

VIEWS = {
    view.__name__.rpartition(".")[2].title(): view
    for view in (pages, changes, gaze, drives, terms, runs)
}
EYE = "<circle cx='12' cy='12' r='8' fill='#171c2b' stroke='#d61f4e' stroke-width='6'/>"
ICON = f"<svg viewBox='0 0 24 24'>{EYE}</svg>"
LOGO = (
    f"<svg viewBox='0 0 130 24' width='130' height='24'>{EYE}<text x='31' y='19' fill='#171c2b' "
    "font-family='sans-serif' font-size='19' font-weight='700'>Gazeline</text></svg>"
)

if __name__ == "__main__":
    st.set_page_config("Gazeline", ICON, layout="wide")
    st.logo(LOGO)
    store = Store.at(sys.argv[1])
    views = [
        st.Page(partial(view.show, store), title=name, url_path=name.lower())
        for name, view in VIEWS.items()
    ]
    try:
        st.navigation(views, position="top").run()
    except GazelineError as error:
        note(str(error))
