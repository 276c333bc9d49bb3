from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import POSITIONS

from DQN import DQNAgent
from snakeClass import Game, Settings

# A closed tour of the 4x4 board.
TOUR = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (2, 1), (1, 1), (1, 2)]
TOUR += [(2, 2), (3, 2), (3, 3), (2, 3), (1, 3), (0, 3), (0, 2), (0, 1)]


def game_at(position):
    return Game.from_position(20, 20, position["body"], position["heading"], position["food"])


def test_every_recorded_position_gives_the_recorded_bits_and_moves():
    assert len(POSITIONS) == 358
    for position in POSITIONS:
        assert DQNAgent.get_state(game_at(position)).tolist() == position["state"]
        for action in range(3):
            game = game_at(position)
            assert list(game.player.next_head(action)) == position["next_head"][action]
            game.step(action)
            assert (game.ending in ("wall", "self")) == position["fatal"][action]
            assert game.ending or list(game.player.body[0]) == position["next_head"][action]


@pytest.mark.parametrize(("size", "head", "food"), [((20, 20), (8, 10), (11, 9)), ((30, 7), (12, 3), (16, 3))])
def test_the_start(size, head, food):
    game = Game(*size)
    assert (game.player.body, game.player.heading, game.food.position) == ([head], (1, 0), food)


def test_food_is_drawn_where_it_would_start_under_the_snake():
    foods = {Game(5, 5, seed).food.position for seed in range(300)}
    assert len(foods) == 24
    assert (2, 2) not in foods


def test_filling_the_board_wins():
    game = Game(4, 4, seed=1)
    while not game.ending:
        target = TOUR[(TOUR.index(game.player.body[0]) + 1) % 16]
        game.step(next(action for action in range(3) if game.player.next_head(action) == target))
    assert (game.ending, game.score, game.done) == ("won", 15, True)
    assert sorted(game.player.body) == sorted(TOUR)
    assert len(DQNAgent.get_state(game)) == 11


def test_a_snake_that_only_turns_right_starves():
    game = Game()
    while not game.ending:
        game.step(1)
    assert (game.ending, game.steps, game.score, game.done) == ("starved", 800, 0, False)


def test_the_tails_cell_is_fatal():
    game = Game.from_position(5, 5, [(1, 1), (2, 1), (2, 2), (1, 2)], (-1, 0), (4, 4))
    game.step(2)
    assert game.ending == "self"


def test_eating_grows_the_snake_on_that_move():
    game = Game.from_position(5, 5, [(1, 1), (0, 1)], (1, 0), (2, 1))
    game.step(0)
    assert (game.player.body, game.score) == ([(2, 1), (1, 1), (0, 1)], 2)


def test_food_lands_evenly_on_the_free_cells():
    counts = Counter()
    for seed in range(4200):
        game = Game(4, 4, seed)
        game.food.position = game.player.next_head(0)
        game.step(0)
        counts[game.food.position] += 1
    assert len(counts) == 14
    assert all(240 < count < 360 for count in counts.values())


@given(st.integers(4, 7), st.integers(4, 7), st.integers(0, 99), st.randoms(use_true_random=False))
def test_a_game_stays_consistent(width, height, seed, random):
    game = Game(width, height, seed)
    while not game.ending and game.steps < 150:
        twin = Game.from_position(width, height, game.player.body, game.player.heading, game.food.position)
        assert (twin.score, twin.player.cells) == (game.score, game.player.cells)
        game.step(random.choice([action for action in range(3) if not game.danger(action)] or [0]))


def test_the_board_grows_past_its_share_and_stops_at_the_limit():
    game, sizes = Game(4, 5, grow_share=0.1, grow_limit=6), []
    for action in (0, 0, 0, 1, 0):
        game.food.position = game.player.next_head(action)
        game.step(action)
        sizes.append((game.width, game.height))
    assert sizes == [(4, 5), (5, 6), (6, 6), (6, 6), (6, 6)]
    assert Settings().new_game().grow_share is None


@pytest.mark.parametrize(
    ("body", "heading", "food", "cause"),
    [
        ([], (1, 0), (0, 0), "at least one cell"),
        ([(1, 1)], (1, 0), (1, 1), "hold the food"),
        ([(5, 1)], (1, 0), (0, 0), "lie on the 5x5 board"),
        ([(1, 1), (3, 1)], (1, 0), (0, 0), "touch"),
        ([(1, 1)], (1, 1), (0, 0), "heading must be"),
        ([(1, 1), (2, 1)], (1, 0), (0, 0), "head first"),
    ],
)
def test_an_impossible_position_is_refused(body, heading, food, cause):
    with pytest.raises(ValueError, match=cause):
        Game.from_position(5, 5, body, heading, food)


def test_misuse_is_refused():
    game = Game(4, 4)
    with pytest.raises(ValueError, match="An action is"):
        game.step(3)
    while not game.ending:
        game.step(0)
    with pytest.raises(ValueError, match="has ended"):
        game.step(0)
    with pytest.raises(ValueError, match="from 4 to 200"):
        Game(3, 20)


def test_exploration_falls_to_zero():
    assert [Settings().epsilon(games) for games in (0, 40, 80, 149)] == [0.4, 0.2, 0, 0]
    assert Settings(epsilon_games=0).epsilon(0) == 0
