"""The one way to bring in other code: a file with an agent class, and perhaps a Game and constants."""

import argparse
import atexit
import dataclasses
import functools
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from snakekit.agent.base import BaseAgent
from snakekit.agent.only_settings import with_only_settings
from snakekit.settings.checked import Checked, setting
from snakekit.system.console import Parser, UserError, command_line
from snakekit.user_code import source
from snakekit.user_code.loading import OwnModules, classes_defined_in, run_file, the_one

Count = Annotated[int, {"ge": 1}]  # limits for a variant's own constant, as in `SYNC_EVERY: Count = 500`
Share = Annotated[float, {"ge": 0, "le": 1}]

_PROJECT = Path(__file__).resolve().parents[2]
_SHIPPED = _PROJECT / "variants"
_PREFIX = "variant/"  # of a variant's files in a copy of the code, since it may be called DQN.py too
# Names that the commands use themselves. A variant's constant of such a name stays a plain constant.
_OTHER_FLAGS = {"out", "resume", "help", "json", "jobs", "seeds", "trials", "seconds", "vary", "settings", "cluster"}
_OTHER_FLAGS |= {"name", "run", "kind", "command", "agent", "agents", "saved_code", "tensorboard"}

S = TypeVar("S", bound="WithVariant")
_Fields = dict[str, tuple[object, object]]  # the type and the field of each setting


@dataclasses.dataclass(frozen=True)
class _Origin:
    """All that a settings class was made from. It can be sent to a worker, which may not have the files."""

    plain: Any = None  # the scripts' own settings class
    name: str | None = None
    main_file: str = ""
    files: frozenset[tuple[str, bytes]] = frozenset()
    is_saved_code: bool = False


_classes: dict[_Origin, Any] = {}


def shipped_names() -> list[str]:
    return sorted(file.stem for file in _SHIPPED.glob("[!_]*.py"))


@dataclasses.dataclass(frozen=True, kw_only=True)
class WithVariant(Checked):
    """Settings with a `variant` field. Naming one gives a subclass that has its defaults, constants and classes."""

    agent_class: ClassVar[Any] = None
    own_game: ClassVar[type | None] = None
    _origin: ClassVar[_Origin] = _Origin()

    if TYPE_CHECKING:  # what the plumbing uses of the scripts' Settings
        games: int
        display: bool
        speed: float
        weights: str | None
        warm_up_games: int | None
        variant: str | None
        learning_rate: float
        gamma: float
        food_reward: float
        crash_reward: float
        output_activation: str
        replay_samples: int

        def epsilon(self, games_finished: int) -> float: ...
        def get_state(self, game: Any) -> Any: ...
        def new_game(self, seed: int | str | None = None) -> Any: ...

    def __new__(cls, **values: Any) -> Self:
        name = cls.read_one("variant", values.get("variant", cls.default_of("variant")))
        kind = cls if name == cls.variant_name() else cls.with_variant(name)
        return object.__new__(kind) if issubclass(kind, cls) else kind(**values)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variant", self.variant_name())
        super().__post_init__()

    def __reduce__(self) -> tuple:
        return _rebuilt, (self._origin if self._origin.plain else _Origin(type(self)), self.values())

    def but(self, **changes: Any) -> Self:
        if changes.get("variant", self.variant_name()) == self.variant_name():
            return super().but(**changes)
        kind = self.with_variant(changes["variant"])
        chosen = {name: getattr(self, name) for name in self.unlike_constants() if name in kind.names()}
        return kind(**chosen | changes | {"variant": kind.variant_name()})

    @functools.cached_property
    def game_class(self) -> Any:
        return self.own_game and type(self.own_game.__name__, (self.own_game,), {"settings": self})

    def state_seen_by(self, agent_class: type, game: object) -> np.ndarray:
        """What `get_state` gives, as a static method or as one that reads `self.settings`. This builds no network."""
        return with_only_settings(agent_class, self).get_state(game)

    def first_state(self) -> np.ndarray:
        return self.get_state(self.new_game(0))

    def check_get_state(self) -> None:
        try:
            self.first_state()
        except TypeError as error:
            if not any(words in str(error) for words in ("get_state() missing", "get_state() takes")):
                raise
            raise UserError(f"{error}. Write get_state(self, game), or get_state(game) under @staticmethod.") from None

    def flags_for_code(self) -> list[str]:
        if self._origin.is_saved_code:
            return ["--saved-code"]
        name = self.variant_name()
        return ["--variant", name] if name and name not in shipped_names() else []

    @classmethod
    @functools.cache
    def code(cls) -> source.Files:
        if cls._origin.files:
            return dict(sorted(cls._origin.files))
        return dict(file for path in cls.scripts() for file in source.own_files(path, {path.parent: ""}).items())

    @classmethod
    @functools.cache
    def fingerprint(cls) -> str:
        return source.fingerprint(cls.code(), cls.names())

    @classmethod
    def changes_since(cls, folder: Path) -> list[str]:
        then, now = (source.meaning(files, cls.names()) for files in (source.read_copy(folder), cls.code()))
        return [name for name in now | then if then and then.get(name) != now.get(name)]

    @classmethod
    def variant_name(cls) -> str | None:
        return cls._origin.name

    @classmethod
    def main_file(cls) -> str:
        return cls._origin.main_file

    @classmethod
    def with_variant(cls, name: str | None, known_as: str | None = None) -> Any:
        plain = cls._origin.plain or cls
        name = plain.read_one("variant", name)
        if not name:
            return plain
        shipped = name.lower().replace("-", "_")
        path = _SHIPPED / f"{shipped}.py" if shipped in shipped_names() else Path(name).expanduser().resolve()
        if not (path.is_file() and path.suffix.lower() == ".py"):
            raise UserError(f"There is no variant {name}. Name a .py file, or one of: {', '.join(shipped_names())}.")
        name = known_as or (path.stem if path.parent == _SHIPPED else Path(name).as_posix())
        roots = {path.parent: _PREFIX} | {_PROJECT: ""}
        files = {**plain.code(), **source.own_files(path, roots)}
        origin = _Origin(plain, name, roots[path.parent] + path.name, frozenset(files.items()))
        return _class_for(origin, path, list(roots))

    @classmethod
    def with_saved_code(cls, folder: Path, name: str | None, main_file: str) -> Any:
        files = source.read_copy(folder)
        main_file = main_file or "DQN.py"
        if main_file not in files or not _script_in(files):
            raise UserError(f"{folder} has no copy of its code. Leave out --saved-code, or give --variant FILE.py.")
        origin = _Origin(cls._origin.plain or cls, name, main_file, frozenset(files.items()), is_saved_code=True)
        return _class_for_copy(origin, folder)

    @classmethod
    def for_saved(cls, values: dict[str, Any], path: Path) -> Any:
        name = values.get("variant", cls.default_of("variant"))
        if cls._origin.plain or not name:
            return cls
        if name in shipped_names() or name == cls.read_one("variant", cls.default_of("variant")):
            return cls.with_variant(name)
        advice = f"Add {command_line('--variant', name)}, or, to resume with the run's own copy, --saved-code."
        raise UserError(f"{path} names the variant {name}, and code runs only when you ask for it. {advice}")

    @classmethod
    def asked_for_in(cls, arguments: Sequence[str] | None) -> argparse.Namespace:
        """The flags that decide which other flags there are."""
        parser = Parser(add_help=False)
        parser.add_argument("--variant", default=argparse.SUPPRESS)
        parser.add_argument("--vary", action="append", default=[])
        parser.add_argument("--resume", type=Path)
        parser.add_argument("--saved-code", action="store_true")
        return parser.parse_known_args(arguments)[0]


def _rebuilt(origin: _Origin, values: dict[str, Any]) -> WithVariant:
    if origin.files and origin not in _classes:
        folder = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        source.write_copy(folder, dict(origin.files))
        _class_for_copy(origin, folder)
    return _classes.get(origin, origin.plain)(**values)


def _script_in(files: source.Files) -> str | None:
    """A student may have trained with a copy of snakeClass.py under another name."""
    renamed = (name for name, content in files.items() if b"kit.WithVariant" in content)
    return "snakeClass.py" if "snakeClass.py" in files else next(renamed, None)


def _class_for_copy(origin: _Origin, folder: Path) -> Any:
    code = (folder / source.CODE_FOLDER).resolve()
    return _class_for(origin, code / origin.main_file, [code / _PREFIX, code])


def _class_for(origin: _Origin, path: Path, roots: list[Path]) -> Any:
    """`path` is the main file. Its imports are looked for in `roots`, of which the last has the scripts."""
    if origin in _classes:
        return _classes[origin]
    own_modules = {name.removeprefix(_PREFIX) for name, _ in origin.files}
    base = origin.plain
    if origin.is_saved_code:
        with OwnModules(own_modules, roots[-1:]).in_place():
            script = run_file(roots[-1] / str(_script_in(dict(origin.files))))
        base = _subclass((script.Settings, base), {}, __module__=script.__name__)  # the present loop may need more
    else:
        own_modules.discard("snakeClass.py")
        if not any((root / "DQN.py").exists() for root in roots if root != _PROJECT):
            own_modules.discard("DQN.py")
    helpers = OwnModules(own_modules, roots)
    with helpers.in_place():
        if origin.is_saved_code:
            sys.modules["snakeClass"] = script
        if origin.name or origin.main_file != "DQN.py":
            module = run_file(path)
            helpers.serve(module)
            members, fields = _parts_of_variant(module, path, base)
        else:
            members = {"agent_class": _agent_among(list(vars(script).values()), path), "__module__": script.__name__}
            fields = {}
    fields["variant"] = str | None, setting(origin.name)
    _classes[origin] = _subclass((base,), fields, _origin=origin, **members)
    return _classes[origin]


def _subclass(bases: tuple[type, ...], fields: _Fields, **members: object) -> type:
    listed = [(name, kind, field) for name, (kind, field) in fields.items()]
    name = bases[-1].__name__
    return dataclasses.make_dataclass(name, listed, bases=bases, namespace=members, frozen=True, kw_only=True)


def _agent_among(things: Sequence[object], path: Path) -> type:
    agents = [kind for kind in things if isinstance(kind, type) and issubclass(kind, BaseAgent)]
    if agent := the_one(agents, path, "agent"):
        return agent
    raise UserError(f"{path} defines no agent class. Add one, as in: class MyAgent(DQNAgent): ...")


def _parts_of_variant(module: ModuleType, path: Path, base: type[Checked]) -> tuple[dict[str, object], _Fields]:
    classes = classes_defined_in(module)
    agent = _agent_among(classes, path)
    game = the_one([kind for kind in classes if hasattr(kind, "step") and hasattr(kind, "danger")], path, "Game")
    fields: _Fields = {}
    for parent in reversed(agent.__mro__[1:]):
        if not parent.__module__.startswith(("snakekit", "builtins")):
            home = sys.modules[parent.__module__]
            if Path(str(home.__file__)).resolve() not in base.scripts():
                fields |= _fields_of(home, base)
    return {"agent_class": agent, "own_game": game, "__module__": module.__name__}, fields | _fields_of(module, base)


def _fields_of(module: ModuleType, base: type[Checked]) -> _Fields:
    owners = dict.fromkeys(base.names(), base)
    values: dict[str, Any] = {}
    for kind in classes_defined_in(module):
        if issubclass(kind, Checked):
            owners |= dict.fromkeys(kind.names(), kind)
            values |= {name: kind.default_of(name) for name in kind.names()}
    constants = map(source.constant_in, source.parsed(Path(str(module.__file__)).read_bytes()).body)
    values |= {name.lower(): vars(module)[name] for name in constants if name and name in vars(module)}
    hints = get_type_hints(module, include_extras=True)
    fields: _Fields = {}
    for name, value in values.items():
        hint = hints.get(name.upper())
        if name in owners:
            bounds = owners[name].__dataclass_fields__[name].metadata
            fields[name] = get_type_hints(owners[name])[name], setting(value, **bounds)
        elif hasattr(base, name) or name in _OTHER_FLAGS:
            continue
        elif get_origin(hint) is Annotated:
            fields[name] = get_args(hint)[0], setting(value, **get_args(hint)[1])
        elif type(value) in (bool, str, float, int):
            fields[name] = hint or (int | float if type(value) is int else type(value)), setting(value)
        elif type(value) is tuple and {type(item) for item in value} in ({int}, {float}):
            fields[name] = tuple[type(value[0]), ...], setting(value)  # type: ignore[misc]
    return fields
