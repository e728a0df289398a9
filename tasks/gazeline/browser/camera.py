"""Take a settled page's screenshots, a screenful at a time, with the elements of each."""

from gazeline.browser.scrubbing import filled_pattern
from gazeline.browser.settling import Settler
from gazeline.browser.tab import Tab
from gazeline.browser.visit import Screenshot, SelectorMatches, Visit
from gazeline.errors import ItemError
from gazeline.inputs.images import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE_PX

MAX_ELEMENTS_PER_SCREEN = 10_000
EXTRA_S_PER_SCREEN = 5
AFTER_SCROLL_MS = 1500
WHEEL_TURNS, AFTER_WHEEL_MS = 3, 3000


class Camera:
    def __init__(self, tab: Tab, visit: Visit, settler: Settler) -> None:
        self.has_banner = False
        self._tab, self._visit, self._options, self._settler = tab, visit, visit.options, settler

    async def screens(
        self, matches: dict[str, SelectorMatches]
    ) -> tuple[list[Screenshot], list[list[object]]]:
        tab, viewport, is_whole = self._tab, self._visit.viewport, self._options.full_page
        most = min(MAX_IMAGE_SIDE_PX, MAX_IMAGE_PIXELS // viewport.width_px) // viewport.height_px
        screens: list[Screenshot] = []
        rows: list[list[object]] = []
        top = scrolled = 0
        await self.clear_view()
        if is_whole:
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
                note = (
                    f"Only the first {MAX_ELEMENTS_PER_SCREEN:,} elements of a screenful were read."
                )
                self._settler.notes.append(note)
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
                self._settler.notes.append(f"The page was cut off at {top:,} px.")
                break
            scrolled = await self._reach(top)
        if is_whole:
            await tab.run("endScrolling")
        return screens, rows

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
