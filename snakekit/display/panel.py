"""The panel beside the board: the state, the Q-values and the scores."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.state import names_of
from snakekit.display.legend import is_softmax
from snakekit.display.paint import BACKGROUND, BLUE, CARD, FAINT, GOLD, GREEN, OFF, RED, TEAL, TEXT, TILE, pygame, write
from snakekit.display.scene import Overview, Scene, Update

MOVES = ("straight", "right", "left")
_CELL_NAME = re.compile(r"(.+)_r(\d{1,2})c(\d{1,2})")  # such as blocked_r0c2
_MOST_CHIPS = 66
_DIM_BLUE = (48, 92, 160)
_DIM_RED = (140, 56, 68)

Inputs = list[tuple[str, float]]


def draw_panel(surface: pygame.Surface, area: pygame.Rect, scene: Scene, overview: Overview) -> None:
    def card(top: int, height: int, title: str) -> pygame.Rect:
        pygame.draw.rect(surface, CARD, (area.x, area.y + top, area.width, height), border_radius=10)
        write(surface, title, 18, FAINT, topleft=(area.x + 16, area.y + top + 12))
        return pygame.Rect(area.x + 16, area.y + top + 34, area.width - 32, height - 44)

    weights, are_probabilities = overview.legend
    planes, inputs = split_state(scene.state)
    groups = [(word, list(row)) for word, row in itertools.groupby(inputs, lambda pair: pair[0].split("_")[0])]
    is_few = not planes and len(groups) <= 6 and all(len(row) <= 4 for _, row in groups)
    height = 190 if is_few or (len(planes) <= 3 and not inputs) else 324
    if overview.update or weights:
        height = min(height, 236)
    room = card(0, height, "WHAT THE AGENT SEES")
    if weights and np.size(scene.state) == len(MOVES) * len(weights):
        _draw_weights(surface, room, weights, np.reshape(scene.state, (len(MOVES), -1)))
    elif is_few:
        _draw_lamps(surface, room, groups)
    else:
        lines = math.ceil(len(inputs) / 3)
        chips_height = min(19 * lines, room.height - (90 if planes else 0))
        if planes:
            _draw_planes(surface, pygame.Rect(room.x, room.y, room.width, room.height - chips_height), planes)
        top = room.bottom - chips_height if planes else room.y
        _draw_chips(surface, pygame.Rect(room.x, top, room.width, chips_height), inputs, lines)
    title = "SOFTMAX OUTPUTS, NOT RETURNS" if is_softmax(scene.outputs) else "WHAT IT THINKS OF EACH MOVE: Q"
    room = card(height + 10, 132, "THE PROBABILITY OF EACH MOVE" if are_probabilities else title)
    _draw_q_values(surface, room, scene, overview.q_scale)
    top = height + 152
    if overview.update:
        title = f"THE LAST MOVE: {MOVES[overview.update.action].upper()}"
        room = card(top, area.height - top, title)
        for line, (words, numbers) in enumerate(update_lines(overview.update)):
            y = room.y + 4 + line * room.height // 3
            write(surface, words, 18, FAINT, topleft=(room.x, y))
            write(surface, numbers.replace("-", "−"), 28, GREEN if line == 2 else TEXT, topleft=(room.x, y + 17))
    else:
        title = overview.scores_title + (": LOW IS NORMAL AT FIRST" if (overview.epsilon or 0) > 0.05 else "")
        _draw_scores(surface, card(top, area.height - top, title), overview.scores, scene.game.score)


def update_lines(update: Update) -> list[tuple[str, str]]:
    _, reward, gamma, best_next, before, after = update
    if best_next is None:
        target = reward
        target_line = "the game is done, so reward = Q-learning target", f"{reward:g}"
    else:
        target = reward + gamma * best_next
        numbers = f"{reward:g} + {gamma:g} · {_term(best_next)} = {q_text(target)}"
        target_line = "reward + γ · best next Q = Q-learning target", numbers
    if after == before:
        return [("Q did not change (some agents learn only later)", f"still {q_text(before)}")]
    return [
        target_line,
        ("target − Q before = TD error", f"{q_text(target)} − {_term(before)} = {q_text(target - before)}"),
        ("Q before and after, as measured", f"{q_text(before)}, then {q_text(after)}"),
    ]


def _term(value: float) -> str:
    return f"({q_text(value)})" if value < 0 else q_text(value)


def split_state(state: ArrayLike) -> tuple[dict[str, np.ndarray], Inputs]:
    values = np.asarray(state, float)
    if values.ndim > 1:  # height x width x planes
        stack = np.moveaxis(values.reshape(*values.shape[:2], -1), -1, 0)
        names = getattr(state, "names", ())
        return {names[n] if len(names) == len(stack) else f"plane {n}": plane for n, plane in enumerate(stack)}, []
    grids: dict[str, dict[tuple[int, int], float]] = {}
    others = []
    for name, value in zip(names_of(state), values.ravel(), strict=False):
        if found := _CELL_NAME.fullmatch(name):
            grids.setdefault(found[1], {})[int(found[2]), int(found[3])] = value
        else:
            others.append((name, value))
    if len(others) > _MOST_CHIPS:
        width = math.ceil(math.sqrt(len(values)))
        return {f"{len(values):,} inputs, in rows": np.pad(values, (0, -len(values) % width)).reshape(-1, width)}, []
    return {name: _plane_of(cells) for name, cells in grids.items()}, others


def _plane_of(cells: dict[tuple[int, int], float]) -> np.ndarray:
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True))
    return np.array([[cells.get((row, column), 0) for column in columns] for row in rows])


def _draw_lamps(surface: pygame.Surface, area: pygame.Rect, groups: list[tuple[str, Inputs]]) -> None:
    pitch = min(48, area.height // max(1, len(groups)))
    for line, (word, row) in enumerate(groups):
        box = pygame.Rect(area.x + 68, area.y + line * pitch + pitch // 8, 67, pitch * 3 // 4)
        write(surface, word[:8], 22, TEXT, midleft=(area.x, box.centery))
        for name, value in row:
            lit = {"danger": RED, "food": GOLD}.get(word, BLUE)
            pygame.draw.rect(surface, lit if value else OFF, box, border_radius=7)
            label = name.partition("_")[2].replace("_", " ")[:9] if value in (0, 1) else f"{value:.3g}"
            write(surface, label or f"{value:g}", 20, BACKGROUND if value else FAINT, center=box.center)
            box.x += 73


def _draw_weights(surface: pygame.Surface, area: pygame.Rect, weights: Sequence[Sequence], rows: np.ndarray) -> None:
    pitch = area.height / (len(weights) + 1)
    lines = [(name[:12], f"{weight:+.1f}", *row) for (name, weight), row in zip(weights, rows.T.round(2), strict=True)]
    for line, (name, *cells) in enumerate([("", "weight", *MOVES), *lines]):
        y = area.y + line * pitch
        write(surface, name, min(20, round(pitch)), TEXT, topleft=(area.x, y))
        for column, cell in enumerate(cells):
            colour = FAINT if not (line and cell) else TEXT if column else RED if cell[0] == "-" else GREEN
            text = cell if isinstance(cell, str) else f"{cell:.2g}"
            write(surface, text, min(20, round(pitch)), colour, topright=(area.x + 152 + 68 * column, y))


def _draw_chips(surface: pygame.Surface, area: pygame.Rect, inputs: Inputs, lines: int) -> None:
    for place, (name, value) in enumerate(inputs):
        pitch = area.height // lines
        box = pygame.Rect(area.x + place // lines * 120, area.y + place % lines * pitch, 116, pitch - 2)
        surface.fill(TILE, box)
        surface.fill(_DIM_BLUE if value > 0 else _DIM_RED, (*box.topleft, box.width * min(1, abs(value)), box.height))
        size, middle = min(18, pitch + 3), box.centery + 1
        label = write(surface, name.replace("_", " ")[:17], size, TEXT if value else FAINT, midleft=(box.x + 4, middle))
        if value not in (0, 1) and label.width < 88:
            number = f"{value:.2f}".replace("0.", ".") if abs(value) < 1 else f"{value:.2g}"
            write(surface, number, size - 2, GOLD, midright=(box.right - 2, middle))


def _draw_planes(surface: pygame.Surface, area: pygame.Rect, planes: dict[str, np.ndarray]) -> None:
    def slot(columns: int) -> tuple[int, int]:
        return area.width // columns - 6, area.height // math.ceil(len(planes) / columns) - 22

    columns = max(range(1, len(planes) + 1), key=lambda columns: (min(slot(columns)) // 16, columns))
    width, height = (max(1, side) for side in slot(columns))
    for place, (name, plane) in enumerate(planes.items()):
        x, y = area.x + place % columns * (width + 6), area.y + place // columns * (height + 22)
        write(surface, name.replace("_", " ")[: width // 6], 18, TEXT, midtop=(x + width / 2, y))
        shares = np.nan_to_num(plane.T / max(1, np.abs(plane).max()))[..., None]
        colours = OFF + np.abs(shares) * (np.where(shares > 0, BLUE, RED) - OFF)
        cell = min(width / len(shares), height / len(plane))
        size = np.multiply(shares.shape[:2], int(cell) or cell).astype(int).tolist()
        picture = pygame.transform.scale(pygame.surfarray.make_surface(colours.astype(np.uint8)), size)
        for at in range(0, max(size), int(cell)) if cell >= 8 else ():  # lines between the cells
            picture.fill(CARD, (at, 0, 1, size[1]))
            picture.fill(CARD, (0, at, size[0], 1))
        surface.blit(picture, picture.get_rect(midtop=(x + width // 2, y + 15)))


def q_text(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 100 else f"{value:.4g}"


def _draw_q_values(surface: pygame.Surface, area: pygame.Rect, scene: Scene, least_scale: float) -> None:
    q_values = scene.outputs
    largest = max([least_scale, *(abs(value) for value in q_values if math.isfinite(value))])
    power = 10 ** math.floor(math.log10(largest))
    limit = next(step * power for step in (1, 2, 3, 5, 10) if step * power >= largest)
    zero = area.x + 188
    reach = 100
    for action, name in enumerate(MOVES):
        y = area.y + 11 + 26 * action
        colour = TEXT if action == scene.action else FAINT
        if action == scene.action:
            pygame.draw.polygon(surface, GREEN, [(area.x, y - 6), (area.x + 9, y), (area.x, y + 6)])
        write(surface, name, 22, colour, midleft=(area.x + 16, y))
        surface.fill(TILE, (zero - reach, y - 8, 2 * reach, 16))
        value = q_values[action] if len(q_values) else math.nan
        if value == -math.inf:  # how a champion marks a move that it may not choose
            write(surface, "fatal", 22, RED, midright=(area.right, y))
        elif len(q_values):
            length = round(reach * value / limit) if math.isfinite(value) else 0
            dim, bright = (TEAL, GREEN) if value > 0 else (_DIM_RED, RED)
            surface.fill(bright if action == scene.action else dim, (zero + min(0, length), y - 8, abs(length), 16))
            write(surface, q_text(value), 22, colour, midright=(area.right, y))
    if len(q_values):
        surface.fill(TEXT, (zero - 1, area.y - 1, 2, 76))
        for side in (-1, 0, 1):
            write(surface, f"{side * limit:g}", 18, FAINT, midtop=(zero + side * reach, area.y + 78))
        if scene.action is not None and q_values[scene.action] < max(q_values):
            write(surface, "random move", 18, GOLD, topright=(area.right, area.y - 22))


def _draw_scores(surface: pygame.Surface, area: pygame.Rect, scores: Sequence[int], present_score: int) -> None:
    chart = pygame.Rect(area.x + 32, area.y + 4, area.width - 32, area.height - 8)
    top = max(5, present_score, *scores)
    for value, y in ((top, chart.top), (0, chart.bottom)):
        pygame.draw.line(surface, OFF, (chart.left, y), (chart.right, y))
        write(surface, str(value), 18, FAINT, midright=(chart.left - 6, y))
    stride = 1 + len(scores) // chart.width
    groups = [scores[start : start + stride] for start in range(0, len(scores), stride)]
    pitch = chart.width / max(len(groups), 30)
    for place, group in enumerate(groups):
        height = max(1, round(chart.height * sum(group) / len(group) / top))
        surface.fill(BLUE, (chart.x + place * pitch, chart.bottom - height, pitch + (-1 if pitch > 5 else 1), height))
