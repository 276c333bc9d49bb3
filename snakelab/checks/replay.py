"""Whether replay brings old moves back. Many old moves say one thing, and a few new ones the opposite."""

import contextlib
import random
from collections import deque
from collections.abc import Iterator, Sized
from typing import Any
from unittest import mock

import numpy as np

from snakekit import Checked
from snakelab.checks.findings import Finding, fault, not_checked, note, place_of, tick
from snakelab.checks.world import OPENING, PATIENCE, A, B, D, E, Move, OutOfTimeError, Pupil

_OLD = [Move(A, 1, 10, A, True), Move(B, 0, -10, B, True), Move(D, 0, 10, D, True)]
_OLD_TIMES = 100
_NEW_TIMES = 20
_MOST_REPLAYS = 400


def check_replay(pupil: Pupil) -> Finding:
    see = f"See {place_of(pupil.agent, 'replay_new')}; {place_of(pupil.agent, 'remember')}."
    try:
        buffer, learns = _fill(pupil)
        if learns and _recalls(pupil):
            return tick("replay", "Replay learns from old moves, from all over the buffer.")
    except OutOfTimeError:
        return not_checked("replay", "The learner is too slow.")
    if not buffer:
        return note("replay", "`replay_new` draws no old moves. That is fine if you mean it, or replay elsewhere.")
    kept = getattr(pupil.agent, buffer)
    holds = f" self.{buffer} holds {len(kept):,} of them." if isinstance(kept, Sized) else ""
    if not learns:
        return fault("replay", f"After {pupil.moves:,} moves, replay still changes no Q-value.{holds} {see}")
    words = f"Replay does not bring old moves back: after {pupil.moves:,} moves, some of the last 400 had no effect."
    return fault("replay", f"{words}{holds} {see}")


def _fill(pupil: Pupil) -> tuple[str | None, bool]:
    """Play until any warm-up is over. Returns the name of the buffer that replay reads, and whether replay learns."""
    while True:
        for move in _OLD:
            pupil.set_rate(1)
            for _ in range(_OLD_TIMES):
                pupil.make(move)
        pupil.replay()
        with _noting_reads(pupil.agent) as read_live:
            for move in _OLD * _NEW_TIMES:
                pupil.make(move._replace(reward=-move.reward))
        values = pupil.values()
        generators = _generators(pupil.agent)
        with _noting_reads(pupil.agent) as read:
            pupil.replay()
        has_drawn = generators != _generators(pupil.agent)
        learns = not np.array_equal(values, pupil.values())
        names = sorted(read - read_live) if not learns else sorted(read)
        buffers = [name for name in names if _is_buffer(name, vars(pupil.agent).get(name), has_drawn, learns)]
        if not learns:
            buffers += _losing_moves(pupil, read_live, read)
        if learns or not buffers or pupil.moves > PATIENCE:
            return next(iter(buffers), None), learns


def _losing_moves(pupil: Pupil, read_live: set[str], read_in_replay: set[str]) -> list[str]:
    """What only `remember` and `replay_new` use. Not a list of the last few moves, which an n-step learner keeps."""
    values = pupil.values()
    with _noting_reads(pupil.agent, but_remember=False) as read:
        pupil.agent.remember(pupil.state(E), 0, 0, pupil.state(A), False)
    stores = {name: thing for name, thing in vars(pupil.agent).items() if name in read and _can_hold_moves(thing)}
    idle = [name for name, thing in stores.items() if not (isinstance(thing, Sized) and len(thing))]
    is_used_elsewhere = read_live & stores.keys() or not np.array_equal(values, pupil.values())
    pupil.make(_OLD[0])
    return [] if is_used_elsewhere else sorted(read_in_replay.intersection(idle))


def _can_hold_moves(thing: Any) -> bool:
    is_own_object = hasattr(thing, "__dict__") and not callable(thing) and not isinstance(thing, Checked | dict)
    return isinstance(thing, list | deque) or is_own_object


def _is_buffer(name: str, thing: Any, has_drawn: bool, learns: bool) -> bool:
    """And not the list of one game's moves, which Monte Carlo and n-step learners keep, nor a table."""
    if not _can_hold_moves(thing):
        return False
    if isinstance(thing, Sized) and len(thing) >= 3 * _OLD_TIMES:
        return True
    return ("memory" in name or "buffer" in name) if has_drawn else (name == "memory" and not learns)


def _recalls(pupil: Pupil) -> bool:
    for number in range(_MOST_REPLAYS):
        pupil.set_rate(1)
        pupil.make(OPENING)
        pupil.replay()
        q = pupil.values()
        if number > 3 and all(q[move.state, move.action] * move.reward > 0 for move in _OLD):
            return True
    return False


@contextlib.contextmanager
def _noting_reads(agent: Any, but_remember: bool = True) -> Iterator[set[str]]:
    """The names of the agent's attributes that are read meanwhile."""
    names: set[str] = set()

    def read(self: Any, name: str) -> Any:
        names.add(name)
        return object.__getattribute__(self, name)

    def remember(*move: Any, real: Any = agent.remember) -> None:
        before = set(names)
        real(*move)
        if but_remember:
            names.intersection_update(before)

    with mock.patch.object(agent, "remember", remember), mock.patch.object(type(agent), "__getattribute__", read):
        yield names


def _generators(agent: Any) -> str:
    own = getattr(getattr(agent, "random", None), "bit_generator", None)
    return repr([random.getstate(), np.random.get_state(), own and own.state])
