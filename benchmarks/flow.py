"""Draw which way `champion-view` moves over the board, early and late in its training.

python -m benchmarks.flow docs/flow.png
"""

import sys
from pathlib import Path

import numpy as np

from snakeClass import Game
from snakekit.display.plots import figure_saved_as
from snakekit.storage.network import DenseStack
from snakelab.agents import Agent, load_agent
from snakelab.champion.agent import Champion
from snakelab.champion.recipes import VIEW
from snakelab.champion.settings import SENSE_NAMES
from snakelab.champion.trainer import Trainer

SEED, MOVES = 2, 100_000_000  # of the shipped agent's training
EARLY = (1_000_000, 8_000_000)
SIDE, GAMES = 10, 50


def flow_of(agent: Agent) -> tuple[np.ndarray, int]:
    """For each row and column, the mean step that leaves that cell; and the number of wins."""
    games = [Game(SIDE, SIDE, seed) for seed in range(GAMES)]
    steps, visits = np.zeros((SIDE, SIDE, 2)), np.zeros((SIDE, SIDE, 1))
    while playing := [game for game in games if not game.ending]:
        for game, action in zip(playing, agent.act_in_each(playing), strict=True):
            x, y = game.player.body[0]
            steps[y, x] += game.player.heading_after(action)
            visits[y, x] += 1
            game.step(action)
    return steps / np.maximum(visits, 1), sum(game.ending == "won" for game in games)


def draw(path: Path, flows: dict[int, tuple[np.ndarray, int]]) -> None:
    y, x = np.mgrid[:SIDE, :SIDE]
    with figure_saved_as(path, width=12, height=4.7) as figure:
        for axes, (moves, (flow, wins)) in zip(figure.subplots(1, len(flows)), flows.items(), strict=True):
            for step in (flow * (1, 0), flow * (0, 1)):
                colour = np.where(step.sum(axis=-1).ravel() > 0, "#0072B2", "#E69F00")
                style = {"angles": "xy", "scale_units": "xy", "scale": 0.85, "width": 0.008, "minlength": 0}
                axes.quiver(x, y, step[..., 0], step[..., 1], color=colour, **style)
            axes.set(title=f"After {moves // 10**6} million moves: won {wins} of {GAMES}", aspect="equal")
            axes.set(xlim=(-0.5, SIDE - 0.5), ylim=(SIDE - 0.5, -0.5), xticks=[], yticks=[])
        figure.supxlabel("The mean step out of each cell. Blue is right or down, orange is left or up.", size="medium")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].endswith(".png"):
        sys.exit("usage: python -m benchmarks.flow FILE.png")
    trainer, made, flows = Trainer(SENSE_NAMES["view"], VIEW, SEED), 0, {}
    for stop in EARLY:
        while made < stop:
            made += trainer.train_round(made / MOVES)[0]
        network = DenseStack([layer.get_weights() for layer in trainer.model.layers], activations=None)
        network.senses = list(trainer.senses)
        flows[stop] = flow_of(Champion(network, Path(), Game()))
    draw(Path(sys.argv[1]), flows | {MOVES: flow_of(load_agent("champion-view"))})
