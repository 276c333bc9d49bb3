import json
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image, ImageSequence
from support import PROJECT, python, running, snapshot
from test_game import TOUR

from snakeClass import Game
from snakekit.display import layout
from snakekit.display.paint import pygame
from snakelab.agents import Agent, load_agent
from snakelab.cli import main
from snakelab.commands.record import record
from snakelab.gym_env import SnakeEnv
from snakelab.players.measure import play_games, summarise


def test_evaluate_repeats_itself_and_changes_no_file(capsys):
    def evaluate(*arguments):
        assert main(["evaluate", *arguments, "--games", "20", "--board-width", "8"]) == 0
        return capsys.readouterr().out

    weights = snapshot(PROJECT / "weights")
    table = evaluate("reference", "greedy", "random")
    assert (
        table == evaluate("reference", "greedy", "random") != evaluate("reference", "greedy", "random", "--seed", "1")
    )
    result = json.loads(evaluate("greedy", "--json"))
    assert table.splitlines()[3].split()[:2] == ["greedy", f"{result['mean']:.1f}"]
    assert (result["games"], sum(result["endings"].values()), result["steps_per_win"]) == (20, 20, None)
    assert result["interval"][0] < result["mean"] < result["interval"][1]
    assert (snapshot(PROJECT / "weights"), snapshot(".")) == (weights, {})


def test_side_by_side_games_end_as_they_would_alone():
    def games():
        return [Game(5, 5, seed) for seed in range(300)]

    agent = load_agent("reference")
    assert sorted(play_games(agent, games())) == sorted(play_games(agent, [game])[0] for game in games())


def test_wins_are_counted():
    class Tourist(Agent):
        def act_in_each(self, games):
            targets = [TOUR[(TOUR.index(game.player.body[0]) + 1) % 16] for game in games]
            return [[g.player.next_head(a) for a in range(3)].index(t) for g, t in zip(games, targets, strict=True)]

    games = [Game(4, 4, seed) for seed in range(5)]
    result = summarise(play_games(Tourist(), games))
    assert (result["win_rate"], result["filled"], result["best"]) == (1, 1, 15)
    assert result["steps_per_win"] == sum(game.steps for game in games) / 5


@pytest.mark.parametrize(
    ("head", "food", "action"), [((2, 2), (4, 0), 2), ((2, 2), (4, 4), 1), ((2, 2), (4, 2), 0), ((4, 0), (0, 0), 1)]
)
def test_greedy_breaks_ties_up_down_right_and_stays_safe(head, food, action):
    assert load_agent("greedy").act(Game.from_position(5, 5, [head], (1, 0), food)) == action


def test_record_fits_the_length_and_overwrites_nothing(refused):
    assert main(["record", "greedy", "--out", "a.gif", "--seconds", "2", "--seed", "1"]) == 0
    with Image.open("a.gif") as gif:
        frames = [(frame.info["duration"], np.array(frame.convert("RGB"))) for frame in ImageSequence.Iterator(gif)]
    assert 1500 < sum(duration for duration, _ in frames) <= 2000
    x, y = np.add(layout.BOARD_AREA.topleft, (28 * 8 + 12, 28 * 10 + 14))  # where the head starts
    assert frames[0][1][y, x].min() > 200 > frames[1][1][y, x].min()
    assert "exists already" in refused(main, "record", "greedy", "--out", "a.gif")
    assert "must end in .gif" in refused(main, "record", "greedy", "--out", "a.mp4")


def test_a_notebook_gets_the_gif_that_the_command_saves():
    assert main(["record", "random", "--out", "a.gif", "--seed", "3", "--board-width", "4"]) == 0
    assert record(load_agent("random", 3), seed=3, board_width=4) == Path("a.gif").read_bytes()


@pytest.mark.parametrize("command", [["watch"], ["play"], ["evaluate", "greedy"], ["explain", "greedy"]])
def test_a_bad_setting_is_refused_before_the_command_is_imported(refused, monkeypatch, command):
    monkeypatch.setitem(sys.modules, f"snakelab.commands.{command[0]}", None)
    assert "BOARD_WIDTH (--board-width) is '2'" in refused(main, *command, "--board-width", "2")


@pytest.mark.slow
def test_a_missing_package_names_the_install_line(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install -e ".[cluster]"' in refused(main, "study", "rewards", "--cluster", "tcp://127.0.0.1:1")


@pytest.mark.parametrize("observation", ["bits", "grid"])
def test_gymnasium_finds_no_fault(observation):
    with warnings.catch_warnings(action="error"):
        env = gymnasium.make("snakelab:Snake-v0", observation=observation, width=6, height=5, render_mode="rgb_array")
        check_env(env.unwrapped)


def test_the_environment_follows_the_game():
    env = SnakeEnv(observation="grid", food_reward=2, crash_reward=-3)
    env.reset(seed=0)
    *_, (grid, *outcome, _) = [env.step(action) for action in (2, 1, 0, 0)]
    assert outcome == [2, False, False]
    assert (grid[0, 9, 11], grid[2, 9, 11], grid[2, 9, 10], grid.sum()) == (1, 1, 0.5, 3.5)
    assert [env.step(0) for _ in range(9)][-1][1:4] == (-3, True, False)
    env.reset()
    assert [env.step(1) for _ in range(800)][-1][1:4] == (0, False, True)


def test_closing_the_environments_window_lets_the_learner_go_on():
    env = SnakeEnv(render_mode="human")
    env.reset(seed=0)
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(0)
    assert (env.render_mode, pygame.display.get_init()) == (None, False)
    assert env.step(0)[1:4] == (0, False, False)


@pytest.mark.slow
def test_playing_and_the_environment_need_no_tensorflow():
    program = """if True:
        import sys, snakelab.commands.play, snakelab.agents, gymnasium
        snakelab.agents.load_agent("reference")
        env = gymnasium.make("snakelab:Snake-v0", render_mode="human")
        env.reset(), env.step(0), env.close()
        print("tensorflow" in sys.modules)
    """
    done = python("-c", program)
    assert (done.stdout, done.stderr) == ("False\n", "")


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["evaluate", "nobody"], 2)])
def test_help_and_errors_survive_a_closed_pipe(arguments, code):
    with running("-m", "snakelab", *arguments) as process:
        process.stdout.close()
        process.stderr.close()
        assert process.wait() == code
