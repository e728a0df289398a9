"""Take the secrets out of what was read from a page, before any of it is kept."""

import base64
import html
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, quote_plus

import polars as pl

from gazeline.browser.visit import Capture, Evidence, Visit
from gazeline.errors import ItemError
from gazeline.redaction import MASK, Redactor, is_secret, looks_random

SHORTEST_MASKED = 3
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
    redactor.trusts_names, redactor.filled = False, filled_pattern(visit)
    return redactor


def scrubbed(capture: Capture, visit: Visit) -> Capture:
    redactor = _redactor_for(visit, [capture.final_url, *capture.addresses])
    markup = redactor.learn(_without_secret_values(capture.html, redactor))
    return replace(
        capture,
        text=redactor(capture.text),
        html=redactor.mask_known(markup),
        final_url=redactor(capture.final_url),
        title=redactor(capture.title),
        notes=list(map(redactor, capture.notes)),
        elements=scrubbed_elements(capture.elements, redactor),
        addresses=[],
        failed_requests=_shortened(capture.failed_requests, redactor),
        script_errors=_shortened(capture.script_errors, redactor),
        unseen={redactor(words): why for words, why in capture.unseen.items()},
        links={link: redactor(link) for link in capture.links},
    )


def scrubbed_failure(failure: ItemError, visit: Visit) -> ItemError:
    evidence = failure.evidence or Evidence(None, [], [], [])
    redactor = _redactor_for(visit, evidence.addresses)
    failure.cause = redactor(failure.cause)
    failure.args = failure.status, failure.cause
    failure.evidence = replace(
        evidence,
        final_url=evidence.final_url and redactor(evidence.final_url),
        failed_requests=_shortened(evidence.failed_requests, redactor),
        script_errors=_shortened(evidence.script_errors, redactor),
        addresses=[],
    )
    return failure


def filled_pattern(visit: Visit) -> str:
    """What a journey types, also as addresses and HTML hold it. JavaScript can read it too."""
    typed = (
        step.text.get_secret_value().strip() for step in visit.steps if step.text and step.secret
    )
    forms = {
        form
        for text in typed
        for form in (
            text,
            quote(text, ""),
            quote_plus(text),
            html.escape(text, False),
            *text.splitlines(),
        )
        if len(form) >= SHORTEST_MASKED
    }
    patterns = (
        re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", form) for form in sorted(forms, key=len)[::-1]
    )
    # A short one is masked only as a word of its own, or it would spoil others.
    return "|".join(
        own if len(own) > 5 else f"(?<![A-Za-z0-9</]){own}(?![A-Za-z0-9])" for own in patterns
    )


def _shortened(texts: list[str], redactor: Redactor) -> list[str]:
    clean = map(redactor, texts)
    return [text if len(text) <= 300 else f"{text[:240]} … {text[-50:]}" for text in clean]


def scrubbed_elements(elements: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    def clean(column: pl.Series) -> pl.Series:
        # All at once, which is many times faster. A secret ends at a line break.
        texts = redactor("\n".join(column)).split("\n")
        return pl.Series(
            column.name,
            texts if len(texts) == len(column) else list(map(redactor, column)),
            pl.String,
        )

    elements = elements.with_columns(
        clean(elements["text"]), clean(elements["label"].fill_null(""))
    )
    selectors = "\n".join(elements["selector"])
    if (masked := redactor.mask_known(selectors)) == selectors:
        return elements
    selector, twin = pl.col("selector"), pl.int_range(pl.len()).over("screen", "selector")
    return elements.with_columns(selector=pl.Series(masked.split("\n"))).with_columns(
        pl.when(twin == 0).then(selector).otherwise(selector + twin.cast(pl.String))
    )


def _without_secret_values(markup: str, redactor: Redactor) -> str:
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

    return _DATA.sub(in_data, _NAMED_VALUE.sub(in_tag, markup))
