"""The exercises, each with its check and its hint. examining.py runs a student's answer to one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snakeClass import Settings
from snakelab.course.exercise_checks import choices, games, networks, replay, tables

BLANKS = Path(__file__).resolve().parents[2] / "exercises"
PLAYER = BLANKS / "player.py"  # the start of the final project


@dataclass(frozen=True)
class Exercise:
    """One task of the course. Its `check` raises WrongAnswerError at the first wrong answer that it sees."""

    name: str  # of its file, without .py
    title: str
    kind: str  # of the fault that a wrong answer has
    methods: tuple[str, ...]  # the agent must have its own, and not use a finished learner's
    check: Callable[[Settings, np.random.Generator], None]
    hint: str

    @property
    def blank(self) -> Path:
        """The file as it is handed out."""
        return BLANKS / f"{self.name}.py"


EXERCISES = (
    Exercise(
        "01_state", "The 11 bits", "state", ("get_state",), games.check_state,
        "Unpack the head, the heading and the food into x and y. Each bit is then one comparison. Up is a smaller y. "
        "game.danger gives a word or None, so compare its answer with None.",
    ),
    Exercise(
        "02_reward", "The reward", "reward", ("set_reward",), games.check_reward,
        "Three cases need three returns. The crash reward is negative already. A game can be over without a crash.",
    ),
    Exercise(
        "03_exploration", "Epsilon-greedy", "exploration", ("choose_action",), choices.check_exploration,
        "A random number from 0 to 1 is below epsilon with probability epsilon. When you don't explore, you need the "
        "place of the highest Q-value, not the value: look up np.argmax.",
    ),
    Exercise(
        "04_q_table", "Q-learning in a table", "update", ("train_short_memory",), tables.check_q_learning,
        "Work out the target first, with an `if` for done. Python's max gives the highest value of a row. Then assign "
        "to row[action]: a new value in a variable of your own does not change the table.",
    ),
    Exercise(
        "05_sarsa", "SARSA", "update", ("train_short_memory",), tables.check_sarsa,
        "Start from your answer to exercise 4. Only one part of the target changes, and no max is left.",
    ),
    Exercise(
        "06_replay", "A replay buffer", "replay", ("remember", "replay_new"), replay.check_replay,
        "A list will do, and collections.deque(maxlen=...) even forgets the oldest by itself. In `sample`, draw "
        "places and not moves, and never more places than there are.",
    ),
    Exercise(
        "07_dqn", "A deep Q-network", "update", ("network", "update"), networks.check_dqn,
        "The last Dense layer needs no activation. In `update`, np.max(..., axis=1) gives one value for each move, "
        "and (1 - done) switches it off. wanted[np.arange(len(action)), action] picks one output in each row.",
    ),
    Exercise(
        "08_double_dqn", "Double DQN", "update", ("update",), networks.check_double_dqn,
        "self.target_model = self.model is no copy: it gives one network two names. Ask both networks about "
        "next_state. Take the argmax from self.model, and read the target network's output at that place.",
    ),
    Exercise(
        "09_find_the_bug", "Find the bugs", "update", ("choose_action", "update"), networks.check_repairs,
        "Which numbers can the random move be? What shape has best_next, and what shape should it have? Work out the "
        "target of a crash by hand.",
    ),
    Exercise(
        "10_value_iteration", "Value iteration", "update", (), tables.check_value_iteration,
        "Start with np.zeros(len(world.rewards)). In a loop, make Q from V, and then a new V with max(axis=1). Stop by "
        "the largest change in size: values can fall as well as rise.",
    ),
    Exercise(
        "11_features", "Approximate Q-learning", "update", ("q_values", "learn"), tables.check_features,
        "In NumPy, rows @ weights gives each row's sum of products. Work out the TD error before any weight changes.",
    ),
    Exercise(
        "12_reinforce", "Policy gradient", "update", ("choose_action", "advantages"), choices.check_reinforce,
        "Go through the rewards from the last to the first, and carry the return along. self.random.choice takes p=...",
    ),
)  # fmt: skip


def exercise_in(file_name: str) -> Exercise | None:
    """The exercise that a file is named after. Browsers and platforms add to a name, as in "Ann_04_Q_Table (1).py"."""
    plain = re.sub(r"[ -]", "_", file_name.lower())
    return next((exercise for exercise in EXERCISES if exercise.name in plain), None)
