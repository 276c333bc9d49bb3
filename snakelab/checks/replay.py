"""Whether replay brings old moves back.

Many old moves say one thing, and a few new ones the opposite. Then neither is played again. A learner that draws from
its buffer goes back toward the old ones.
"""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple
from unittest import mock

import numpy as np

from snakekit import Checked, Memory
from snakekit.agent.base import StandingIn
from snakekit.user_code.places import place_of
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.own_run import OwnRun
from snakelab.checks.pupils import Pupil, School
from snakelab.checks.world import SPARE, A, B, C, D, E, F, Move

_FIRST = [Move(A, 1, 10, A, True), Move(B, 0, -10, B, True), Move(D, 0, 10, D, True)]
_LATER = [Move(C, 1, 10, C, True), Move(C, 2, -10, C, True)]
_CUT_SHORT = Move(E, 0, 0, F, False)  # it waits in a list of one game's moves, which then does not look unused
_FILLER = Move(SPARE, 0, 0, SPARE, True)
_OLD_TIMES = 100  # that each old move is made
_LATER_TIMES = 2 * _OLD_TIMES  # since those share the buffer with all before them
_FEWEST_NEW_TIMES = 20  # so that a draw of only the newest moves finds no old one
_MOST_NEW_TIMES = 60  # still fewer than the old ones
_MOVES_BETWEEN = 1050  # the first and the later moves: more than the 1,000 that tutorials draw
_MOST_REPLAYS = 400  # a replay of a few moves, at a small rate, needs them
_REPLAYS_WATCHED = 12  # at least, to see whether values waver
_FEWER_REPLAYS = 48  # for a learner that can only be replaying as it moves
_NEARLY_ALL = 0.9  # of the moves made: a buffer that has kept so many is still growing


class _Filled(NamedTuple):
    """What a pupil showed right after the old and the new moves."""

    learns: bool  # in `replay_new`, with no new move
    buffer: object  # which that reads; None if there is none

    @property
    def has_idle_buffer(self) -> bool:
        return self.buffer is not None and not self.learns


def check_replay(school: School) -> Finding:
    """A learner that replays nothing gets a note. It is a fault only where a buffer is read, and has no effect."""
    pupil = school.pupil()
    see = f"See {place_of(pupil.agent, 'replay_new')}; {place_of(pupil.agent, 'remember')}."
    at_first = pupil.values()
    filled = _fill(pupil, _FIRST, _OLD_TIMES)
    while pupil.moves < school.patience and (filled.has_idle_buffer or not pupil.has_left(at_first)):  # a warm-up
        filled = _fill(pupil, _FIRST, _OLD_TIMES)
    if _recalls(pupil, _FIRST, _MOST_REPLAYS if filled.learns else _FEWER_REPLAYS):
        return _of_later_moves(pupil, see)
    if filled.buffer is None:
        return note("replay", "No old move was seen to be replayed. That is fine if you mean it.")
    holds = f"The buffer holds {_size(filled.buffer):,} of them."
    if filled.learns:
        words = f"Replay brings no old moves back: after {pupil.moves:,} moves, most of them have no effect."
        return fault("replay", f"{words} {holds} {see}")
    if _size(filled.buffer) > _NEARLY_ALL * pupil.moves:  # it may be waiting for more
        run = OwnRun(school.as_it_is(), pupil.moves)
        if not run.is_whole:
            return school.too_long("replay", "replay has not begun", pupil.moves)
        holds = f"{run}. {holds}"
    return fault("replay", f"After {pupil.moves:,} moves, replay still changes no Q-value. {holds} {see}")


def _of_later_moves(pupil: Pupil, see: str) -> Finding:
    """The first moves have come back. So must those that the buffer got later."""
    while pupil.moves < _MOVES_BETWEEN:
        pupil.make(_FIRST[pupil.moves % len(_FIRST)])
    earlier = pupil.moves
    _fill(pupil, _LATER, _LATER_TIMES)
    doubt = _agreements(pupil, _LATER).sum()
    has_recalled = _recalls(pupil, _LATER, _MOST_REPLAYS)
    is_halfway_back = doubt < 0 and _agreements(pupil, _LATER).sum() > doubt / 2
    if has_recalled or is_halfway_back:
        return tick("replay", "Replay learns from old moves, from the first and from later ones.")
    if doubt >= 0:
        return not_checked("replay", "It replays the first moves. Its steps are too small to show that of later ones.")
    words = f"Replay brings only the oldest moves back: those after the first {earlier:,} had no effect."
    return fault("replay", f"{words} {see}")


def _fill(pupil: Pupil, moves: Sequence[Move], times: int) -> _Filled:
    """Make each move so many times, and then a few times with the opposite reward."""
    for move in moves:
        pupil.optimizers.set_rate(1)
        for _ in range(times):
            pupil.make(move)
    pupil.replay()
    with _noting_reads(pupil) as read_live:
        _contradict(pupil, moves)
    for _ in range(2):  # SARSA may hold the last one apart
        pupil.make(_CUT_SHORT)
    sizes = {name: _size(thing) for name, thing in vars(pupil.agent).items()}
    pupil.replay()  # which may only finish the last game's returns
    values = pupil.values()
    with _noting_reads(pupil) as read:
        pupil.replay()
    learns = bool((values != pupil.values()).any())
    for name in sorted(read & sizes.keys()):
        thing = vars(pupil.agent)[name]
        if not _can_hold_moves(thing) or (name in read_live and not learns):
            continue
        # Not the list of one game's moves, which Monte Carlo and n-step learners keep, and empty after it.
        is_large = _size(thing) >= len(moves) * _OLD_TIMES
        is_unused = not learns and (isinstance(thing, Memory) or _size(thing) == sizes[name])
        if is_large or is_unused:
            return _Filled(learns, thing)
    return _Filled(learns, None)


def _contradict(pupil: Pupil, moves: Sequence[Move]) -> None:
    """Make the moves with the opposite reward, if need be until their values have turned."""
    for count in range(_MOST_NEW_TIMES):
        for move in moves:
            pupil.make(move._replace(reward=-move.reward))
        if count >= _FEWEST_NEW_TIMES and _agreements(pupil, moves).max() <= 0:
            return


def _can_hold_moves(thing: object) -> bool:
    if isinstance(thing, list | deque):
        return not thing or not isinstance(thing[0], int | float)  # as a list of scores has
    return hasattr(thing, "__dict__") and not callable(thing) and not isinstance(thing, Checked | dict)


def _size(thing: object) -> int:
    """Its length, or else that of the longest thing in it."""
    parts = [thing] if isinstance(thing, Sized) else getattr(thing, "__dict__", {}).values()
    return max((len(part) for part in parts if isinstance(part, Sized) and getattr(part, "ndim", True)), default=0)


def _agreements(pupil: Pupil, moves: Sequence[Move]) -> np.ndarray:
    """For each move: positive if its value has the sign of the old reward."""
    return np.array([pupil.q_values(move.state)[move.action] * move.reward for move in moves])


def _recalls(pupil: Pupil, moves: Sequence[Move], most_replays: int) -> bool:
    """Whether the old rewards win, though those moves are not played.

    A mean of all rewards also ends with them, but stands still. So the values must have come back, or must waver.
    """
    history = [_agreements(pupil, moves)]
    has_turned = history[0].min() <= 0
    for number in range(1, most_replays + 1):
        pupil.optimizers.set_rate(1)
        pupil.make(_FILLER)
        pupil.replay()
        history.append(_agreements(pupil, moves))
        steps = np.diff(history, axis=0)
        wavers = (steps.max(axis=0) > 0).all() and (steps.min(axis=0) < 0).all()
        if history[-1].min() > 0 and (has_turned or wavers):
            return True
        if number >= _REPLAYS_WATCHED and not steps.any():
            return False
    return bool(history[-1].min() > 0 and steps.any(axis=0).all() and pupil.optimizers.updates())


@contextlib.contextmanager
def _noting_reads(pupil: Pupil) -> Iterator[set[str]]:
    """The names of the agent's attributes that are read meanwhile, other than by `remember`."""
    names: set[str] = set()
    real_remember = pupil.agent.remember

    def read(agent: object, name: str) -> object:
        names.add(name)
        return object.__getattribute__(agent, name)

    def remember(*move: object) -> None:
        before = set(names)
        real_remember(*move)
        names.intersection_update(before)

    with StandingIn(pupil.agent, "remember", remember), mock.patch.object(type(pupil.agent), "__getattribute__", read):
        yield names
