import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from plain_senses import plain_senses
from support import PROJECT, python, rewrite_about

import snakeClass
from snakeClass import Game
from snakekit.agent.game_view import ACTIONS
from snakekit.speed.backend import keras
from snakelab import cli
from snakelab.agents import load_agent
from snakelab.champion import arena
from snakelab.champion.machine_code import jit
from snakelab.champion.sense_names import FIRST_LANES, SENSE_NAMES
from snakelab.champion.senses import sense
from snakelab.champion.trainer import targets
from snakelab.players.measure import play_games

SHIPPED = PROJECT / "weights" / "champion.keras"


@pytest.fixture(scope="module")
def champion():
    return load_agent("champion")


def next_move(game, champion, chance, clumsiness):
    """The champion's move, or now and then any safe one."""
    safe = [action for action in ACTIONS if not game.danger(action)]
    return chance.choice(safe) if safe and chance.random() < clumsiness else champion.act(game)


def play_in_both(game, choose):
    """Play a whole game in Game and in the arena, where the food is drawn, and compare after every move."""
    positions, generator = arena.positions_of([game]), np.random.default_rng(game.width)
    (position,) = positions
    while not game.ending:
        action = choose(game)
        game.step(action)
        arena.step(position, action, generator)
        if game.player.just_ate and not game.ending:
            y, x = divmod(int(position["food"]) - arena.cell_at(0, 0), arena.ROW)
            assert x < game.width and y < game.height and (x, y) not in game.player.cells
            game.food.position = x, y
        expected = arena.positions_of([game])
        expected["ending"] = Game.endings.index(game.ending) if game.ending else arena.PLAYING
        for ours, theirs in zip(arena.pack(positions), arena.pack(expected), strict=True):
            assert ours.tolist() == theirs.tolist()
    return game.ending


@settings(max_examples=30)
@given(st.integers(4, 8), st.integers(4, 8), st.sampled_from([0, 0.05, 1]), st.integers(0, 999))
def test_the_arena_plays_as_game_does(champion, width, height, clumsiness, seed):
    chance = random.Random(seed)
    play_in_both(Game(width, height, seed), lambda game: next_move(game, champion, chance, clumsiness))


def test_the_arena_ends_in_every_way_as_game_does(champion):
    assert play_in_both(Game(6, 8, 0), champion.act) == "won"
    assert play_in_both(Game(60, 60, 0), lambda game: 0) == "wall"
    assert play_in_both(Game(8, 8, 0), lambda game: 1) == "starved"
    into_the_tail = Game.from_position(8, 8, [(2, 2), (1, 2), (1, 3), (2, 3)], (1, 0), (7, 7))
    assert play_in_both(into_the_tail, lambda game: 1) == "self"


def test_these_tests_notice_a_read_past_an_arrays_end():
    positions = arena.positions_of([Game(), Game()])
    with pytest.raises(IndexError):
        arena.play_to_next_choice(positions, np.zeros(1, np.int64), np.random.default_rng(0))


def test_the_arenas_food_is_uniform_over_the_free_cells():
    positions = arena.positions_of([Game.from_position(5, 4, [(1, 0), (0, 0)], (1, 0), (2, 0))] * 3400)
    arena.play_to_next_choice(positions, np.zeros(len(positions), np.int64), np.random.default_rng(0))
    counts = Counter(positions["food"].tolist())
    assert len(counts) == 17
    assert 150 < min(counts.values()) <= max(counts.values()) < 250


def test_forced_moves_are_played_through_to_the_next_choice():
    in_a_corridor = Game.from_position(6, 6, [(0, 0), (0, 1), (1, 1), (2, 1), (3, 1), (3, 2), (3, 3)], (0, -1), (5, 5))
    positions = arena.positions_of([in_a_corridor])
    arena.play_to_next_choice(positions, np.array([1]), np.random.default_rng(0))
    assert (positions["steps"][0], positions["body"][0, 0]) == (3, arena.cell_at(3, 0))


@settings(max_examples=25)
@given(st.integers(4, 7), st.integers(4, 7), st.sampled_from([0, 0.05, 0.3]), st.integers(0, 999))
@pytest.mark.slow
def test_the_senses_equal_their_plain_versions_through_whole_games(champion, width, height, clumsiness, seed):
    game, chance, names = Game(width, height, seed), random.Random(seed), SENSE_NAMES["lanes"]
    while not game.ending:
        if game.steps < 5 or game.score > width * height - 5 or chance.random() < 0.1:
            (senses,), (safe,) = sense(arena.positions_of([game]), names)
            expected = plain_senses(game)
            assert list(np.flatnonzero(safe)) == list(expected)
            for action, wanted in expected.items():
                assert dict(zip(names, senses[action], strict=True)) == pytest.approx(wanted, abs=1e-4)
            for fewer in (SENSE_NAMES["bits"], SENSE_NAMES["space"]):
                np.testing.assert_array_equal(sense(arena.positions_of([game]), fewer)[0][0], senses[:, : len(fewer)])
            (older,), _ = sense(arena.positions_of([game]), FIRST_LANES)
            for action, wanted in plain_senses(game, zigzag=False).items():
                assert older[action].tolist() == pytest.approx([wanted[name] for name in FIRST_LANES], abs=1e-4)
        game.step(next_move(game, champion, chance, clumsiness))


@pytest.mark.parametrize(("width", "height"), [(60, 60), (4, 60), (59, 5)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_the_senses_hold_on_the_largest_boards_from_first_cell_to_last(width, height, share):
    path = [(width - 1 - x if y % 2 else x, y) for y in range(height) for x in range(width)]
    length = max(2, int(share * len(path)) - 1)
    heading = np.subtract(path[length - 1], path[length - 2]).tolist()
    game = Game.from_position(width, height, reversed(path[:length]), heading, path[-1])
    (senses,), _ = sense(arena.positions_of([game]), SENSE_NAMES["lanes"])
    for action, wanted in plain_senses(game).items():
        assert dict(zip(SENSE_NAMES["lanes"], senses[action], strict=True)) == pytest.approx(wanted, abs=1e-4)


def test_targets_lean_on_later_ones_but_not_past_a_random_move_or_the_end():
    rewards, best = np.array([[1.0] * 3, [2.0] * 3, [0.0] * 3]), np.array([[0.0] * 3, [10.0] * 3, [20.0] * 3])
    discounts = np.array([[0.5, 0.5, 0], [1, 1, 1], [0, 0, 0]])
    traces = np.array([[0.9, 0.9, 0.9], [0.9, 0, 0.9], [0.9, 0.9, 0.9]])
    leaning = 1 + 0.5 * (0.1 * 10 + 0.9 * 22)
    np.testing.assert_allclose(targets(rewards, discounts, best, traces), [[leaning, 6, 1], [22, 22, 22]])


def test_the_move_is_the_keras_networks_best_among_the_safe_ones(champion):
    game, positions, moves = Game(6, 6, 1), [], []
    while not game.ending:
        positions.append(arena.positions_of([game]))
        moves.append(champion.act(game))
        game.step(moves[-1])
    senses, safe = sense(np.concatenate(positions), SENSE_NAMES["lanes"])
    outputs = keras.models.load_model(SHIPPED)(senses.reshape(3 * len(moves), -1)).numpy().astype(float)
    q_values = (outputs[:, 0] - 1000 / (1 + np.exp(-outputs[:, 1]))).reshape(-1, 3)
    assert moves == np.where(safe, q_values, -np.inf).argmax(axis=1).tolist()


def test_the_shipped_champion_fills_the_board_without_tensorflow():
    script = "import sys; from snakelab.cli import main; main(sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    result = python("-c", script, "evaluate", "champion", "--games", 1, "--json")
    assert result.returncode == 0
    assert json.loads(result.stdout)["endings"]["won"] == 1


def test_it_can_be_watched_and_recorded(screen, capsys):
    board = ["--board-width", "6", "--board-height", "4", "--seed", "1"]
    assert cli.main(["watch", "champion", "--games", "1", "--speed", "0", *board]) == 0
    assert cli.main(["record", "champion", "--out", "won.gif", "--seconds", "2", *board]) == 0
    out = capsys.readouterr().out
    assert "Score: 23" in out
    assert "score 23" in out
    with Image.open("won.gif") as gif:
        assert gif.n_frames > 5


@pytest.mark.parametrize("board", [["--board-height", 61], ["--grow-share", 0.5, "--grow-limit", 61]])
def test_it_names_its_limit(refused, champion, board):
    assert "up to 60 cells a side, not 61" in refused(cli.main, "evaluate", "champion", *board)
    with pytest.raises(ValueError, match="up to 60"):
        champion.act(Game(200, 4))


@pytest.mark.parametrize("name", ["champion", "champion-view", "lanes"])
def test_a_board_with_other_walls_is_refused(name):
    class Pillar(Game):
        def is_wall(self, cell):
            return cell == (3, 3) or super().is_wall(cell)

    with pytest.raises(ValueError, match="four plain walls"):
        load_agent(name, game=Pillar())


@pytest.mark.parametrize("name", ["champion", "lanes"])
@pytest.mark.parametrize(("width", "height"), [(8, 8), (7, 8), (8, 7), (9, 9)])
def test_odd_sides_cost_at_most_the_last_cell(name, width, height):
    outcomes = play_games(load_agent(name), (Game(width, height, seed) for seed in range(10)))
    assert sum(outcome.score + 1 >= width * height // 2 * 2 for outcome in outcomes) >= 9


def test_it_follows_a_growing_board(champion):
    game = Game(4, 4, 1, grow_share=0.3, grow_limit=8)
    while not game.ending:
        game.step(champion.act(game))
    assert (game.width, game.ending) == (8, "won")


def test_it_is_refused_where_it_does_not_fit(refused):
    assert "Give one that snakeClass.py trained" in refused(snakeClass.main, "--weights", "champion")
    rewrite_about(SHIPPED, Path("other.keras"), senses=list(SENSE_NAMES["space"]))
    assert "other features" in refused(cli.main, "evaluate", "other.keras")


def test_it_compiles_in_a_read_only_installation(monkeypatch):
    def read_only(*_, **__):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)  # how Numba tries a folder for its cache
    function = jit(arena.cell_at.py_func)
    assert (function(1, 1), function.stats.cache_path) == (arena.cell_at(1, 1), None)


def test_kept_machine_code_is_not_used_once_it_is_stale_or_damaged(monkeypatch, tmp_path):
    def was_kept():
        function = jit(arena.cell_at.py_func)
        assert function(1, 1) == arena.cell_at(1, 1)
        return bool(function.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [was_kept(), was_kept()] == [False, True]
    for file in [*tmp_path.rglob("*.nbc"), *tmp_path.rglob("*.nbi")]:
        file.write_bytes(file.read_bytes()[:40])
        assert [was_kept(), was_kept()] == [False, True]
    monkeypatch.setattr("snakelab.champion.machine_code._FINGERPRINT", "edited")
    assert not was_kept()
