"""What a check found, and how that is shown: as text, as JSON and as an exit code."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from snakekit.system.console import say

RULE = "learning rule"  # the kind of a finding about the rule as a whole

Status = Literal["tick", "fault", "note", "not checked", "error"]

_MARKS = {"tick": "[ok]", "note": "[note]", "not checked": "[not checked]", "fault": "[FAULT]", "error": "[ERROR]"}
_JSON_KEYS = {"fault": "faults", "tick": "passed", "note": "notes", "not checked": "not_checked", "error": "errors"}
_LINE_WIDTH = 100
_INDENT = " " * 5


class Finding(NamedTuple):
    """One thing that a check has to say."""

    status: Status
    kind: str  # the kind of fault that was found or looked for, such as "done"
    message: str  # lines after the first are a table, and are shown as they are


def tick(kind: str, message: str) -> Finding:
    """The code was tested for this kind of fault, and is sound."""
    return Finding("tick", kind, message)


def fault(kind: str, message: str) -> Finding:
    """Something wrong was seen."""
    return Finding("fault", kind, message)


def note(kind: str, message: str) -> Finding:
    """A departure from the textbook that may well be meant."""
    return Finding("note", kind, message)


def not_checked(kind: str, message: str) -> Finding:
    """The code could not be tested for this kind of fault. The message says why."""
    return Finding("not checked", kind, message)


def error(message: str) -> Finding:
    """The code raised an exception."""
    return Finding("error", "error", message)


def process_ended(message: str) -> Finding:
    """The code ended its own process."""
    return Finding("error", "process ended", message)


def out_of_time(message: str) -> Finding:
    """The code hung: one step passed its limit."""
    return Finding("error", "out of time", message)


def cut_short(message: str) -> Finding:
    """The check could not finish, and the code may be blameless. No mark is lost for this."""
    return Finding("error", "cut short", message)


def our_failure(message: str) -> Finding:
    """The check's own code raised an exception, though the student's code runs."""
    return Finding("error", "check failed", message)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """With the likeliest cause first, and with no pass for a kind of fault that another test has found."""
    findings = list(findings)
    faulty = {finding.kind for finding in findings if finding.status == "fault"}
    kept = [finding for finding in findings if finding.status != "tick" or finding.kind not in faulty]
    return sorted(kept, key=lambda finding: finding.kind == "unexplained")


def report(findings: Sequence[Finding], as_json: bool) -> int:
    """Show the findings, and return the exit code: 2 with an error, or else 1 with a fault, or else 0."""
    if as_json:
        say(_as_json(findings))
    else:
        worst_last = sorted(findings, key=lambda finding: list(_MARKS).index(finding.status))
        for finding in worst_last:
            say(_as_text(finding))
    statuses = {finding.status for finding in findings}
    if "error" in statuses:
        return 2
    return 1 if "fault" in statuses else 0


def _as_json(findings: Sequence[Finding]) -> str:
    entries: dict[str, list[dict[str, str]]] = {key: [] for key in _JSON_KEYS.values()}
    for status, kind, message in findings:
        entries[_JSON_KEYS[status]].append({"kind": kind, "message": message})
    return json.dumps(entries, indent=2)


def _as_text(finding: Finding) -> str:
    """A fault or an error stands out, after an empty line."""
    status, kind, message = finding
    first, *table = message.split("\n")
    label = "" if status in ("tick", "error") else f"{kind}: "
    wrapped = textwrap.fill(f"{_MARKS[status]} {label}{first}", _LINE_WIDTH, subsequent_indent=_INDENT)
    text = "\n".join([wrapped, *(_INDENT + line for line in table)])
    return f"\n{text}" if status in ("fault", "error") else text
