"""What Gazeline tells servers that it is."""

from importlib.metadata import version
from typing import Any

PRODUCT = "Gazeline"
_VERSION = version("gazeline")


def user_agent(contact: str | None) -> str:
    return f"{PRODUCT}/{_VERSION}" + (f" (+{contact})" if contact else "")


def browser_agent(chromium: str, mobile: bool, contact: str | None) -> str:
    """Chrome's own words come first, so that sites send what they send to people."""
    system, kind = ("Linux; Android 10; K", "Mobile ") if mobile else ("X11; Linux x86_64", "")
    engine = f"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chromium} {kind}Safari/537.36"
    return f"Mozilla/5.0 ({system}) {engine} {user_agent(contact)}"


def client_hints(chromium: str, mobile: bool) -> dict[str, Any]:
    """What `Sec-CH-UA` and `navigator.userAgentData` say, in step with `browser_agent`."""
    versions = {"Chromium": chromium, "Not_A Brand": "24.0.0.0"}
    return {
        "brands": [{"brand": name, "version": versions[name].split(".")[0]} for name in versions],
        "fullVersionList": [{"brand": name, "version": versions[name]} for name in versions],
        "platform": "Android" if mobile else "Linux",
        "platformVersion": "10.0.0" if mobile else "",
        "architecture": "" if mobile else "x86",
        "model": "K" if mobile else "",
        "mobile": mobile,
    }


def languages(locale: str) -> list[str]:
    """`de-DE` is followed by `de`, as in Chrome."""
    return list(dict.fromkeys([locale, locale.partition("-")[0]]))
