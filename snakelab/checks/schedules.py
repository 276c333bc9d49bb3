"""An agent that explores in a way of its own is judged by the choices in its own run."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from snakekit import ACTIONS
from snakelab.checks import networks
from snakelab.checks.asking import TINY_EPSILON, ask, share_not_best, with_a_clear_best
from snakelab.checks.findings import Finding, fault, note
from snakelab.checks.own_run import Choice, OwnRun
from snakelab.checks.pupils import NOT_BEST_BY_CHANCE, RUN_PATIENCES, Pupil
from snakelab.checks.world import SPARE

# Epsilon is worked out from the moves with the lowest output, which only chance chooses.
_HIGH_EPSILON = 0.42  # the settings that are meant stay at 0.3 or less
_LATE_CHOICES = 600  # they give an epsilon to within about 0.05
_FEWEST_LATE = _LATE_CHOICES // 2  # of them that must be among different outputs
_FIRST_CHOICES = 2500  # in which it must explore,
_TOO_EARLY = 100  # apart from these: an epsilon that is gone at once still has them
_FEWEST_FIRST = _FIRST_CHOICES // 4  # with fewer, a lack of exploring is not claimed
_EARLY_SHARE = 0.25  # of a short run's choices, which stand for its start
_START = slice(_TOO_EARLY, 400)  # of all moves. An epsilon that falls by 1% with each move still shows here
_SOME = 0.05  # share of those that explore
_FEW_CHOICES = 20  # show nothing
_HARDLY = 0.016  # share that is not the best, as with an epsilon of 0.025
_NEW_STATE = 5  # visits; an agent that counts them explores only so long
_MORE_THAN_HARDLY = 2 * _HARDLY  # in those states, beyond one such move by chance
_ENOUGH_TRIES = 30  # different exploring moves, among which each action turns up
_PLENTY_OF_TRIES = 2 * _ENOUGH_TRIES  # an action counts only in those where it was not the best
_FEW_TRIES = 15  # of any kind are enough against an action that it also never tried when it was asked
_DRAWS_AMONG_TIES = 0.25  # share of them in which it takes another than the first; a fair draw gives 0.5 or more
_ROUNDS_BETWEEN_LOOKS = 8  # about 500 moves, which is near enough for a message


def check_own_run(trained: Pupil, may_never_stop: bool, suspects: set[int], see: str) -> Finding:
    """One that `may_never_stop` still explored after hundreds of our short games, with next to no epsilon.

    `suspects` are the actions that it never tried when it was asked.
    """
    new = trained.school.as_it_is()
    is_hopeful = _is_hopeful(new)
    needs_no_epsilon = is_hopeful or _has_noisy_values(new)
    run = _run_until_it_stops(new) if may_never_stop else _run_until_it_has_explored(new)
    if wrong := _untried_action(run.choices, suspects) or (None if needs_no_epsilon else _no_start(run.choices)):
        return fault("exploration", f"{wrong} {see}")
    if may_never_stop and _epsilon_in(run.choices[-_LATE_CHOICES:]) >= _HIGH_EPSILON:
        return _no_end(run, trained, see)
    not_best = sum(map(_is_not_best, run.choices))
    if is_hopeful and not not_best:
        return note("exploration", "It explores by optimism: its first Q-values are so high that it tries each move.")
    seen = f"Of the first {run.moves:,} moves of your run, {not_best:,} were not its best."
    return note("exploration", f"It explores in a way of its own, not by the loop's epsilon. {seen}")


def _run_until_it_stops(new: Pupil) -> OwnRun:
    """Or until it is plain that the whole run is beyond our patience."""
    patience = new.school.patience
    most_moves = RUN_PATIENCES * patience

    def is_enough(run: OwnRun) -> bool:
        whole_run = run.moves / run.games * new.settings.games
        late = _with_different_outputs(run.choices[-_LATE_CHOICES:])
        has_fallen = len(late) > _FEWEST_LATE and _epsilon_in(late) < _HIGH_EPSILON
        return (run.moves > _FIRST_CHOICES and has_fallen) or (run.moves > patience and whole_run > most_moves)

    return OwnRun(new, most_moves, is_enough)


def _run_until_it_has_explored(new: Pupil) -> OwnRun:
    """Or until it has had enough chances to. A table that seldom meets a reward gives few."""

    def is_enough(run: OwnRun) -> bool:
        has_explored = len(_tries(run.choices)) >= _PLENTY_OF_TRIES and not _no_start(run.choices)
        return has_explored or len(_with_different_outputs(run.choices)) >= _FIRST_CHOICES

    return OwnRun(new, RUN_PATIENCES * new.school.patience, is_enough)


def _has_noisy_values(new: Pupil) -> bool:
    """Then it explores though it always takes its highest output, as a NoisyNet does."""
    return networks.has_noisy_layer(new.agent) or new.has_left(new.values())


def _is_hopeful(new: Pupil) -> bool:
    """Whether its first values are above what an ordinary move earns for ever, so that each move tried looks worse."""
    first = np.array([new.q_values(state) for state in range(SPARE)]) * new.school.unit
    is_above = first.min() * (1 - new.settings.gamma) > new.school.usual_reward
    is_on_purpose = np.ptp(first) == 0 or first.min() > 1  # a network's random outputs lie within -1 and 1
    return bool(is_above and is_on_purpose)


def _with_different_outputs(choices: Sequence[Choice]) -> list[Choice]:
    return [choice for choice in choices if min(choice.outputs) < max(choice.outputs)]


def _is_not_best(choice: Choice) -> bool:
    return choice.outputs[choice.action] < max(choice.outputs)


def _epsilon_in(choices: Sequence[Choice]) -> float:
    """A softmax often takes the second best of two near values, but seldom the worst. A random move takes all alike."""
    chances = 0.0
    taken = 0
    for choice in _with_different_outputs(choices):
        lowest = min(choice.outputs)
        chances += choice.outputs.count(lowest) / len(ACTIONS)
        taken += choice.outputs[choice.action] == lowest
    return taken / chances if chances else 0


def _tries(choices: Sequence[Choice]) -> set[tuple[bytes, int]]:
    """Each state and action that it took though another looked better."""
    return {(choice.state, int(choice.action)) for choice in choices if _is_not_best(choice)}


def _is_not_first(choice: Choice) -> bool:
    """Whether it is another than `argmax` gives, which takes the first among equal outputs."""
    return bool(choice.action != np.argmax(choice.outputs))


def _untried_action(choices: Sequence[Choice], suspects: set[int]) -> str | None:
    """An action that it could have tried in many exploring moves, and never did."""
    exploring = list(filter(_is_not_best, choices))
    tried = sorted({int(choice.action) for choice in exploring})
    for action in sorted(set(ACTIONS) - set(tried)):
        sure_chances = _tries([choice for choice in exploring if choice.outputs[action] < max(choice.outputs)])
        chances = [choice for choice in exploring if action != np.argmax(choice.outputs)]
        if len(sure_chances) >= _ENOUGH_TRIES or (action in suspects and len(chances) >= _FEW_TRIES):
            seen = f"In {len(exploring):,} exploring moves of your run, it only tried the actions {tried}."
            return f"{seen} It never took its chances to try {action}."
    return None


def _no_start(choices: Sequence[Choice]) -> str | None:
    first = _with_different_outputs(choices)[:_FIRST_CHOICES]
    if len(first) < _FEWEST_FIRST or np.mean([*map(_is_not_best, first[_TOO_EARLY:])]) > _HARDLY:
        return None
    if _may_explore_at_the_start(choices) or _counts_visits(first):
        return None
    seen = f"Of the first {len(first):,} choices in your run, only {sum(map(_is_not_best, first))} were not the best."
    return f"It hardly explores, if at all. {seen} Is its epsilon gone at once?"


def _may_explore_at_the_start(choices: Sequence[Choice]) -> bool:
    """A new table has only equal outputs. Chance shows among those too, unless the agent always draws among them."""
    later_ties = [choice for choice in choices[_START.stop :] if choice.outputs.count(max(choice.outputs)) > 1]
    draws_among_ties = sum(map(_is_not_first, later_ties)) > _DRAWS_AMONG_TIES * len(later_ties)
    if draws_among_ties:
        explores = [*map(_is_not_best, _with_different_outputs(choices[_START]))]
    else:
        explores = [*map(_is_not_first, choices[_START])]
    return len(explores) < _FEW_CHOICES or bool(np.mean(explores) > _SOME)


def _counts_visits(choices: Sequence[Choice]) -> bool:
    """Whether it explores in states that it has seldom seen."""
    visits = Counter[bytes]()
    in_new_states = []
    for number, choice in enumerate(choices):
        visits[choice.state] += 1
        if number >= _TOO_EARLY and visits[choice.state] < _NEW_STATE:
            in_new_states.append(_is_not_best(choice))
    return sum(in_new_states) > 1 + _MORE_THAN_HARDLY * len(in_new_states)


def _no_end(run: OwnRun, trained: Pupil, see: str) -> Finding:
    """It still explores much where the run, or our patience, has ended."""
    first = _with_different_outputs(run.choices)
    early_choices = min(_LATE_CHOICES, int(_EARLY_SHARE * len(first)))
    early = min(1, _epsilon_in(first[:early_choices]))
    late = min(1, _epsilon_in(run.choices[-_LATE_CHOICES:]))
    if early < _HIGH_EPSILON and late > early + _HIGH_EPSILON:
        seen = f"About {early:.0%} of your run's first moves are random, and {late:.0%} after {run.games:,} games."
        return fault("exploration", f"It explores more and more. {seen} Is its epsilon reversed? {see}")
    if not run.is_whole:
        return trained.school.too_long("exploration", f"about {late:.0%} of its moves are still random", run.moves)
    seen = f"{run}, before its schedule of exploring does: about {late:.0%} of the last moves are random."
    advice = "Does its epsilon fall? If it does, let it fall sooner, or raise GAMES."
    return fault("exploration", f"{seen} {_length_of_schedule(trained)}{advice} {see}")


def _length_of_schedule(trained: Pupil) -> str:
    """A sentence, if it ends within our patience. For a network, that number is not worth the wait."""
    while trained.moves < trained.school.patience and not trained.optimizers.updates():
        trained.practise(_ROUNDS_BETWEEN_LOOKS)
        answers = with_a_clear_best(ask(trained, TINY_EPSILON))
        if answers and share_not_best(answers) < _HIGH_EPSILON * NOT_BEST_BY_CHANCE:
            return f"It explores that much for about {trained.moves:,} moves. "
    return ""
