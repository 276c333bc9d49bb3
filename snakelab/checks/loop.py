"""A few real games in the student's own loop: does it hand on each move as it was, and what do the rewards pay for?"""

import contextlib
import copy
import inspect
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any
from unittest import mock

import numpy as np

import snakeClass
from snakekit import ACTIONS, RIGHT, STRAIGHT
from snakekit.user_code.places import place_of
from snakekit.user_code.probes import toward_food
from snakelab.checks.findings import Finding, fault, not_checked, note, tick

LEARNING_METHODS = ("train_short_memory", "remember")
_PLANS = ("eat", "circle", "crash") * 3
_MOST_MOVES = 120  # of one game
_CIRCLING_MOVES = 24


@dataclass
class Position:
    is_safe: bool
    states: list[Any] = field(default_factory=list)
    rewards: list[Any] = field(default_factory=list)


@dataclass
class WatchedMove:
    before: Position
    after: Position
    action: int
    has_eaten: bool
    is_nearer: bool  # to the food
    is_circling: bool
    ending: str | None
    is_time_out: bool
    has_crashed: bool
    given: dict[str, list[Any]] = field(default_factory=dict)  # by method: state, action, reward, next_state, done


Handed = list[tuple[WatchedMove, str, list[Any]]]  # a move, a method, and the five things that it was given


class _LongEnough(BaseException):  # not an Exception, which the student's loop might catch
    pass


class Watcher:
    """It stands in for the agent's learning, so the games take no time."""

    def __init__(self, agent: Any, settings: Any) -> None:
        self.moves: list[WatchedMove] = []
        self.epsilons: list[float] = []  # one for each game in which the loop gave one
        self.called: set[str] = set()
        self.has_own_moves = False  # the loop made a move that the agent did not choose
        self.unpunished_ending: str | None = None  # a fatal move that the game does not call a crash
        self._agent = agent
        self._settings = settings
        self._real_step = type(settings.new_game(0)).step
        self._new_game = settings.new_game
        self._is_in_agent = False

    def watch(self) -> None:
        games = self._settings.games
        with contextlib.ExitStack() as patches:
            patches.enter_context(mock.patch.object(type(self._settings), "new_game", self._start_game))
            for name in ("get_state", "set_reward", "choose_action", "replay_new", *LEARNING_METHODS):
                patches.enter_context(mock.patch.object(self._agent, name, self._stand_in(name)))
            for number, self._plan in enumerate(_PLANS):
                finished = games - 1 if number == len(_PLANS) - 1 else min(number, games - 1)
                with contextlib.suppress(_LongEnough):
                    next(snakeClass.train(self._agent, self._settings, None, finished))

    def _start_game(self, seed: Any = None) -> Any:
        game = self._game = self._new_game(seed)
        self._position = Position(not any(map(game.danger, ACTIONS)))
        self._right_turns = 0
        self._chosen: int | None = None
        kind = type(game)
        game.__class__ = type(kind.__name__, (kind,), {"step": lambda game, action: self._step(game, action)})
        return game

    def _step(self, game: Any, action: int) -> Any:
        if self._is_in_agent or game is not self._game:  # an agent may try moves on a copy
            return self._real_step(game, action)
        if game.steps >= _MOST_MOVES:
            raise _LongEnough
        self.has_own_moves |= action != self._chosen
        has_no_time = self._right_turns == _CIRCLING_MOVES
        if has_no_time:
            game.hunger = 10**9  # so that it starves now
        score = game.score
        danger = game.danger(action)
        distance = math.dist(game.player.body[0], game.food.position)
        result = self._real_step(game, action)
        has_eaten = game.score > score
        self._right_turns = self._right_turns + 1 if action == RIGHT and not has_eaten else 0
        after = Position(not game.ending and not any(map(game.danger, ACTIONS)))
        is_time_out = game.ending in getattr(game, "time_outs", ()) or (has_no_time and bool(game.ending))
        is_nearer = math.dist(game.player.body[0], game.food.position) < distance
        facts = has_eaten, is_nearer, self._right_turns > 4, game.ending, is_time_out, game.crashed
        self.moves.append(WatchedMove(self._position, after, action, *facts))
        self._position = after
        if danger and game.ending == danger and not game.crashed:
            self.unpunished_ending = danger
        return result

    def _stand_in(self, name: str) -> Callable[..., Any]:
        method = getattr(self._agent, name)

        def call(*arguments: Any, **named: Any) -> Any:
            if self._is_in_agent:
                return method(*arguments, **named)
            self.called.add(name)
            try:
                bound = inspect.signature(method).bind(*arguments, **named)
            except TypeError:
                return method(*arguments, **named)  # for Python's own message
            if name == "replay_new":
                return None
            if name in LEARNING_METHODS:
                if self.moves:
                    self.moves[-1].given[name] = copy.deepcopy(list(bound.args))
                return None
            self._is_in_agent = True
            result = method(*arguments, **named)
            self._is_in_agent = False
            if name == "choose_action":
                return self._choose(bound.args)
            kept = self._position.states if name == "get_state" else self._position.rewards
            kept.append(copy.deepcopy(result))
            return result

        return call

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        game = self._game
        if self._chosen is None and len(arguments) > 1:
            self.epsilons.append(arguments[1])
        self._chosen = toward_food(game)
        if self._plan == "crash" and game.score:
            self._chosen = STRAIGHT
        if self._plan == "circle" and game.score and not game.danger(RIGHT):
            self._chosen = RIGHT
        return self._chosen


def check_loop(watcher: Watcher, agent: Any, settings: Any) -> Iterator[Finding]:
    see = f"See {place_of(snakeClass.train)}."
    handed = [(move, name, given) for move in watcher.moves for name, given in move.given.items() if len(given) == 5]
    if handed:
        yield _check_transitions(watcher.moves, handed, agent, see)
        yield from _check_done(handed, agent, see)
    else:
        yield not_checked("transition", "The loop gives the agent no (state, action, reward, next_state, done).")
    yield from _check_calls(watcher, see)
    yield from _check_epsilon(watcher, settings, see)


def _check_transitions(moves: list[WatchedMove], handed: Handed, agent: Any, see: str) -> Finding:
    def key(state: Any) -> bytes:
        return np.asarray(state, float).tobytes()

    known = {key(state) for move in moves for state in (*move.before.states, *move.after.states)}

    def is_another(state: Any, right: list[Any]) -> bool:
        """A loop may turn each state into something of its own. That is no fault."""
        return key(state) in known and key(state) not in map(key, right)

    if not any(key(given[0]) in known for _, _, given in handed):
        return not_checked("transition", "The loop gives the agent other states than those of `get_state`.")
    slips = Counter[str]()
    for move, name, (state, action, _, next_state, _) in handed:
        found = {
            "a `state` that was not the one before the move": is_another(state, move.before.states),
            "a `next_state` from another position": not move.ending and is_another(next_state, move.after.states),
            "another action than the one that was made": np.ndim(action) == 0 and action != move.action,
            "a reward that was worked out before the move": bool(move.before.rewards and not move.after.rewards),
        }
        slips.update(f"`{name}` was given {slip}" for slip in found if found[slip])
    if not slips:
        return tick("transition", f"In {len(moves)} real moves, state, action and next state belong together.")
    slip = max(slips, key=slips.__getitem__)
    if agent.get_state(game := agent.settings.new_game(0)) is agent.get_state(game):
        see = f"Your get_state fills the same array each time; make a new one. See {place_of(agent, 'get_state')}."
    return fault("transition", f"In {slips[slip]} of {len(moves)} real moves, {slip}. {see}")


def _check_done(handed: Handed, agent: Any, see: str) -> Iterator[Finding]:
    see = f"{see[:-1]}, and the game's `done`."
    ordinary_reward = min((given[2] for move, _, given in handed if not move.ending), default=0)
    for move, name, (_, _, _, _, done) in handed:
        if not move.is_time_out and bool(done) != bool(move.ending):
            when = f"After a game had ended ({move.ending})" if move.ending else "In the middle of a game"
            yield fault("done", f"{when}, `{name}` was given done = {done}. It must be {bool(move.ending)}. {see}")
            return
    starved = [given for move, _, given in handed if move.is_time_out]
    if not starved:
        yield not_checked("done", "No game ran out of time, so `done` was not seen at a time-out.")
    elif not any(given[4] for given in starved):
        yield tick("done", "`done` is true after a crash, and false at a time-out.")
    elif starved[0][2] < ordinary_reward:
        yield note("done", f"Starving counts as a death here: it is `done`, and costs {starved[0][2]:g}.")
    else:
        seen = f"A snake that ran out of time got done = True, with a reward of {starved[0][2]:g}."
        why = "The game was only cut short, so the next state still has a value."
        yield fault("done", f"{seen} {why} Pass done = False, or punish starving as a death. {see}")


def _check_calls(watcher: Watcher, see: str) -> Iterator[Finding]:
    called = watcher.called
    kept = sum("remember" in move.given for move in watcher.moves)
    if not called & {"train_short_memory", "replay_new"}:
        yield fault("no-learning", f"The loop calls neither `train_short_memory` nor `replay_new`. {see}")
    elif "replay_new" in called and kept < len(watcher.moves) / 5:
        yield fault("replay", f"The loop replays, but remembered only {kept} of {len(watcher.moves)} moves. {see}")
    elif kept and "replay_new" not in called:
        yield fault("replay", f"The loop remembered {kept} moves, but never called `replay_new`. {see}")
    elif any(move.has_crashed and not move.given for move in watcher.moves):
        yield fault("done", f"The agent is never given the move that crashes, so it cannot learn to avoid it. {see}")


def _check_epsilon(watcher: Watcher, settings: Any, see: str) -> Iterator[Finding]:
    if not watcher.epsilons or watcher.has_own_moves or settings.games < 10:
        return
    first = watcher.epsilons[0]
    last = watcher.epsilons[-1]
    stays_high = (last > 0.5 or last == first > 0.25) and settings.epsilon_games < settings.games
    if last > first or stays_high or (settings.epsilon_start and not any(watcher.epsilons)):
        seen = f"`choose_action` is given epsilon = {first:.3g} in the first game, and {last:.3g} in the last."
        see = f"{see[:-1]}, and {place_of(settings, 'epsilon')}."
        yield fault("exploration", f"{seen} It should fall from {settings.epsilon_start:g}. {see}")


def check_reward(watcher: Watcher, agent: Any) -> Finding:
    moves = watcher.moves
    last_rewards = [reward for move in moves if move.ending and not move.is_time_out for reward in move.after.rewards]
    if watcher.unpunished_ending and max(last_rewards, default=0) >= 0 > agent.settings.crash_reward:
        seen = f"A game that ended in a crash ({watcher.unpunished_ending}) has `crashed` false, so it costs nothing."
        return fault("reward", f"{seen} See the game's `crashed` and `crashes`, and {place_of(agent, 'set_reward')}.")

    def rewards(chosen: list[WatchedMove]) -> list[float]:
        """As the learner is given them, in case the loop changes them."""
        given = [[fields[2] for fields in move.given.values() if len(fields) == 5] for move in chosen]
        found = [handed or move.after.rewards for handed, move in zip(given, chosen, strict=True)]
        return [float(values[0]) for values in found if values]

    seeking = [move for move in moves if not move.is_circling and not move.ending]
    meals = rewards([move for move in seeking if move.has_eaten])
    circling = rewards([move for move in moves if move.is_circling and not move.ending])
    crashes = rewards([move for move in moves if move.has_crashed])
    if not (meals and circling and crashes):
        return not_checked("reward", "The watched games did not show a meal, circling and a crash.")
    trip = sum(rewards(seeking)) / len(meals)
    pay = f"A meal pays {fmean(meals):.3g}, a crash {max(crashes):.3g}, and a move in a circle {fmean(circling):.3g}."
    see = f"See {place_of(agent, 'set_reward')}."
    if max(crashes) >= trip or max(crashes) > max(0, *circling):
        return fault("reward", f"Crashing pays. {pay} The whole way to a meal earns {trip:.3g}. {see}")
    if fmean(circling) >= fmean(rewards(seeking)) - 1e-9:
        per_move = f"Heading for the food earns {fmean(rewards(seeking)):.3g} a move."
        return fault("reward", f"Circling pays as well as eating. {pay} {per_move} {see}")
    nearer = rewards([move for move in moves if move.is_nearer and not (move.has_eaten or move.ending)])
    farther = rewards([move for move in moves if not (move.is_nearer or move.has_eaten or move.ending)])
    if nearer and farther and max(nearer) < min(farther):
        seen = f"A move toward it earns at most {max(nearer):.3g}, and one away from it at least {min(farther):.3g}."
        return fault("reward", f"Fleeing the food pays. {seen} {see}")
    return tick("reward", f"Eating pays best. {pay}")
