"""The whole check of one learner."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from snakeClass import Settings
from snakekit import BaseAgent
from snakekit.display.legend import is_softmax
from snakekit.speed.backend import load_tensorflow
from snakekit.user_code.probes import check_three_actions
from snakelab.checks import networks
from snakelab.checks.exploring import check_exploration, draws_by_its_outputs
from snakelab.checks.findings import Finding, fault, not_checked, note
from snakelab.checks.learning import RULE, check_rule, check_target_is_fixed, check_warm_up, narrowed_down, see_rule
from snakelab.checks.loop import Watcher, check_loop, check_reward
from snakelab.checks.process import error_for, progress
from snakelab.checks.replay import check_replay
from snakelab.checks.rules import as_sound, nearest_wrong_rule
from snakelab.checks.senses import check_rows, check_state
from snakelab.checks.without_tensorflow import NeedsTensorFlow
from snakelab.checks.world import GAMMA, A, Move, OutOfTimeError, Pupil, Rehearsal, School, states_for_world

_NOT_FOR_IT = "The tests of the learning rule, exploration and replay are for Q-learners, and so not for this agent."


def check_learner(file: str | None, seed: int = 0, moves: int | None = None) -> list[Finding]:
    """Every finding about a variant, or else the two scripts, with the likeliest cause first. Use `run_apart`."""
    settings = (Settings(variant=file) if file else Settings()).but(seed=seed, weights=None)
    settings.check_get_state()
    school = School(settings, moves)
    try:
        findings = list(_findings(school))
    except NeedsTensorFlow:
        progress("Loading TensorFlow")
        load_tensorflow()
        findings = list(_findings(school))
    faulty = {finding.kind for finding in findings if finding.status == "fault"}
    findings = [finding for finding in findings if finding.status != "tick" or finding.kind not in faulty]
    return sorted(findings, key=lambda finding: finding.kind == "unexplained")


def _findings(school: School) -> Iterator[Finding]:
    settings = school.settings
    agent = school.as_it_is(share=1).agent
    agent.q_values(agent.get_state(settings.new_game(0)))
    check_three_actions(agent, settings)
    with networks.quick_eager_calls():
        progress("Watching a few real games")
        watcher = Watcher(agent, settings)
        watcher.watch()
        yield from check_loop(watcher, agent, settings)
        yield (of_state := check_state(agent, settings))
        yield check_reward(watcher, agent)
        if settings.gamma in (0, 1):
            yield note("discount", f"GAMMA is {settings.gamma:g}. The learning rule is tested with {GAMMA}.")

        school.states = states_for_world(watcher.moves)
        if not school.states:
            yield not_checked(RULE, "The games showed fewer than seven different states, which our test needs.")
            return
        rewards = [float(reward) for move in watcher.moves for reward in move.after.rewards] or [-1, 1]
        school.usual_reward = fmean([reward for reward in rewards if min(rewards) < reward < max(rewards)] or [0])
        try:
            yield from _of_the_learner(school, agent, rewards, of_state.status == "tick")
        except OutOfTimeError:
            yield not_checked("replay", "The learner is too slow for all the tests. To wait for it, add --moves 12500.")
        except Exception as exception:  # which our own changes to the agent may have caused. If not, it comes again
            run = Rehearsal(school.as_it_is(share=1), lambda run: run.moves > 3000)
            words = f"It works for {run.moves:,} moves of its own run, but not under the conditions of our test."
            yield not_checked(RULE, f"{words} {error_for(exception).message}")


def _of_the_learner(school: School, agent: BaseAgent, rewards: list[float], is_state_sound: bool) -> Iterator[Finding]:
    are_chances = all(is_softmax(np.ravel(agent.q_values(state))) for state in school.states)
    may_be_a_policy = draws_by_its_outputs(school)
    of_network = list(networks.check_rows_apart(agent, school.states))
    of_network += networks.check_range(agent, school.states, rewards)
    if are_chances and (may_be_a_policy or not of_network):
        yield not_checked("policy", f"Its outputs are the probabilities of its moves, not Q-values. {_NOT_FOR_IT}")
        return
    yield from of_network
    if any(finding.status == "fault" for finding in of_network):
        yield not_checked(RULE, "Mend the network first. Exploration and replay were not checked either.")
        return

    progress("Training in a world whose right values are known")
    pupil = school.pupil(share=0.7)
    at_first = pupil.values()
    of_warm_up = check_warm_up(pupil)
    with networks.noting_self_copies(pupil.agent) as self_copies:
        of_rule = _of_the_rule(pupil) if pupil.has_left(at_first) else []
    is_sound = bool(of_rule) and of_rule[0].status == "tick"
    if may_be_a_policy and of_rule and not is_sound and _has_no_q_values(pupil):
        yield not_checked("policy", f"It draws its moves by its outputs, and they are no Q-values. {_NOT_FOR_IT}")
        return
    if self_copies and not is_sound:
        of_rule = []  # its wrong values only follow from that
    yield from filter(None, [of_warm_up, *of_rule, *self_copies])

    progress("Testing exploration and replay")
    yield check_exploration(school, pupil if is_sound else None)
    if not is_sound:
        yield not_checked("replay", "That needs a learner whose Q-values come out right.")
        return
    if networks.has_own_gradients(pupil.agent) and (of_target := check_target_is_fixed(school.pupil(share=0.5))):
        yield of_target
    if school.settings.replay_samples:
        yield check_replay(school.pupil(share=1))
    else:
        yield note("replay", "REPLAY_SAMPLES is 0, so nothing is replayed.")
    pupil.allow(share=1)
    if is_state_sound and not pupil.optimizers.updates() and (of_rows := check_rows(pupil)):
        yield of_rows


def _has_no_q_values(pupil: Pupil) -> bool:
    """A policy cannot raise one output without lowering the others."""
    before = pupil.values()
    pupil.allow(share=0.5)
    pupil.play([Move(A, 0, 30, A, True)])
    return nearest_wrong_rule(before).misfit > 0.15 and (pupil.values() != before)[A].tolist() != [True, False, False]


def _of_the_rule(pupil: Pupil) -> list[Finding]:
    found = check_rule(pupil)
    if found[0].status != "tick":
        progress("Looking for the cause")
        return [narrowed_down(found[0], pupil)]
    sound = as_sound(pupil.values())
    if sound and 0.15 < sound.scale < 0.9 and pupil.settings.batch_size > 1:  # rewards that are mixed only look scaled
        alone = pupil.school.pupil(share=0.5, batch_size=1)
        if check_rule(alone)[0].status == "tick" and np.ptp(alone.values()) > 1.15 * np.ptp(pupil.values()):
            words = f"In a batch, a reward counts only {sound.scale:.0%}: it is mixed with those of the other moves."
            return [fault("batch", f"{words} {see_rule(pupil.agent)}")]
    return found
