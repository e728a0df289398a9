"""An element that matters, and the attention that it should get."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from gazeline.browser.viewports import parse_viewport
from gazeline.inputs.options import Options
from gazeline.network.patterns import matches


def _share(value: Any) -> Any:
    text = value.replace(",", ".").strip() if isinstance(value, str) else value
    share = float(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else float(text)
    if not 0 <= share <= 1:
        raise ValueError('a share is from 0 to 1, or has a percent sign, as "5%"')
    return share


class Watch(Options):
    model_config = ConfigDict(frozen=True)

    selector: str = Field(min_length=1)
    """CSS. On a picture, the name of a box."""
    url: str = "*"
    """A pattern for the pages, as in `include`."""
    viewport: Annotated[str, AfterValidator(lambda name: parse_viewport(name).name)] | None = None
    """Without it, every viewport."""
    state: str | None = None
    """Only this capture of a journey. Without it, every page and capture that `url` fits."""
    min_share: Annotated[float, BeforeValidator(_share)] | None = None
    """The least attention that it may get, such as 0.05 or "5%"."""
    min_seen: Annotated[float, BeforeValidator(_share)] | None = None
    """The least `seen_probability` that it may have, such as 0.7 or "70%"."""
    max_rank: int | None = Field(default=None, ge=1)
    """The worst rank that it may have."""
    text: str | None = None
    """Words that it must show, in any case."""
    min_contrast: float | None = Field(default=None, ge=1, le=21)
    """The least contrast that it may have. WCAG asks for 4.5."""
    enabled: bool = False
    """If true, it must not be a disabled control."""
    name: str | None = None
    """What to call it."""

    def covers(self, address: str, viewport: str) -> bool:
        return self.viewport in (None, viewport) and matches(address, self.url)
