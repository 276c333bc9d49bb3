"""Plumbing for the two scripts. The names below are public; the modules behind them may change."""

import snakekit.installation  # noqa: F401  (first, because it checks that the rest can load)
from snakekit.display.base_window import BaseWindow
from snakekit.game_view import ACTIONS, LEFT, RIGHT, STRAIGHT, Cell, GameView, check_position, named_state
from snakekit.learning.backend import keras, seed_keras, tf
from snakekit.learning.learner import Learner, sharing_key
from snakekit.learning.memory import Memory
from snakekit.run.scores import GameRecord
from snakekit.run.training import run_script
from snakekit.settings import Checked, setting
from snakekit.storage.agent_files import load_starting_weights

__all__ = [
    *("ACTIONS", "LEFT", "RIGHT", "STRAIGHT", "BaseWindow", "Cell", "GameRecord", "GameView", "check_position"),
    *("Checked", "Learner", "Memory", "keras", "named_state", "seed_keras", "setting", "sharing_key", "tf"),
    *("load_starting_weights", "run_script"),
]
