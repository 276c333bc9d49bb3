import copy
import random

import numpy as np
import pytest

import snakeClass
from snakeClass import Game
from snakekit.agent.state import named_state
from snakekit.display import paint
from snakekit.display.layout import BOARD_AREA, SIZE, draw_scene
from snakekit.display.legend import Legend
from snakekit.display.paint import pygame
from snakekit.display.panel_state import split_state
from snakekit.display.scene import Overview, Scene
from snakekit.display.walls import walls_of

ROCKS = {(0, 0), (3, 4), (19, 19)}


def drawn(game=None, state=(), outputs=(), action=None, **overview):
    surface = pygame.Surface(SIZE)
    draw_scene(surface, Scene(game or Game(), 1, state, outputs, action), Overview(**overview), snakeClass.draw)
    return pygame.surfarray.array3d(surface)


def where(pixels, colour):
    """The x and y of the panel's pixels in a colour."""
    return np.nonzero((pixels[BOARD_AREA.right + 10 :] == colour).all(axis=2))


@pytest.mark.parametrize("size", [(4, 4), (200, 200), (4, 200), (37, 5)])
def test_any_board_shows_head_and_food_in_their_cells(size):
    width, height = size
    pixels = drawn(Game.from_position(*size, [(0, 0)], (1, 0), (width - 1, height - 1)))
    cell = BOARD_AREA.width / max(size)
    for side, colour in ((-1, snakeClass.HEAD_COLOUR), (1, snakeClass.FOOD_COLOUR)):
        x, y = np.add(BOARD_AREA.center, side * cell * (np.array(size) - 1) / 2).astype(int)
        assert tuple(pixels[x, y]) == colour


class Walled(Game):
    def is_wall(self, cell):
        return cell in ROCKS or super().is_wall(cell)


class Rocky(Game):
    def danger(self, action):
        return "rock" if self.player.next_head(action) in ROCKS else super().danger(action)


@pytest.mark.parametrize(("kind", "walls"), [(Game, set()), (Walled, ROCKS), (Rocky, ROCKS)])
def test_walls_inside_the_board_are_drawn(kind, walls):
    game = kind.from_position(20, 20, [(3, 3), (3, 2), (4, 2)], (0, 1), (9, 9))
    game.step(0)
    centres = drawn(game)[BOARD_AREA.x + 14 : BOARD_AREA.right : 28, BOARD_AREA.y + 14 : BOARD_AREA.bottom : 28]
    assert set(map(tuple, np.argwhere((centres == snakeClass.WALL_COLOUR).all(axis=2)))) == walls


def test_looking_for_walls_changes_neither_the_game_nor_any_random_numbers():
    class Restless(Game):
        def danger(self, action):
            self.asked.append((self.dice.random(), self.numpy_dice.random(), random.random(), np.random.random()))
            return super().danger(action)

    def everything():
        dice = game.dice.getstate(), game.numpy_dice.bit_generator.state, random.getstate()
        return copy.deepcopy((game.asked, vars(game.player), dice, np.random.get_state()[1].tolist()))

    game = Restless()
    game.asked, game.dice, game.numpy_dice = [], random.Random(1), np.random.default_rng(1)
    before = everything()
    assert walls_of(game) == set()
    assert everything() == before


def test_walls_that_move_are_followed():
    class Sliding(Game):
        def is_wall(self, cell):
            return cell == (self.steps, 0) or super().is_wall(cell)

    game = Sliding()
    assert walls_of(game) == {(0, 0)}
    game.step(0)
    assert walls_of(game) == {(1, 0)}


@pytest.mark.parametrize("count", [12, 44, 66, 67, 1200])
def test_the_panel_shows_every_input(count):
    senses = {f"kind{place // 4}_bit{place}": 0 for place in range(count - 1)}
    assert (drawn(state=named_state(**senses, mine=0)) != drawn(state=named_state(**senses, mine=1))).any()


@pytest.mark.parametrize("shape", [(6, 9, 3), (6, 9), (200, 200, 2), (5, 5, 12)])
def test_the_panel_draws_a_grid_the_right_way_up(shape):
    def centre_of(rows, columns):
        state = np.zeros(shape)
        state.reshape(*shape[:2], -1)[rows, columns, -1] = 1
        return np.mean(where(drawn(state=state), paint.BLUE), axis=1)

    first, last = slice(3), slice(-3, None)
    assert np.sign((centre_of(first, last) - centre_of(last, first)).round()).tolist() == [1, -1]


def test_inputs_named_by_row_and_column_become_grids():
    planes, others = split_state(named_state(body_r0c0=1, body_r0c1=2, hunger=3, body_r1c1=4, food_way_r0c0=5))
    assert {name: plane.tolist() for name, plane in planes.items()} == {"body": [[1, 2], [0, 4]], "food_way": [[5]]}
    assert others == [("hunger", 3)]


def test_q_bars_start_at_the_same_zero_and_a_negative_one_is_red_and_points_left():
    positive = where(drawn(outputs=[0.97, 0, 0], action=0), paint.GREEN)[0]
    negative = where(drawn(outputs=[-0.97, -1, -1], action=0), paint.RED)[0]
    bar = positive[positive > 80]  # without the mark of the chosen move
    assert 0 < bar.min() - negative.max() <= 3
    assert np.ptp(bar) == np.ptp(negative) > 90


@pytest.mark.parametrize("legend", [Legend(), Legend(are_probabilities=True)])
def test_bars_of_probabilities_run_from_0_to_1(legend):
    def bar(share):
        xs = where(drawn(outputs=[share, 1 - share, 0], action=0, legend=legend), paint.GREEN)[0]
        return xs[xs > 80]  # without the mark of the chosen move

    room = where(drawn(outputs=[0, 1, 0], action=0, legend=legend), paint.TILE)[0]
    assert bar(1).min() <= room.min() and bar(1).max() >= room.max()
    assert np.ptp(bar(0.5)) == pytest.approx(np.ptp(bar(1)) / 2, abs=2)


def test_draw_cannot_change_the_game():
    def meddle(game, surface, cell):
        game.player.body.clear()
        game.food.random.random()

    game = Game(seed=1)
    draw_scene(pygame.Surface(SIZE), Scene(game), Overview(), meddle)
    assert (game.player.body, game.food.random.getstate()) == (Game().player.body, Game(seed=1).food.random.getstate())


def test_a_long_run_shows_the_mean_of_its_games():
    alternating, even = (drawn(scores=[0, 10, *rest]) for rest in ([0, 10] * 6479, [5] * 12_958))
    assert np.abs(alternating.astype(int) - even).any(axis=2).sum() < 1000 < len(where(even, paint.BLUE)[0])


@pytest.mark.parametrize("change", [{"games": 150}, {"seconds_left": 300}, {"epsilon": 0.001}])
def test_the_header_shows_how_far_the_run_is(change):
    assert (drawn(**change) != drawn(epsilon=0))[:, : BOARD_AREA.top].any()
