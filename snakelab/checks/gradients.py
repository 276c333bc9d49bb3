"""Tests for a learner that works out its own gradients, in PyTorch or with a GradientTape."""

import math
from typing import Any

from snakekit import ACTIONS
from snakelab.checks.findings import Finding, fault, not_checked, tick
from snakelab.checks.learning import see_rule
from snakelab.checks.pupils import Pupil
from snakelab.checks.world import CRASH, GAMES, MEAL, A, B, E, Game, Move, best_move

_STEPS_WATCHED = 3  # after the first, before which nothing is marked
_MOST_ROUNDS = 20  # in which a learner that has begun takes those steps

_BAD = best_move(A)
_RIGHT_GAP = MEAL.reward - _BAD.reward
_NEARLY_ALL = 0.9  # of that gap: sound
_PULLED_TOGETHER = 0.73  # of that gap; a gradient through the target leaves about half
_ROUNDS = 3  # of the first stretch; each further one has so many more
_MOST_STRETCHES = 5  # a fault needs three that have settled, and the first may not


def check_gradients_are_cleared(pupil: Pupil) -> Finding | None:
    """PyTorch adds each gradient to the last. So after a step we put NaN there, which must be gone by the next.

    None unless the pupil has one optimiser, and of PyTorch: a second might need the gradients of the first.
    """
    if len(pupil.optimizers.of_torch) != 1:
        return None
    (optimizer,) = pupil.optimizers.of_torch
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    were_cleared: list[bool] = []  # before each step

    def gradients() -> list[Any]:
        return [weight.grad for weight in weights if weight.grad is not None]

    def look(*_: object) -> None:
        were_cleared.append(not any(gradient.isnan().any() for gradient in gradients()))
        unmark()

    def mark(*_: object) -> None:
        for gradient in gradients():
            gradient.fill_(math.nan)

    def unmark() -> None:
        for gradient in gradients():
            gradient.nan_to_num_(0)

    with optimizer.register_step_pre_hook(look), optimizer.register_step_post_hook(mark):
        for game in GAMES * _MOST_ROUNDS:
            if len(were_cleared) <= _STEPS_WATCHED:
                pupil.play(game)
    unmark()
    if len(were_cleared) <= _STEPS_WATCHED:
        return None
    if all(were_cleared):
        return tick("gradient", "Gradients are cleared between two steps.")
    words = "Each step still has the gradients of earlier ones. Call the optimiser's zero_grad() before backward()."
    return fault("gradient", f"{words} {see_rule(pupil.agent)}")


def check_target_is_fixed(pupil: Pupil) -> Finding:
    """One move leads to a good state or a bad one, by chance. A gradient through the target pulls the two together."""
    games = _games_of_chance()
    shares = []  # of the right gap, after each stretch that had settled
    for stretch in range(1, _MOST_STRETCHES + 1):
        q = pupil.practise(_ROUNDS * stretch, games).q
        unit = q[CRASH.state, CRASH.action] / CRASH.reward  # the learner may scale its rewards
        has_settled = abs(q[A, 0] - q[A, 1]) < unit  # both are crashes
        if has_settled:
            shares.append((q[B, MEAL.action] - q[A, _BAD.action]) / unit / _RIGHT_GAP)
        if len(shares) > 1 and shares[-1] > _NEARLY_ALL:
            return tick("gradient", "No gradient flows through the target.")
        if len(shares) > 2 and max(shares[-2:]) < _PULLED_TOGETHER:
            words = "The gradient flows through the target, and trains the next state too."
            seen = f"Two states that should differ by {_RIGHT_GAP} differ by {shares[-1] * _RIGHT_GAP:.1f}."
            advice = "Work out the target under torch.no_grad(), or outside the tape, or in tf.stop_gradient."
            return fault("gradient", f"{words} {seen} {advice} {see_rule(pupil.agent)}")
    return not_checked("gradient", "The test for a gradient through the target did not come to rest.")


def _games_of_chance() -> list[Game]:
    """Most are cut short after the move of chance, so that its pull outweighs even a Huber loss."""
    games: list[Game] = []
    for best in (MEAL, _BAD):
        others = [action for action in ACTIONS if action != best.action]
        games += [[Move(best.state, action, CRASH.reward, best.state, True)] for action in others]
        chance = Move(E, 0, 0, best.state, False)
        games += [[chance, best], [chance], [chance], [chance]]
    return games
