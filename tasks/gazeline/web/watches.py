"""An element that matters, and whether it gets the attention that it should."""

from typing import Annotated, Any

import polars as pl
from polars import col
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from gazeline.web.sites import matches
from gazeline.web.viewports import parse_viewport
from gazeline.web.visit import Sighting

MOST_MATCHES = 200


def _share(value: Any) -> Any:
    text = value.replace(",", ".").strip() if isinstance(value, str) else value
    share = float(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else float(text)
    if not 0 <= share <= 1:
        raise ValueError('a share is from 0 to 1, or has a percent sign, as "5%"')
    return share


class Watch(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    selector: str = Field(min_length=1)
    """CSS. On a picture, the name of a box."""
    url: str = "*"
    """A pattern for the pages, as in `include`."""
    viewport: Annotated[str, AfterValidator(lambda it: parse_viewport(it).name)] | None = None
    """Without it, every viewport."""
    min_share: Annotated[float, BeforeValidator(_share)] | None = None
    """The least attention that it may get, such as 0.05 or "5%"."""
    max_rank: int | None = Field(default=None, ge=1)
    """The worst rank that it may have."""
    name: str | None = None
    """What to call it."""

    def covers(self, address: str, viewport: str) -> bool:
        return self.viewport in (None, viewport) and matches(address, self.url)

    def judge(self, elements: pl.DataFrame, sighting: Sighting | None) -> dict[str, Any]:
        """Columns of `watches`. Without a sighting, the selector must be an element's own."""
        if sighting is None:
            spans = elements.filter(selector=self.selector)["screen", "start", "end"].rows()
            if not spans and (elements["role"] != "region").any():
                return {"status": "not_checked"}
            sighting = {"matches": len(spans), "spans": list(map(list, spans))}
        if not sighting["spans"]:
            status = {None: "bad_selector", 0: "no_match"}.get(sighting["matches"], "hidden")
            return {"status": status, "matches": sighting["matches"]}
        judged = [
            self._judged(_measure(elements, *span)) for span in sighting["spans"][:MOST_MATCHES]
        ]
        best = max(
            judged, key=lambda it: (it["status"] == "ok", -it["screen"], it["attention_share"])
        )
        return best | {"matches": sighting["matches"]}

    def _judged(self, measured: dict[str, Any]) -> dict[str, Any]:
        low_share = measured["attention_share"] < (self.min_share or 0)
        low_rank = self.max_rank and (measured["rank"] or self.max_rank + 1) > self.max_rank
        return measured | {"status": "low_share" if low_share else "low_rank" if low_rank else "ok"}


def _measure(elements: pl.DataFrame, screen: int, start: int, end: int) -> dict[str, Any]:
    """Its rank is the best among itself, its parts, and what it is a part of."""
    kin = elements.filter(col("screen") == screen, col("start") < end, col("end") > start)
    inside = kin.filter(col("start") >= start).sort("start")
    outermost = inside.filter(col("start") >= col("end").cum_max().shift(1, fill_value=0))
    return {
        "screen": screen,
        "attention_share": min(1, outermost["attention_share"].sum()),
        "rank": kin["rank"].min(),
        "text": " ".join(outermost["text"])[:200],
    }
