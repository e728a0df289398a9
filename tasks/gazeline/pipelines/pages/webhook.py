"""Send a run's findings to a chat, in one message that Slack and Teams both take."""

import html
import json
import time
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from gazeline.engine.round import Request
from gazeline.errors import GazelineError
from gazeline.layout import SENT_MARK
from gazeline.network.urls import host_of
from gazeline.pipelines.pages.ci_files import coverage
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.summaries import headlines
from gazeline.terminal import plain, shortened

WAITS_S, TIMEOUT_S = (1, 4, 0), 15
LONGEST_LINE = 400  # Teams takes 28 kB.


def send_findings(request: Request[PagesSettings]) -> None:
    """A night with no findings and no failed pages sends nothing."""
    run, url = request.run, request.settings.webhook
    name, record = f"{run.report_folder}/sent.txt", run.record()
    if not (url and record) or run.store.exists(name):
        return
    if (lines := headlines(run)) or record["items_failed"]:
        lines = [f"Gazeline run {run.id}", *lines, coverage(run, record)]
        _post(url, message([shortened(plain(line), LONGEST_LINE) for line in lines], host_of(url)))
        run.store.put_new(name, SENT_MARK.encode())


def message(lines: list[str], host: str) -> dict[str, Any]:
    """Slack reads `text`, and Teams the card. Neither takes a page's words for markup."""
    body = {"text": html.escape("\n".join(lines), False), "mrkdwn": False, "unfurl_links": False}
    if host.endswith(("slack.com", "slack-gov.com")):  # Its `attachments` are of another kind.
        return body
    blocks = [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines
    ]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": blocks}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return body | {"type": "message", "attachments": [attachment]}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """One would turn the message into an empty GET, which might well succeed."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def _post(url: str, body: dict[str, Any]) -> None:
    """The address is a secret, so this does without httpx, which logs each one."""
    post = urllib.request.Request(
        url, json.dumps(body, ensure_ascii=False).encode(), {"Content-Type": "application/json"}
    )
    for wait_s in WAITS_S:
        try:
            with urllib.request.build_opener(_NoRedirects).open(post, timeout=TIMEOUT_S):
                return
        except HTTPError as error:
            error.close()
            problem = f"answered HTTP {error.code}"
            if error.code != 429 and error.code < 500:
                break
        except OSError, HTTPException:
            problem = "could not be reached"
        time.sleep(wait_s)
    raise GazelineError(
        f"The webhook at {host_of(url)} {problem}, so the findings were not sent. "
        "To send them, repeat the command with its --run-id."
    )
