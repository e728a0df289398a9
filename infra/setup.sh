#!/bin/sh
# Build .venv and get a browser. It does only what is missing, so every make target runs it first.
set -eu
cd "$(dirname "$0")/.."

can_use_apt() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null
}

apt_install() {
    echo "Installing $*"
    [ -n "${apt_updated:-}" ] || apt-get update -qq || return
    apt_updated=yes
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

install_packages() {
    uv=$(command -v uv || echo .venv/bin/uv)
    if [ ! -x "$uv" ]; then
        echo "Installing uv"
        scratch=$(mktemp -d)
        trap 'rm -rf "$scratch"' EXIT
        python3 -m venv "$scratch" >/dev/null ||
            { can_use_apt && apt_install python3-venv && python3 -m venv "$scratch"; } || {
            echo "Install uv (https://docs.astral.sh/uv/) or Python 3 with venv, then try again." >&2
            exit 1
        }
        "$scratch/bin/pip" install --quiet --quiet --disable-pip-version-check uv
        uv="$scratch/bin/uv"
    fi
    echo "Installing Gazeline and its libraries into .venv"
    [ -x .venv/bin/python ] || "$uv" venv --quiet .venv
    "$uv" pip install --quiet --python .venv --compile-bytecode --constraints constraints.txt \
        --editable ".[airflow,dashboard,ja]" --group dev
}

has_browser() {
    .venv/bin/python -c '
from gazeline.browser.chromium import find_chromium
from gazeline.pipelines import PIPELINES
from gazeline.pipelines.config import load_settings
find_chromium(load_settings(PIPELINES["pages"], {}).browser)' 2>/dev/null
}

# The tests get real consent managers from npm.
if [ "${1:-}" = npm ]; then
    command -v npm >/dev/null || { can_use_apt && apt_install npm; } ||
        { echo "The tests need npm. Install Node.js, then try again." >&2; exit 1; }
    exit
fi

wanted=$({ pwd; cat .python-version pyproject.toml constraints.txt; } | cksum)
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
    install_packages
    echo "$wanted" >.venv/installed
fi
.venv/bin/python -m compileall -q tasks

if ! has_browser; then
    { can_use_apt && apt_install chromium-headless-shell; } ||
        .venv/bin/playwright install --only-shell chromium || true
    has_browser || { .venv/bin/gazeline doctor; exit 1; }
fi

if can_use_apt && [ -z "$(fc-list :lang=ko 2>/dev/null)" ]; then
    apt_install fontconfig fonts-liberation fonts-noto-cjk fonts-noto-color-emoji ||
        echo "Fonts were not installed; gazeline doctor says which are missing." >&2
fi
