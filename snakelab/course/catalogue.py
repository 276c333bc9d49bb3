"""The exercises with their hints, and whether a file solves one. That runs the student's code: use `run_apart`."""

import contextlib
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from snakeClass import Settings
from snakekit.gap import GapError
from snakelab.checks.findings import Finding, fault, tick
from snakelab.checks.without_tensorflow import NeedsTensorFlow
from snakelab.course import network_checks, table_checks
from snakelab.course.cases import WrongAnswerError
from variants.double_dqn import DoubleAgent
from variants.tabular import TableAgent

BLANKS = Path(__file__).resolve().parents[2] / "exercises"
PLAYER = BLANKS / "player.py"  # the start of the final project
SOLVED = "solved"  # the kind of the last finding about a right answer


@dataclass(frozen=True)
class Exercise:
    name: str
    title: str
    kind: str  # of the fault that a wrong answer has
    methods: tuple[str, ...]  # the agent must have its own, and not use a finished learner's
    check: Callable[[Settings, np.random.Generator], None]
    hint: str

    @property
    def blank(self) -> Path:
        return BLANKS / f"{self.name}.py"


EXERCISES = (
    Exercise(
        "01_state", "The 11 bits", "state", ("get_state",), table_checks.check_state,
        "Unpack the head, the heading and the food into x and y. Each bit is then one comparison. Up is a smaller y. "
        "game.danger gives a word or None, so compare its answer with None.",
    ),
    Exercise(
        "02_reward", "The reward", "reward", ("set_reward",), table_checks.check_reward,
        "Three cases need three returns. The crash reward is negative already. A game can be over without a crash.",
    ),
    Exercise(
        "03_exploration", "Epsilon-greedy", "exploration", ("choose_action",), table_checks.check_exploration,
        "A random number from 0 to 1 is below epsilon with probability epsilon. When you don't explore, you need the "
        "place of the highest Q-value, not the value: look up np.argmax.",
    ),
    Exercise(
        "04_q_table", "Q-learning in a table", "update", ("train_short_memory",), table_checks.check_q_learning,
        "Work out the target first, with an `if` for done. Python's max gives the highest value of a row. Then assign "
        "to row[action]: a new value in a variable of your own does not change the table.",
    ),
    Exercise(
        "05_sarsa", "SARSA", "update", ("train_short_memory",), partial(table_checks.check_q_learning, is_sarsa=True),
        "Start from your answer to exercise 4. Only one part of the target changes, and no max is left.",
    ),
    Exercise(
        "06_replay", "A replay buffer", "replay", ("remember", "replay_new"), table_checks.check_replay,
        "A list will do, and collections.deque(maxlen=...) even forgets the oldest by itself. In `sample`, draw "
        "places and not moves, and never more places than there are.",
    ),
    Exercise(
        "07_dqn", "A deep Q-network", "update", ("network", "update"), network_checks.check_dqn,
        "The last Dense layer needs no activation. In `update`, np.max(..., axis=1) gives one value for each move, "
        "and (1 - done) switches it off. wanted[np.arange(len(action)), action] picks one output in each row.",
    ),
    Exercise(
        "08_double_dqn", "Double DQN", "update", ("update",), network_checks.check_double_dqn,
        "self.target_model = self.model is no copy: it gives one network two names. Ask both networks about "
        "next_state. Take the argmax from self.model, and read the target network's output at that place.",
    ),
    Exercise(
        "09_find_the_bug", "Find the bugs", "update", ("choose_action", "update"), network_checks.check_repairs,
        "Which numbers can the random move be? What shape has best_next, and what shape should it have? Work out the "
        "target of a crash by hand.",
    ),
    Exercise(
        "10_value_iteration", "Value iteration", "update", (), table_checks.check_value_iteration,
        "Start with np.zeros(len(world.rewards)). In a loop, make Q from V, and then a new V with max(axis=1). Stop by "
        "the largest change in size: values can fall as well as rise.",
    ),
    Exercise(
        "11_features", "Approximate Q-learning", "update", ("q_values", "learn"), table_checks.check_features,
        "In NumPy, rows @ weights gives each row's sum of products. Work out the TD error before any weight changes.",
    ),
    Exercise(
        "12_reinforce", "Policy gradient", "update", ("choose_action", "advantages"), table_checks.check_reinforce,
        "Go through the rewards from the last to the first, and carry the return along. self.random.choice takes p=...",
    ),
)  # fmt: skip


def exercise_in(file_name: str) -> Exercise | None:
    """Browsers and learning platforms add to a name, as in "Ann_04_Q_Table (1).py"."""
    plain = re.sub(r"[ -]", "_", file_name.lower())
    return next((exercise for exercise in EXERCISES if exercise.name in plain), None)


def examine(exercise: Exercise, file: Path) -> Iterator[Finding]:
    try:
        settings = Settings(variant=str(file), weights=None, seed=0)
        with _without_finished_methods(exercise, settings.agent_class):
            # The first cases stay the same while a student mends a fault. The others are new after every edit, so
            # that no answer can be fitted to them, and yet one file always gets one mark.
            for seed in (0, zlib.crc32(b"\n".join(file.read_bytes().splitlines()))):
                _try_cases(exercise, settings, seed)
    except GapError as gap:
        yield fault("gap", str(gap))
    except WrongAnswerError as failure:
        yield fault(exercise.kind, str(failure))
    except NeedsTensorFlow:
        yield fault(exercise.kind, f"This code uses a network, and {exercise.name} has none. Is it the right file?")
    else:
        yield tick(SOLVED, f"{exercise.name} is solved.")


def _try_cases(exercise: Exercise, settings: Settings, seed: int) -> None:
    try:
        exercise.check(settings, np.random.default_rng(seed))
    except WrongAnswerError as failure:
        with mock.patch.object(type(settings), "but", lambda self, **_: self), contextlib.suppress(Exception):
            exercise.check(settings, np.random.default_rng(seed))
            hint = "It is right for the constants in the file. The check varies them, so read them from self.settings."
            failure.args = (str(failure).replace("\n", f" {hint}\n", 1),)
        raise


@contextlib.contextmanager
def _without_finished_methods(exercise: Exercise, agent_class: type) -> Iterator[None]:
    """The project's own learners answer most exercises. An answer has to work while their methods are out of use."""
    in_reach = [*agent_class.__mro__, *vars(sys.modules[agent_class.__module__]).values(), TableAgent, DoubleAgent]
    classes = {kind for kind in in_reach if isinstance(kind, type)}
    finished = [kind for kind in classes if kind.__module__.split(".")[0] in ("DQN", "variants")]
    with contextlib.ExitStack() as patches:
        for name in exercise.methods:
            owners = [kind for kind in finished if name in vars(kind)]
            if any(getattr(agent_class, name, None) is getattr(owner, name) for owner in owners):
                advice = "Is this the right file, and is the method's name spelled and indented as it was?"
                raise WrongAnswerError(f"Your agent has no `{name}` of its own, as {exercise.name} needs. {advice}")
            for owner in owners:
                refusal = WrongAnswerError(f"Your code calls the finished {owner.__name__}.{name}. Write your own.")
                patches.enter_context(mock.patch.object(owner, name, side_effect=refusal))
        yield
