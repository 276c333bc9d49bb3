import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_senses import plain_view

from snakeClass import Game
from snakekit.agent.game_view import ACTIONS, RIGHT
from snakekit.display.panel_state import split_state
from snakelab.agents import load_agent
from snakelab.champion import view
from snakelab.champion.arena import positions_of
from snakelab.champion.q_values import q_values_in_evaluation
from snakelab.champion.recipes import LANES, VIEW
from snakelab.champion.sense_names import PLANES, SENSE_NAMES, VIEW_SIDE
from snakelab.champion.senses import sense
from snakelab.players.measure import moves, play_games

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def agent():
    return load_agent("champion-view")


def assert_plain(game):
    names = SENSE_NAMES["view"]
    inputs, safe = sense(positions_of([Game(), game]), names)  # the game before must leave no trace
    assert safe[1].tolist() == [not game.danger(action) for action in ACTIONS]
    for action in np.flatnonzero(safe[1]):
        wanted = plain_view(game, action, VIEW_SIDE)
        assert dict(zip(names, inputs[1, action], strict=True)) == pytest.approx(wanted, abs=1e-5)


@settings(max_examples=15)
@given(st.integers(4, 8), st.integers(4, 8), st.integers(0, 999))
def test_the_view_equals_its_plain_version_through_whole_games(agent, width, height, seed):
    game, chance = Game(width, height, seed), random.Random(seed)
    for _ in moves(game, agent.act):
        if game.steps < 5 or game.score > width * height - 4 or chance.random() < 0.1:
            assert_plain(game)


@pytest.mark.parametrize(("body", "heading"), [([(1, 0), (2, 0)], (-1, 0)), ([(59, 58), (59, 57)], (0, 1))])
def test_the_view_holds_in_the_corners_of_the_largest_board(body, heading):
    assert_plain(Game.from_position(60, 60, body, heading, (30, 30)))


def test_the_view_can_be_widened(monkeypatch):
    monkeypatch.setattr(view, "VIEW_SIDE", 7)
    game = Game.from_position(60, 60, [(59, 58), (58, 58), (58, 57), (57, 57), (56, 57)], (1, 0), (30, 30))
    (inputs,), _ = view.sense_view(positions_of([game]))
    wanted = plain_view(game, RIGHT, 7)
    cells = [wanted[f"{plane}_r{row}c{column}"] for plane in PLANES for row in range(7) for column in range(7)]
    assert inputs[RIGHT, : len(cells)].tolist() == pytest.approx(cells)


def test_it_cannot_see_the_body_outside_its_view():
    def inputs(bend):
        body = [(5, 5), (4, 5), (3, 5), (2, 5), bend, (1, 6), (0, 6)]
        return sense(positions_of([Game.from_position(10, 10, body, (1, 0), (9, 9))]), SENSE_NAMES["view"])[0]

    np.testing.assert_array_equal(inputs(bend=(1, 5)), inputs(bend=(2, 6)))


def test_the_veto_compares_safe_moves_only_and_is_the_views_alone():
    gains, risks = np.array([0, 1, 5]), np.array([1e-4, 2e-4, 5e-4])
    outputs = np.stack([gains, np.log(risks / (1 - risks))], axis=1)

    def choice(recipe, safe):
        return q_values_in_evaluation(outputs, np.array([safe]), recipe).argmax()

    assert [choice(VIEW, [True] * 3), choice(VIEW, [False, True, True]), choice(LANES, [True] * 3)] == [1, 2, 2]


def test_the_shipped_agent_fills_the_board(agent):
    endings = Counter(outcome.ending for outcome in play_games(agent, (Game(10, 10, seed) for seed in range(20))))
    assert endings["won"] >= 18


def test_the_panel_gets_a_grid_for_each_plane_with_the_heading_up(agent):
    game = Game.from_position(6, 6, [(5, 0), (4, 0), (3, 0)], (1, 0), (0, 5))  # it must turn right, along the wall
    planes, _ = split_state(agent.view(game)[0])
    assert tuple(planes) == PLANES
    assert planes["blocked"].tolist() == [[1, 0, 0], [1, 0, 0], [1, 1, 1]]
    assert [type(value) for value in agent.q_values(game)] == [float] * 3
    assert np.isfinite(agent.q_values(game)).tolist() == [False, True, False]
