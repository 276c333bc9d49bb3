"""`python -m snakelab check`."""

import argparse
from pathlib import Path

from snakekit.system.console import UserError, say
from snakelab.checks.findings import report
from snakelab.checks.learner import check_learner
from snakelab.checks.learning import RULE
from snakelab.checks.process import run_apart
from snakelab.commands.course import check_exercise
from snakelab.course.catalogue import exercise_in

_SECONDS_FOR_ONE_STEP = 40


def run(flags: argparse.Namespace) -> int:
    """The exit code is 0 without a fault, 1 with one, and 2 if the learning rule could not be tested."""
    if flags.file and exercise_in(Path(flags.file).name):
        return check_exercise(Path(flags.file), flags.json, flags.hint)
    if flags.hint:
        raise UserError("Only the course's exercises have hints. Name one, or leave out --hint.")
    arguments = flags.file, flags.seed, flags.moves
    findings = run_apart(check_learner, *arguments, seconds=_SECONDS_FOR_ONE_STEP, is_quiet=flags.json)
    code = report(findings, flags.json)
    is_untested = any(finding.kind == RULE for finding in findings)
    if code == 0 and not flags.json:
        say("\nNo fault was found, but the learning rule was not tested." if is_untested else "\nNo fault was found.")
    return 2 if code == 0 and is_untested else code
