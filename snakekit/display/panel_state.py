"""The panel's first card, "what the agent sees": any state, as lamps, as a list, as pictures, or with its weights."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.state import names_of
from snakekit.display import paint
from snakekit.display.paint import BACKGROUND, BLUE, CARD, FAINT, GOLD, GREEN, OFF, RED, TEXT, TILE, pygame, write
from snakekit.display.scene import MOVES

_CELL_NAME = re.compile(r"(.+)_r(\d{1,2})c(\d{1,2})")  # such as blocked_r0c2
_MOST_CHIPS = 66
_CHIP_COLUMNS = 3
_MOST_LAMP_ROWS = 6
_MOST_LAMPS_IN_A_ROW = 4

Inputs = list[tuple[str, float]]  # names and values
Planes = dict[str, np.ndarray]  # pictures, by name
Weights = Sequence[tuple[str, float]]  # by the name of each feature


def split_state(state: ArrayLike) -> tuple[Planes, Inputs]:
    """The parts of a state that are pictures, by name, and its other inputs."""
    values = np.asarray(state, float)
    if values.ndim > 1:  # height x width x planes
        stack = np.moveaxis(values.reshape(*values.shape[:2], -1), -1, 0)
        names = getattr(state, "names", ())
        if len(names) != len(stack):
            names = [f"plane {number}" for number in range(len(stack))]
        return dict(zip(names, stack, strict=True)), []
    grids: dict[str, dict[tuple[int, int], float]] = {}
    others = []
    for name, value in zip(names_of(state), values.ravel(), strict=False):
        if found := _CELL_NAME.fullmatch(name):
            grid, row, column = found.groups()
            grids.setdefault(grid, {})[int(row), int(column)] = value
        else:
            others.append((name, value))
    if len(others) > _MOST_CHIPS:
        width = math.ceil(math.sqrt(len(values)))
        rows = np.pad(values, (0, -len(values) % width)).reshape(-1, width)
        return {f"{len(values):,} inputs, in rows": rows}, []
    return {name: _plane_of(cells) for name, cells in grids.items()}, others


def fits_a_small_card(planes: Planes, inputs: Inputs) -> bool:
    """True for the 11 bits and their like, and for up to three pictures alone."""
    return _are_lamps(planes, inputs) or (len(planes) <= 3 and not inputs)


def draw_state(surface: pygame.Surface, area: pygame.Rect, planes: Planes, inputs: Inputs) -> None:
    """A few inputs become lamps. Many become a list, below the pictures if there are any."""
    if _are_lamps(planes, inputs):
        _draw_lamps(surface, area, _rows_of_lamps(inputs))
        return
    lines = math.ceil(len(inputs) / _CHIP_COLUMNS)
    for_chips = pygame.Rect(area.topleft, (area.width, min(19 * lines, area.height - (90 if planes else 0))))
    if planes:
        _draw_planes(surface, pygame.Rect(area.topleft, (area.width, area.height - for_chips.height)), planes)
        for_chips.bottom = area.bottom
    _draw_chips(surface, for_chips, inputs, lines)


def draw_weights(surface: pygame.Surface, area: pygame.Rect, weights: Weights, features: np.ndarray) -> None:
    """A line for each feature: its weight, and its value for each move. `features` has a row for each move."""
    pitch = area.height / (len(weights) + 1)
    size = min(20, round(pitch))

    def cell(line: int, column: int, text: str, colour: paint.Colour) -> None:
        write(surface, text, size, colour, topright=(area.x + 152 + 68 * column, area.y + line * pitch))

    for column, title in enumerate(["weight", *MOVES]):
        cell(0, column, title, FAINT)
    for line, ((name, weight), values) in enumerate(zip(weights, features.T.round(2), strict=True), start=1):
        write(surface, name[:12], size, TEXT, topleft=(area.x, area.y + line * pitch))
        cell(line, 0, f"{weight:+.1f}", RED if weight < 0 else GREEN)
        for column, value in enumerate(values, start=1):
            cell(line, column, f"{value:.2g}", TEXT if value else FAINT)


def _plane_of(cells: dict[tuple[int, int], float]) -> np.ndarray:
    """The smallest picture that holds these cells, each given by its row and column. Missing ones are 0."""
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True))
    return np.array([[cells.get((row, column), 0) for column in columns] for row in rows])


def _rows_of_lamps(inputs: Inputs) -> list[tuple[str, Inputs]]:
    """The inputs in groups, by the first word of their names: "danger", "moving", "food"."""
    groups = itertools.groupby(inputs, key=lambda pair: pair[0].split("_")[0])
    return [(word, list(row)) for word, row in groups]


def _are_lamps(planes: Planes, inputs: Inputs) -> bool:
    rows = _rows_of_lamps(inputs)
    return not planes and len(rows) <= _MOST_LAMP_ROWS and all(len(row) <= _MOST_LAMPS_IN_A_ROW for _, row in rows)


def _draw_lamps(surface: pygame.Surface, area: pygame.Rect, rows: list[tuple[str, Inputs]]) -> None:
    """A lamp for each input, lit unless it is 0. One that is no bit shows its value in place of its name."""
    pitch = min(48, area.height // max(1, len(rows)))
    for line, (word, row) in enumerate(rows):
        box = pygame.Rect(area.x + 68, area.y + line * pitch + pitch // 8, 67, pitch * 3 // 4)
        write(surface, word[:8], 22, TEXT, midleft=(area.x, box.centery))
        lit = {"danger": RED, "food": GOLD}.get(word, BLUE)
        for name, value in row:
            pygame.draw.rect(surface, lit if value else OFF, box, border_radius=7)
            label = name.partition("_")[2].replace("_", " ")[:9] if value in (0, 1) else f"{value:.3g}"
            write(surface, label or f"{value:g}", 20, BACKGROUND if value else FAINT, center=box.center)
            box.x += 73


def _draw_chips(surface: pygame.Surface, area: pygame.Rect, inputs: Inputs, lines: int) -> None:
    """Three columns of names. A bar behind each shows its value: blue up to 1, red down to -1."""
    for place, (name, value) in enumerate(inputs):
        pitch = area.height // lines
        column, line = divmod(place, lines)
        box = pygame.Rect(area.x + column * 120, area.y + line * pitch, 116, pitch - 2)
        surface.fill(TILE, box)
        bar = (box.x, box.y, box.width * min(1, abs(value)), box.height)
        surface.fill(paint.DIM_BLUE if value > 0 else paint.DIM_RED, bar)
        size = min(18, pitch + 3)
        middle = box.centery + 1
        label = write(surface, name.replace("_", " ")[:17], size, TEXT if value else FAINT, midleft=(box.x + 4, middle))
        has_room_for_number = label.width < 88
        if value not in (0, 1) and has_room_for_number:
            number = f"{value:.2f}".replace("0.", ".") if abs(value) < 1 else f"{value:.2g}"
            write(surface, number, size - 2, GOLD, midright=(box.right - 2, middle))


def _draw_planes(surface: pygame.Surface, area: pygame.Rect, planes: Planes) -> None:
    """Each plane as a picture under its name, in as many columns as make the pictures largest."""

    def slot(columns: int) -> tuple[int, int]:
        rows = math.ceil(len(planes) / columns)
        return area.width // columns - 6, area.height // rows - 22

    columns = max(range(1, len(planes) + 1), key=lambda columns: (min(slot(columns)) // 16, columns))
    width, height = (max(1, side) for side in slot(columns))
    for place, (name, plane) in enumerate(planes.items()):
        row, column = divmod(place, columns)
        middle = area.x + column * (width + 6) + width // 2
        top = area.y + row * (height + 22)
        write(surface, name.replace("_", " ")[: width // 6], 18, TEXT, midtop=(middle, top))
        picture = _picture_of(plane, width, height)
        surface.blit(picture, picture.get_rect(midtop=(middle, top + 15)))


def _picture_of(plane: np.ndarray, most_width: int, most_height: int) -> pygame.Surface:
    """Blue above zero and red below, with lines between the cells if those are large enough."""
    shares = np.nan_to_num(plane.T / max(1, np.abs(plane).max()))[..., None]
    colours = OFF + np.abs(shares) * (np.where(shares > 0, BLUE, RED) - OFF)
    rows, columns = plane.shape
    cell = min(most_width / columns, most_height / rows)
    if cell >= 1:
        cell = int(cell)
    width, height = int(columns * cell), int(rows * cell)
    picture = pygame.transform.scale(pygame.surfarray.make_surface(colours.astype(np.uint8)), (width, height))
    if cell >= 8:
        for at in range(0, max(width, height), int(cell)):
            picture.fill(CARD, (at, 0, 1, height))
            picture.fill(CARD, (0, at, width, 1))
    return picture
