"""From one frozen settings class come the checks, the flags and settings.json."""

import argparse
import dataclasses
import functools
import inspect
import re
import sys
import textwrap
from collections import ChainMap
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any, Self

from snakekit.console import UserError
from snakekit.files import read_json, write_json
from snakekit.rules import Layers, Rule, Switch

SETTINGS_FILE = "settings.json"


def setting(default: Any, rule: Rule) -> Any:
    """Declare a field: the constant that is its default, and what it may be."""
    return dataclasses.field(default_factory=lambda: default, metadata={"rule": rule})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    """Base of the settings classes: an instance holds only clean values."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            written, _ = self._constant_lines().get(field.name, ("", ""))
            if re.fullmatch(r"[^\"']*\^.*", written) and value is _default(field):
                raise UserError(
                    f"{field.name.upper()} = {written} gives {value}, because ^ is no power in Python. "
                    "Use ** or the form 5e-4."
                )
            object.__setattr__(self, field.name, self.read_one(field.name, value))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def read_one(cls, name: str, value: Any) -> Any:
        rule = cls.__dataclass_fields__[name].metadata["rule"]
        if isinstance(value, tuple) and len(value) == 1:  # a stray comma, as in `0.9,`
            value = value[0]
        try:
            return rule.read(value)
        except ValueError as hint:
            shown = textwrap.shorten(repr(value), 80)
            message = f"{name.upper()} ({flag_of(name)}) is {shown}, but must be {rule.wanted}. {hint}"
            raise UserError(message.strip()) from None

    def values(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def but(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)

    def unlike_constants(self) -> list[str]:
        """The names whose constants say something else."""
        edited = []
        for field in dataclasses.fields(self):
            try:
                if self.read_one(field.name, _default(field)) != getattr(self, field.name):
                    edited.append(field.name)
            except UserError:
                edited.append(field.name)
        return edited

    def save(self, path: Path) -> None:
        write_json(path, self.values())

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_json(path)
        try:
            if odd := sorted(saved.keys() ^ set(cls.names())):
                raise UserError(f"it and the scripts disagree on whether there is a setting {odd[0]!r}.")
            return cls(**saved)
        except UserError as error:
            raise UserError(f"Cannot use {path}: {error} Mend the file, or start a new run.") from None

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser, names: Container[str]) -> None:
        """A flag for each of these settings. Its help is the comment beside the constant."""
        group = parser.add_argument_group("settings (each flag overrides the constant of the same name)")
        for field in dataclasses.fields(cls):
            if field.name not in names:
                continue
            rule = field.metadata["rule"]
            _, comment = cls._constant_lines().get(field.name, ("", rule.wanted))
            how: dict[str, Any] = {"metavar": "X"}
            if isinstance(rule, Switch):
                how = {"action": argparse.BooleanOptionalAction}
            elif isinstance(rule, Layers):
                how = {"nargs": "+", "metavar": "N"}
            text = f"{comment} [{_default(field)}]".replace("%", "%%")
            group.add_argument(flag_of(field.name), default=argparse.SUPPRESS, help=text, **how)

    @classmethod
    def given_in(cls, flags: argparse.Namespace) -> dict[str, Any]:
        """The settings that were given as flags, checked."""
        given = {name: value for name, value in vars(flags).items() if name in cls.names()}
        return {
            name: cls.read_one(name, " ".join(value) if isinstance(value, list) else value)
            for name, value in given.items()
        }

    @classmethod
    def _constant_lines(cls) -> Mapping[str, tuple[str, str]]:
        """For each constant in this class's scripts: what was typed, and the comment beside it."""
        return ChainMap(*(_constants_in(base.__module__) for base in cls.__mro__))


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def show(value: Any) -> str:
    """A setting's value as short text, which its rule reads back."""
    if isinstance(value, tuple | list):
        return "x".join(str(size) for size in value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def describe(values: dict[str, Any], width: int = 100) -> str:
    """`NAME=value` for each setting, in lines of at most `width` characters."""
    pairs = "  ".join(f"{name.upper()}={show(value)}" for name, value in values.items())
    return textwrap.fill(pairs, width, break_long_words=False, break_on_hyphens=False)


def _default(field: dataclasses.Field[Any]) -> Any:
    assert callable(field.default_factory), f"declare {field.name} with setting(CONSTANT, rule)"
    return field.default_factory()


@functools.cache
def _constants_in(module: str) -> dict[str, tuple[str, str]]:
    try:
        source = inspect.getsource(sys.modules[module])
    except (OSError, TypeError, KeyError):
        return {}
    found = re.findall(r"^([A-Z_]+) *=([^#\n]*)#?(.*)$", source, re.MULTILINE)
    return {name.lower(): (typed.strip(), comment.strip()) for name, typed, comment in found}
