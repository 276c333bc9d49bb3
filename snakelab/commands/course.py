"""What a student runs: `course`, and `check` for an exercise."""

import argparse
from pathlib import Path

from snakekit.system.console import UserError, python_command, say
from snakelab.checks.findings import note, report
from snakelab.checks.process import run_apart
from snakelab.course.answers import exercise_of
from snakelab.course.catalogue import BLANKS, EXERCISES, PLAYER, exercise_in
from snakelab.course.entries import files_in
from snakelab.course.examining import examine
from snakelab.course.marking import SECONDS, Journal, mark_all


def run(flags: argparse.Namespace) -> int:
    return start(flags.folder) if flags.start else show_progress(flags.folder)


def start(folder: Path) -> int:
    """Copy the exercises that the folder lacks. No file is overwritten."""
    _refuse_as_course(folder)
    folder.mkdir(parents=True, exist_ok=True)
    blanks = [*(exercise.blank for exercise in EXERCISES), PLAYER]
    lacking = [blank for blank in blanks if not (folder / blank.name).exists()]
    for blank in lacking:
        with (folder / blank.name).open("xb") as file:
            file.write(blank.read_bytes())
    say(f"Copied {len(lacking)} of the {len(blanks)} files to {folder}: the exercises, and {PLAYER.name}.")
    if len(lacking) < len(blanks):
        say("The others were there already, and are unchanged. To begin one again, first delete its file.")
    else:
        say(f"Open {folder / lacking[0].name} in an editor, and read it from the top.")
    say(f"To see what is solved, and what is next: {_command('course', folder)}")
    return 0


def show_progress(folder: Path) -> int:
    """Mark every exercise in the folder by `grade`'s rules, and name the next exercise."""
    _refuse_as_course(folder)
    files = files_in(folder)
    if not any(map(exercise_of, files)):
        raise UserError(f"There are no exercises in {folder}. To copy them: {_command('course', '--start', folder)}")
    marks = mark_all(files, EXERCISES, SECONDS, Journal())
    for exercise, (status, reason, remark) in zip(EXERCISES, marks, strict=True):
        say(f"{exercise.blank.name:24}{exercise.title:24}{status}")
        if told := reason if status == "not marked" else remark:
            say(f"    {told}")
    unsolved = [exercise for exercise, mark in zip(EXERCISES, marks, strict=True) if mark.status != "solved"]
    say(f"\nSolved: {len(EXERCISES) - len(unsolved)} of {len(EXERCISES)}.")
    if not unsolved:
        say(f"To hand in, zip this folder. The final project begins in {folder / PLAYER.name}.")
    elif paths := [folder.joinpath(*file.path.parts[1:]) for file in files if exercise_of(file) is unsolved[0]]:
        say(f"Next: edit {paths[-1]}, and check it with\n    {_command('check', paths[-1])}")
    else:
        say(f"Next: get {unsolved[0].blank.name} back with\n    {_command('course', '--start', folder)}")
    return 0


def check_exercise(path: Path, as_json: bool, hint: bool) -> int:
    """Examine one exercise, show what was found, and return the exit code: 0 if it is solved."""
    exercise = exercise_in(path.name)
    if not (exercise and path.is_file()):
        start = _command("course", "--start", "course")
        raise UserError(f"There is no file {path}. Check the name and the working directory. To begin: {start}")
    findings = run_apart(examine, exercise, path, seconds=SECONDS, is_quiet=True)
    hints = [note("hint", exercise.hint)] if hint else []
    if as_json:
        return report([*findings, *hints], as_json)
    code = report(findings, as_json)
    report(hints, as_json)
    if code == 0:
        program = ["snakeClass.py"] if Path("snakeClass.py").is_file() else ["-m", "snakeClass"]
        say(f"Watch it play: {python_command(*program, '--variant', path)}")
        say("Then answer the question at the top of the file.")
    elif not hint:
        say("\nFor a hint, add --hint.")
    return code


def _refuse_as_course(folder: Path) -> None:
    if folder.resolve() == BLANKS:
        raise UserError(f"{folder} holds the originals. Work on a copy: {_command('course', '--start', 'course')}")
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name the folder for the exercises, such as: course")


def _command(*words: object) -> str:
    return python_command("-m", "snakelab", *words)
