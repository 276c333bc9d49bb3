"""A poisoned apple: the snake dies if it eats it.

This variant gives the game a thing of its own, and an ending of its own. The ending is listed among the crashes, so
it costs CRASH_REWARD, and `evaluate` counts it in a column. The danger bits do not show the apple. Three more bits do,
and the agent must learn what they mean. To see what they are worth, delete `get_state` and train again.
"""

import numpy as np

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game

# The steady settings of docs/variants.md.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class PoisonGame(Game):
    endings = (*Game.endings, "poisoned")
    crashes = (*Game.crashes, "poisoned")
    poison: kit.Cell | None = None

    def place_food(self) -> None:
        """The poison lies beside the food, where it is in the way."""
        super().place_food()
        x, y = self.food.position
        cells = [cell for cell in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if self.is_free(cell)]
        self.poison = self.food.random.choice(cells) if len(cells) > 1 else None  # one way to the food stays open

    def step(self, action: int) -> None:
        super().step(action)
        if self.player.body[0] == self.poison:
            self.ending = "poisoned"

    def things_to_draw(self) -> dict[kit.Cell, str]:
        return {self.poison: "violet"} if self.poison else {}


class PoisonAgent(DQNAgent):
    def get_state(self, game: PoisonGame) -> np.ndarray:  # type: ignore[override]
        usual = super().get_state(game)
        return kit.named_state(
            **dict(zip(usual.names, usual, strict=True)),  # type: ignore[attr-defined]
            poison_straight=game.player.next_head(kit.STRAIGHT) == game.poison,
            poison_right=game.player.next_head(kit.RIGHT) == game.poison,
            poison_left=game.player.next_head(kit.LEFT) == game.poison,
        )
