"""Answers to the exercises. None is a file of an exercise's name, so a hand-in of the whole project gains nothing."""

import re
import textwrap

from snakelab.course.catalogue import exercise_in
from solutions.right import RIGHT


def blank(name):
    return exercise_in(name).blank.read_text("utf-8")


def solved(name, style=0):
    """The exercise with its gaps filled. Exercise 9 has none, and gets its faulty lines replaced."""
    text = blank(name)
    answer = RIGHT[name][style]
    if isinstance(answer, dict):
        return edited(text, answer)
    bodies = iter(textwrap.dedent(answer).strip("\n").split("\n---\n"))
    return re.sub(r" {8}raise gap\(\)", lambda _: textwrap.indent(next(bodies), " " * 8), text)


def edited(text, changes):
    for old, new in changes.items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text
