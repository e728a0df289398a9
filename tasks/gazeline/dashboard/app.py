"""The dashboard's addresses. Each answer follows from its address and the store alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from gazeline.dashboard import files
from gazeline.dashboard.live import RedirectError, message_page
from gazeline.dashboard.views import areas, changes, drives, gaze, page, pages, review, runs, terms
from gazeline.engine.views import DASHBOARD_HOST, address
from gazeline.errors import GazelineError, InputError
from gazeline.store.store import MissingFileError, Store

ROUTES: dict[str, Callable[..., Any]] = {
    "/pages": pages.show,
    "/changes": changes.show,
    "/gaze": gaze.show,
    "/drives": drives.show,
    "/terms": terms.show,
    "/runs": runs.show,
    "/areas": areas.show,
    "/review": review.show,
    "/download/regions.csv": areas.download,
    "/download/<table>.csv": files.download,
    "/picture/<name>.jpg": page.picture,
    "/store/<path:name>": files.stored_file,
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(store: Store) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = [DASHBOARD_HOST, "localhost"]  # Against DNS rebinding.
    for rule, view in ROUTES.items():
        app.add_url_rule(rule, rule, partial(view, store))

    @app.get("/")
    def first_view() -> Any:
        state = flask.request.args.to_dict()
        return flask.redirect(address(runs.first_view(store, state.get("run")), state))

    @app.errorhandler(RedirectError)
    def complete(redirect: RedirectError) -> Any:
        return flask.redirect(str(redirect))

    @app.errorhandler(GazelineError)
    def explain(error: GazelineError) -> Any:
        is_absent = isinstance(error, InputError | MissingFileError)
        return message_page(str(error)), 404 if is_absent else 500

    @app.errorhandler(404)
    def unknown(error: HTTPException) -> Any:
        return message_page("There is no view at this address."), 404

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    return app
