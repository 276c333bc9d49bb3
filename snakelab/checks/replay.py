"""Whether replay brings old moves back. Many old moves say one thing, and a few new ones the opposite."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sized
from unittest import mock

from snakekit import Checked, Memory
from snakekit.agent.base import StandingIn
from snakekit.user_code.places import place_of
from snakelab.checks.findings import Finding, fault, note, tick
from snakelab.checks.world import OPENING, A, B, C, D, E, F, Move, Pupil, Rehearsal, too_long

_FIRST = [Move(A, 1, 10, A, True), Move(B, 0, -10, B, True), Move(D, 0, 10, D, True)]
_LATER = [Move(C, 1, 10, C, True), Move(C, 2, -10, C, True)]
_CUT_SHORT = Move(E, 0, 0, F, False)  # it waits in a list of one game's moves, which then does not look unused
_OLD_TIMES = 100
_NEW_TIMES = 20
_MOVES_BETWEEN = 2000  # the first and the later moves
_MOST_REPLAYS = 400


def check_replay(pupil: Pupil) -> Finding:
    see = f"See {place_of(pupil.agent, 'replay_new')}; {place_of(pupil.agent, 'remember')}."
    learns, buffer = _fill(pupil, _FIRST)
    while buffer is not None and not learns and pupil.moves < pupil.school.patience:  # a warm-up
        learns, buffer = _fill(pupil, _FIRST)
    holds = f"The buffer holds {_size(buffer):,} of them. {see}"
    if learns and _recalls(pupil, _FIRST):
        while pupil.moves < _MOVES_BETWEEN:
            _fill(pupil, _FIRST)
        earlier = pupil.moves
        _fill(pupil, _LATER, times=3 * _OLD_TIMES)
        doubt = sum(_agreements(pupil, _LATER))
        if _recalls(pupil, _LATER) or sum(_agreements(pupil, _LATER)) > doubt / 2:
            return tick("replay", "Replay learns from old moves, from the first and from later ones.")
        words = f"Replay brings only the oldest moves back: those after the first {earlier:,} had no effect."
        return fault("replay", f"{words} {see}")
    if buffer is None:
        return note("replay", "`replay_new` draws no old moves. That is fine if you mean it, or replay elsewhere.")
    if learns:
        words = f"Replay brings no old moves back: after {pupil.moves:,} moves, some of the last 500 have no effect."
        return fault("replay", f"{words} {holds}")
    if _size(buffer) > 0.9 * pupil.moves:  # it may be waiting for more
        run = Rehearsal(pupil.school.as_it_is(share=1), lambda run: run.moves > pupil.moves)
        if not run.is_whole:
            return too_long("replay", "replay has not begun", pupil.moves)
        holds = f"{run}. {holds}"
    return fault("replay", f"After {pupil.moves:,} moves, replay still changes no Q-value. {holds}")


def _fill(pupil: Pupil, moves: list[Move], times: int = _OLD_TIMES) -> tuple[bool, object]:
    """Returns whether replay then learns, and the buffer that it reads."""
    for move in moves:
        pupil.optimizers.set_rate(1)
        for _ in range(times):
            pupil.make(move)
    pupil.replay()
    with _noting_reads(pupil) as read_live:
        for count in range(times * 6 // 10):  # so that only replay can bring the old values back
            for move in moves:
                pupil.make(move._replace(reward=-move.reward))
            if count >= _NEW_TIMES and max(_agreements(pupil, moves)) <= 0:
                break
    for _ in range(2):  # SARSA may hold the last one apart
        pupil.make(_CUT_SHORT)
    values = pupil.values()
    sizes = {name: _size(thing) for name, thing in vars(pupil.agent).items()}
    pupil.replay()  # which may only finish the last game's returns
    with _noting_reads(pupil) as read:
        pupil.replay()
    learns = bool((values != pupil.values()).any())
    for name in sorted(read & sizes.keys()):
        thing = vars(pupil.agent)[name]
        # Not the list of one game's moves, which Monte Carlo and n-step learners keep, and empty after it.
        is_large = _size(thing) >= len(moves) * _OLD_TIMES
        is_unused = not learns and name not in read_live and (isinstance(thing, Memory) or _size(thing) == sizes[name])
        if _can_hold_moves(thing) and (is_large or is_unused) and (learns or name not in read_live):
            return learns, thing
    return learns, None


def _can_hold_moves(thing: object) -> bool:
    if isinstance(thing, list | deque):
        return not thing or not isinstance(thing[0], int | float)  # as a list of scores has
    return hasattr(thing, "__dict__") and not callable(thing) and not isinstance(thing, Checked | dict)


def _size(thing: object) -> int:
    parts = [thing] if isinstance(thing, Sized) else getattr(thing, "__dict__", {}).values()
    return max((len(part) for part in parts if isinstance(part, Sized) and getattr(part, "ndim", True)), default=0)


def _agreements(pupil: Pupil, moves: list[Move]) -> list[float]:
    q = pupil.values()
    return [q[move.state, move.action] * move.reward for move in moves]


def _recalls(pupil: Pupil, moves: list[Move]) -> bool:
    for number in range(_MOST_REPLAYS):
        pupil.optimizers.set_rate(1)
        pupil.make(OPENING)
        pupil.replay()
        if number > 3 and min(_agreements(pupil, moves)) > 0:
            return True
    return False


@contextlib.contextmanager
def _noting_reads(pupil: Pupil) -> Iterator[set[str]]:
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
