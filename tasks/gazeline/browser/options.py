"""The settings of a capture. One that is added here reaches each page as `visit.options.NAME`."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from gazeline.browser.viewports import viewport_names
from gazeline.inputs.options import Options, Texts, setting

CONTACT = r"^[!-'*-~]+$"  # It must stay within its brackets in the User-Agent.
Viewports = Annotated[Texts, AfterValidator(viewport_names)]


class PageOptions(Options):
    """Those that a single site may set for itself."""

    TITLE = "Capture"

    viewports: Viewports = setting(["desktop"], "NAME", flag="--viewport")
    """`desktop`, `laptop`, `wide`, `tablet`, `phone` or `WIDTHxHEIGHT`. Each gets a capture."""
    wait_for: str | None = setting(None, "CSS")
    """A CSS selector that must show before the page is captured."""
    hide: Texts = setting([], "CSS")
    """CSS selectors of elements to hide."""
    ignore: Texts = setting([], "CSS")
    """CSS selectors of elements that stay in the picture, and out of the changes."""
    color_scheme: Literal["light", "dark"] = "light"
    """The colour scheme that the visitor prefers."""
    locale: str = setting("en-US", "TAG", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$")
    """The visitor's language, such as `de-DE`, for `Accept-Language`, scripts and dates."""


class CaptureOptions(PageOptions):
    full_page: bool = False
    """Capture the whole page, and score each screenful."""
    timeout_s: float = setting(30, gt=0, le=600)
    """The time limit of one page. Each further screenful adds 5 s."""
    settle_s: float = setting(2.5, ge=0, le=60)
    """How far the page's own clock is run on after it has loaded. This takes no real time."""
    cookie_banners: Literal["hide", "keep"] = "hide"
    """Banners are hidden or left as they are; they are never accepted."""
    offline: bool = False
    """Let pages reach nothing but this machine."""
    contact: str | None = setting(None, pattern=CONTACT, shapes_result=False)
    """A URL or e-mail address to add to the User-Agent."""


class BrowserOptions(Options):
    TITLE = "Browser"

    browser: str | None = setting(None, "PATH", shapes_result=False)
    """The path of Chromium on the workers. Without it, it is looked for."""
    sandbox: bool = setting(True, shapes_result=False)
    """Chromium's sandbox. It is always off for root."""
    memory_mb: int | None = setting(None, ge=1000, shapes_result=False)
    """The size of a worker with its browser. Without it: 500 for each tab, and at least 1,500."""
