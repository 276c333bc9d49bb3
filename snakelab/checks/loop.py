"""Whether the student's loop hands each move on to the agent as it was, and lets it learn and explore."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

import snakeClass
from snakeClass import Settings
from snakekit import BaseAgent
from snakekit.user_code.places import place_of
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.watcher import Given, WatchedMove, Watcher
from snakelab.checks.world import key_of

_LEAST_SHARE_REMEMBERED = 0.2  # a loop may keep only some moves on purpose
_FEWEST_GAMES = 10  # in which epsilon can be expected to fall
_HIGH_AT_THE_END = 0.5  # epsilon; most moves are then still random
_HIGH_THROUGHOUT = 0.25  # a fixed epsilon that is meant is 0.1 or 0.2

Handed = Sequence[tuple[WatchedMove, str, Given]]  # a move, a method of learning, and what that was given


def check_loop(watcher: Watcher, agent: BaseAgent, settings: Settings) -> Iterator[Finding]:
    """What the watched games show of the loop."""
    loop = place_of(snakeClass.train)
    handed = [(move, name, given) for move in watcher.moves for name, given in move.given.items()]
    if handed:
        yield _check_transitions(watcher.moves, handed, agent, loop)
        yield _check_done(handed, f"See {loop}, and the game's `done`.")
    else:
        yield not_checked("transition", "The loop gives the agent no (state, action, reward, next_state, done).")
    yield from _check_calls(watcher, f"See {loop}.")
    yield from _check_epsilon(watcher, settings, f"See {loop}, and {place_of(settings, 'epsilon')}.")


def _check_transitions(moves: Sequence[WatchedMove], handed: Handed, agent: BaseAgent, loop: str) -> Finding:
    known = {key_of(state) for move in moves for state in (*move.before.states, *move.after.states)}
    if not any(key_of(given.state) in known for _, _, given in handed):
        return not_checked("transition", "The loop gives the agent other states than those of `get_state`.")
    slips = Counter(f"`{name}` was given {slip}" for move, name, given in handed for slip in _slips(move, given, known))
    if not slips:
        return tick("transition", f"In {len(moves)} real moves, state, action and next state belong together.")
    slip, count = slips.most_common(1)[0]
    see = f"See {loop}."
    game = agent.settings.new_game(0)
    if agent.get_state(game) is agent.get_state(game):
        see = f"Your get_state fills the same array each time; make a new one. See {place_of(agent, 'get_state')}."
    return fault("transition", f"In {count} of {len(moves)} real moves, {slip}. {see}")


def _slips(move: WatchedMove, given: Given, known: set[bytes]) -> Iterator[str]:
    """`known` has all that `get_state` gave. A loop may turn each state into something of its own, which is no slip."""

    def is_another(state: ArrayLike, right: Sequence[ArrayLike]) -> bool:
        return key_of(state) in known and key_of(state) not in map(key_of, right)

    if is_another(given.state, move.before.states):
        yield "a `state` that was not the one before the move"
    if not move.ending and is_another(given.next_state, move.after.states):
        yield "a `next_state` from another position"
    if np.ndim(given.action) == 0 and given.action != move.action:
        yield "another action than the one that was made"
    if move.before.rewards and not move.after.rewards:
        yield "a reward that was worked out before the move"


def _check_done(handed: Handed, see: str) -> Finding:
    for move, name, given in handed:
        if not move.is_time_out and bool(given.done) != bool(move.ending):
            when = f"After a game had ended ({move.ending})" if move.ending else "In the middle of a game"
            return fault(
                "done", f"{when}, `{name}` was given done = {given.done}. It must be {bool(move.ending)}. {see}"
            )
    starved = [given for move, _, given in handed if move.is_time_out]
    if not starved:
        return not_checked("done", "No game ran out of time, so `done` was not seen at a time-out.")
    if not any(given.done for given in starved):
        return tick("done", "The loop gives done = True after a crash, and False at a time-out.")
    reward = starved[0].reward
    if reward < min((given.reward for move, _, given in handed if not move.ending), default=0):
        return note("done", f"Starving counts as a death here: it is `done`, and costs {reward:g}.")
    seen = f"A snake that ran out of time got done = True, with a reward of {reward:g}."
    why = "The game was only cut short, so the next state still has a value."
    return fault("done", f"{seen} {why} Pass done = False, or punish starving as a death. {see}")


def _check_calls(watcher: Watcher, see: str) -> Iterator[Finding]:
    moves = watcher.moves
    replays = "replay_new" in watcher.called
    kept = sum("remember" in move.handed_to for move in moves)
    if not replays and "train_short_memory" not in watcher.called:
        yield fault("no-learning", f"The loop calls neither `train_short_memory` nor `replay_new`. {see}")
    elif replays and kept < _LEAST_SHARE_REMEMBERED * len(moves):
        yield fault("replay", f"The loop replays, but remembered only {kept} of {len(moves)} moves. {see}")
    elif kept and not replays:
        yield fault("replay", f"The loop remembered {kept} moves, but never called `replay_new`. {see}")
    elif any(move.has_crashed and not move.handed_to for move in moves):
        yield fault("done", f"The agent is never given the move that crashes, so it cannot learn to avoid it. {see}")


def _check_epsilon(watcher: Watcher, settings: Settings, see: str) -> Iterator[Finding]:
    """A loop that makes random moves itself may give `choose_action` anything."""
    if not watcher.epsilons or watcher.has_own_moves or settings.games < _FEWEST_GAMES:
        return
    first = watcher.epsilons[0]
    last = watcher.epsilons[-1]
    should_have_fallen = settings.epsilon_games < settings.games
    stays_high = last > _HIGH_AT_THE_END or last == first > _HIGH_THROUGHOUT
    is_missing = settings.epsilon_start and not any(watcher.epsilons)
    if last > first or (should_have_fallen and stays_high) or is_missing:
        seen = f"`choose_action` is given epsilon = {first:.3g} in the first game, and {last:.3g} in the last."
        yield fault("exploration", f"{seen} It should fall from {settings.epsilon_start:g}. {see}")
