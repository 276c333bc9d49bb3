"""The exercise with a replay buffer. The moves are numbered 1, 2, 3 and so on, and each has its number as reward."""

import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, Protocol
from unittest import mock

import numpy as np

from snakeClass import Settings
from snakekit import ACTIONS, Memory
from snakelab.course.exercise_checks import cases
from snakelab.course.exercise_checks.cases import WrongAnswerError, is_close, wrong
from snakelab.course.exercise_checks.choices import DRAWS, is_by_chance

_Move = tuple[np.ndarray, int, float, np.ndarray, bool]
_REWARD = 2  # its place in a move
_SMALL_CAPACITY = 4  # it has few enough pairs of moves to count each


class _Buffer(Protocol):
    """What the student writes."""

    def add(self, move: _Move, /) -> None: ...
    def sample(self, count: int, /) -> Any: ...
    def __len__(self) -> int: ...


def check_replay(settings: Settings, random: np.random.Generator) -> None:
    """The buffer keeps the latest moves unchanged, and samples them evenly, with none twice."""
    refusal = WrongAnswerError("Your buffer hands its work to the project's own, kit.Memory. Write it yourself.")
    with mock.patch.object(Memory, "add", side_effect=refusal):
        for capacity in (_SMALL_CAPACITY, 1, *random.integers(5, 60, 3).tolist()):
            agent = cases.agent_without_network(settings, memory_size=capacity)
            _check_buffer(agent.buffer, capacity, random)


def _check_buffer(buffer: _Buffer, capacity: int, random: np.random.Generator) -> None:
    """Fill it three times over, and look at it after every move."""
    moves: dict[int, _Move] = {}
    for number in range(1, 3 * capacity + 3):
        state, next_state = random.integers(2, size=(2, 11)).astype(np.float32)
        moves[number] = state, number % len(ACTIONS), float(number), next_state, number % 4 == 0
        buffer.add(moves[number])
        kept = list(moves)[-capacity:]
        given = {"capacity": capacity, "added": f"moves 1 to {number}"}
        _check_all_kept(buffer, capacity, kept, given)
        _check_one_sample(buffer, int(random.integers(len(kept) + 1)), kept, given)
    for move in buffer.sample(capacity):
        added: Sequence[Any] = moves[int(move[_REWARD])]
        if len(move) != len(added) or not all(map(is_close, added, move)):
            raise wrong("A move must come back as it was added.", given, added, move)
    if capacity == _SMALL_CAPACITY:
        _check_evenness(buffer, kept, given)


def _sampled_numbers(buffer: _Buffer, count: int) -> list[int]:
    drawn = buffer.sample(count)
    if not isinstance(drawn, Collection) or not all(isinstance(move, Sequence | np.ndarray) for move in drawn):
        raise wrong("`sample` must return a list of moves.", {"count": count}, "a list of tuples", repr(drawn))
    return sorted(int(move[_REWARD]) for move in drawn)


def _check_all_kept(buffer: _Buffer, capacity: int, kept: list[int], given: dict[str, object]) -> None:
    """Asking for all moves, or for more than there are, gives each once."""
    if len(buffer) != len(kept):
        raise wrong("len(buffer) is wrong. Does it change in `sample`?", given, len(kept), len(buffer))
    for count in (len(kept), capacity + 2):
        numbers = _sampled_numbers(buffer, count)
        if numbers != kept:
            raise wrong(f"sample({count}) must give each of the latest moves once.", given, kept, numbers)


def _check_one_sample(buffer: _Buffer, count: int, kept: list[int], given: dict[str, object]) -> None:
    numbers = _sampled_numbers(buffer, count)
    if len(numbers) != count or len(set(numbers) & set(kept)) != count:
        raise wrong(f"sample({count}) is wrong.", given, f"{count} different moves out of {kept}", numbers)


def _check_evenness(buffer: _Buffer, kept: list[int], given: dict[str, object]) -> None:
    """Counting pairs, and not single moves, also catches a buffer that gives neighbours."""
    counts = Counter(tuple(_sampled_numbers(buffer, 2)) for _ in range(DRAWS))
    pairs = list(itertools.combinations(kept, 2))
    if not all(is_by_chance(counts[pair], 1 / len(pairs)) for pair in pairs):
        what = f"In {DRAWS} calls of sample(2), each pair of moves must come up about as often as the others."
        raise wrong(what, given, dict.fromkeys(pairs, DRAWS // len(pairs)), dict(sorted(counts.items())))
