"""One game as a GIF, with no screen."""

import io
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

from snakeClass import Game, Settings
from snakekit.console import UserError, say
from snakekit.display.drawing import BOARD_AREA, SIZE, Scene, draw_scene
from snakekit.display.quiet_pygame import pygame
from snakekit.storage.files import check_new_file, write_atomically
from snakelab.base_agent import Agent
from snakelab.measure import moves, numbered_game

_FRAME_MS = 60
_LAST_FRAME_MS = 1000
_CANVAS = (SIZE[0], BOARD_AREA.bottom + 24)  # the window without its row of keys
_UNCHANGED = 255  # the palette's transparent entry


def record(agent: Agent, settings: Settings, out: Path, seconds: float) -> None:
    """Play once to learn the game's length, then again to draw only the frames that fit."""
    if out.suffix.lower() != ".gif":
        raise UserError(f"--out is {out}, but must end in .gif.")
    check_new_file(out)
    played = numbered_game(settings, 1)
    actions = bytes(moves(played, agent.act))
    stride = math.ceil(len(actions) / ((1000 * seconds - _LAST_FRAME_MS) // _FRAME_MS))
    canvas, scores = pygame.Surface(_CANVAS), list[int]()

    def picture(game: Game, action: int | None) -> Image.Image:
        scene = Scene(game, action=action, scores=scores, scores_title="SCORE AS THE GAME GOES")
        scene.state, scene.outputs = agent.view(game)
        scene.status = f"move {game.steps:,} of {len(actions):,}"
        draw_scene(canvas, scene)
        return Image.frombytes("RGB", _CANVAS, pygame.image.tobytes(canvas, "RGB"))

    def frames() -> Iterator[tuple[Image.Image, int]]:
        game = numbered_game(settings, 1)
        for action in moves(game, lambda game: actions[game.steps]):
            if game.steps % stride == 0:
                scores.append(game.score)
                yield picture(game, action), _FRAME_MS
        yield picture(game, None), _LAST_FRAME_MS

    write_atomically(out, _gif(frames(), [picture(numbered_game(settings, 1), actions[0]), picture(played, None)]))
    pace = "every move" if stride == 1 else f"one move in {stride}"
    say(f"Saved {out}: score {played.score} in {played.steps:,} moves ({played.ending}), showing {pace}.")


def _gif(frames: Iterable[tuple[Image.Image, int]], samples: list[Image.Image]) -> bytes:
    """Encode frame by frame, keeping only changed pixels. Pillow's own writer holds every frame at once."""
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples]))
    palette = sheet.quantize(_UNCHANGED, Image.Quantize.MAXCOVERAGE)
    content, before = io.BytesIO(), None
    for picture, milliseconds in frames:
        frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
        pixels = np.asarray(frame)
        if before is None:
            frame.putpalette([*(palette.getpalette() or []), *[0] * 768][:768])
            content.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
        else:
            frame = Image.fromarray(np.where(pixels == before, np.uint8(_UNCHANGED), pixels))
        content.writelines(GifImagePlugin.getdata(frame, duration=milliseconds, transparency=_UNCHANGED, disposal=1))
        before = pixels
    return content.getvalue() + b";"
