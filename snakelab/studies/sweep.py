"""The study that the user designs: from `--vary NAME=A,B` to an arm for each combination of values."""

import itertools
import math
import re
from collections.abc import Sequence

from snakeClass import Settings
from snakekit.settings.checked import show
from snakekit.system.console import UserError
from snakelab.studies.designs import Arm

MOST_RUNS = 10_000
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")  # so that (64, 64) stays one value
_TAIL_OF_A_NUMBER = re.compile(r"0\d+")  # what a comma cuts off 1,000 or 0,01


def read_vary(texts: Sequence[str]) -> dict[str, list[str]]:
    """Each `gamma=0.5,0.9` as a setting's name and its values, which are still text."""
    varied: dict[str, list[str]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        name = name.strip().lower().replace("-", "_")
        listed = listed.strip(", ")
        if not listed:
            raise UserError(f"--vary {text}: write NAME=VALUE,VALUE with no spaces.")
        if name in varied:
            raise UserError(f"--vary names {name} twice. Give all its values at once.")
        values = [value.strip() for value in _COMMA_OUTSIDE_BRACKETS.split(listed)]
        if any(_TAIL_OF_A_NUMBER.fullmatch(value) for value in values):
            raise UserError(f"--vary {text}: commas separate the values, so write 1000, not 1,000, and 0.01, not 0,01.")
        varied[name] = values
    return varied


def varied_variants(texts: Sequence[str]) -> list[type[Settings]]:
    """The settings class of each variant in `--vary variant=A,B`, once each. This runs the variants' files."""
    names = read_vary(texts).get("variant", [])
    return list(dict.fromkeys(Settings.with_variant(name) for name in names))


def sweep_arms(base: Settings, seeds: range, texts: dict[str, list[str]]) -> list[Arm]:
    """An arm for each combination of the values that `read_vary` gave.

    Only those of `base`'s own variant are made, and the constants of other variants are passed over.
    """
    varied: dict[str, list[object]] = {}
    for name in texts:
        if name in base.names():
            values = [base.variant] if name == "variant" else texts[name]
            varied[name] = list(dict.fromkeys(base.read_one(name, value) for value in values))
    variants = len(texts["variant"]) if "variant" in texts else 1
    combinations = math.prod(len(values) for values in varied.values())
    if variants * combinations * len(seeds) > MOST_RUNS:
        raise UserError(f"That grid has more than the limit of {MOST_RUNS:,} runs. Give fewer values or seeds.")
    arms = []
    for combination in itertools.product(*varied.values()):
        changes = dict(zip(varied, combination, strict=True))
        label = ", ".join(f"{name}={show(value)}" for name, value in changes.items())
        arms.append(Arm(label, base.but(**changes), seeds))
    return arms
