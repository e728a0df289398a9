"""Take a settled page's screenshots, a screenful at a time, with the elements of each."""

from typing import Any

import cv2
import numpy as np

from gazeline.browser.scrubbing import filled_pattern
from gazeline.browser.settling import Settler
from gazeline.browser.tab import Tab
from gazeline.browser.visit import Screenshot, SelectorMatches, Visit
from gazeline.errors import ItemError
from gazeline.inputs.images import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE_PX
from gazeline.regions.boxes import score_boxes

MAX_ELEMENTS_PER_SCREEN = 10_000
ELEMENTS_CUT = f"Only the first {MAX_ELEMENTS_PER_SCREEN:,} elements of a screenful were read."
PAGE_CUT = "The page was cut off at"
OPAQUE_FROM = 0.85
EXTRA_S_PER_SCREEN = 5
AFTER_SCROLL_MS = 1500
WHEEL_TURNS, AFTER_WHEEL_MS = 3, 3000


class Camera:
    def __init__(self, tab: Tab, visit: Visit, settler: Settler) -> None:
        self.has_banner = False
        self.unseen: dict[str, str] = {}
        self.pinned: list[list[int]] | None = None
        self._tab, self._visit, self._options, self._settler = tab, visit, visit.options, settler

    async def screens(
        self, matches: dict[str, SelectorMatches]
    ) -> tuple[list[Screenshot], list[list[object]]]:
        tab, viewport, is_whole = self._tab, self._visit.viewport, self._options.full_page
        most = min(MAX_IMAGE_SIDE_PX, MAX_IMAGE_PIXELS // viewport.width_px) // viewport.height_px
        screens: list[Screenshot] = []
        rows: list[list[object]] = []
        top = scrolled = 0
        self.unseen = {}
        await self.clear_view()
        if is_whole:
            await self.conceal()
            self.pinned = await tab.run("pinnedBoxes")
            await tab.run("startScrolling")
        while True:
            await self.conceal()
            screens.append(Screenshot(await tab.screenshot(), top - scrolled))
            found = await tab.run(
                "collectElements", top - scrolled, MAX_ELEMENTS_PER_SCREEN, list(matches)
            )
            for whole, own in zip(matches.values(), found["watched"], strict=True):
                whole["matches"] = whole["matches"] or own["matches"]
                whole["spans"] += [[len(screens), *span] for span in own["spans"]]
            if found["cut"]:
                self._settler.notes.append(ELEMENTS_CUT)
            self.unseen |= dict(found["unseen"])
            await self._measure_unsure_covers(found["rows"])
            for row in found["rows"]:
                row[5] += scrolled  # y
                row[9] += scrolled  # content_y
                rows.append([len(screens), *row])
            if not is_whole or scrolled < top - 1:
                break
            top = scrolled + viewport.height_px
            if await self._scroll_to(top) <= scrolled + 1:
                break
            if len(screens) == most:
                self._settler.notes.append(f"{PAGE_CUT} {top:,} px.")
                break
            scrolled = await self._reach(top)
        if is_whole:
            await tab.run("endScrolling")
        return screens, rows

    async def _measure_unsure_covers(self, rows: list[list[Any]]) -> None:
        """A picture or a frame may be transparent in part. Two more screenshots show where."""
        unsure = [(row, cover) for row in rows for cover in row[-1] or () if cover[-1] < 0]
        if not unsure:
            return
        shots = []
        for paint in ("brightness(0)", "brightness(0) invert(1)"):
            await self._tab.run("paintUnsureLids", paint)
            png = np.frombuffer(await self._tab.screenshot(), np.uint8)
            shots.append(np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE), np.int16))
        await self._tab.run("paintUnsureLids", None)
        is_opaque = np.asarray(shots[1] - shots[0] >= 255 * OPAQUE_FROM, np.uint8)
        boxes = [(row[8] + cover[0], row[9] + cover[1], *cover[2:4]) for row, cover in unsure]
        for (_, cover), share in zip(
            unsure, score_boxes(is_opaque, np.array(boxes, float)).mean, strict=True
        ):
            cover[-1] = round(100 * share)

    async def _scroll_to(self, top: int) -> int:
        for _ in range(WHEEL_TURNS):
            if not await self._tab.run("turnWheel", top):
                break
            await self._settler.run_clock(AFTER_WHEEL_MS)
        return int(await self._tab.run("scrollDown", top))

    async def _reach(self, top: int) -> int:
        """Settle on a later screenful, and return how far down the window then is."""
        self._settler.extend(EXTRA_S_PER_SCREEN)
        # A look ahead sets off what slides in, which the screenful's lower edge would cut.
        await self._tab.run("scrollDown", top + self._visit.viewport.height_px // 3)
        await self._tab.run("comeToRest")
        await self._tab.run("scrollDown", top)
        await self._settler.settle(AFTER_SCROLL_MS)
        await self.clear_view()
        await self._tab.run("unpin")
        # What has loaded meanwhile may have made the page longer, or moved the window.
        scrolled = int(await self._tab.run("scrollDown", top))
        await self._tab.run("comeToRest")
        await self._settler.quiet()
        if scrolled <= top - self._visit.viewport.height_px:
            raise ItemError("error", "The page shrank while it was being scrolled.")
        return min(scrolled, top)

    async def clear_view(self) -> None:
        tab, hides = self._tab, self._options.cookie_banners == "hide"
        banners = await tab.run("dealWithBanners", hides)
        if banners["has_unread_frames"]:
            await tab.read_frames()
            banners["found"] |= (await tab.run("dealWithBanners", hides))["found"]
        self.has_banner |= banners["found"]
        if self._options.hide:
            await tab.run("hideAll", self._options.hide)
        if (banners["found"] and hides) or self._options.hide:
            await self._settler.settle(0)

    async def conceal(self) -> None:
        if self._visit.steps:
            await self._tab.run("conceal", filled_pattern(self._visit))
