"""`python -m snakelab check`."""

from snakekit.console import say
from snakelab.checks.findings import Finding, report
from snakelab.checks.learner import check_learner, settings_for
from snakelab.checks.process import run_apart, show_progress


def check_file(file: str | None, seed: int) -> list[Finding]:
    return check_learner(settings_for(file), seed)


def check(file: str | None, as_json: bool, seed: int) -> int:
    findings = run_apart(check_file, file, seed, on_progress=None if as_json else show_progress)
    code = report(findings, as_json)
    if code == 0 and not as_json:
        say("\nNo fault was found.")
    return code
