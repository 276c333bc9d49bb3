"""What a student runs: `course`, and `check` for an exercise."""

from pathlib import Path

NAMES = ("01_state", "02_reward", "03_exploration", "04_q_table", "05_sarsa", "06_replay", "07_dqn", "08_double_dqn")


def is_exercise(file: str) -> bool:
    return Path(file).stem.lower() in (*NAMES, "09_find_the_bug", "10_value_iteration")
