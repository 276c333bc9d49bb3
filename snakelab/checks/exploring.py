"""Whether an agent explores at first, tries every action, and makes its best move in the end.

It is asked directly first. If it follows the loop's epsilon, that is all. Otherwise its own run must show it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from snakekit import ACTIONS
from snakekit.user_code.places import place_of
from snakelab.checks.asking import ASKED, TINY_EPSILON, Answer, ask, share_not_best, with_a_clear_best
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.pupils import Pupil
from snakelab.checks.schedules import check_own_run

_MORE_ROUNDS = 24  # for an agent that first tries each move a number of times

# Shares of the moves that are not the best. Random moves give 2/3.
_NONE = 0.02  # one answer in all, as from a choice that SARSA still holds
_FEW = 0.15  # as with an epsilon of 0.2
_MOST = 0.5  # well below 2/3, which a sample of random moves may miss
_ALWAYS = 0.8  # of one and the same wrong move
_ENOUGH_ANSWERS = 2 * ASKED  # with the same best action: those of two states


def check_exploration(trained: Pupil) -> Finding:
    """`trained` has practised in the world, so that its values differ."""
    see = f"See {place_of(trained.agent, 'choose_action')}."
    exploring = ask(trained, epsilon=1)
    playing = ask(trained, epsilon=0)
    if wrong := _no_action(exploring + playing):
        return fault("exploration", f"{wrong} {see}")
    exploring = with_a_clear_best(exploring)
    playing = with_a_clear_best(playing)
    if not (exploring and playing):
        return not_checked("exploration", "In our test, no move was clearly its best one.")
    if wrong := _reversed(exploring, playing) or _wrong_choice(trained, playing) or _blind_to_one_best(playing):
        return fault("exploration", f"{wrong} {see}")
    return _of_its_way_to_explore(trained, exploring, playing, see)


def _of_its_way_to_explore(trained: Pupil, exploring: list[Answer], playing: list[Answer], see: str) -> Finding:
    """A pass if it follows the loop's epsilon, or else what its own run shows."""
    untried = _ever_worse(exploring) - {answer.action for answer in exploring + playing if not answer.is_best}
    in_play = share_not_best(playing)
    in_training = share_not_best(with_a_clear_best(ask(trained, TINY_EPSILON)) or playing)
    if not untried and max(in_play, in_training) < _NONE and share_not_best(exploring) > _MOST:
        return tick("exploration", "With epsilon = 1 it tries every move, and with epsilon = 0 it makes the best.")
    found = check_own_run(trained, max(in_play, in_training) > _FEW, untried, see)
    if found.status == "note" and in_play > _NONE:
        return note(found.kind, f"{found.message} It does so with epsilon = 0 too, and so in evaluation.")
    return found


def _no_action(answers: Sequence[Answer]) -> str | None:
    for answer in answers:
        if np.ndim(answer.action) or answer.action not in ACTIONS:
            return f"`choose_action` gave {answer.action!r}. An action is 0, 1 or 2."
    return None


def _ever_worse(answers: Sequence[Answer]) -> set[int]:
    return {action for answer in answers for action in ACTIONS if action != answer.q_values.argmax()}


def _reversed(exploring: Sequence[Answer], playing: Sequence[Answer]) -> str | None:
    if share_not_best(playing) < _MOST or share_not_best(exploring) > _FEW:
        return None
    seen = f"With epsilon = 0, {share_not_best(playing):.0%} of the moves are not the best one."
    return f"Epsilon is reversed. {seen} With epsilon = 1, nearly all are."


def _wrong_choice(pupil: Pupil, playing: Sequence[Answer]) -> str | None:
    if not _stubborn_answer(playing):
        return None
    pupil.practise(_MORE_ROUNDS)
    answer = _stubborn_answer(with_a_clear_best(ask(pupil, epsilon=0)))
    if not answer:
        return None
    seen = f"With epsilon = 0 and the Q-values {answer.q_values.round(1).tolist()}, it keeps taking {answer.action}."
    return f"The best move is not the one chosen. {seen}"


def _stubborn_answer(answers: Sequence[Answer]) -> Answer | None:
    """One of a state in which it nearly always takes the same wrong move. Chance would spread over all three."""
    wrong = [answer for answer in answers if not answer.is_best]
    counts = Counter((answer.state, answer.action) for answer in wrong)
    return next((answer for answer in wrong if counts[answer.state, answer.action] >= _ALWAYS * ASKED), None)


def _blind_to_one_best(playing: Sequence[Answer]) -> str | None:
    """As after `best or random_move`, since Python takes the action 0 for false."""
    shares = {}
    for action in ACTIONS:
        answers = [answer for answer in playing if answer.q_values.argmax() == action]
        if len(answers) >= _ENOUGH_ANSWERS:
            shares[action] = share_not_best(answers)
    if len(shares) < len(ACTIONS):
        return None
    *others, worst = sorted(shares, key=shares.__getitem__)
    if shares[worst] < _MOST or max(shares[action] for action in others) > _FEW:
        return None
    seen = f"With epsilon = 0, it passes over its best move {shares[worst]:.0%} of the time if that is action {worst}"
    return f"{seen}, and seldom if it is another."
