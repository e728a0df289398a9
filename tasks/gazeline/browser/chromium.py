"""Find Chromium on this machine, and say how to start it."""

import os
import shutil
from pathlib import Path

from gazeline.errors import GazelineError

# The headless shell comes first: it takes less than half the CPU of the full browser.
NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
HOW_TO_INSTALL = (
    "Install it with `sudo apt-get install chromium-headless-shell` or "
    "`uvx playwright install --only-shell chromium`, or set GAZELINE_BROWSER to its path."
)
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    # Nothing leaves but through a page's filtering proxy.
    "--proxy-server=socks5://127.0.0.1:0",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--no-first-run",
    "--no-pings",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--password-store=basic",
    "--use-mock-keychain",
    # The same pixels on every capture.
    "--hide-scrollbars",
    "--force-color-profile=srgb",
    "--disable-lcd-text",
    "--disable-partial-raster",
    "--disable-checker-imaging",
    # A still picture for an animated one, and a mouse (2 and 4 are Blink's `hover` and `fine`).
    "--blink-settings=imageAnimationPolicy=2,primaryHoverType=2,availableHoverTypes=2,"
    "primaryPointerType=4,availablePointerTypes=4",
    "--mute-audio",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-renderer-backgrounding",
    "--disable-background-timer-throttling",
    "--disable-features=RenderDocument,BackForwardCache,ProactivelySwapBrowsingInstance,"
    "PaintHolding,HttpsUpgrades,Translate",
)
# Chromium speaks DevTools on descriptors 3 and 4, and exits when they close. So it ends with its
# worker however that dies, and the shell then removes its profile.
_LAUNCHER = """
profile=$(mktemp -d "${TMPDIR:-/tmp}/gazeline-browser.XXXXXX") || exit
"$@" --user-data-dir="$profile" 3<&0 4>&1 </dev/null >/dev/null
rm -rf "$profile"
"""


def find_chromium(setting: str | None = None) -> str:
    if setting:
        if found := shutil.which(setting):
            return found
        raise GazelineError(f"The `browser` setting names {setting}, which is not a program.")
    for name in (*NAMES[:2], *_playwright_shells(), *NAMES[2:]):
        if found := shutil.which(name):
            return found
    raise GazelineError(f"No Chromium was found. {HOW_TO_INSTALL}")


def launch_command(program: str, sandbox: bool) -> list[str]:
    # Chromium refuses to start its sandbox as root.
    unsandboxed = () if sandbox and os.geteuid() != 0 else ("--no-sandbox",)
    return ["sh", "-c", _LAUNCHER, "gazeline-browser", program, *FLAGS, *unsandboxed]


def _playwright_shells() -> list[str]:
    homes = ["~/.cache/ms-playwright", "~/Library/Caches/ms-playwright"]
    homes[:0] = filter(None, [os.environ.get("PLAYWRIGHT_BROWSERS_PATH")])
    pattern = "chromium_headless_shell-*/*/*headless[-_]shell"
    found = (sorted(Path(home).expanduser().glob(pattern), reverse=True) for home in homes)
    return [str(path) for paths in found for path in paths]
