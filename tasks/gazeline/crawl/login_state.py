"""A browser's saved cookies and local storage, in Playwright's format."""

import json
from typing import Any

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.network.urls import host_of

_COOKIE_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


def read_login_state(files: Files, location: str) -> dict[str, Any]:
    try:
        state = json.loads(files.read_text(location))
        cookies = [
            {field: cookie[field] for field in _COOKIE_FIELDS if cookie.get(field, -1) != -1}
            | {field: str(cookie[field]) for field in ("name", "value", "domain")}
            for cookie in state["cookies"]
        ]
        origins = [
            origin | {"origin": str(origin["origin"])} for origin in state.get("origins", [])
        ]
    except json.JSONDecodeError, KeyError, TypeError, AttributeError:
        raise InputError(
            f"{location} is not a login state. Make one with "
            "`playwright codegen --save-storage FILE URL`."
        ) from None
    return {"cookies": cookies, "origins": origins}


def login_state_for(state: dict[str, Any], url: str) -> dict[str, Any]:
    """The part of a saved state that belongs to the URL's host. A browser saves every site's."""
    host = host_of(url)
    cookies = [
        own for own in state["cookies"] if f".{host}".endswith("." + own["domain"].lstrip("."))
    ]
    origins = [origin for origin in state["origins"] if host_of(origin["origin"]) == host]
    return {"cookies": cookies, "origins": origins}
