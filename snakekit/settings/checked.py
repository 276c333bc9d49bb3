"""From one frozen settings class come the checks, the flags and settings.json."""

import argparse
import contextlib
import dataclasses
import functools
import json
import re
import sys
import textwrap
from collections.abc import Container
from pathlib import Path
from typing import Any, ClassVar, Self, get_type_hints

from snakekit.settings.limits import Limits
from snakekit.storage.files import from_json, read_json, read_text, write_json
from snakekit.storage.migrations import upgraded_settings
from snakekit.system.console import UserError, say

SETTINGS_FILE = "settings.json"


def setting(default: Any, **bounds: float) -> Any:
    return dataclasses.field(default_factory=lambda: default, metadata=bounds)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    _script: ClassVar[tuple[Path, bytes] | None] = None  # the file of the class, as Python loaded it

    def __init_subclass__(cls) -> None:
        constants = sys._getframe(1).f_globals  # under a profiler, sys.modules has another __main__
        if constants.get("__name__") != cls.__module__:
            constants = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        file = Path(constants.get("__file__") or "")
        cls._script = (file.resolve(), file.read_bytes()) if file.is_file() else None
        for name, field in vars(cls).items():
            if isinstance(field, dataclasses.Field) and constants.get(name.upper(), field) is _default(field):
                field.default_factory = functools.partial(constants.get, name.upper())  # as DQN.GAMMA = 0.5 expects

    def __post_init__(self) -> None:
        for name in self.names():
            value = getattr(self, name)
            if value is self.default_of(name):  # two slips give a legal value, and show only in how it was typed
                typed, _ = self._constant_lines().get(name, ("", ""))
                if re.fullmatch(r"[^\"']*\^.*", typed):
                    raise UserError(f"{name.upper()} = {typed} gives {value}, because ^ is no power. Use ** or 5e-4.")
                if re.fullmatch(r"\d+\.\d{3}", typed) and float(typed) == value:
                    value = typed  # 200.000 may mean two hundred thousand
            object.__setattr__(self, name, self.read_one(name, value))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def default_of(cls, name: str) -> Any:
        return _default(cls.__dataclass_fields__[name])

    @classmethod
    def scripts(cls) -> dict[Path, bytes]:
        scripts = filter(None, (vars(base).get("_script") for base in cls.__mro__))
        return {file: content for file, content in scripts if Path(__file__).resolve().parents[1] not in file.parents}

    @classmethod
    def stale_script(cls) -> Path | None:
        """A file of these settings that was edited after Python loaded it, as happens in a notebook."""
        stale = (file for file, content in cls.scripts().items() if file.is_file() and file.read_bytes() != content)
        return next(stale, None)

    @classmethod
    def for_saved(cls, values: dict[str, Any], path: Path) -> Any:
        return cls

    @classmethod
    def read_one(cls, name: str, value: Any) -> Any:
        if name not in cls.__dataclass_fields__:
            raise UserError(f"the scripts have no setting {name!r}.")
        limits = cls._limits(name)
        try:
            return limits.read(value)
        except ValueError as hint:
            shown = textwrap.shorten(repr(value), 80)
            message = f"{name.upper()} ({flag_of(name)}) is {shown}, but must be {limits.wanted}. {hint}"
            raise UserError(message.strip()) from None

    def values(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def but(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def unlike_constants(self) -> list[str]:
        alike = []
        for name in self.names():
            with contextlib.suppress(UserError):  # a flag may stand in for a faulty constant
                if self.read_one(name, self.default_of(name)) == getattr(self, name):
                    alike.append(name)
        return [name for name in self.names() if name not in alike]

    def save(self, path: Path) -> None:
        write_json(path, self.values())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The settings of a saved run. One that the scripts have gained since then takes its default."""
        values = upgraded_settings(read_json(path))
        kind = cls.for_saved(values, path)
        settings = kind(**kind._checked(values, path))
        for name in kind.names():
            if name not in values:
                say(f"{path} has no {name.upper()}, so it takes its default, {show(getattr(settings, name))}.")
        return settings

    @classmethod
    def read_file(cls, path: Path) -> dict[str, Any]:
        """The values in a settings file, which may be written by hand and name only some."""
        try:
            values = json.loads(read_text(path))
        except json.JSONDecodeError as error:
            comma = re.search(r",\s*[}\]]", error.doc)
            line = error.doc.count("\n", 0, comma.start()) + 1 if comma else error.lineno
            cause = "JSON allows no comma before a closing bracket" if comma else error.msg
            raise UserError(f"{path}, line {line}: {cause}. Fix that line.") from None
        if not isinstance(values, dict):
            raise UserError(f'{path} must hold names with values, such as {{"gamma": 0.5}}.')
        if "format_version" in values:
            values = upgraded_settings(from_json(json.dumps(values), path))
        values = {name.lower().replace("-", "_"): value for name, value in values.items()}
        return cls.for_saved(values, path)._checked(values, path)

    @classmethod
    def _checked(cls, values: dict[str, Any], path: Path) -> dict[str, Any]:
        try:
            return {name: cls.read_one(name, value) for name, value in values.items()}
        except UserError as error:
            raise UserError(f"Cannot use {path}: {error} Fix the file, or start a new run.") from None

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser, names: Container[str]) -> None:
        group = parser.add_argument_group("settings (each flag overrides the constant of the same name)")
        for name in [name for name in cls.names() if name in names]:
            limits = cls._limits(name)
            _, comment = cls._constant_lines().get(name, ("", limits.wanted))
            how: dict[str, Any] = {"metavar": "X"}
            if limits.kind is bool:
                how = {"action": argparse.BooleanOptionalAction}
            elif limits.is_layers:
                how = {"nargs": "+", "metavar": "N"}
            text = f"{comment} [{cls.default_of(name)}]".replace("%", "%%")
            group.add_argument(flag_of(name), default=argparse.SUPPRESS, help=text, **how)

    @classmethod
    def given_in(cls, flags: argparse.Namespace) -> dict[str, Any]:
        given = {name: value for name, value in vars(flags).items() if name in cls.names()}
        layers = {name: " ".join(value) for name, value in given.items() if isinstance(value, list)}
        return {name: cls.read_one(name, value) for name, value in (given | layers).items()}

    @classmethod
    @functools.cache
    def _limits(cls, name: str) -> Limits:
        return Limits(get_type_hints(cls)[name], **cls.__dataclass_fields__[name].metadata)

    @classmethod
    @functools.cache
    def _constant_lines(cls) -> dict[str, tuple[str, str]]:
        source = b"\n".join(reversed(cls.scripts().values())).decode(errors="replace")  # a subclass's line wins
        found = re.findall(r"^([A-Z][A-Z\d_]*)(?::[^=\n]*)? *=([^#\n]*)#?(.*)$", source, re.MULTILINE)
        return {name.lower(): (typed.strip(), comment.strip()) for name, typed, comment in found}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def show(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "x".join(str(size) for size in value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def describe(values: dict[str, Any], width: int = 100) -> str:
    pairs = "  ".join(f"{name.upper()}={show(value)}" for name, value in values.items())
    return textwrap.fill(pairs, width, break_long_words=False, break_on_hyphens=False)


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default
