"""One game as a GIF, with no screen."""

import argparse
import math

from PIL import Image

from snakeClass import Settings
from snakekit.agent.game_copies import snapshot
from snakekit.display.board import things_of
from snakekit.display.layout import BOARD_AREA, SIZE, draw_scene
from snakekit.display.legend import Legend
from snakekit.display.paint import pygame
from snakekit.display.scene import Overview, Scene
from snakekit.storage.files import write_atomically
from snakekit.system.console import UserError, say
from snakelab.board import DRAW
from snakelab.players.base import Agent
from snakelab.players.choosing import player, player_and_settings, settings_for
from snakelab.players.measure import moves, numbered_game
from snakelab.reports.gifs import encode_gif
from snakelab.reports.paths import check_new_file

_FRAME_MS = 60
_LAST_FRAME_MS = 1000
_CANVAS = (SIZE[0], BOARD_AREA.bottom + 24)  # the window without its row of keys
_SAMPLES = 6  # frames that the palette is made from
_MOST_KEPT = 16  # times as many scenes as the GIF has room for


def record(agent: object, seconds: float = 15, **settings: object) -> bytes:
    """One game of an agent, or of the one that a name or path gives, as a GIF. `settings` are such as `seed=1`."""
    loaded, chosen = player_and_settings(agent, settings)
    return _gif(_scenes(loaded, chosen, seconds), loaded.legend)


def run(flags: argparse.Namespace) -> None:
    """Save the first game of this seed, and say how it went."""
    settings = settings_for(flags, [flags.agent])
    agent = player(flags.agent, flags, settings)
    if flags.out.suffix.lower() != ".gif":
        raise UserError(f"--out is {flags.out}, but must end in .gif.")
    check_new_file(flags.out)
    scenes = _scenes(agent, settings, flags.seconds)
    write_atomically(flags.out, _gif(scenes, agent.legend))
    game = scenes[-1].game
    stride = scenes[1].game.steps
    pace = "every move" if stride == 1 else f"one move in {stride}"
    say(f"Saved {flags.out}: score {game.score} in {game.steps:,} moves ({game.ending}), showing {pace}.")


def _scenes(agent: Agent, settings: Settings, seconds: float) -> list[Scene]:
    """Play one game, and keep so many of its moves, evenly spaced, as fill the time. The last scene is its end."""
    most = max(1, int(1000 * seconds - _LAST_FRAME_MS) // _FRAME_MS)
    game = numbered_game(settings, 1)
    scenes = []
    stride = 1
    for action in moves(game, agent.act):
        if game.steps % stride == 0:
            scenes.append(Scene(snapshot(game), 1, *agent.view(game), action))
        if len(scenes) > _MOST_KEPT * most:  # a long game must not fill the memory
            scenes = scenes[::2]
            stride *= 2
    shown = scenes[:: math.ceil(len(scenes) / most)]
    return [*shown, Scene(game, 1, *agent.view(game))]


def _picture(scenes: list[Scene], place: int, legend: Legend) -> Image.Image:
    """The frame of one scene. Its chart has the score in each scene up to this one."""
    overview = Overview(scores_title="SCORE AS THE GAME GOES", legend=legend)
    overview.status = f"move {scenes[place].game.steps:,} of {scenes[-1].game.steps:,}"
    for scene in scenes[: place + 1]:
        overview.scores.append(scene.game.score)
        overview.widen_q_scale(scene.outputs)
    canvas = pygame.Surface(_CANVAS)
    draw_scene(canvas, scenes[place], overview, DRAW)
    return Image.frombytes("RGB", _CANVAS, pygame.image.tobytes(canvas, "RGB"))


def _gif(scenes: list[Scene], legend: Legend) -> bytes:
    samples = [_picture(scenes, place, legend) for place in _places_with_every_colour(scenes)]
    frames = (_picture(scenes, place, legend) for place in range(len(scenes)))
    milliseconds = [_FRAME_MS] * (len(scenes) - 1) + [_LAST_FRAME_MS]
    return encode_gif(frames, milliseconds, samples)


def _places_with_every_colour(scenes: list[Scene]) -> list[int]:
    """A few scenes from the last one backward, and one for each thing that the game draws for only a short time."""
    evenly = range(len(scenes) - 1, -1, -1 - len(scenes) // _SAMPLES)
    by_colour = {}
    for place, scene in enumerate(scenes):
        for colour in things_of(scene.game).values():
            by_colour[str(colour)] = place
    return [*evenly, *list(by_colour.values())[:_SAMPLES]]
