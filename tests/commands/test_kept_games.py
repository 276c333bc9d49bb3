"""What a player file may keep and copy, and how players are ranked."""

import copy
import pickle
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from solutions.players import GREEDY
from support import PROJECT

from snakeClass import Game, Settings
from snakelab.agents import load_agent
from snakelab.players.budget import Budget
from snakelab.players.measure import Outcome, moves, numbered_game, play_games
from snakelab.players.names import TRAINED
from snakelab.players.ranking import best_first, interval_of, places
from variants.poison import PoisonGame


def outcomes(agent):
    settings = Settings(seed=3, board_width=8, board_height=8)
    return play_games(load_agent(agent), (numbered_game(settings, number + 1) for number in range(3)))


def test_the_game_and_its_parts_move_on_in_place_whatever_was_done_to_them():
    Path("mine.py").write_text(f"""{GREEDY}
greedy, kept = act, None
def act(game):
    global kept
    parts = game, game.player, game.player.body, game.player.cells, game.food
    if kept is None or kept[0].ending and kept[0] is not game:
        kept = parts
    assert all(old is new for old, new in zip(kept, parts))
    move = greedy(game)
    game.step(move)
    game.ending = None
    game.player.body = []
    game.food = None
    return move
""")
    assert outcomes("mine.py") == outcomes("greedy")


@pytest.mark.parametrize("start", ["class Brain: pass", "import train", "from train import Brain", ""])
def test_a_pickle_finds_the_classes_of_the_script_that_wrote_it(start, monkeypatch):
    script = ModuleType("__main__")
    exec("class Brain: move = 0", vars(script))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "__main__", script)
        Path("brain.pkl").write_bytes(pickle.dumps(script.Brain()))
    Path("train.py").write_text("class Brain: pass")
    load = "import pickle, pathlib\nbrain = pickle.loads(pathlib.Path('brain.pkl').read_bytes())"
    Path("mine.py").write_text(f"{start}\n{load}\n{GREEDY}")
    if start:
        assert outcomes("mine.py") == outcomes("greedy")
    else:
        with pytest.raises(ValueError, match=r"line 3.*Brain.*Define it in that file, or import it there"):
            load_agent("mine.py")


@pytest.mark.parametrize("kind", [Game, PoisonGame])
def test_a_deep_copy_goes_on_as_the_game_does_and_leaves_it_alone(kind):
    def positions(game):
        return [(game.player.body[:], set(game.player.cells), game.food.position) for _ in moves(game, greedy.act)]

    greedy, game = load_agent("greedy"), kind(8, 8, seed=3)
    copied = copy.deepcopy(game)
    assert type(copied) is kind
    assert positions(copied) == positions(game)
    assert game.score > 1


def test_a_deep_copy_shares_nothing_that_an_edit_can_change():
    game = Game()
    game.player.game = game
    game.player.notes = [([1], 2)]
    game.player.trail = [[1, 2]]
    game.food.dice = np.random.default_rng(0)
    game.snake = game.player.body
    copied = copy.deepcopy(game)
    assert copied.player.game is copied
    assert copied.snake is copied.player.body is not game.player.body
    assert copied.player.notes[0][0] is not game.player.notes[0][0]
    assert copied.player.trail[0] is not game.player.trail[0]
    assert copied.food.dice.random() == game.food.dice.random()


def games(*scores, steps=100):
    return [Outcome(score, steps, "won" if score == 399 else "self", 400) for score in scores]


def test_of_two_that_fill_the_board_the_one_with_fewer_moves_ranks_higher():
    players = {"slow": games(*[399] * 5, steps=40_000), "quick": games(*[399] * 6, steps=18_000), "poor": games(1, 1)}
    assert [places(each, players) for each in players.values()] == [(2, 2), (1, 1), (3, 3)]
    assert best_first(list(players.values())) == [1, 0, 2]


def test_two_players_are_compared_on_the_games_that_both_played():
    players = {"long": games(10, 20, 90, 90), "short": games(11, 21)}
    assert best_first(list(players.values())) == [1, 0]
    assert places(players["short"], players) == (1, 1)


def test_an_interval_passes_neither_0_nor_the_full_board():
    assert interval_of(games(0, 399, 399), Settings()) == (0, 399)
    assert interval_of(games(0, 399, 399), Settings(grow_share=0.5, grow_limit=22)) == (0, 483)


@pytest.mark.parametrize(
    ("asked_for", "steps", "count"), [(None, 500, 100), (None, 10_000, 10), (None, 60_000, 5), (7, 60_000, 7)]
)
def test_the_budget_is_a_count(asked_for, steps, count):
    played = []
    while Budget(asked_for).allows_another(played):
        played += games(1, steps=steps)
    assert len(played) == count


def test_every_shipped_agent_can_set_the_pass_mark():
    assert set(TRAINED) == {file.stem for file in (PROJECT / "weights").glob("*.keras")}
