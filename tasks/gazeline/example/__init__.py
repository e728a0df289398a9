"""The demo's inputs, all of our own making: a small site, a drawn drive, and synthetic gaze."""

from pathlib import Path

SITE = Path(__file__).with_name("site")
