"""A run's verdict for a pull request: a short summary in Markdown, and JUnit XML."""

import re
from typing import Any
from xml.etree import ElementTree

from gazeline.layout import JUNIT_START, MARKDOWN_START
from gazeline.pipelines.pages.summaries import findings_heading, first_findings, gaps
from gazeline.pipelines.pages.tables import PAGES
from gazeline.store.reading import failed_item, first_failures, read_chunks
from gazeline.store.run import Run
from gazeline.terminal import counted, plain

SUMMARY_FINDINGS, JUNIT_CASES = 20, 1000


def files_for_ci(run: Run, record: dict[str, Any]) -> dict[str, bytes]:
    scope = [coverage(run, record), *gaps(run)]
    return {"summary.md": _markdown(run, scope).encode(), "junit.xml": _junit(run, scope)}


def coverage(run: Run, record: dict[str, Any]) -> str:
    """What was looked at, without which "no findings" would say nothing."""
    compared = sum(
        chunk["compared_run_id"].count() for chunk in read_chunks(run, PAGES, ["compared_run_id"])
    )
    pages, failed = counted(record["items"], "page"), record["items_failed"]
    return f"{pages}: {compared:,} compared with an earlier capture, {failed:,} failed."


def _markdown(run: Run, scope: list[str]) -> str:
    findings, counts = first_findings(run, SUMMARY_FINDINGS)
    lines = [MARKDOWN_START, f"### Gazeline: {findings_heading(counts, len(findings))}", ""]
    for row in findings.to_dicts():
        example = f" {_code(row['url'])}" if row["url"] else ""
        lines.append(f"- **{row['severity'].capitalize()}:** {_escaped(row['summary'])}{example}")
    lines += [f"\n{_escaped(line)}" for line in scope]
    return "\n".join([*lines, "", f"Run {_code(run.id)}", ""])


def _escaped(text: str) -> str:
    """A word joiner keeps a host from making a mention or a link of a page's words."""
    text = re.sub(r"[\\`*_{}[\]<>#|~&$!]", r"\\\g<0>", plain(text))
    return re.sub(r"@|#(?=\d)|:(?=//)|www(?=\.)", "\\g<0>\u2060", text)


def _code(text: str) -> str:
    return f"`{plain(text).replace('`', '%60')}`"


def _junit(run: Run, scope: list[str]) -> bytes:
    """A high finding or a failed page is a failed case. What passed is one case."""
    suite = ElementTree.Element("testsuite", name=f"gazeline {run.id}")

    def add(group: str, name: str, problem: str | None, detail: str) -> None:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"gazeline.{group}", name=plain(name)
        )
        outcome = ElementTree.SubElement(
            case, problem or "system-out", {"message": plain(name)} if problem else {}
        )
        outcome.text = plain(detail)

    for row in first_findings(run, JUNIT_CASES)[0].to_dicts():
        add(
            row["kind"],
            row["summary"],
            "failure" if row["severity"] == "high" else None,
            row["url"] or "",
        )
    for failure in first_failures(run, JUNIT_CASES)[0]:
        add("capture", f"{failed_item(failure)}: {failure['status']}", "error", failure["cause"])
    add("run", "Pages", None, " ".join(scope))
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    (suites := ElementTree.Element("testsuites", suite.attrib)).append(suite)
    return JUNIT_START.encode() + ElementTree.tostring(suites, "unicode").encode() + b"\n"
