"""What a setting may be. A rule reads a constant, a flag's text or a saved value alike."""

import math
import numbers
import os
import re
from dataclasses import dataclass
from typing import Any, Protocol


class Rule(Protocol):
    @property
    def wanted(self) -> str:
        """What the rule accepts, in words."""

    def read(self, value: Any) -> Any:
        """The clean value. A ValueError refuses it, and its text, if any, is a hint."""


_COMMA_HINT = "Write numbers without commas: 0.9, not 0,9, and 1000, not 1,000."


@dataclass(frozen=True)
class Number:
    low: float
    high: float
    whole: bool = False
    except_for: float | None = None  # an end of the range that is itself refused

    @property
    def wanted(self) -> str:
        text = f"a {'whole ' if self.whole else ''}number from {self.low} to {self.high}"
        return text if self.except_for is None else f"{text}, but not {self.except_for} itself"

    def read(self, value: Any) -> float:
        if isinstance(value, tuple) or (isinstance(value, str) and "," in value):
            raise ValueError(_COMMA_HINT)
        if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
            raise ValueError
        try:
            number = float(value.replace("−", "-") if isinstance(value, str) else value)
        except (ValueError, OverflowError):
            raise ValueError from None
        if not self.low <= number <= self.high or number == self.except_for:  # NaN fails too
            raise ValueError(self._exponent_hint(number))
        if self.whole and not number.is_integer():
            raise ValueError
        return int(number) if self.whole else number

    def _exponent_hint(self, number: float) -> str:
        if self.high > 1 or not 10 <= number < math.inf:
            return ""
        digits, exponent = f"{number:e}".split("e")
        return f"Did you mean {float(digits):g}e-{int(exponent)}?"


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    @property
    def wanted(self) -> str:
        return " or ".join(f'"{option}"' for option in self.options)

    def read(self, value: Any) -> str:
        word = str(value).strip().lower()
        if word not in self.options:
            raise ValueError
        return word


class Switch:
    wanted = "True or False"

    def read(self, value: Any) -> bool:
        word = str(value).strip().lower()
        if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise ValueError
        return word in ("true", "yes", "on", "1")


@dataclass(frozen=True)
class Layers:
    most_layers: int
    most_units: int

    @property
    def wanted(self) -> str:
        return f"1 to {self.most_layers} layer sizes, each from 1 to {self.most_units}, such as (120, 120)"

    def read(self, value: Any) -> tuple[int, ...]:
        if isinstance(value, str):
            value = re.split(r"[\s,x]+", value.strip("()[], "))
        sizes = value if isinstance(value, list | tuple) else [value]
        if not 1 <= len(sizes) <= self.most_layers:
            raise ValueError
        return tuple(int(Number(1, self.most_units, whole=True).read(size)) for size in sizes)


class FileName:
    wanted = "a file, a run folder or a shipped agent's name, in quotes"

    def read(self, value: Any) -> str:
        if not isinstance(value, str | os.PathLike):
            raise ValueError
        if not str(value).isprintable():
            raise ValueError("In Python, a backslash starts an escape: write the path with / instead.")
        return str(value)


@dataclass(frozen=True)
class OrNone:
    rule: Rule

    @property
    def wanted(self) -> str:
        return f"{self.rule.wanted}, or None"

    def read(self, value: Any) -> Any:
        if value is None or (isinstance(value, str) and value.strip().lower() in ("", "none")):
            return None
        return self.rule.read(value)
