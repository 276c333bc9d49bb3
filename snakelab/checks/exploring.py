"""Whether an agent explores at first, and makes its best move in the end."""

import contextlib

import numpy as np

from snakekit import ACTIONS
from snakekit.agent.base import StandingIn
from snakekit.display.legend import is_softmax
from snakekit.user_code.places import place_of
from snakelab.checks import networks
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.world import MOVES, OutOfTimeError, Pupil, Rehearsal, School, too_long

_LAST_MOVES = [move for move in MOVES if move.done]
_FIRST_MOVES = 2500  # of a run, in which it must explore
_ENOUGH = 30  # different exploring moves for each action to turn up
_MUCH = 0.4  # of the moves are not the best one, as with an epsilon of 0.6
_HARDLY = 0.016  # the same for an epsilon of 0.025

Choice = tuple[np.ndarray, int]  # the Q-values, and the action


def _choices(pupil: Pupil, epsilon: float) -> list[Choice]:
    """Each choice is followed by a move, since SARSA may hold on to a choice until then."""
    ask = pupil.agent.q_values
    return [(np.ravel(ask(pupil.state(move.state))), pupil.make(move, epsilon)) for move in _LAST_MOVES * 10]


def _share_not_best(choices: list[Choice]) -> float:
    return float(np.mean([action not in ACTIONS or row[action] < row.max() for row, action in choices]))


def draws_by_its_outputs(school: School) -> bool:
    """Whatever epsilon is: at random while they are close, and always the highest once they are far apart."""

    def share_not_best(are_apart: bool) -> float:
        agent = school.as_it_is(share=1).agent
        if are_apart:
            networks.scramble(agent, size=30)
        ask = agent.q_values

        def outputs(state: object) -> list[float]:
            row = np.ravel(ask(state)).astype(float)
            if are_apart:
                return (np.eye(3)[row.argmax()] * (1 if is_softmax(row) else 100)).tolist()
            return (row + np.array([-1e-9, 0, 1e-9])).tolist()  # no ties

        with StandingIn(agent, "q_values", outputs):
            return float(np.mean([agent.choose_action(s, 1.0) != np.argmax(outputs(s)) for s in school.states * 10]))

    with contextlib.suppress(Exception):  # it may not suit made-up outputs
        return share_not_best(are_apart=True) < 0.05 and share_not_best(are_apart=False) > 0.25
    return False


def check_exploration(school: School, trained: Pupil | None) -> Finding:
    """`trained` has learned the right values. Only there is it clear which move is best."""
    new = school.pupil(share=0.5, epsilon_start=1)
    see = f"See {place_of(new.agent, 'choose_action')}."
    at_first = _choices(new, 1.0)
    if strange := [action for _, action in at_first if action not in ACTIONS]:
        return fault("exploration", f"`choose_action` gave {strange[0]!r}. An action is 0, 1 or 2. {see}")
    if not trained:
        return not_checked("exploration", "That needs a learner whose Q-values come out right.")
    trained.allow(share=0.5)
    exploring = _choices(trained, 1.0)
    playing = _choices(trained, 0.0)
    if _share_not_best(playing) > _MUCH and _share_not_best(exploring) < 0.1:
        words = f"With epsilon = 0, {_share_not_best(playing):.0%} of the moves are not the best one."
        return fault("exploration", f"Epsilon is reversed. {words} With epsilon = 1, nearly all are. {see}")
    if _stubborn_choice(playing):
        trained.practise(60)  # it may first try each move a number of times
        if stubborn := _stubborn_choice(playing := _choices(trained, 0.0)):
            words = f"With epsilon = 0 and Q-values {stubborn[0].round(1).tolist()}, it always takes {stubborn[1]}."
            return fault("exploration", f"The best move is not the one chosen. {words} {see}")
    tried = {int(action) for row, action in at_first + exploring if row[action] < row.max()}
    if len(tried) < len(ACTIONS) and max(_share_not_best(at_first), _share_not_best(exploring)) > 0.25:
        run = Rehearsal(school.as_it_is(share=0.5), lambda run: len(run.tried) > _ENOUGH)
        actions = sorted({action for _, action in run.tried})
        if len(actions) < len(ACTIONS) and len(run.tried) > _ENOUGH:
            return fault("exploration", f"In {len(run.tried)} exploring moves, it only tried actions {actions}. {see}")
    if _share_not_best(playing) < 0.02 and _share_not_best(exploring) > 0.5:
        return tick("exploration", "With epsilon = 1 it tries every move, and with epsilon = 0 it makes the best.")
    new.allow(share=0.5)
    new.replay()  # where an epsilon of its own may fall
    begins_calm = sum(action != row.argmax() for row, action in at_first) < len(at_first) / 10  # even among ties
    own_way = note("exploration", "It explores in a way of its own, not by the loop's epsilon.")
    if _share_not_best(playing) > (0.15 if begins_calm else _MUCH):
        return _check_it_stops(school, trained, begins_calm, see) or own_way
    if _share_not_best(at_first) < 0.2 or _share_not_best(_choices(new, 1.0)) < 0.04:
        return _check_it_starts(school, see) or own_way
    return own_way


def _stubborn_choice(choices: list[Choice]) -> Choice | None:
    for first in range(0, len(_LAST_MOVES), 3):  # the tries in one state
        tries = [choice for place in range(3) for choice in choices[first + place :: len(_LAST_MOVES)]]
        is_clear = np.ptp(np.sort(tries[0][0])[1:]) > 0.3
        if is_clear and len({action for _, action in tries}) == 1 and _share_not_best(tries) == 1:
            return tries[0]
    return None


def _check_it_stops(school: School, trained: Pupil, begins_calm: bool, see: str) -> Finding | None:
    def late_share(run: Rehearsal) -> float:
        return float(np.mean(run.not_first[-1000:]))

    pupil = school.as_it_is(share=0.9, compile=school.settings.compile)  # a whole run repays the twin
    run = Rehearsal(pupil, lambda run: not begins_calm and run.moves > 1000 and late_share(run) < _MUCH)
    if not run.not_first or late_share(run) < _MUCH:
        return None
    if not run.is_whole:
        return too_long("exploration", f"{late_share(run):.0%} of its moves are still not the best one", run.moves)
    if begins_calm:
        words = f"A new agent makes the best move, but at the end of your run {late_share(run):.0%} are not the best."
        return fault("exploration", f"It explores more and more. {words} Is its epsilon reversed? {see}")
    lasts = "for more than"
    trained.allow(share=0.5)
    with contextlib.suppress(OutOfTimeError):
        while lasts != "for about" and trained.moves < max(school.patience, 2 * run.moves):
            trained.practise(8)
            lasts = "for about" if _share_not_best(_choices(trained, 0.0)) < 0.25 else lasts
    seen = f"{run}, before its schedule of exploring does: {late_share(run):.0%} of the last moves are not the best."
    wait = f"It explores that much {lasts} {max(trained.moves, run.moves):,} moves."
    return fault("exploration", f"{seen} {wait} Let epsilon fall sooner, or raise GAMES. {see}")


def _check_it_starts(school: School, see: str) -> Finding | None:
    pupil = school.as_it_is(share=0.6)
    first = pupil.values()
    is_hopeful = first.min() * (1 - pupil.settings.gamma) > school.usual_reward
    if is_hopeful and (np.ptp(first) == 0 or first.min() > 1):
        return note("exploration", "It explores by optimism: its first Q-values are so high that it tries each move.")
    seen = Rehearsal(pupil, lambda run: len(run.choices) > _FIRST_MOVES).choices
    choices = [is_not_best for is_not_best, _ in seen]
    in_new_states = [is_not_best for is_not_best, visits in seen[100:] if visits < 5]
    counts_visits = sum(in_new_states) > 1 + 2 * _HARDLY * len(in_new_states)
    if len(choices) < _FIRST_MOVES / 4 or np.mean(choices[100:]) > _HARDLY or counts_visits:
        return None
    words = f"Of the first {len(choices):,} choices in your run, only {sum(choices)} were not the best move."
    return fault("exploration", f"It hardly explores, if at all. {words} Is its epsilon gone at once? {see}")
