"""A journey: steps that a user has written, with a capture wherever they ask for one."""

import re
from typing import Self

from pydantic import ConfigDict, SecretStr, field_validator, model_validator

from gazeline.browser.options import Viewports
from gazeline.inputs.options import Options, Texts, setting, with_variables

ACTIONS = ("click", "hover", "fill", "press", "select", "scroll", "wait", "capture")
MAY_SUBMIT = ("click", "fill", "press", "select")
MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "Delete": 46}
KEY_CODES |= {"PageUp": 33, "PageDown": 34, "End": 35, "Home": 36}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Step(Options):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    click: str | None = None
    """Click what this selector matches. On a phone or a tablet, tap it."""
    hover: str | None = None
    """Move the mouse onto it."""
    fill: str | None = None
    """Type `text` into this field, in place of what it holds."""
    text: SecretStr | None = None
    """`${NAME}` stands for an environment variable. It is never stored."""
    secret: bool = True
    """If false, `text` is not masked where the page shows it, as suits a search term."""
    press: str | None = None
    """Press a key, such as `Enter`, `Escape`, `ArrowDown` or `Control+k`."""
    select: str | None = None
    """Choose `option` in this select element."""
    option: str | None = None
    """Its value or its label."""
    scroll: int | str | None = None
    """Turn the wheel in mid-window by so many pixels, or bring a selector's match to the top."""
    wait: float | str | None = None
    """Let so many seconds of the page's time pass, or wait until a selector's match shows."""
    capture: str | None = None
    """Capture the page. This name is its `state`."""

    @property
    def action(self) -> str:
        return next(name for name in ACTIONS if getattr(self, name) is not None)

    def __str__(self) -> str:
        return f"{self.action} {getattr(self, self.action)}"

    @field_validator("text")
    @classmethod
    def _expand(cls, text: SecretStr | None) -> SecretStr | None:
        return text if text is None else SecretStr(with_variables(text.get_secret_value()))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, name) not in (None, "") for name in ACTIONS) != 1:
            raise ValueError(f"a step has just one of {', '.join(ACTIONS)}")
        if (self.fill is None) != (self.text is None):
            raise ValueError("`fill` and `text` go together")
        if (self.select is None) != (self.option is None):
            raise ValueError("`select` and `option` go together")
        *held, key = re.split(r"\+(?=.)", self.press or "a")
        if not (set(held) <= MODIFIERS.keys() and (len(key) == 1 or key in KEY_CODES)):
            raise ValueError(f"a key is one character or one of {', '.join(KEY_CODES)}")
        if isinstance(self.wait, float) and not 0 <= self.wait <= 60:
            raise ValueError("a wait is of at most 60 seconds")
        return self


class Journey(Options):
    name: str = setting(..., min_length=1)
    """It tells the journey's pages from others, so keep it from night to night."""
    url: str
    """Where it starts: a URL or an HTML file."""
    steps: list[Step] = setting(..., max_length=200)
    """The last one is a capture."""
    viewports: Viewports | None = None
    """Without it, those of its site."""
    hosts: Texts = setting([])
    """Other hosts on which its steps may run, such as that of a login service."""
    repeatable: bool = False
    """Whether it may be tried again after a step that may have submitted something."""

    @property
    def states(self) -> list[str]:
        return [step.capture for step in self.steps if step.capture]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.steps and self.steps[-1].capture):
            raise ValueError("a journey's last step is a capture")
        if len(set(self.states)) < len(self.states):
            raise ValueError("each capture of a journey needs a name of its own")
        return self
