"""The test of the learning rule: does it begin to learn, and do its values settle at the right ones?"""

from collections.abc import Iterator

from DQN import DQNAgent
from snakekit.user_code.places import place_of
from snakelab.checks import fits
from snakelab.checks.findings import RULE, Finding, fault, not_checked, note, tick
from snakelab.checks.own_run import OwnRun
from snakelab.checks.pupils import RUN_PATIENCES, Pupil
from snakelab.checks.world import GAMMA, MOVES_TO_END

_METHODS = ("update", "train_short_memory", "replay_new", "remember")
_MOST_PLACES = 3  # in a message; more would point nowhere
_SHORT_WARM_UP = 500  # moves. One that is longer is judged against the file's own run
_UPDATES_THAT_SHOW = 150  # so many gradient steps change some Q-value, however small the rate
_SHARE_OF_A_RUN = 0.25  # to spend more of the run without learning is a fault, even if it might begin later
_SLACK = 2  # a warm-up may count in other ways in our games, so it gets so many times the moves of its run
_SOME_EXPLORING = 0.05  # less in a target may be noise


def see_rule(agent: object) -> str:
    """Where to look: the methods of learning that the agent's class has written anew, or else `update`."""
    own = [name for name in _METHODS if getattr(type(agent), name, None) is not getattr(DQNAgent, name, None)]
    places = [place_of(agent, name) for name in own[:_MOST_PLACES] or ["update"]]
    return f"See {'; '.join(places)}."


def check_warm_up(pupil: Pupil) -> Finding | None:
    """Practise until a value changes. None if one does, and the file's own run gets that far too."""
    school = pupil.school
    at_first = pupil.values()
    see = see_rule(pupil.agent)

    def begins_within(moves: int) -> bool:
        while not pupil.has_left(at_first) and pupil.moves < moves:
            pupil.practise(1)
        return pupil.has_left(at_first)

    if begins_within(_SHORT_WARM_UP):
        return None
    if pupil.optimizers.updates() > _UPDATES_THAT_SHOW:
        return fault("no-learning", f"After {pupil.optimizers.updates():,} updates, no Q-value has changed. {see}")
    if pupil.optimizers.has_unused_gradients():
        return fault("no-learning", f"Gradients are worked out, but the optimiser never takes a step. {see}")
    run = OwnRun(Pupil(school, school.settings), RUN_PATIENCES * school.patience, lambda run: run.has_learned)
    if run.has_learned:
        if begins_within(max(school.patience, _SLACK * run.moves)):
            return None
        return not_checked(RULE, f"It learns in its own run, but not in {pupil.moves:,} moves of our short games.")
    if run.is_whole:
        wait = (
            "It begins to learn only after about" if begins_within(school.patience) else "Nor did one in our test, in"
        )
        return fault("no-learning", f"{run}, and no Q-value has changed by then. {wait} {pupil.moves:,} moves. {see}")
    if run.moves >= _SHARE_OF_A_RUN * school.usual_run or run.games >= _SHARE_OF_A_RUN * school.settings.games:
        seen = f"In the first {run.games:,} games of your run, with {run.moves:,} moves, no Q-value has changed."
        return fault("no-learning", f"{seen} {see}")
    return school.too_long(RULE, "it has not begun to learn", run.moves)


def passed_parts(sound: fits.Sound, is_whole: bool) -> Iterator[Finding]:
    """What right values show. Unless `is_whole`, only those of a game's last two moves were right."""
    reached = "settles at them" if is_whole else "gets those of a game's last two moves"
    yield tick("no-learning", f"In a world whose right Q-values are known, the learner {reached}.")
    yield tick("done", "The target of a game's last move is its reward alone.")
    yield tick("wrong-output", "Each target goes to its own state and action, and to no other.")
    if sound.gamma < fits.SAME_GAMMA:
        yield not_checked("no-lookahead", "The code keeps to a discount of 0, so no later reward counts.")
        return
    moves = MOVES_TO_END.max() if is_whole else 2
    yield tick("no-lookahead", f"Later rewards reach earlier states, in games of up to {moves} moves.")
    if abs(sound.gamma - GAMMA) > fits.SAME_GAMMA:
        yield note("discount", f"The code has a discount of its own, {sound.gamma:.2f}, and does not keep to GAMMA.")
    elif is_whole:
        yield tick("discount", "Each later reward is discounted by gamma, once for each move.")
    if sound.exploring > _SOME_EXPLORING:
        yield note("not-max", f"The target allows for about {sound.exploring:.0%} random moves, as SARSA's does.")
    else:
        yield tick("not-max", "The next state is worth as much as its best move.")
    if sound.widens_gaps:
        yield note("not-max", "Moves that are not the best get lower values still, as in advantage learning.")
