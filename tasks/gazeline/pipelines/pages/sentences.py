"""A finding in plain words."""

import re
from typing import Any

from gazeline.terminal import counted

_SENTENCES = {
    "appeared": "{a_noun}, {subject}, appeared on {pages}",
    "vanished": "The {thing}{along} vanished from {pages}",
    "invisible": "The {thing}{along} can no longer be seen on {pages}",
    "covered": "The {thing} is covered on {pages}",
    "broken_picture": "The {thing} no longer loads on {pages}",
    "broken_text": "The broken text {detail} shows on {pages}{in_place}",
    "disabled": "The {thing} is disabled on {pages}{now_reads}",
    "enabled": "The {thing} is no longer disabled on {pages}",
    "text_changed": "The {thing} changed to {detail} on {pages}",
    "picture_changed": "The {thing} was swapped on {pages}",
    "figures": "Dates or counters changed on {pages}, such as {subject} to {detail}",
    "reordered": "Items of a list, such as {subject}, changed places on {pages}",
    "shifted": "The layout or the attention around {subject} shifted on {pages}",
    "watch": "The watch {subject} is broken on {pages}: {reason}",
    "unchecked": "The watch {subject} checked nothing: {reason}",
    "page_failed": "{pages} could be captured before, and failed with the status {subject}",
    "page_missing": "{pages} went missing, such as {subject}",
}
_EFFECTS = {"covered": "covered {}", "pushed": "pushed {} off the first screen"}


def summary_of(finding: dict[str, Any]) -> str:
    """From its example cause, its most usual effect, and their counts."""
    kind, noun, count = finding["kind"], finding["noun"] or "", finding["pages"]
    subject, detail = (
        f"'{finding[name]}'" if finding[name] else "" for name in ("subject", "detail")
    )
    pages = counted(count, "page") + " of one template" * (count > 1 and finding["templates"] == 1)
    is_described = re.match(rf"'{noun.capitalize()} (beside|behind|at the) ", subject)
    thing = noun + subject[len(noun) + 1 : -1] if is_described else f"{noun} {subject}"
    sentence = _SENTENCES[kind].format(
        a_noun=f"{'An' if noun[:1] in 'aeiou' else 'A'} {noun}",
        thing=thing,
        subject=subject,
        detail=detail,
        reason=finding["detail"],
        pages=pages,
        along=detail and f", along with {detail},",
        in_place=subject and f", in place of {subject}",
        now_reads=detail and f", and now reads {detail}",
    )
    if finding["effect"] and kind != "covered":
        effect = _EFFECTS[finding["effect"]].format(f"'{finding['affected']}'")
        if kind == "shifted":
            sentence = f"The layout shifted on {pages}"
        sentence += f" and {effect}" + f" on {finding['affected_pages']:,}" * (
            finding["affected_pages"] < count
        )
    has_examples = kind in ("figures", "reordered", "shifted", "page_missing")
    others = 0 if has_examples else finding["subjects"] - 1
    return f"{sentence}." + f" The same goes for {counted(others, 'other element')}." * (others > 0)
