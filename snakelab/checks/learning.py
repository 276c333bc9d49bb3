"""The test of the learning rule: let the values settle in the probe world, and see what they have settled at."""

import contextlib
import itertools
import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from DQN import DQNAgent
from snakekit import Checked, Memory
from snakekit.agent.losses import Losses
from snakekit.agent.updates import DivergedError
from snakekit.speed.quick_calls import batch_norm_warning
from snakekit.user_code.places import place_of
from snakelab.checks import rules, world
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.world import GAMES, GAMMA, MOVES, A, B, C, D, E, F, Move, OutOfTimeError, Pupil, best_move

RULE = "learning rule"  # the kind of a finding about the rule as a whole
_METHODS = ("update", "train_short_memory", "replay_new", "remember")
_FEWEST_MOVES = 3000  # to judge a learner by, unless a known wrong rule fits well
_FEWEST_REPLAYS = 150
_GOOD_FIT = 0.35
_FAR_TOO_HIGH = 500  # for any wrong rule that we know


def see_rule(agent: object) -> str:
    own = [name for name in _METHODS if getattr(type(agent), name, None) is not getattr(DQNAgent, name, None)]
    return f"See {'; '.join(place_of(agent, name) for name in own[:3] or _METHODS[:1])}."


def check_warm_up(pupil: Pupil) -> Finding | None:
    at_first = pupil.values()
    see = see_rule(pupil.agent)

    def begins_within(moves: int) -> bool:
        with contextlib.suppress(OutOfTimeError):
            while not pupil.has_left(at_first) and pupil.moves < moves:
                pupil.practise(1)
        return pupil.has_left(at_first)

    if begins_within(500):
        return None
    if pupil.optimizers.updates() > _FEWEST_REPLAYS:
        return fault("no-learning", f"After {pupil.optimizers.updates():,} updates, no Q-value has changed. {see}")
    run = world.Rehearsal(pupil.school.as_it_is(share=0.5), lambda run: run.has_learned)
    pupil.allow(share=0.7)
    has_begun = begins_within(max(pupil.school.patience, 2 * run.moves * run.has_learned))
    if run.is_whole and not run.has_learned:
        wait = "It begins to learn only after about" if has_begun else "Nor did one in our test, in"
        return fault("no-learning", f"{run}, and no Q-value has changed by then. {wait} {pupil.moves:,} moves. {see}")
    if run.has_learned and not has_begun and pupil.moves > 5 * run.moves + 1000:
        return fault("done", f"It learns in long games, but never from a game's last two moves, such as a crash. {see}")
    return None if has_begun else world.too_long(RULE, "it has not begun to learn", pupil.moves)


def check_rule(pupil: Pupil) -> list[Finding]:
    see = see_rule(pupil.agent)
    last_move = pupil.moves + pupil.school.patience
    fewest_moves = pupil.moves + _FEWEST_MOVES
    tables = [pupil.values()]
    nearest: list[rules.Explanation] = []
    with contextlib.suppress(OutOfTimeError):
        while pupil.moves < last_move or pupil.replays < _FEWEST_REPLAYS:
            try:
                pupil.practise(min(3 * 2 ** len(nearest), 24))
                q = pupil.values()
            except DivergedError:
                q = np.full((1, 1), np.nan)
            if not abs(q).max() < 1e6:
                return [_diverged(pupil)]
            is_at_rest = abs(q - tables[-1]).max() < 0.04 * abs(q).max()
            tables.append(q)
            sound = rules.as_sound(q)
            if sound and (is_at_rest or sound.is_just_as_expected):
                return list(_praise(sound))
            nearest.append(rules.nearest_wrong_rule(q))
            pupil.is_waiting = is_at_rest and nearest[-1].kind == "no-lookahead" and pupil.moves < last_move - 3000
            if not sound and abs(q).max() < _FAR_TOO_HIGH and _is_clear(nearest, is_at_rest):
                return [fault(nearest[-1].kind, f"{nearest[-1].message} {see}")]
    unsettled = [world.too_long(RULE, "the Q-values had not settled", pupil.moves)]
    was_right = any(rules.as_sound(q) or abs(q - rules.right_values()).max() < 2 for q in tables)
    if was_right or pupil.moves < fewest_moves or not nearest:
        return unsettled
    if abs(tables[-1]).max() > _FAR_TOO_HIGH:
        return [_diverged(pupil)]
    wrong = min(nearest[-3:], key=lambda explanation: explanation.misfit)
    if wrong.kind == "no-lookahead" and wrong.misfit < 2 * _GOOD_FIT:
        return [_never_renewed(pupil, wrong)]
    if wrong.misfit < _GOOD_FIT:
        return [fault(wrong.kind, f"{wrong.message} That was after {pupil.moves:,} moves. {see}")]
    distances = [np.linalg.norm(q - rules.right_values()) for q in tables[len(tables) // 2 :]]
    if (np.diff(distances) < 0).all() and distances[-1] < 0.95 * distances[0]:  # small steps of its own
        return unsettled
    words = f"In a world of six states, with gamma = {GAMMA}, the Q-values are wrong in no way that is known."
    if (tables[-1] % 1 == 0).all():
        words = "All Q-values are whole numbers, so each step is cut off. Does the table hold integers?"
    cause = batch_norm_warning(vars(pupil.agent).get("model"))
    return [fault("unexplained", f"{cause or words} {see}\n{rules.side_by_side(tables[-1])}")]


def _is_clear(nearest: list[rules.Explanation], is_at_rest: bool) -> bool:
    """Values that a slow target network may yet put right get all our patience."""
    last = nearest[-1]
    if last.kind == "no-lookahead":
        return False
    if last.kind in ("not-max", "discount"):
        return is_at_rest and last.misfit < 0.15
    is_steady = [(wrong.kind, wrong.misfit < 0.3) for wrong in nearest[-3:]] == [(last.kind, True)] * 3
    return is_steady or (is_at_rest and last.misfit < 0.3)


def _never_renewed(pupil: Pupil, wrong: rules.Explanation) -> Finding:
    """A target that is not renewed three times in a run lets no reward travel. Perhaps there is none to renew."""
    run = pupil.settings.games * world.USUAL_MOVES
    plain = int | float | tuple | deque | Checked | Memory | Losses | np.random.Generator
    stores = [thing for thing in vars(pupil.agent).values() if not isinstance(thing, plain)]
    if 3 * pupil.moves < run and len(stores) > (1 if pupil.optimizers.updates() else 2):  # DQNAgent's model is one
        return world.too_long(RULE, "later rewards have not reached earlier states", pupil.moves)
    words = f"That was after {pupil.moves:,} moves, and your whole run has about {run:,}."
    return fault(wrong.kind, f"{wrong.message} {words} {see_rule(pupil.agent)}")


def _diverged(pupil: Pupil) -> Finding:
    """A few updates of a new agent show which way it goes."""
    new = pupil.school.pupil(share=0.5)
    at_first = new.values()
    with contextlib.suppress(OutOfTimeError, DivergedError):
        while not new.has_left(at_first) and new.moves < pupil.moves:
            new.play([best_move(A)])
    words = "The Q-values grow without limit, though no return is above 20."
    if (new.values() - at_first)[best_move(A)[:2]] < 0:
        return fault("sign", f"{words} A reward of 10 lowers its Q-value: look for a wrong sign. {see_rule(new.agent)}")
    cause = batch_norm_warning(vars(pupil.agent).get("model")) or "Is the old value subtracted from the target?"
    return fault("unexplained", f"{words} {cause} {see_rule(new.agent)}")


def narrowed_down(found: Finding, pupil: Pupil) -> Finding:
    """Train again without batches, or without replay. If the values then come out right, the fault lies there."""
    school = pupil.school
    evidence = f"{see_rule(pupil.agent)}\n{rules.side_by_side(pupil.values())}"

    def is_right(other: Pupil) -> bool:
        return check_rule(other)[0].status == "tick" and (found.status == "fault" or 2 * other.moves < pupil.moves)

    q = pupil.values()
    if np.ptp(q[: D + 1]) < 0.05 * -q[: D + 1].max():
        words = f"When a game ends, its target is {q[A, 0]:.2g}, whatever the reward. That is right if it is a crash's."
        return not_checked(RULE, f"{words} Our test ends games in other ways too, and so does not fit.")
    if (q == q[0]).all() and not pupil.optimizers.updates():
        return fault("state", f"All states have the same Q-values. Does each get a row of its own? {evidence}")
    is_vague = found.kind in ("unexplained", RULE)
    is_near = np.linalg.norm(q - rules.right_values()) < 0.6 * np.linalg.norm(rules.right_values())
    is_held_back = found.kind == "unexplained" and is_near and not pupil.optimizers.updates()  # as by a ridge penalty
    is_limited = (q % 1).any() and (is_held_back or _free_values(pupil) < (len(MOVES) + 1 if is_vague else 14))
    if is_limited and (of_two_moves := _on_two_moves(school)):
        return of_two_moves
    if (is_vague or pupil.moves > _FEWEST_MOVES) and _is_set_back(school.pupil(share=0.3)):
        words = "Again and again, the Q-values jump back to those of the start. Is the target network copied into"
        return fault("target-copy", f"{words} the one that learns? It must be the other way. {see_rule(pupil.agent)}")
    may_be_mixed = pupil.settings.batch_size > 1 and found.kind not in ("batch", "no-lookahead", "sign")
    if may_be_mixed and is_right(school.pupil(share=0.5, batch_size=1)):
        words = f"The values come out right with BATCH_SIZE = 1, and wrong with {pupil.settings.batch_size}"
        return fault("batch", f"{words}: the moves of a batch are mixed up. {evidence}")
    if is_vague:
        alone = school.pupil(share=0.7)
        alone.agent.replay_new = lambda: None
        if is_right(alone):
            words = "The values come out right without replay, and wrong with it"
            return fault("transition", f"{words}. Does a move leave the buffer as it went in? {evidence}")
    return found


def _free_values(pupil: Pupil) -> float:
    """How many Q-values can move apart. With a few features, or mirrored states, they cannot all come out right."""
    random = np.random.default_rng(0)
    tables = []
    pupil.allow(share=0.5)
    with contextlib.suppress(OutOfTimeError, DivergedError):
        for move in [] if pupil.optimizers.updates() else [*MOVES, world.OPENING] * 3:
            pupil.play([move._replace(reward=random.normal(0, 10), done=True)])
            tables.append([*pupil.values().ravel(), pupil.agent.q_values(pupil.state(world.START))[0]])
    return np.linalg.matrix_rank(np.diff(tables, axis=0), 1e-5) if tables[1:] and np.isfinite(tables).all() else np.inf


def _on_two_moves(school: world.School) -> Finding | None:
    """None if it is wrong there too."""
    words = "It may have too few weights to hold all the values of our test, or hold them small."
    try:
        for first, second in ((E, A), (F, B), (C, D)):
            new = school.pupil(share=0.7)
            for reward in [0] * 100 + [10] * 3000:  # the first moves alone must not do
                new.play([Move(first, 0, 0, second, False), Move(second, 1, reward, second, True)])
            q = new.values()
            is_meal_right = any(math.isclose(q[second, 1], size, rel_tol=0.1) for size in (1, 10))
            shares = [q[first, 0] / value for value in (q[second, 1], q[second].max()) if is_meal_right]
            if np.ptp(q[second]) > 0.1 and any(abs(share - GAMMA) < 0.06 or 0.78 < share < 0.995 for share in shares):
                return note("features", f"{words} On two moves, its learning rule is right.")
    except OutOfTimeError:
        return not_checked(RULE, f"{words} A test on two moves took too long. To wait for it, add --moves 12500.")
    return None


def _is_set_back(pupil: Pupil) -> bool:
    at_first = pupil.values()
    distances = [0.0]
    with contextlib.suppress(OutOfTimeError, DivergedError):
        for game in GAMES * 150:
            pupil.optimizers.set_rate(1)
            pupil.play(game)
            distances.append(float(np.linalg.norm(pupil.values() - at_first)))
    return sum(before > 1 and after < before / 4 for before, after in itertools.pairwise(distances)) >= 2


def _praise(sound: rules.Sound) -> Iterator[Finding]:
    yield tick("no-learning", "In a world whose right Q-values are known, the learner settles at them.")
    yield tick("not-max", "Later rewards reach earlier states, through the next state's best move.")
    yield tick("done", "The target of a game's last move is its reward alone.")
    yield tick("wrong-output", "Each target goes to its own state and action, and to no other.")
    if abs(sound.gamma - GAMMA) < 0.05:
        yield tick("discount", "The next state's value is discounted by gamma.")
    else:
        yield note("discount", f"The code has a discount of its own, {sound.gamma:.2f}, and does not keep to GAMMA.")
    if sound.exploring > 0.05:
        yield note("not-max", f"The target allows for about {sound.exploring:.0%} random moves, as SARSA's does.")


def check_target_is_fixed(pupil: Pupil) -> Finding | None:
    """One move leads to a good state or a bad one, by chance. A gradient through the target pulls the two together."""
    good = best_move(A)
    bad = best_move(C)
    others = [[Move(move.state, action, -10, move.state, True)] for move in (good, bad) for action in range(3)]
    games = [game for game in others if game[0][:2] not in (good[:2], bad[:2])]
    for move in (good, bad):
        chance = Move(E, 0, 0, move.state, False)
        games += [[chance, move], *[[chance]] * 3]  # mostly cut short, so that the pull outweighs even a Huber loss
    advice = f"Work out the target outside the tape, or use tf.stop_gradient. {see_rule(pupil.agent)}"
    gaps = [math.nan]
    with contextlib.suppress(OutOfTimeError):
        while len(gaps) < 6:
            pupil.practise(3 * len(gaps), games)
            q = pupil.values()
            unit = -q[A, 0] / 10  # the learner may scale its rewards
            is_settled = abs(q[A, 0] - q[A, 2]) < unit
            gaps.append((q[good[:2]] - q[bad[:2]]) / unit if is_settled else math.nan)
            if len(gaps) > 2 and gaps[-1] > 13.5:
                return None
            if len(gaps) > 3 and all(gap < 11 for gap in gaps[-2:]):
                words = "The gradient flows through the target, and trains the next state too. Two states that should"
                return fault("unexplained", f"{words} differ by 15 differ by {gaps[-1]:.1f}. {advice}")
    return not_checked("unexplained", "The test for a gradient through the target did not come to rest.")
