import dataclasses
import sys
from types import SimpleNamespace

import pytest

from snakeClass import Settings
from snakekit import setting
from snakelab import cli


@dataclasses.dataclass(frozen=True, kw_only=True)
class WithOwnConstants(Settings):
    moves: int = setting(3, le=10)
    title: str = setting("Snake")
    hint: float = setting(0.5)
    labels: bool = setting(True)
    project: str = setting("mine")
    file: int = setting(1)


@pytest.fixture(autouse=True)
def _with_own_constants(monkeypatch):
    monkeypatch.setattr(cli, "Settings", WithOwnConstants)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["check"], {"moves": None, "hint": False, "file": None}),
        (["check", "mine.py", "--hint", "--moves", "5000"], {"moves": 5000, "hint": True, "file": "mine.py"}),
        (["plot", "run"], {"title": None, "labels": None}),
        (["plot", "run", "--labels", "a", "b", "--title", "Two"], {"title": "Two", "labels": ["a", "b"]}),
        (["grade", "all.zip", "--project"], {"project": True}),
    ],
)
def test_a_constant_named_like_a_commands_own_flag_leaves_that_command_alone(arguments, expected, monkeypatch):
    given = []
    monkeypatch.setitem(sys.modules, f"snakelab.commands.{arguments[0]}", SimpleNamespace(run=given.append))
    assert cli.main(arguments) == 0
    assert {name: getattr(given[0], name) for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["study", "rewards", "--moves", "5000"], "MOVES (--moves)"), (["watch", "--games", "many"], "GAMES (--games)")],
)
def test_a_flag_that_is_a_setting_is_checked_before_its_command_is_imported(arguments, cause, monkeypatch, refused):
    monkeypatch.setitem(sys.modules, f"snakelab.commands.{arguments[0]}", None)
    assert cause in refused(cli.main, *arguments)
