"""The one way to bring in other code: a file with an agent class, and perhaps a Game and constants."""

import argparse
import atexit
import contextlib
import dataclasses
import functools
import importlib
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin, get_type_hints

from snakekit.console import Parser, UserError, command_line
from snakekit.learning.agent import BaseAgent
from snakekit.settings import Checked, setting
from snakekit.source import Files, constant_in, own_files, parsed

Count = Annotated[int, {"ge": 1}]  # limits for a variant's own constant, as in `SYNC_EVERY: Count = 500`
Share = Annotated[float, {"ge": 0, "le": 1}]

CODE_FOLDER = "code"
_PROJECT = Path(__file__).resolve().parents[1]
_SHIPPED = _PROJECT / "variants"
_PREFIX = "variant/"  # of a variant's files in a copy of the code, since it may be called DQN.py too
# Names that the commands use themselves. A variant's constant of such a name stays a plain constant.
_OTHER_FLAGS = {"out", "resume", "help", "json", "jobs", "seeds", "trials", "seconds", "vary", "settings", "cluster"}
_OTHER_FLAGS |= {"name", "run", "kind", "command", "agent", "agents", "saved_code", "tensorboard"}

_classes: dict[Any, Any] = {}


def shipped_names() -> list[str]:
    return sorted(file.stem for file in _SHIPPED.glob("[!_]*.py"))


@dataclasses.dataclass(frozen=True, kw_only=True)
class WithVariant(Checked):
    """Settings with a `variant` field. Naming one gives a subclass that has its defaults, constants and classes."""

    agent_class: ClassVar[Any] = None
    _game: ClassVar[Any] = None
    _plain: ClassVar[Any] = None  # in such a subclass: the class that it was made from
    _name: ClassVar[str | None] = None
    _main_file: ClassVar[str] = ""
    _is_saved_code: ClassVar[bool] = False
    _code: ClassVar[Files]

    def __new__(cls, **values: Any) -> Self:
        name = cls.read_one("variant", values.get("variant", cls.default_of("variant")))
        kind = cls if name == cls._name else cls.with_variant(name)
        return object.__new__(kind) if issubclass(kind, cls) else kind(**values)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variant", self._name)
        super().__post_init__()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker may have no access to the variant's file, so that travels along."""
        return _rebuilt, (self._plain or type(self), self.values(), self._main_file, self._plain and self.code())

    def but(self, **changes: Any) -> Self:
        if changes.get("variant", self._name) == self._name:
            return super().but(**changes)
        kind = self.with_variant(changes["variant"])
        chosen = {name: getattr(self, name) for name in self.unlike_constants() if name in kind.names()}
        return kind(**chosen | changes | {"variant": kind._name})

    @functools.cached_property
    def game_class(self) -> Any:
        """The variant's Game, if it has one. Its games can read `self.settings`."""
        return self._game and type(self._game.__name__, (self._game,), {"settings": self})

    def get_state(self, game: Any) -> Any:
        raise NotImplementedError

    def state_seen_by(self, agent_class: Any, game: Any) -> Any:
        return agent_class.get_state(game)

    def new_game(self, seed: int | str | None = None) -> Any:
        raise NotImplementedError

    def first_state(self) -> Any:
        return self.get_state(self.new_game(0))

    def check_get_state(self) -> None:
        try:
            self.first_state()
        except TypeError as error:
            if "get_state() missing" not in str(error):
                raise
            raise UserError(
                "get_state must be a @staticmethod that takes only `game`, since saved agents play without a DQNAgent. "
                "Keep what it must remember on the game."
            ) from None

    def flags_for_code(self) -> list[str]:
        """What a later command needs, to run the same code."""
        if self._is_saved_code:
            return ["--saved-code"]
        return ["--variant", self._name] if self._name and self._name not in shipped_names() else []

    @classmethod
    def code(cls) -> Files:
        """The scripts, the variant and the user's modules that they import, as they were when first asked for."""
        if "_code" not in vars(cls):
            paths = cls.scripts()
            cls._code = {name: text for path in paths for name, text in own_files(path, {path.parent: ""}).items()}
        return cls._code

    @classmethod
    def with_variant(cls, name: str | None, known_as: str | None = None) -> Any:
        """The class for a shipped variant's name, or for a file, whose code this runs."""
        plain = cls._plain or cls
        if not (name := plain.read_one("variant", name)):
            return plain
        shipped = _SHIPPED / f"{name.lower().replace('-', '_')}.py"
        path = (shipped if shipped.stem in shipped_names() and "." not in name else Path(name).expanduser()).resolve()
        if not (path.is_file() and path.suffix.lower() == ".py"):
            raise UserError(f"There is no variant {name}. Name a .py file, or one of: {', '.join(shipped_names())}.")
        name = known_as or (path.stem if path.parent == _SHIPPED else Path(name).as_posix())
        roots = {path.parent: _PREFIX} | {_PROJECT: ""}
        files = own_files(path, roots)
        return _class_for(plain, name, path, list(roots), roots[path.parent] + path.name, {**plain.code(), **files})

    @classmethod
    def with_saved_code(cls, folder: Path, name: str | None, main_file: str, with_game: bool = True) -> Any:
        """The class for the copy of the code in a run folder, which this runs. snakeClass.py stays the present one."""
        plain, code = cls._plain or cls, (folder / CODE_FOLDER).resolve()
        files = read_copy(folder)
        if (main_file := main_file or "DQN.py") not in files:
            raise UserError(f"{folder} has no copy of its code. Leave out --saved-code, or give --variant FILE.py.")
        files |= {file: text for file, text in plain.code().items() if file == "snakeClass.py"}
        kind = _class_for(plain, name, code / main_file, [code / _PREFIX, code], main_file, files, with_game)
        kind._is_saved_code = True
        return kind

    @classmethod
    def has_game(cls) -> bool:
        return cls._game is not None

    @classmethod
    def variant_name(cls) -> str | None:
        return cls._name

    @classmethod
    def main_file(cls) -> str:
        """The variant's own file, among those of `code`."""
        return cls._main_file

    @classmethod
    def for_saved(cls, values: dict[str, Any], path: Path) -> Any:
        name = values.get("variant", cls.default_of("variant"))
        if cls._plain or not name:
            return cls
        if name in shipped_names() or name == cls.read_one("variant", cls.default_of("variant")):
            return cls.with_variant(name)
        raise UserError(
            f"{path} names the variant {name}, and code runs only when you ask for it. "
            f"Add {command_line('--variant', name)}, or, to resume with the run's own copy, --saved-code."
        )

    @classmethod
    def asked_for_in(cls, arguments: Sequence[str] | None) -> argparse.Namespace:
        """The flags that decide which other flags there are."""
        parser = Parser(add_help=False)
        parser.add_argument("--variant", default=argparse.SUPPRESS)
        parser.add_argument("--vary", action="append", default=[])
        parser.add_argument("--resume", type=Path)
        parser.add_argument("--saved-code", action="store_true")
        return parser.parse_known_args(arguments)[0]


def read_copy(folder: Path) -> dict[str, bytes]:
    code = folder / CODE_FOLDER
    return {file.relative_to(code).as_posix(): file.read_bytes() for file in code.rglob("*.py") if file.name[0] != "."}


def write_copy(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (file := folder / CODE_FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


def _rebuilt(plain: Any, values: dict[str, Any], main_file: str, files: Files | None) -> Any:
    if not files:
        return plain(**values)
    kind = _classes.get(_key(plain, values["variant"], files, True))
    if not kind:
        atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp()), ignore_errors=True)
        write_copy(folder, files)
        kind = plain.with_saved_code(folder, values["variant"], main_file)
    return kind(**values)


def _key(plain: Any, name: str | None, files: Files, with_game: bool) -> Any:
    return plain, name, with_game, *sorted(files.items())


def _class_for(
    plain: Any, name: str | None, path: Path, roots: list[Path], main_file: str, files: Files, with_game: bool = True
) -> Any:
    if (key := _key(plain, name, files, with_game)) in _classes:
        return _classes[key]
    module = ModuleType(f"{path.stem}_{len(_classes)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with _importing_from(roots, files) as imported:
        _run_file(path, module)
    own = _classes_defined_in(module)
    agent = _the_one([kind for kind in own if issubclass(kind, BaseAgent)], path, "agent")
    games = [kind for kind in own if hasattr(kind, "step") and hasattr(kind, "danger")]
    if not agent:
        raise UserError(f"{path} defines no agent class. Add one, as in: class MyAgent(DQNAgent): ...")
    parents = [imported.get(kind.__module__) or sys.modules[kind.__module__] for kind in reversed(agent.__mro__[1:])]
    scripts = [sys.modules.get(base.__module__) for base in plain.__mro__]
    fields: dict[str, tuple[Any, Any]] = {}
    for source in [*parents, module]:
        if source not in scripts and not source.__name__.startswith(("snakekit", "builtins")):
            fields |= _fields_of(source, plain)
    fields["variant"] = str | None, setting(name)
    space = {"_plain": plain, "_name": name, "_main_file": main_file, "_code": files, "__module__": module.__name__}
    space |= {"agent_class": agent, "_game": _the_one(games, path, "Game") if with_game else None}
    space |= {"__annotations__": {field: kind for field, (kind, _) in fields.items()}}
    made = type(plain.__name__, (plain,), space | {field: default for field, (_, default) in fields.items()})
    return _classes.setdefault(key, dataclasses.dataclass(frozen=True, kw_only=True)(made))


@contextlib.contextmanager
def _importing_from(roots: list[Path], files: Files) -> Iterator[dict[str, Any]]:
    """Two variants may each have a helper of one name, or a DQN.py. So theirs are imported anew, and then set aside."""
    tops = {name.removeprefix(_PREFIX).split("/")[0].removesuffix(".py") for name in files} - {"snakeClass"}
    if not any((root / "DQN.py").exists() for root in roots if root != _PROJECT):
        tops.discard("DQN")

    def take_out() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in tops}

    before, path, no_bytecode, imported = take_out(), sys.path, sys.dont_write_bytecode, dict[str, Any]()
    sys.path, sys.dont_write_bytecode = [*map(str, roots), *path], True
    importlib.invalidate_caches()
    try:
        yield imported
    finally:
        imported |= take_out()
        sys.modules |= before
        sys.path, sys.dont_write_bytecode = path, no_bytecode


def _run_file(path: Path, module: ModuleType) -> None:
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise UserError(f"{error.filename}, line {error.lineno}: {error.msg}. Fix that line.") from None
    except (Exception, SystemExit) as error:
        steps = traceback.extract_tb(error.__traceback__)
        last = [step for step in steps if Path(step.filename).parent == path.parent][-1]
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}".rstrip(".")
        raise UserError(f"{last.filename}, line {last.lineno}: {cause}. Fix that line.") from None


def _classes_defined_in(module: ModuleType) -> list[type]:
    return [kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__]


def _the_one(classes: list[type], path: Path, what: str) -> Any:
    if len(names := {kind.__name__ for kind in classes}) > 1:
        found = [node for node in parsed(path.read_bytes()).body if getattr(node, "name", "") in names]
        places = " and ".join(f"{vars(node)['name']} (line {node.lineno})" for node in found)
        raise UserError(f"{path} defines more than one {what} class: {places}. Give each a file of its own.")
    return classes[0] if classes else None


def _fields_of(module: Any, plain: Any) -> dict[str, tuple[Any, Any]]:
    """The type and the field of each setting that a file has a constant for, or declares in a settings class."""
    own = _classes_defined_in(module)
    declared = {name: kind for kind in own if issubclass(kind, Checked) for name in kind.names()}
    values = {name: kind.default_of(name) for name, kind in declared.items()}
    constants = filter(None, map(constant_in, parsed(Path(module.__file__).read_bytes()).body))
    values |= {name.lower(): vars(module)[name] for name in constants if name in vars(module)}
    hints, fields = get_type_hints(module, include_extras=True), {}
    for name, value in values.items():
        if owner := declared.get(name) or (name in plain.names() and plain):
            fields[name] = get_type_hints(owner)[name], setting(value, **owner.__dataclass_fields__[name].metadata)
        elif hasattr(plain, name) or name in _OTHER_FLAGS:
            continue
        elif get_origin(hint := hints.get(name.upper())) is Annotated:
            fields[name] = get_args(hint)[0], setting(value, **get_args(hint)[1])
        elif type(value) in (bool, str, float, int):
            fields[name] = hint or (int | float if type(value) is int else type(value)), setting(value)
        elif type(value) is tuple and {type(item) for item in value} in ({int}, {float}):
            fields[name] = tuple[type(value[0]), ...], setting(value)  # type: ignore[misc]
    return fields
