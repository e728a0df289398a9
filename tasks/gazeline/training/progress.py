"""How training reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int], Callable[[], None]]
"""Told a task's name and length, it gives a function to call after each step."""
