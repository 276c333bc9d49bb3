"""From one frozen settings class come the checks, the flags and settings.json."""

import argparse
import dataclasses
import functools
import json
import re
import sys
import textwrap
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, get_type_hints

from snakekit.settings.limits import Limits
from snakekit.settings.source_lines import ConstantLine, constant_lines
from snakekit.storage.files import from_json, read_json, read_text, write_json
from snakekit.storage.migrations import upgraded_settings
from snakekit.system.console import UserError, say

SETTINGS_FILE = "settings.json"
_KIT = Path(__file__).resolve().parents[1]


def setting(default: Any, **bounds: float) -> Any:
    """Declare a field of a settings class: the constant that is its default, and its limits.

    `ge` is at least, `gt` above, `le` at most, and `lt` below, as in `dropout: float = setting(DROPOUT, ge=0, lt=1)`.
    """
    return dataclasses.field(default_factory=lambda: default, metadata=bounds)


class _Script(NamedTuple):
    file: Path
    content: bytes  # as Python loaded it


@dataclasses.dataclass(frozen=True, kw_only=True)
class Checked:
    """Base of the settings classes. An instance holds only clean values: a faulty one is a UserError."""

    _script: ClassVar[_Script | None] = None  # where the class is written

    def __init_subclass__(cls, constants: Mapping[str, Any] | None = None) -> None:
        """Note the script's text, and tie each default to its constant, so that `DQN.GAMMA = 0.5` works later too.

        `constants` are the script's globals, if the class statement hands them over.
        """
        constants = constants or sys._getframe(1).f_globals  # under a profiler, sys.modules has another __main__
        if constants.get("__name__") != cls.__module__:
            constants = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        file = Path(constants.get("__file__") or "")
        cls._script = _Script(file.resolve(), file.read_bytes()) if file.is_file() else None
        for name, field in vars(cls).items():
            if isinstance(field, dataclasses.Field) and constants.get(name.upper(), field) is _default(field):
                field.default_factory = functools.partial(constants.get, name.upper())

    def __post_init__(self) -> None:
        """Replace each value by its clean form, or refuse it."""
        for name in self.names():
            value = getattr(self, name)
            if value is self.default_of(name) and name in self._constant_lines():
                value = _as_typed(name, value, self._constant_lines()[name])
            object.__setattr__(self, name, self.read_one(name, value))

    @classmethod
    def names(cls) -> list[str]:
        """Those of all the settings, in lower case."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def plain_constants(cls) -> list[str]:
        """The scripts' constants that are no settings, such as the colours, in lower case."""
        return [name for name in cls._constant_lines() if name not in cls.names()]

    @classmethod
    def default_of(cls, name: str) -> Any:
        """The present value of the setting's constant, not yet checked."""
        return _default(cls.__dataclass_fields__[name])

    @classmethod
    def bounds_of(cls, name: str) -> Mapping[str, float]:
        """The limits that `setting` was given."""
        return cls.__dataclass_fields__[name].metadata

    @classmethod
    def scripts(cls) -> dict[Path, bytes]:
        """The user's files that declare these settings, as Python loaded them. A subclass's file comes first."""
        scripts = [vars(base).get("_script") for base in cls.__mro__]
        return {script.file: script.content for script in scripts if script and _KIT not in script.file.parents}

    @classmethod
    def stale_script(cls) -> Path | None:
        """A file of these settings that was edited after Python loaded it, as happens in a notebook."""
        for file, content in cls.scripts().items():
            if file.is_file() and file.read_bytes() != content:
                return file
        return None

    @classmethod
    def for_saved(cls, values: dict[str, Any], path: Path) -> type[Self]:
        """The class that reads these saved values. A subclass may choose another than itself."""
        return cls

    @classmethod
    def read_one(cls, name: str, value: Any) -> Any:
        """The clean value of one setting, from a constant, a flag's text or a file. A faulty one is a UserError."""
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
        """Every setting by its name."""
        return dataclasses.asdict(self)

    def but(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)

    def unlike_constants(self) -> list[str]:
        """The names of the settings whose constants say something else, as after a flag."""
        return [name for name in self.names() if not self._is_like_constant(name)]

    def save(self, path: Path) -> None:
        """Write them as a settings.json, which `load` reads."""
        write_json(path, self.values())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The settings of a saved run. One that the scripts have gained since then takes its default."""
        values = upgraded_settings(read_json(path))
        kind = cls.for_saved(values, path)
        if gone := ", ".join(repr(name) for name in values if name not in kind.names()):
            raise UserError(
                f"Cannot use {path}: the scripts have no setting {gone}. "
                "Put that constant back, or add --saved-code. If the file was edited, undo that."
            )
        settings = kind(**kind._checked(values, path))
        for name in kind.names():
            if name not in values:
                say(f"{path} has no {name.upper()}, so it takes its default, {show(getattr(settings, name))}.")
        return settings

    @classmethod
    def read_file(cls, path: Path) -> dict[str, Any]:
        """The values in a settings file, which may be written by hand and name only some."""
        values = _read_object(path)
        if "format_version" in values:
            values = upgraded_settings(from_json(json.dumps(values), path))
        values = {name.lower().replace("-", "_"): value for name, value in values.items()}
        return cls.for_saved(values, path)._checked(values, path)

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser, names: Container[str]) -> None:
        """Add a flag for each of these settings. Its help is the comment beside the constant."""
        group = parser.add_argument_group("settings (each flag overrides the constant of the same name)")
        for name in [name for name in cls.names() if name in names]:
            limits = cls._limits(name)
            how: dict[str, Any] = {"metavar": "X"}
            if limits.kind is bool:
                how = {"action": argparse.BooleanOptionalAction}
            elif limits.is_layers:
                how = {"nargs": "+", "metavar": "N"}
            line = cls._constant_lines().get(name)
            meaning = line.comment if line and line.comment else limits.wanted
            text = f"{meaning} [{cls.default_of(name)}]".replace("%", "%%")
            group.add_argument(flag_of(name), default=argparse.SUPPRESS, help=text, **how)

    @classmethod
    def given_in(cls, flags: argparse.Namespace) -> dict[str, Any]:
        """The clean values of those settings that the command line names."""
        given = {}
        for name, value in vars(flags).items():
            if name in cls.names():
                is_layers = isinstance(value, list)
                given[name] = cls.read_one(name, " ".join(value) if is_layers else value)
        return given

    def _is_like_constant(self, name: str) -> bool:
        try:
            return self.read_one(name, self.default_of(name)) == getattr(self, name)
        except UserError:  # a flag may stand in for a faulty constant
            return False

    @classmethod
    def _checked(cls, values: dict[str, Any], path: Path) -> dict[str, Any]:
        try:
            return {name: cls.read_one(name, value) for name, value in values.items()}
        except UserError as error:
            raise UserError(f"Cannot use {path}: {error} Fix the file, or start a new run.") from None

    @classmethod
    @functools.cache
    def _limits(cls, name: str) -> Limits:
        """Made once for each setting, since pydantic takes a while to build a check."""
        return Limits(get_type_hints(cls)[name], **cls.bounds_of(name))

    @classmethod
    @functools.cache
    def _constant_lines(cls) -> dict[str, ConstantLine]:
        """By the name of the setting. Where two scripts have the constant, the subclass's line counts."""
        lines: dict[str, ConstantLine] = {}
        for script in reversed(cls.scripts().values()):
            lines |= {name.lower(): line for name, line in constant_lines(script).items()}
        return lines


def flag_of(name: str) -> str:
    """`--learning-rate` for `learning_rate`."""
    return "--" + name.replace("_", "-")


def show(value: object) -> str:
    """A setting's value as short text, which its limits read back."""
    if isinstance(value, tuple | list):
        return "x".join(str(size) for size in value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def describe(values: Mapping[str, object], width: int = 100) -> str:
    """Settings as `GAMMA=0.9  GAMES=150`, in lines of at most so many letters."""
    pairs = "  ".join(f"{name.upper()}={show(value)}" for name, value in values.items())
    return textwrap.fill(pairs, width, break_long_words=False, break_on_hyphens=False)


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default


def _as_typed(name: str, value: object, line: ConstantLine) -> object:
    """What to check in place of a constant's value. Two slips give a legal one, and show only in how it was typed."""
    if line.has_caret:
        raise UserError(f"{name.upper()} = {line.typed} gives {value}, because ^ is no power. Use ** or 5e-4.")
    may_mean_thousands = re.fullmatch(r"\d+\.\d{3}", line.typed) and float(line.typed) == value  # as 200.000 does
    return line.typed if may_mean_thousands else value


def _read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a file that a person may have written, or a UserError with the line at fault."""
    try:
        values = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        line = error.lineno
        cause = error.msg
        if comma := re.search(r",\s*[}\]]", error.doc):
            line = error.doc.count("\n", 0, comma.start()) + 1
            cause = "JSON allows no comma before a closing bracket"
        raise UserError(f"{path}, line {line}: {cause}. Fix that line.") from None
    if not isinstance(values, dict):
        raise UserError(f'{path} must hold names with values, such as {{"gamma": 0.5}}.')
    return values
