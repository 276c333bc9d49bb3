"""The panel beside the board, in three cards: the state, the Q-values, and the scores or the last update."""

import math
from collections.abc import Sequence

import numpy as np

from snakekit.display.legend import is_softmax
from snakekit.display.paint import BLUE, CARD, DIM_RED, FAINT, GOLD, GREEN, OFF, RED, TEAL, TEXT, TILE, pygame, write
from snakekit.display.panel_state import draw_state, draw_weights, fits_a_small_card, split_state
from snakekit.display.scene import MOVES, Overview, Scene, Update

_GAP = 10  # pixels between two cards
_OUTPUTS_HEIGHT = 132
_BARS_LEFT = 88
_BARS_WIDTH = 200
_MUCH_EXPLORATION = 0.05  # with more random moves than this, even a good agent scores little


def draw_panel(surface: pygame.Surface, area: pygame.Rect, scene: Scene, overview: Overview) -> None:
    """The first card is as tall as the state needs, and the last has what is left."""
    planes, inputs = split_state(scene.state)
    weights = overview.legend.weights
    height = 190 if fits_a_small_card(planes, inputs) else 324
    if overview.update or weights:
        height = min(height, 236)
    first = pygame.Rect(area.x, area.y, area.width, height)
    second = pygame.Rect(area.x, first.bottom + _GAP, area.width, _OUTPUTS_HEIGHT)
    third = pygame.Rect(area.x, second.bottom + _GAP, area.width, area.bottom - second.bottom - _GAP)

    room = _card(surface, first, "WHAT THE AGENT SEES")
    if weights and np.size(scene.state) == len(MOVES) * len(weights):
        draw_weights(surface, room, weights, np.reshape(scene.state, (len(MOVES), -1)))
    else:
        draw_state(surface, room, planes, inputs)

    title, low, high = _title_and_scale(scene.outputs, overview)
    _draw_outputs(surface, _card(surface, second, title), scene, low, high)

    if overview.update:
        title = f"THE LAST MOVE: {MOVES[overview.update.action].upper()}"
        _draw_update(surface, _card(surface, third, title), overview.update)
    else:
        title = overview.scores_title
        if (overview.epsilon or 0) > _MUCH_EXPLORATION:
            title += ": LOW IS NORMAL AT FIRST"
        _draw_scores(surface, _card(surface, third, title), overview.scores, scene.game.score)


def q_text(value: float) -> str:
    """A Q-value in a few digits."""
    return f"{value:.3f}" if abs(value) < 100 else f"{value:.4g}"


def update_lines(update: Update) -> list[tuple[str, str]]:
    """Each as words, and the numbers that go below them. They are true whatever rule the agent learns by."""
    before, after = q_text(update.before), q_text(update.after)
    if update.after == update.before:
        return [("Q did not change (some agents learn only later)", f"still {before}")]
    if update.best_next is None:
        target = update.reward
        target_line = "the game is done, so reward = Q-learning target", f"{update.reward:g}"
    else:
        target = update.reward + update.gamma * update.best_next
        numbers = f"{update.reward:g} + {update.gamma:g} · {_term(update.best_next)} = {q_text(target)}"
        target_line = "reward + γ · best next Q = Q-learning target", numbers
    error = target - update.before
    return [
        target_line,
        ("target − Q before = TD error", f"{q_text(target)} − {_term(update.before)} = {q_text(error)}"),
        ("Q before and after, as measured", f"{before}, then {after}"),
    ]


def _term(value: float) -> str:
    return f"({q_text(value)})" if value < 0 else q_text(value)


def _card(surface: pygame.Surface, area: pygame.Rect, title: str) -> pygame.Rect:
    """Draw a titled box, and return the room inside it."""
    pygame.draw.rect(surface, CARD, area, border_radius=10)
    write(surface, title, 18, FAINT, topleft=(area.x + 16, area.y + 12))
    return pygame.Rect(area.x + 16, area.y + 34, area.width - 32, area.height - 44)


def _title_and_scale(outputs: Sequence[float], overview: Overview) -> tuple[str, float, float]:
    """What the agent's outputs are, and the two ends of their bars. Q-values get 1, 2, 3, 5, 10 and so on."""
    if overview.legend.are_probabilities:
        return "THE PROBABILITY OF EACH MOVE", 0, 1
    if is_softmax(outputs):
        return "HOW IT RATES EACH MOVE, 0 TO 1", 0, 1
    largest = max([overview.q_scale, *(abs(value) for value in outputs if math.isfinite(value))])
    power = 10 ** math.floor(math.log10(largest))
    limit = min(step * power for step in (1, 2, 3, 5, 10) if step * power >= largest)
    return "WHAT IT THINKS OF EACH MOVE: Q", -limit, limit


def _draw_outputs(surface: pygame.Surface, area: pygame.Rect, scene: Scene, low: float, high: float) -> None:
    """A bar for each move, from a marked zero. The move that is made is bright, and has an arrow."""

    def x_of(value: float) -> int:
        return area.x + _BARS_LEFT + round(_BARS_WIDTH * (value - low) / (high - low))

    for action, name in enumerate(MOVES):
        y = area.y + 11 + 26 * action
        is_made = action == scene.action
        if is_made:
            pygame.draw.polygon(surface, GREEN, [(area.x, y - 6), (area.x + 9, y), (area.x, y + 6)])
        write(surface, name, 22, TEXT if is_made else FAINT, midleft=(area.x + 16, y))
        surface.fill(TILE, (x_of(low), y - 8, _BARS_WIDTH, 16))
        if not len(scene.outputs):
            continue
        value = scene.outputs[action]
        if value == -math.inf:  # how a champion marks a move that it may not choose
            write(surface, "fatal", 22, RED, midright=(area.right, y))
            continue
        left, right = sorted([x_of(0), x_of(value if math.isfinite(value) else 0)])
        dim, bright = (TEAL, GREEN) if value > 0 else (DIM_RED, RED)
        surface.fill(bright if is_made else dim, (left, y - 8, right - left, 16))
        write(surface, q_text(value), 22, TEXT if is_made else FAINT, midright=(area.right, y))

    if len(scene.outputs):
        surface.fill(TEXT, (x_of(0) - 1, area.y - 1, 2, 76))
        for value in (low, (low + high) / 2, high):
            write(surface, f"{value:g}", 18, FAINT, midtop=(x_of(value), area.y + 78))
        if scene.action is not None and scene.outputs[scene.action] < max(scene.outputs):
            write(surface, "random move", 18, GOLD, topright=(area.right, area.y - 22))


def _draw_update(surface: pygame.Surface, area: pygame.Rect, update: Update) -> None:
    for line, (words, numbers) in enumerate(update_lines(update)):
        y = area.y + 4 + line * area.height // 3
        write(surface, words, 18, FAINT, topleft=(area.x, y))
        write(surface, numbers.replace("-", "−"), 28, GREEN if line == 2 else TEXT, topleft=(area.x, y + 17))


def _draw_scores(surface: pygame.Surface, area: pygame.Rect, scores: Sequence[int], present_score: int) -> None:
    """A bar for each game or, where there are more games than pixels, for the mean of several."""
    chart = pygame.Rect(area.x + 32, area.y + 4, area.width - 32, area.height - 8)
    top = max(5, present_score, *scores)
    for value, y in ((top, chart.top), (0, chart.bottom)):
        pygame.draw.line(surface, OFF, (chart.left, y), (chart.right, y))
        write(surface, str(value), 18, FAINT, midright=(chart.left - 6, y))
    games_a_bar = 1 + len(scores) // chart.width
    groups = [scores[start : start + games_a_bar] for start in range(0, len(scores), games_a_bar)]
    pitch = chart.width / max(len(groups), 30)
    width = pitch - 1 if pitch > 5 else pitch + 1  # narrow bars touch, or the gaps would flicker
    for place, group in enumerate(groups):
        height = max(1, round(chart.height * sum(group) / len(group) / top))
        surface.fill(BLUE, (chart.x + place * pitch, chart.bottom - height, width, height))
