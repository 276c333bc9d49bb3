"""Reward shaping: a hint for each step toward the food.

A new snake seldom finds food by chance, so at first it has almost nothing to learn from. Here each position has a
potential, which is higher near the food, and a move also earns gamma · potential after - potential before. Along
any path these hints cancel, all but the first and the last, so the snake cannot gain by circling to collect them.

Source: Ng, Harada and Russell (1999), Policy invariance under reward transformations.
"""

import snakekit as kit
from DQN import DQNAgent

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200

PULL = 0.3  # potential gained by coming one cell nearer to the food; 0 switches the hints off


class ShapingAgent(DQNAgent):
    """The usual agent, with a hint added to each reward."""

    def potential(self, head: kit.Cell, food: kit.Cell) -> float:
        """0 on the food, and lower by PULL for each step that the head is away from it."""
        return -self.settings.pull * (abs(head[0] - food[0]) + abs(head[1] - food[1]))

    def set_reward(self, game: kit.GameView) -> float:
        """The game shows the position after the move. The one before it is worked out from that."""
        head, food = game.player.body[0], game.food.position
        step_x, step_y = game.player.heading
        head_before = head if game.crashed else (head[0] - step_x, head[1] - step_y)  # a crash leaves the head in place
        food_before = head if game.player.just_ate else food

        before = self.potential(head_before, food_before)
        after = 0 if game.done else self.potential(head, food)  # a finished game must have no potential left
        return super().set_reward(game) + self.gamma * after - before
