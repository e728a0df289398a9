"""What Gazeline tells servers that it is."""

from importlib.metadata import version

PRODUCT = "Gazeline"
_VERSION = version("gazeline")


def user_agent(contact: str | None) -> str:
    return f"{PRODUCT}/{_VERSION}" + (f" (+{contact})" if contact else "")


def browser_agent(chromium: str, mobile: bool, contact: str | None) -> str:
    """Chrome's own words come first, so that sites send what they send to people."""
    system, kind = ("Linux; Android 10; K", "Mobile ") if mobile else ("X11; Linux x86_64", "")
    engine = f"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chromium} {kind}Safari/537.36"
    return f"Mozilla/5.0 ({system}) {engine} {user_agent(contact)}"
