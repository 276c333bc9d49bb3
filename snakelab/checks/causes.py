"""Why a learner's values are not right. Each cause needs numbers that show it, often from a small experiment."""

import contextlib
import itertools
import math
from collections.abc import Iterator

import numpy as np

from snakekit.agent.updates import DivergedError
from snakekit.speed.quick_calls import batch_norm_warning
from snakelab.checks import fits
from snakelab.checks.few_weights import cannot_hold_the_world, is_right_on_two_moves, swaps_states_in_replay
from snakelab.checks.findings import RULE, Finding, fault, not_checked, note
from snakelab.checks.learning import see_rule
from snakelab.checks.pupils import Pupil
from snakelab.checks.rates import check_keeps_learning, has_stopped
from snakelab.checks.settling import FEWEST_MOVES, Settled, settle
from snakelab.checks.world import GAMES, MEAL, MOVES_TO_END, B, Move
from snakelab.checks.wrong_rules import BY_THE_MEAN

_RUNAWAY = 100  # a Q-value; no return in the world is above 20
_BEYOND_A_MEAL = 25  # a move that earns 10 and ends the game never gets there by overshooting
_REPEATS = 300  # of one move: at a rate of 0.01, its value is then within 5% of its target
_SAME_VALUE = 0.05  # as a share
_LEAST_SPREAD = 0.5  # share of a fixed last value by which the others differ; all alike is another fault
_RENEWALS_NEEDED = 10  # in a run. Each carries a reward one move further back, and the food is about so far away
_ROUNDS_TO_SEE_A_JUMP = 110  # 2,200 moves, so two renewals at every 1,000
_FAR_FROM_THE_START = 3  # the right values are 11 away; nearer, one noisy step may look like a jump
_JUMP_BACK = 0.25  # of the way that the values had come
_RIGHT_BACK = 1e-4  # the same, nearer to the start: no step lands there by chance


def cause_of(settled: Settled, pupil: Pupil) -> Finding:
    """A fault, or why none can be claimed. The first cause that fits is taken, so the surest come first."""
    if settled.state == "diverged" or abs(settled.q).max() > _RUNAWAY:
        return _why_it_runs_away(pupil)
    causes = (
        _one_row_for_all, _best_action_of_another, _known_rule, _fixed_value_at_the_end, _one_value_for_all,
        _last_moves_left_out, _whole_numbers, _set_back, _never_renewed, _stopped, _mixed_batch, _too_few_weights,
        _not_yet_settled, _wrong_over_many_moves, _wrong_in_replay,
    )  # fmt: skip
    for cause in causes:
        if found := cause(settled, pupil):
            return found
    words = batch_norm_warning(vars(pupil.agent).get("model")) or "The Q-values are wrong, and no known mistake fits."
    return fault("unexplained", f"{words} {_evidence(settled, pupil)}")


def _evidence(settled: Settled, pupil: Pupil) -> str:
    """The worst move, where to look, and the whole table."""
    own_gamma = pupil.school.own_gamma
    table = fits.side_by_side(settled.q, own_gamma)
    return f"{fits.worst_move_in_words(settled.q, own_gamma)} {see_rule(pupil.agent)}\n{table}"


def _why_it_runs_away(pupil: Pupil) -> Finding:
    """A new agent learns one move that earns 10 and ends the game. Where that goes wrong shows the cause."""
    see = see_rule(pupil.agent)
    words = "The Q-values grow without limit, though no return is above 20."
    first_step, alone = _values_of_one_move(pupil, MEAL)
    if first_step < 0:
        return fault("sign", f"{words} A reward of 10 lowers its Q-value: look for a wrong sign. {see}")
    if not abs(alone) < _BEYOND_A_MEAL:
        seen = f"One move that earns 10 and ends the game, learned {_REPEATS} times, reaches {alone:.3g}."
        cause = batch_norm_warning(vars(pupil.agent).get("model"))
        hint = "" if pupil.optimizers.updates() else "Is the old value subtracted from the target? "
        return fault("unexplained", f"{words} {seen} {cause or hint}{see}")
    _, before_itself = _values_of_one_move(pupil, MEAL._replace(next_state=MEAL.state))
    if not abs(before_itself) < _BEYOND_A_MEAL:
        seen = f"A move that earns 10 and ends the game settles at {alone:.3g} only while its next state is worth 0."
        return fault("done", f"{words} {seen} So the next state's value counts even though `done` is true. {see}")
    return fault("unexplained", f"{words} A single move that ends the game is learned rightly. {see}")


def _values_of_one_move(pupil: Pupil, move: Move) -> tuple[float, float]:
    """For a new agent like this pupil: how the move's value first changes, and where it ends. That may be infinite."""
    new = pupil.school.pupil()
    at_first = new.values()
    place = move.state, move.action
    first_step = 0.0
    with contextlib.suppress(DivergedError):
        while not new.has_left(at_first) and new.moves < pupil.moves:  # a warm-up
            new.play([move])
        first_step = (new.values() - at_first)[place]
        for _ in range(_REPEATS):
            new.play([move])
        return first_step, new.values()[place]
    return first_step, math.inf


def _best_action_of_another(settled: Settled, pupil: Pupil) -> Finding | None:
    """The best action of another move of the batch is as good as a random one, so the values fit a mean too."""
    fits_a_mean = settled.rule and settled.rule.words == BY_THE_MEAN
    return _mixed_batch(settled, pupil) if fits_a_mean else None


def _known_rule(settled: Settled, pupil: Pupil) -> Finding | None:
    if settled.state != "wrong" or not settled.rule:
        return None
    numbers = fits.worst_move_in_words(settled.q, pupil.school.own_gamma)
    return fault(settled.rule.kind, f"{settled.rule.words} {numbers} {see_rule(pupil.agent)}")


def _one_value_for_all(settled: Settled, pupil: Pupil) -> Finding | None:
    if not fits.has_one_value_for_all_actions(settled.q):
        return None
    words = "In each state, all three actions have the same value."
    words += " Does a target go to all three outputs? Or does a mean in the network lack the actions' axis?"
    return fault("wrong-output", f"{words} {_evidence(settled, pupil)}")


def _fixed_value_at_the_end(settled: Settled, pupil: Pupil) -> Finding | None:
    """Some well-known programs give every last move the target -1. In Snake, nearly every last move is a crash."""
    last = settled.q[fits.LAST_MOVES]
    is_fixed = np.ptp(last) < _SAME_VALUE * -last.max()
    if not is_fixed or np.ptp(settled.q) < _LEAST_SPREAD * -last.max():
        return None
    words = f"When a game ends, its target is {last.mean():.2g}, whatever the reward. That is right if it is a crash's."
    return not_checked(RULE, f"{words} Our test ends games in other ways too, and so does not fit.")


def _one_row_for_all(settled: Settled, pupil: Pupil) -> Finding | None:
    if pupil.optimizers.updates() or not (settled.q == settled.q[0]).all():
        return None
    words = "All states have the same Q-values. Does each get a row of its own?"
    return fault("state", f"{words} {_evidence(settled, pupil)}")


def _last_moves_left_out(settled: Settled, pupil: Pupil) -> Finding | None:
    """In a table, a value that was never trained is still the first one."""
    last = settled.q[fits.LAST_MOVES]
    if np.ptp(last) or not np.ptp(settled.q):
        return None
    words = "No move that ends a game is learned from, so a crash costs nothing."
    return fault("done", f"{words} {_evidence(settled, pupil)}")


def _whole_numbers(settled: Settled, pupil: Pupil) -> Finding | None:
    if (pupil.values() % 1).any():
        return None
    words = "All Q-values are whole numbers, so each step is cut off. Does the table hold integers?"
    return fault("unexplained", f"{words} {_evidence(settled, pupil)}")


def _set_back(settled: Settled, pupil: Pupil) -> Finding | None:
    is_a_lone_network = pupil.optimizers.updates() and not pupil.may_have_a_target()
    if is_a_lone_network or not _jumps_back(pupil.school.pupil()):
        return None
    words = "Again and again, the Q-values jump back to those of the start."
    advice = "Is the target network copied into the one that learns? It must be the other way."
    return fault("target-copy", f"{words} {advice} {see_rule(pupil.agent)}")


def _jumps_back(new: Pupil) -> bool:
    """Whether that happens twice."""
    jumps = 0
    with contextlib.suppress(DivergedError):
        for before, after in itertools.pairwise(_distances_from_the_start(new)):
            share = _JUMP_BACK if before > _FAR_FROM_THE_START else _RIGHT_BACK
            jumps += after < share * before
            if jumps > 1:
                return True
    return False


def _distances_from_the_start(new: Pupil) -> Iterator[float]:
    """The values may recover within a few moves, so one state is looked at after each move and each replay."""
    at_first = new.q_values(B)
    for game in GAMES * _ROUNDS_TO_SEE_A_JUMP:
        new.optimizers.set_rate(1)
        for move in game:
            new.make(move)
            yield math.dist(new.q_values(B), at_first)
        new.end_game()
        yield math.dist(new.q_values(B), at_first)


def _never_renewed(settled: Settled, pupil: Pupil) -> Finding | None:
    """A wait for a target network is a fault only if the file's own run is too short for it."""
    school = pupil.school
    if settled.state != "stale":
        return None
    if pupil.may_have_a_target() and _RENEWALS_NEEDED * pupil.moves < school.usual_run:
        return school.too_long(RULE, "later rewards have not reached earlier states", pupil.moves)
    words = "Later rewards never reach earlier states. Is the next state's value left out?"
    if pupil.may_have_a_target():
        words += " Or does it come from a target network that is never renewed from the one that learns?"
    numbers = fits.worst_move_in_words(settled.q, school.own_gamma)
    wait = f"That was after {pupil.moves:,} moves, and your whole run has about {school.usual_run:,}."
    return fault("no-lookahead", f"{words} {numbers} {wait} {see_rule(pupil.agent)}")


def _stopped(settled: Settled, pupil: Pupil) -> Finding | None:
    """A rate that falls from game to game may have reached 0 in our many short games, and rightly so."""
    if not has_stopped(pupil):
        return None
    too_soon = f"Its learning rate fell to nothing within our {pupil.replays:,} short games, before the values settled."
    return check_keeps_learning(pupil.school) or not_checked(RULE, too_soon)


def _too_few_weights(settled: Settled, pupil: Pupil) -> Finding | None:
    """A learner that cannot hold the world's values gets easier tests, with two moves."""
    if not cannot_hold_the_world(settled.q, pupil) or not is_right_on_two_moves(pupil.school):
        return None
    if swaps_states_in_replay(pupil.school):
        words = "In replay, a move's reward goes to its next state, and not to the state in which it was made."
        return fault("transition", f"{words} Are the two swapped in the buffer? {see_rule(pupil.agent)}")
    limit = "It cannot hold all the values of our test at once, as with few weights, or shared rows for mirrored states"
    return note("features", f"{limit}. So its learning rule was tested on just two moves, where it is right.")


def _not_yet_settled(settled: Settled, pupil: Pupil) -> Finding | None:
    if settled.state != "unsettled":
        return None
    return pupil.school.too_long(RULE, "the Q-values had not settled", pupil.moves)


def _wrong_over_many_moves(settled: Settled, pupil: Pupil) -> Finding | None:
    if not fits.as_sound(settled.q, pupil.school.own_gamma, settled.exploring, fits.NEAR_THE_END):
        return None
    words = f"The values of a game's last two moves are right, but not those of up to {MOVES_TO_END.max()} moves before"
    rule = "Over n moves, the k-th later reward needs gamma ** k, and the state that is reached needs gamma ** n."
    return fault("discount", f"{words} its end. {rule} {_evidence(settled, pupil)}")


def _mixed_batch(settled: Settled, pupil: Pupil) -> Finding | None:
    """Values that are still on their way do not count, since batches of one may simply be quicker."""
    size = pupil.settings.batch_size
    if size == 1 or settled.state == "unsettled":
        return None
    if settle(pupil.school.pupil(batch_size=1), FEWEST_MOVES).state != "sound":
        return None
    words = f"The values come out right with BATCH_SIZE = 1, and wrong with {size}: the moves of a batch are mixed up."
    return fault("batch", f"{words} {_evidence(settled, pupil)}")


def _wrong_in_replay(settled: Settled, pupil: Pupil) -> Finding | None:
    alone = pupil.school.pupil()
    alone.agent.replay_new = lambda: None
    if settle(alone, FEWEST_MOVES).state != "sound":
        return None
    words = "The values come out right without `replay_new`, and wrong with it."
    only_replay = pupil.school.pupil()
    only_replay.learns_live = False
    if named := _known_rule(settle(only_replay, FEWEST_MOVES), only_replay):
        return named._replace(message=f"{words} {named.message}")
    advice = "Does a move leave the buffer as it went in, and is its target then the same as for a live move?"
    return fault("transition", f"{words} {advice} {_evidence(settled, pupil)}")
