"""What a setting may be. Pydantic checks the type and the bounds; this adds hints for the slips that people make."""

import contextlib
import math
import os
import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import Field, TypeAdapter, ValidationError

_BOUNDS = {"ge": "from", "gt": "from", "le": "to", "lt": "to"}
_TYPES_IN_WORDS = {
    int: "a whole number",
    float: "a number",
    int | float: "a number",
    bool: "True or False",
    str: "text, in quotes",
}
_MOST_LAYERS = 8


class Limits:
    """A type with bounds, named as in pydantic: `ge` is at least, `gt` above, `le` at most, `lt` below."""

    def __init__(self, kind: Any, **bounds: float) -> None:
        self._may_be_none = get_origin(kind) in (Union, UnionType) and NoneType in get_args(kind)
        if self._may_be_none and len(get_args(kind)) == 2:
            (kind,) = set(get_args(kind)) - {NoneType}
        self.kind = kind
        self._bounds = bounds
        self.is_layers = kind == tuple[int, ...] and bool(bounds)  # the bounds are then those of each layer's size
        checked: Any = Annotated[int if self.is_layers else kind, Field(**bounds)]  # type: ignore[call-overload]
        if self.is_layers:
            checked = Annotated[tuple[checked, ...], Field(min_length=1, max_length=_MOST_LAYERS)]
        self._adapter = TypeAdapter(checked)

    @property
    def wanted(self) -> str:
        """The limits in words that complete "it must be …"."""
        if self.is_layers:
            text = f"1 to {_MOST_LAYERS} layer sizes, each{self._span()}, such as (120, 120)"
        elif get_origin(self.kind) is Literal:
            text = " or ".join(f'"{option}"' for option in get_args(self.kind))
        else:
            text = _TYPES_IN_WORDS.get(self.kind, f"of the type {self.kind}") + self._span()
        return f"{text}, or None" if self._may_be_none else text

    def read(self, value: Any) -> Any:
        """The clean value of a constant, a flag's text or a saved value. A ValueError's text, if any, is a hint."""
        if self._may_be_none and str(value).strip().lower() in ("", "none"):
            return None
        value = self._tidied(value)
        try:
            return self._adapter.validate_python(value)
        except ValidationError:
            is_share = self._bounds.get("le", math.inf) <= 1
            if is_share and isinstance(value, float) and 10 <= value < math.inf:  # 5e4 for 5e-4
                digits, exponent = f"{value:e}".split("e")
                raise ValueError(f"Did you mean {float(digits):g}e-{int(exponent)}?") from None
            raise ValueError from None

    def _span(self) -> str:
        """As in " from 0 to 1, but not 1 itself"."""
        ends = [f" {word} {self._bounds[name]}" for name, word in _BOUNDS.items() if name in self._bounds]
        excluded = [f", but not {end} itself" for name, end in self._bounds.items() if name in ("gt", "lt")]
        return "".join(ends + excluded)

    def _tidied(self, value: Any) -> Any:
        """The value as it was surely meant, such as 1000 for "1e3", for pydantic to judge."""
        if get_origin(self.kind) is tuple:
            return [_number(part, whole=True) if self.is_layers else part for part in _parts_of(value)]
        if isinstance(value, tuple) and len(value) == 1:  # a stray comma, as in `0.9,`
            value = value[0]
        if self.kind == int | float:  # a constant of the user's: a count must stay whole, and a reward need not
            number = _number(value, whole=False)
            return int(number) if number.is_integer() else number
        if self.kind in (int, float):
            return _number(value, whole=self.kind is int)
        if self.kind is bool or (get_origin(self.kind) is Literal and isinstance(value, str)):
            word = str(value).strip().lower()
            options = {str(option).lower(): option for option in get_args(self.kind)}
            return options.get(word, word)
        if isinstance(value, str | os.PathLike):
            value = str(value)
            if not value.isprintable():
                raise ValueError("In Python, a backslash starts an escape: write the path with / instead.")
        return value


def _parts_of(value: object) -> list[object]:
    """The items of a tuple, which may be written as (64, 32), as "64x32" or, if there is one, as 64."""
    if isinstance(value, list | tuple):
        return list(value)
    if not isinstance(value, str):
        return [value]
    if found := re.search(r"\b1,(\d{3})\b", value):
        raise ValueError(f"{found[0]} can be read in two ways: write 1{found[1]}, or 1x{int(found[1])} for two.")
    return list(re.split(r"[\s,x]+", value.strip("()[], ")))


def _number(value: object, whole: bool) -> float:
    """A finite number. Text that means different numbers in different countries is refused, with a hint."""
    text = str(value).strip().replace("−", "-")
    if "," in text:
        raise ValueError("Write numbers without commas: 0.9, not 0,9, and 1000, not 1,000.")
    if whole and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", text):
        raise ValueError(f"{text} can be read in two ways: write {text.replace('.', '')} or {text.split('.')[0]}.")
    with contextlib.suppress(ValueError):  # Python's own text would pass for a hint
        number = float(text)
        if math.isfinite(number):
            return number
    raise ValueError
