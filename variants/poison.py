"""A poisoned apple: the snake dies if it eats it.

This variant gives the game a thing of its own, and an ending of its own. The ending is listed among the crashes, so
it costs CRASH_REWARD, and `evaluate` counts it in a column. The danger bits do not show the apple. Three more bits do,
and the agent must learn what they mean. To see what they are worth, delete `get_state` and train again.
"""

import numpy as np

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class PoisonGame(Game):
    """The usual game, with one poisoned cell that moves whenever the food does."""

    endings = (*Game.endings, "poisoned")
    crashes = (*Game.crashes, "poisoned")
    poison: kit.Cell | None = None

    def place_food(self) -> None:
        """The poison lies beside the food, where it is in the way."""
        super().place_food()
        x, y = self.food.position
        beside_food = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
        cells = [cell for cell in beside_food if self.is_free(cell)]
        self.poison = self.food.random.choice(cells) if len(cells) > 1 else None  # one way to the food stays open

    def step(self, action: int) -> None:
        """Make the move as usual, and end the game if the head is then on the poison."""
        super().step(action)
        if self.player.body[0] == self.poison:
            self.ending = "poisoned"

    def things_to_draw(self) -> dict[kit.Cell, str]:
        """Show the poison in the window and in recordings."""
        return {self.poison: "violet"} if self.poison else {}


class PoisonAgent(DQNAgent):
    """The usual agent, with three more bits in its state."""

    def get_state(self, game: PoisonGame) -> np.ndarray:  # type: ignore[override]
        """The 11 bits, and for each action whether it leads onto the poison."""
        usual = super().get_state(game)
        usual_bits = dict(zip(usual.names, usual, strict=True))  # type: ignore[attr-defined]
        return kit.named_state(
            **usual_bits,
            poison_straight=game.player.next_head(kit.STRAIGHT) == game.poison,
            poison_right=game.player.next_head(kit.RIGHT) == game.poison,
            poison_left=game.player.next_head(kit.LEFT) == game.poison,
        )
