"""The whole check of one learner: which tests it gets, and in which order."""

import contextlib
from collections.abc import Generator, Iterator
from statistics import fmean

import numpy as np

from snakeClass import Settings
from snakekit import BaseAgent
from snakekit.agent.state import NotFiniteError
from snakekit.display.legend import is_softmax
from snakekit.speed.backend import load_tensorflow
from snakekit.user_code.places import place_of
from snakekit.user_code.probes import check_three_outputs
from snakelab.checks import fits
from snakelab.checks.blame import finding_for
from snakelab.checks.causes import cause_of
from snakelab.checks.eager_calls import quick_eager_calls
from snakelab.checks.exploring import check_exploration
from snakelab.checks.findings import RULE, Finding, fault, not_checked, note
from snakelab.checks.gradients import check_gradients_are_cleared, check_target_is_fixed
from snakelab.checks.learning import check_warm_up, passed_parts
from snakelab.checks.loop import check_loop
from snakelab.checks.outputs import Reach, check_range, check_rows_apart, reach_of
from snakelab.checks.policies import check_policy, draws_by_its_outputs, has_no_q_values
from snakelab.checks.process import progress
from snakelab.checks.pupils import Pupil, School
from snakelab.checks.rates import check_keeps_learning, has_stopped
from snakelab.checks.replay import check_replay
from snakelab.checks.rewards import check_reward
from snakelab.checks.senses import check_rows, check_state
from snakelab.checks.settling import FEWEST_MOVES, Settled, settle
from snakelab.checks.targets import check_target_network
from snakelab.checks.time_outs import check_time_outs
from snakelab.checks.traces import check_traces_are_cleared, check_traces_fade
from snakelab.checks.watcher import Watcher
from snakelab.checks.without_tensorflow import NeedsTensorFlow
from snakelab.checks.world import GAMMA, REWARDS, unlike_states

_SMALL_REWARDS = 2  # a learner whose own rewards are no larger may have bounds that ours would pass
_NEEDS_RIGHT_VALUES = "That needs a learner whose Q-values come out right."

# It yields findings. Unless one is a fault, it returns the trained pupil, with its rule if its values came out right.
_FindingsAndTrained = Generator[Finding | None, None, tuple[Pupil, fits.Sound | None] | None]


def check_learner(file: str | None, seed: int = 0, moves: int | None = None) -> Iterator[Finding]:
    """Each finding about a variant, or else the two scripts, as soon as it is known. Run it by `findings_apart`.

    `moves` is how long to wait for a slow schedule. No clock has a say, so every computer finds the same.
    """
    settings = (Settings(variant=file) if file else Settings()).but(seed=seed, weights=None)
    settings.check_get_state()
    told = []
    with contextlib.suppress(NeedsTensorFlow):
        for finding in _findings(School(settings, moves)):
            told.append(finding)
            yield finding
        return
    progress("Loading TensorFlow")
    load_tensorflow()
    yield from (finding for finding in _findings(School(settings, moves)) if finding not in told)


def _findings(school: School) -> Iterator[Finding]:
    agent = school.as_it_is().agent
    agent.q_values(agent.get_state(school.settings.new_game(0)))  # a network now asks for TensorFlow
    with quick_eager_calls():
        try:
            yield from filter(None, _all_tests(school, agent))
        except NotFiniteError as error:
            yield fault("state", f"{error.what} See {place_of(agent, 'get_state')}.")
            yield not_checked(RULE, "Mend the state first. One such input ruins all that a network has learned.")
        except Exception as exception:
            yield finding_for(exception, school)


def _all_tests(school: School, agent: BaseAgent) -> Iterator[Finding | None]:
    """`agent` is a new one, for the tests that need no training."""
    settings = school.settings
    progress("Watching a few real games")
    watcher = Watcher(agent, settings)
    watcher.watch()
    check_three_outputs(agent, settings)
    yield from check_loop(watcher, agent, settings)
    of_state = check_state(agent, settings)
    yield of_state
    yield check_reward(watcher, agent)
    if settings.gamma in (0, 1):
        yield note("discount", f"GAMMA is {settings.gamma:g}. The learning rule is tested with {GAMMA}.")

    school.states = next(filter(None, map(unlike_states, watcher.states())), [])
    if not school.states:
        yield not_checked(RULE, "The games showed fewer than seven different states, which our test needs.")
        return
    rewards = [float(reward) for move in watcher.moves for reward in move.after.rewards] or [-1, 1]
    school.usual_reward = fmean([reward for reward in rewards if min(rewards) < reward < max(rewards)] or [0])
    trained = yield from _of_outputs_and_rule(school, agent, rewards)
    if not trained:
        return
    pupil, sound = trained
    if sound:
        yield from _of_a_sound_rule(pupil, sound, watcher)
    if of_state.status == "tick" and not pupil.optimizers.updates():
        yield check_rows(pupil)


def _of_outputs_and_rule(school: School, agent: BaseAgent, rewards: list[float]) -> _FindingsAndTrained:
    are_chances = all(is_softmax(np.ravel(agent.q_values(state))) for state in school.states)
    of_network = list(check_rows_apart(agent, school.states))
    may_be_a_policy = draws_by_its_outputs(agent, school.states)
    reach = reach_of(agent, school.states)
    if not _scales_rewards_to_fit(school, reach, rewards):
        of_network += check_range(agent, reach, rewards)
    if are_chances and (may_be_a_policy or not reach):
        yield from _of_a_policy(school)
        return None
    yield from of_network
    if any(finding.status == "fault" for finding in of_network):
        yield not_checked(RULE, "Mend the network first. Exploration and replay were not checked either.")
        return None

    if reach and not reach.covers(REWARDS) and not reach.is_softmax and _are_small(rewards):
        school.unit = fits.SMALL_SCALE
    return (yield from _of_the_rule(school, rewards, may_be_a_policy))


def _scales_rewards_to_fit(school: School, reach: Reach | None, rewards: list[float]) -> bool:
    """A tanh cannot reach a reward of 10, but is sound if the learner divides that by enough."""
    if not reach or reach.low >= 0 or reach.covers(rewards):
        return False
    return settle(school.pupil(), FEWEST_MOVES).state == "sound"


def _of_the_rule(school: School, rewards: list[float], may_be_a_policy: bool) -> _FindingsAndTrained:
    progress("Training in a world whose right values are known")
    pupil = school.pupil()
    for test in (check_warm_up, check_gradients_are_cleared):
        found = test(pupil)
        yield found
        if found and found.status != "tick":
            yield from _left_out("exploration", "replay")
            return None
    pupil, settled = _settled(pupil, rewards)
    if settled.sound:
        yield from passed_parts(settled.sound, is_whole=True)
        return pupil, settled.sound
    if may_be_a_policy and has_no_q_values(settled, pupil):
        yield from _of_a_policy(school)
        yield note("policy", "If its outputs are meant to be Q-values, they are wrong. Check it with epsilon-greedy.")
        return None
    progress("Looking for the cause")
    cause = cause_of(settled, pupil)
    if cause.status == "fault":
        yield cause
        yield from _left_out("exploration", "replay")
        return None
    yield from _of_values_without_fault(cause, settled, pupil)
    return pupil, None


def _settled(pupil: Pupil, rewards: list[float]) -> tuple[Pupil, Settled]:
    """A learner with small rewards may cut its targets off. So it gets a second try, with ours made small too."""
    school = pupil.school
    settled = settle(pupil, school.patience)
    if settled.state != "wrong" or school.unit == fits.SMALL_SCALE or not _are_small(rewards):
        return pupil, settled
    school.unit = fits.SMALL_SCALE
    second = school.pupil()
    with_small_rewards = settle(second, FEWEST_MOVES)
    if with_small_rewards.sound:
        return second, with_small_rewards
    school.unit = 1
    return pupil, settled


def _are_small(rewards: list[float]) -> bool:
    return max(map(abs, rewards)) <= _SMALL_REWARDS


def _of_a_policy(school: School) -> Iterator[Finding]:
    progress("Training a policy")
    yield check_policy(school)
    words = "It draws its moves by its outputs, which are no Q-values."
    yield not_checked("policy", f"{words} The tests of the Bellman target, exploration and replay are not for it.")


def _of_values_without_fault(cause: Finding, settled: Settled, pupil: Pupil) -> Iterator[Finding]:
    """They are not right, for a `cause` that is no fault. Some tests can still be made."""
    near_the_end = fits.as_sound(settled.q, pupil.school.own_gamma, settled.exploring, fits.NEAR_THE_END)
    if near_the_end and near_the_end.is_just_as_expected:
        yield from passed_parts(near_the_end, is_whole=False)
    yield cause
    progress("Testing exploration")
    yield check_exploration(pupil)
    yield from _left_out("replay")


def _left_out(*kinds: str) -> Iterator[Finding]:
    return (not_checked(kind, _NEEDS_RIGHT_VALUES) for kind in kinds)


def _of_a_sound_rule(trained: Pupil, sound: fits.Sound, watcher: Watcher) -> Iterator[Finding | None]:
    """The tests that need right values, in an order in which none spoils the trained pupil for the next."""
    school = trained.school
    has_network = bool(trained.optimizers.updates())
    progress("Testing exploration")
    yield check_exploration(trained)
    progress("Testing the ends of games")
    if not has_network:
        yield check_traces_fade(trained, sound.gamma)
        yield check_traces_are_cleared(trained)
    if watcher.starved_game and not watcher.is_starving_a_death():
        yield check_time_outs(trained, school.settings.new_game(0), watcher.starved_game)
    if has_stopped(trained):
        yield check_keeps_learning(school)
    if trained.optimizers.has_own_gradients():
        progress("Testing the gradient")
        yield check_target_is_fixed(school.pupil())
    if has_network:
        yield check_target_network(trained)
    progress("Testing replay")
    if school.settings.replay_samples:
        yield check_replay(school)
    else:
        yield note("replay", "REPLAY_SAMPLES is 0, so nothing is replayed.")
