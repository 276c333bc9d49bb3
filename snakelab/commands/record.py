"""One game as a GIF, with no screen."""

import argparse
import math

import numpy as np
from PIL import GifImagePlugin, Image

from snakeClass import Settings
from snakekit.agent.game_copies import snapshot
from snakekit.display.drawing import BOARD_AREA, SIZE, draw_scene, things_of
from snakekit.display.legend import Legend
from snakekit.display.paint import pygame
from snakekit.display.scene import Overview, Scene
from snakekit.storage.files import check_new_file, write_atomically
from snakekit.system.console import UserError, say
from snakelab.players.base import Agent
from snakelab.players.choosing import player, player_and_settings, settings_for
from snakelab.players.measure import moves, numbered_game

_FRAME_MS = 60
_LAST_FRAME_MS = 1000
_CANVAS = (SIZE[0], BOARD_AREA.bottom + 24)  # the window without its row of keys
_SAMPLES = 6  # frames that the palette is made from
_UNCHANGED = 255  # the palette's transparent entry


def record(agent: object, seconds: float = 15, **settings: object) -> bytes:
    """One game of an agent, or of the one that a name or path gives, as a GIF. `settings` are such as `seed=1`."""
    loaded, chosen = player_and_settings(agent, settings)
    return _gif(_scenes(loaded, chosen, seconds), loaded.legend)


def run(flags: argparse.Namespace) -> None:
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
    most = max(1, int(1000 * seconds - _LAST_FRAME_MS) // _FRAME_MS)
    game = numbered_game(settings, 1)
    scenes = []
    stride = 1
    for action in moves(game, agent.act):
        if game.steps % stride == 0:
            scenes.append(Scene(snapshot(game), 1, *agent.view(game), action))
        if len(scenes) > 16 * most:  # a long game must not fill the memory
            scenes = scenes[::2]
            stride *= 2
    return [*scenes[:: math.ceil(len(scenes) / most)], Scene(game, 1, *agent.view(game))]


def _picture(scenes: list[Scene], place: int, legend: Legend) -> Image.Image:
    overview = Overview(scores_title="SCORE AS THE GAME GOES", legend=legend)
    overview.status = f"move {scenes[place].game.steps:,} of {scenes[-1].game.steps:,}"
    for scene in scenes[: place + 1]:
        overview.scores.append(scene.game.score)
        overview.widen_q_scale(scene.outputs)
    canvas = pygame.Surface(_CANVAS)
    draw_scene(canvas, scenes[place], overview)
    return Image.frombytes("RGB", _CANVAS, pygame.image.tobytes(canvas, "RGB"))


def _gif(scenes: list[Scene], legend: Legend) -> bytes:
    """Encode frame by frame, keeping only changed pixels. Pillow's own writer holds every frame at once."""
    # A thing that the game draws for a short time must have its colour in the palette too.
    by_colour = {str(colour): place for place, scene in enumerate(scenes) for _, colour in things_of(scene.game)}
    samples = [*range(len(scenes))[:: -1 - len(scenes) // _SAMPLES], *list(by_colour.values())[:_SAMPLES]]
    sheet = Image.fromarray(np.vstack([np.asarray(_picture(scenes, place, legend)) for place in samples]))
    palette = sheet.quantize(_UNCHANGED, Image.Quantize.MAXCOVERAGE, kmeans=1)
    pieces = []
    before = None
    for place, scene in enumerate(scenes):
        frame = _picture(scenes, place, legend).quantize(palette=palette, dither=Image.Dither.NONE)
        milliseconds = _LAST_FRAME_MS if scene is scenes[-1] else _FRAME_MS
        pixels = np.asarray(frame)
        if before is None:
            frame.putpalette([*(palette.getpalette() or []), *[0] * 768][:768])
            pieces += GifImagePlugin.getheader(frame, info={"loop": 0})[0]
        else:
            frame = Image.fromarray(np.where(pixels == before, np.uint8(_UNCHANGED), pixels))
        pieces += GifImagePlugin.getdata(frame, duration=milliseconds, transparency=_UNCHANGED, disposal=1)
        before = pixels
    return b"".join(pieces) + b";"
