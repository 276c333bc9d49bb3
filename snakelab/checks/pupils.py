"""New agents for the tests, and how one is made to play moves of our choice."""

import copy
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snakeClass import Settings, new_agent
from snakekit import Checked, Memory
from snakekit.agent.losses import Losses
from snakelab.checks import networks
from snakelab.checks.eager_calls import forget_graphs
from snakelab.checks.findings import Finding, not_checked
from snakelab.checks.process import count_move
from snakelab.checks.without_tensorflow import build_without_tensorflow
from snakelab.checks.world import CRASH, GAMES, GAMMA, SPARE, Game, Move

PATIENCE = 12_500  # moves that a warm-up, a target network or an own epsilon may take; libraries' defaults are 10,000
RUN_PATIENCES = 5  # only a whole run can show that it ends too soon, so one is followed for so many times as long
USUAL_MOVES = 250  # in a game, over a run that learns
NOT_BEST_BY_CHANCE = 2 / 3  # share of random moves

_LONGER_WAIT = 4  # times the last, as advice
_SHORT_REPLAY = 64  # moves. Our games are short and many, so a replay of the usual length would only cost time
_LEAST_MEMORY = 4000  # moves, so that the buffer still holds the first ones when a test asks for them
_LONG_REPLAY = 4  # updates. A replay that takes so many is left out after some of our short games
_MOVES_PER_RARE_REPLAY = 50  # still more replays than a real run has, for a renewal that counts games
_RATE_SHARES = (1, 0.25, 0.05)  # large steps get near the targets quickly, and small ones then come to rest
_UNCHANGED = 1e-4  # of a Q-value: rounding, in float32
_CLEARLY_WORSE = 0.05  # share of the largest Q-value by which a move must trail the best to count as exploring
_LISTS = list | deque | dict  # what may hold the moves or the traces of one game
_NO_TARGETS = int | float | str | tuple | deque | Checked | Memory | Losses | np.random.Generator | None


class School:
    """What the tests of one learner share: its settings, real states for the world, and how long to wait."""

    def __init__(self, settings: Settings, patience: int | None = None) -> None:
        self.settings = settings
        self.patience = patience or PATIENCE
        self.states: list[ArrayLike] = []  # those that stand for A to F and SPARE
        self.usual_reward = 0.0  # of a move that is neither a meal nor a crash
        self.unit = 1.0  # a pupil gets each of the world's rewards times this, and its values are divided by it

    @property
    def usual_run(self) -> int:
        """About how many moves the file's own run makes, if it learns."""
        return self.settings.games * USUAL_MOVES

    @property
    def own_gamma(self) -> float:
        """The discount of a learner that reads a constant of its file, and so does not see ours."""
        for name, value in self.settings.values().items():
            is_named_so = name != "gamma" and ("discount" in name or "gamma" in name)
            if is_named_so and isinstance(value, float) and 0 < value < 1:
                return value
        return self.settings.gamma

    def as_it_is(self, **changes: object) -> "Pupil":
        """A new agent with the file's own settings, but a short replay."""
        batch_sizes = [value for name, value in self.settings.values().items() if "batch" in name]
        enough = max(size for size in (_SHORT_REPLAY, *batch_sizes) if isinstance(size, int))
        shortened = {"replay_samples": min(self.settings.replay_samples, enough), "compile": False}
        return Pupil(self, self.settings.but(**shortened | changes))

    def pupil(self, **changes: object) -> "Pupil":
        """A new agent for the world: with our gamma, a linear output, no dropout, and no epsilon from the settings."""
        calm = {"gamma": GAMMA, "output_activation": "linear", "dropout": 0, "epsilon_start": 0}
        memory = {"memory_size": max(self.settings.memory_size, _LEAST_MEMORY)}
        pupil = self.as_it_is(**calm | memory | changes)
        networks.make_calm(pupil.agent)
        forget_graphs()
        return pupil

    def too_long(self, kind: str, seen: str, moves: int) -> Finding:
        """What to say when the patience has run out, though the file's own run is longer."""
        longer = _LONGER_WAIT * max(moves, self.patience)
        advice = f"That may yet change in your run. To wait longer, add --moves {longer}."
        return not_checked(kind, f"After {moves:,} moves, {seen}. {advice}")


class Stretch(NamedTuple):
    """How a pupil ended a stretch of practice."""

    q: np.ndarray  # a row for each state of the world: the mean over the last rounds, since single steps are noisy
    exploring: float  # the epsilon that its own choices showed meanwhile
    moves: int  # all that it has made so far


class Pupil:
    """An agent that is handed moves as the training loop hands them on, but makes no choice of its own."""

    def __init__(self, school: School, settings: Settings) -> None:
        self.agent: Any = build_without_tensorflow(lambda: new_agent(settings))
        self.school = school
        self.settings = settings
        self.optimizers = networks.Optimizers(self.agent)
        self.moves = 0
        self.replays = 0
        self.learns_live = True  # or else its moves only go to `remember`
        self.needs_few_replays = False  # as while it waits for a target network, when mainly the moves count
        self.random = np.random.default_rng(settings.seed)
        self._replay_work = 0.0
        self._is_replay_long = False
        self._keeps_a_game = False  # in a list that `replay_new` empties, so each game needs that call
        self._opening: Game | None = None

    def state(self, number: int) -> ArrayLike:
        """The real state that stands for this one of the world. It is a copy, since an agent may keep or change it."""
        return copy.copy(self.school.states[number])

    def q_values(self, number: int) -> np.ndarray:
        """The agent's three values in one state of the world."""
        return np.array(np.ravel(self.agent.q_values(self.state(number))), float) / self.school.unit

    def values(self) -> np.ndarray:
        """The agent's Q-values, with a row for each of A to F."""
        return np.array([self.q_values(number) for number in range(SPARE)])

    def has_left(self, values: np.ndarray) -> bool:
        """Whether its values are no longer these."""
        return not np.allclose(self.values(), values, rtol=0, atol=_UNCHANGED)

    def may_have_a_target(self) -> bool:
        """Whether it keeps anything that could be a frozen copy of its values. DQNAgent's model is one thing."""
        things = [thing for thing in vars(self.agent).values() if not isinstance(thing, _NO_TARGETS)]
        learns_in_model = self.optimizers.updates() and not self.optimizers.of_torch
        needed_to_learn = 1 if learns_in_model else 2  # the model, or else its own values beside the unused model
        return len(things) > needed_to_learn

    def make(self, move: Move, epsilon: float = 0.0) -> Any:
        """Let the agent choose, and then learn from this move instead. It returns what the agent chose."""
        count_move()
        state = self.state(move.state)
        fields = state, move.action, self._reward(move), self.state(move.next_state), move.done
        chosen = self.agent.choose_action(state, epsilon)
        if self.learns_live:
            self.agent.train_short_memory(*fields)
        self.agent.remember(*fields)
        self.moves += 1
        return chosen

    def replay(self) -> None:
        """Call `replay_new`, as the loop does after each game."""
        lengths = self._lengths_of_lists()
        work_before = self.optimizers.work()
        self.agent.replay_new()
        self.replays += 1
        work = self.optimizers.work() - work_before
        self._replay_work += work
        self._is_replay_long = work >= _LONG_REPLAY
        self._keeps_a_game |= any(now < lengths.get(name, 0) for name, now in self._lengths_of_lists().items())

    def open_game(self) -> None:
        """A learner that skips each game's first move gets one to skip."""
        for move in self._opening or ():
            self.make(move)

    def play(self, game: Game, epsilon: float = 0.0) -> list[Any]:
        """Make its moves, and end it. It returns what the agent chose in each."""
        self.open_game()
        chosen = [self.make(move, epsilon) for move in game]
        self.end_game()
        return chosen

    def end_game(self) -> None:
        """Replay, unless that can be spared."""
        if not self._can_spare_replay():
            self.replay()

    def practise(self, rounds: int, games: Sequence[Game] = GAMES) -> Stretch:
        """Play all the games so many times at each of three falling rates."""
        if self._opening is None:
            self._opening = [CRASH] if self._skips_first_move() else []
        *first_shares, last_share = _RATE_SHARES
        for share in first_shares:
            for _ in range(rounds):
                self._play_round(games, share)
        tables = []
        choices = []
        for _ in range(rounds):
            choices += self._play_round(games, last_share)
            tables.append(self.values())
        q = np.mean(tables, axis=0)
        return Stretch(q, _epsilon_shown(choices, q), self.moves)

    def _reward(self, move: Move) -> float:
        """A whole number stays one, as the game's own rewards are."""
        return move.reward if self.school.unit == 1 else move.reward * self.school.unit

    def _play_round(self, games: Sequence[Game], rate_share: float) -> list[tuple[int, Any]]:
        """Each game once, in random order. It returns each state that came up, with what the agent chose there."""
        self.optimizers.set_rate(rate_share)
        choices: list[tuple[int, Any]] = []
        for place in self.random.permutation(len(games)):
            states = [move.state for move in games[place]]
            choices += zip(states, self.play(games[place]), strict=True)
        return choices

    def _skips_first_move(self) -> bool:
        """Whether it learns from a game's second move but not from its first, as the 2018 program did."""
        at_first = self.values()
        self.make(CRASH)  # which goes straight, as a forced first move does
        if self.has_left(at_first):
            self.replay()
            return False
        self.make(CRASH)
        has_learned_from_second = self.has_left(at_first)
        self.replay()
        return has_learned_from_second

    def _can_spare_replay(self) -> bool:
        """Long replays may take as much work as the moves do. At times, few replays are needed at all."""
        if self._keeps_a_game:
            return False
        if self.needs_few_replays and self.replays * _MOVES_PER_RARE_REPLAY > self.moves:
            return True
        return self._is_replay_long and self._replay_work > self.moves

    def _lengths_of_lists(self) -> dict[str, int]:
        return {name: len(value) for name, value in vars(self.agent).items() if isinstance(value, _LISTS)}


def _epsilon_shown(choices: Sequence[tuple[int, Any]], q: np.ndarray) -> float:
    """The epsilon that would give so many moves that are clearly not the best."""
    margin = _CLEARLY_WORSE * abs(q).max()
    is_worse = [
        np.ndim(action) == 0 and action in np.flatnonzero(q[state] < q[state].max() - margin)
        for state, action in choices
        if state < len(q)
    ]
    return float(np.mean(is_worse or [False])) / NOT_BEST_BY_CHANCE
