"""What the two scripts stand on. The names below are public; the modules behind them may change."""

import snakekit.system.installation  # noqa: F401  (first, because it checks that the rest can load)
from snakekit.agent.base import BaseAgent, noting_q_values
from snakekit.agent.game_view import ACTIONS, LEFT, RIGHT, STRAIGHT, Cell, GameView, check_position
from snakekit.agent.memory import Batch, Memory
from snakekit.agent.seeding import seed_keras
from snakekit.agent.state import State, named_state
from snakekit.agent.updates import record_loss, update_in_batches, update_once
from snakekit.display.base_window import BaseWindow
from snakekit.run.scores import GameRecord
from snakekit.run.starting_agent import start_from_saved, warm_up
from snakekit.run.training import open_run
from snakekit.settings.checked import Checked, setting
from snakekit.settings.constants import Count, Share
from snakekit.speed.backend import keras, tf
from snakekit.system.console import UserError, command
from snakekit.user_code.base_settings import BaseSettings
from snakekit.user_code.variants import WithVariant

__all__ = [
    "ACTIONS", "LEFT", "RIGHT", "STRAIGHT", "BaseAgent", "BaseSettings", "BaseWindow", "Batch", "Cell", "Checked",
    "Count", "GameRecord", "GameView", "Memory", "Share", "State", "UserError", "WithVariant", "check_position",
    "command", "keras", "named_state", "noting_q_values", "open_run", "record_loss", "seed_keras", "setting",
    "start_from_saved", "tf", "update_in_batches", "update_once", "warm_up",
]  # fmt: skip
