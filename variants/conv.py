"""A convolutional network that looks at the board, and not at 11 bits.

The layers are those on the 2019 study's slide: three convolutions, two max-pools and one dense layer, with ReLU and
dropout. The picture is centred on the head and turned so that the snake always heads up, so a lesson learned in one
place and direction holds in all. Unlike the bits, it shows a dead end before the snake is in it.

Source: the 2019 study's slides; Mnih and others (2015), Human-level control through deep reinforcement learning.
"""

import numpy as np

import snakekit as kit
from DQN import DQNAgent

GAMES = 400
SPEED = 0
BOARD_WIDTH = 10
BOARD_HEIGHT = 10
EPSILON_START = 0.5
EPSILON_GAMES = 200
OUTPUT_ACTIVATION = "linear"  # the slide has "softmax"; docs/variants.md shows what that does
LEARNING_RATE = 0.002
GAMMA = 0.95
DROPOUT = 0.1
BATCH_SIZE = 32
REPLAY_SAMPLES = 1024
MEMORY_SIZE = 50_000


class ConvAgent(DQNAgent):
    """Sees a small picture of the board, and learns from it by the rule of DQN.py."""

    @staticmethod
    def get_state(game: kit.GameView) -> np.ndarray:
        """9×9 cells in three planes: what is fatal, the food and the head. The top row is farthest ahead."""
        reach = 4  # cells seen on each side of the head
        side = 2 * reach + 1
        fatal_plane, food_plane, head_plane = range(3)
        view = np.zeros((side, side, 3), np.float32).view(kit.State)
        view.names = "fatal", "food", "head"

        head_x, head_y = game.player.body[0]
        ahead_x, ahead_y = game.player.heading  # one step ahead
        right_x, right_y = game.player.heading_after(kit.RIGHT)  # one step to the snake's right
        for ahead in range(-reach, reach + 1):
            for right in range(-reach, reach + 1):
                cell = head_x + ahead * ahead_x + right * right_x, head_y + ahead * ahead_y + right * right_y
                if cell in game.player.cells or game.is_wall(cell):
                    view[reach - ahead, reach + right, fatal_plane] = 1

        food_x, food_y = game.food.position
        food_ahead = (food_x - head_x) * ahead_x + (food_y - head_y) * ahead_y
        food_right = (food_x - head_x) * right_x + (food_y - head_y) * right_y
        # Food that is out of sight is shown in the nearest cell of the picture's edge.
        ahead, right = np.clip([food_ahead, food_right], -reach, reach)
        view[reach - ahead, reach + right, food_plane] = 1
        view[reach, reach, head_plane] = 1
        return view

    def network(self) -> "kit.keras.Model":
        """The layers shrink the picture to one cell of 64 numbers, from which the last works out three Q-values."""
        layers = kit.keras.layers
        stack = [
            kit.keras.Input(self.state_shape),
            layers.Conv2D(16, 3, activation="relu"),  # 7×7
            layers.MaxPooling2D(padding="same"),  # 4×4
            layers.Conv2D(32, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(padding="same"),  # 2×2
            layers.Conv2D(64, 2, activation="relu"),  # 1×1
            layers.Flatten(),
            layers.Dropout(self.settings.dropout),
            layers.Dense(len(kit.ACTIONS), activation=self.settings.output_activation),
        ]
        return kit.keras.Sequential(stack)

    def train_short_memory(self, *move: object) -> None:
        """Learn in replay only. An update on one picture takes almost as long as one on a whole batch."""
