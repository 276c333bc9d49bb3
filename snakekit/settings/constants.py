"""From the constants of a script or a variant to the fields of a settings class."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from snakekit.settings.checked import Checked, setting
from snakekit.settings.shipped import ShippedSettings
from snakekit.settings.source_lines import constant_lines

Count = Annotated[int, {"ge": 1}]  # limits for a constant of your own, as in `SYNC_EVERY: Count = 500`
Share = Annotated[float, {"ge": 0, "le": 1}]

# A constant of one of these names stays a plain constant: they are the commands' own flags, and methods of `Settings`.
_TAKEN = {
    "out", "resume", "help", "json", "jobs", "seeds", "trials", "seconds", "vary", "settings", "cluster", "name",
    "run", "kind", "command", "agent", "agents", "saved_code", "tensorboard", "from_game",
    "epsilon", "get_state", "new_game",
}  # fmt: skip


class Declaration(NamedTuple):
    """What `name: kind = field` says in the body of a dataclass."""

    kind: object
    field: object


def constants_of(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the constants that a file has set so far, by their names in lower case. Imported ones are none."""
    file = Path(namespace.get("__file__") or "")
    if file.is_file():
        names = list(constant_lines(file.read_bytes()))
    else:  # a script that was pasted into a notebook's cell
        names = [name.upper() for name in ShippedSettings.names()]
    return {name.lower(): namespace[name] for name in names if name in namespace}


def declarations_for(
    values: Mapping[str, Any], namespace: Mapping[str, Any], known: Sequence[type[Checked]]
) -> dict[str, Declaration]:
    """A field for each of these values that a flag can stand for, with the value as its default.

    It has the type and the limits that the first of the `known` classes gives that name. A new name has those of its
    annotation in `namespace`, or else the type of its value.
    """
    hints = _annotations_in(namespace)
    declarations = {}
    for name, value in values.items():
        owner = next((kind for kind in known if name in kind.names()), None)
        is_taken = name in _TAKEN or any(hasattr(kind, name) for kind in known)
        if owner:
            declarations[name] = Declaration(get_type_hints(owner)[name], setting(value, **owner.bounds_of(name)))
        elif not is_taken and (declaration := _new_declaration(value, hints.get(name.upper()))):
            declarations[name] = declaration
    return declarations


def _new_declaration(value: Any, hint: object) -> Declaration | None:
    """None for a value that no flag can give, such as a dict."""
    if get_origin(hint) is Annotated:
        kind, bounds = get_args(hint)[:2]
        return Declaration(kind, setting(value, **bounds))
    if type(value) is int:  # `BONUS = 1` may well be tried at 0.5
        return Declaration(hint or int | float, setting(value))
    if type(value) in (bool, str, float):
        return Declaration(hint or type(value), setting(value))
    if value is None and hint in (int | None, float | None, str | None):
        return Declaration(hint, setting(value))
    if type(value) is tuple and {type(item) for item in value} in ({int}, {float}):
        return Declaration(tuple[type(value[0]), ...], setting(value))  # type: ignore[misc]
    return None


def _annotations_in(namespace: Mapping[str, Any]) -> dict[str, object]:
    module = ModuleType("annotated")  # since Python 3.14, only a module can tell its annotations
    vars(module).update(namespace)
    return get_type_hints(module, include_extras=True)
