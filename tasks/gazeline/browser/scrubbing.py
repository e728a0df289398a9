"""Take the secrets out of what was read from a page, before any of it is kept."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import polars as pl

from gazeline.browser.visit import Capture, Visit
from gazeline.redaction import MASK, Redactor, is_secret, looks_random

# In Chromium's serialisation every attribute has double quotes.
_NAMED_VALUE = re.compile(r'<(?:meta|param|button|data)\b(?:[^>"]|"[^"]*")*>')
_NAME = re.compile(r' (?:name|property|http-equiv|id)="([^"]*)"')
_VALUE = re.compile(r'( (?:content|value)=")([^"]+)"')
_DATA = re.compile(r'( data-[\w-]+=")([\w+/=.:-]{20,})"')


def _redactor_for(visit: Visit, addresses: Iterable[str]) -> Redactor:
    """It knows the secrets that were sent with the visit, and those in the addresses it passed."""
    redactor, state = (
        Redactor(trusts_names=True),
        visit.login_state or {"cookies": [], "origins": []},
    )
    for url in (visit.url, *addresses):
        redactor.learn(url)
    stored = (entry for origin in state["origins"] for entry in origin.get("localStorage", []))
    sent = [
        (str(entry.get("name")), str(entry.get("value"))) for entry in (*state["cookies"], *stored)
    ]
    for name, value in (*visit.headers.items(), *sent):
        redactor.learn(value)
        scheme, _, credentials = value.rpartition(" ")
        if is_secret(name, value) or looks_random(credentials):
            redactor.remember(credentials)
        if scheme == "Basic":
            with suppress(ValueError):
                redactor.remember_login(base64.b64decode(credentials).decode())
    redactor.trusts_names = False
    return redactor


def scrubbed(capture: Capture, visit: Visit) -> Capture:
    redactor = _redactor_for(visit, [capture.final_url, *capture.addresses])
    html = redactor.learn(_without_secret_values(capture.html, redactor))
    return replace(
        capture,
        text=redactor(capture.text),
        html=redactor.mask_known(html),
        final_url=redactor(capture.final_url),
        title=redactor(capture.title),
        notes=list(map(redactor, capture.notes)),
        elements=scrubbed_elements(capture.elements, redactor),
        addresses=[],
    )


def scrubbed_elements(elements: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    # All at once, which is many times faster. A secret ends at a line break.
    texts = redactor("\n".join(elements["text"])).split("\n")
    if len(texts) != len(elements):
        texts = list(map(redactor, elements["text"]))
    elements = elements.with_columns(text=pl.Series(texts, dtype=pl.String))
    selectors = "\n".join(elements["selector"])
    if (masked := redactor.mask_known(selectors)) == selectors:
        return elements
    selector, twin = pl.col("selector"), pl.int_range(pl.len()).over("screen", "selector")
    return elements.with_columns(selector=pl.Series(masked.split("\n"))).with_columns(
        pl.when(twin == 0).then(selector).otherwise(selector + twin.cast(pl.String))
    )


def _without_secret_values(html: str, redactor: Redactor) -> str:
    """Such as `<meta name="csrf-token" content="…">`, and random `data-` attributes."""

    def in_tag(tag: re.Match[str]) -> str:
        def masked(value: re.Match[str]) -> str:
            names = [name for name in _NAME.findall(tag[0]) if is_secret(name, value[2])]
            if not names:
                return value[0]
            redactor.remember_found(names[0], value[2])
            return f'{value[1]}{MASK}"'

        return _VALUE.sub(masked, tag[0])

    def in_data(data: re.Match[str]) -> str:
        is_path = re.search(r"^/|://|\.\w{2,5}$", data[2])
        if is_secret(data[1], data[2]) or is_path or not looks_random(data[2]):
            return data[0]  # The first kind is left to the redactor, which also remembers it.
        return f'{data[1]}{MASK}"'

    return _DATA.sub(in_data, _NAMED_VALUE.sub(in_tag, html))
