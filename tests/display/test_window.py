import contextlib
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import TINY, running, wait_until

from DQN import DQNAgent
from snakeClass import Game, Settings, draw, main, new_agent, train
from snakekit.display.paint import pygame
from snakekit.display.panel import update_lines
from snakekit.display.scene import Update
from snakekit.display.window import Window
from snakekit.system.stopping import StopRequest
from snakelab import cli
from snakelab.agents import load_agent
from snakelab.commands import play


def press(*keys):
    for key in keys:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))


@pytest.fixture
def window():
    window = Window(draw, 100, StopRequest(), [])
    yield window
    window.close()


def show(window):
    window._last_frame_at = -np.inf  # a frame is due, so the keys are read
    window.show(Game(), DQNAgent.get_state(Game()), [0.1, 0.2, 0.7], 2)


def test_speed_keys(window):
    statuses = []
    for key in (pygame.K_UP, pygame.K_DOWN, pygame.K_DOWN, pygame.K_f, pygame.K_DOWN, pygame.K_q):
        press(key)
        show(window)
        statuses.append(window._overview.status.split()[0])
    assert statuses == ["200", "100", "50", "Full", "50", "Finishing"]


def test_pause_holds_the_game_and_each_step_lets_one_move_through(window):
    for key, status in ((pygame.K_n, "Paused"), (pygame.K_n, "Paused"), (pygame.K_SPACE, "100 moves a second")):
        if not window._paused:
            press(pygame.K_SPACE)
        pressed = threading.Event()
        threading.Timer(0.2, lambda key=key, pressed=pressed: (pressed.set(), press(key))).start()
        show(window)
        assert pressed.is_set()
        assert window._overview.status == status


def test_the_window_answers_during_long_work(window):
    def work():
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        for _ in range(1000):
            time.sleep(0.01 * (not window.stop.requested))

    window.wait_for(work)
    assert window.stop.requested


@pytest.mark.slow
def test_the_window_changes_no_score_and_ends_with_the_plot(finished_run, screen, monkeypatch):
    def show_picture(self, path, show=Window.show_picture):
        press(pygame.K_q)
        show(self, path)
        sizes.append(self.canvas.get_width())

    sizes = []
    monkeypatch.setattr(Window, "show_picture", show_picture)
    assert main([*TINY, "--display", "--speed", "0", "--games", "12", "--out", "run"]) == 0
    assert Path("run/scores.csv").read_text() == (finished_run / "scores.csv").read_text()
    assert sizes == [pygame.image.load("run/scores.png").get_width()]


@pytest.mark.slow
def test_closing_the_window_saves_and_prints_the_resume_command(screen, monkeypatch, capsys):
    def close_in_game_two(self, number, epsilon):
        if number == 2:
            self._last_frame_at = -np.inf
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(Window, "start_game", close_in_game_two)
    assert main([*TINY, "--variant", "tabular", "--display", "--out", "run"]) == 0
    out = capsys.readouterr().out
    assert "Stopped after game 2 of 150" in out
    assert out.endswith("--resume run\n")


def test_an_error_in_long_work_reaches_the_caller(window):
    with pytest.raises(ZeroDivisionError):
        window.wait_for(lambda: 1 / 0)


WORKING = """if True:
    import contextlib, signal, time
    from snakekit.system.console import command
    from snakekit.display.window import Window
    from snakekit.system.stopping import StopRequest
    from snakeClass import draw

    def work(stop, answer=41):
        {}

    def run():
        with StopRequest() as stop, contextlib.closing(Window(draw, 100, stop, [])) as window:
            window.wait_for(lambda: work(stop))

    raise SystemExit(command(run)())
"""


@pytest.mark.slow
def test_a_second_ctrl_c_does_not_wait_for_long_work():
    ctrl_c = "signal.raise_signal(signal.SIGINT)"
    until_it_is_seen = "[time.sleep(0.01) for _ in iter(lambda: stop.requested, True)]"
    with running("-c", WORKING.format(f"{ctrl_c}; {until_it_is_seen}; {ctrl_c}; time.sleep(3600)")) as process:
        assert (process.wait(60), process.stderr.read()) == (130, "")


@pytest.mark.slow
def test_a_breakpoint_works_in_long_work():
    with running("-c", WORKING.format("breakpoint()\n        print('went on')"), stdin=subprocess.PIPE) as process:
        out, _ = process.communicate("p answer + 1\ncontinue\n", 100)
    assert ("42" in out, "went on" in out, process.returncode) == (True, True, 0)


def test_the_time_left_follows_the_last_games_and_forgets_them_at_a_new_speed(monkeypatch):
    with contextlib.closing(Window(draw, 0, StopRequest(), [0] * 7, games=150)) as window:
        for now in (100, 102, 104):
            monkeypatch.setattr(time, "perf_counter", lambda now=now: now)
            show(window)
            window.end_game(Game())
        show(window)
        assert (window._overview.games, window._overview.seconds_left) == (150, 2 * 140)
        monkeypatch.undo()
        press(pygame.K_DOWN)
        show(window)
        assert window._overview.seconds_left is None


def test_watch_pauses_at_a_death_and_steps_back_through_its_moves(screen, monkeypatch):
    keys = [pygame.K_LEFT] * 3 + [pygame.K_RIGHT, pygame.K_SPACE]
    seen = []

    def look_and_press(canvas, scene, overview, draw):
        if overview.status.startswith("Paused") and keys:
            seen.append((scene.game.steps, scene.game.ending))
            if not scene.game.ending:
                assert list(DQNAgent.get_state(scene.game)) == list(scene.state)
                assert load_agent("reference").q_values(scene.game) == list(scene.outputs)
            press(keys.pop(0))

    monkeypatch.setattr("snakekit.display.window.draw_scene", look_and_press)
    pygame.display.init()
    press(pygame.K_d)
    assert cli.main(["watch", "--speed", "0", "--games", "1", "--seed", "4", "--board-width", "6"]) == 0
    assert [seen[0][0] - steps for steps, _ in seen] == [0, 1, 2, 3, 2]
    assert [bool(ending) for _, ending in seen] == [True, False, False, False, False]


def test_watch_plays_the_games_that_evaluate_measures(screen, capsys):
    board = ["--board-width", "6", "--board-height", "5", "--games", "1", "--seed", "4"]
    assert cli.main(["watch", "--speed", "0", *board]) == 0
    score = capsys.readouterr().out.split()[-1]
    assert cli.main(["evaluate", "reference", "--json", *board]) == 0
    assert f'"best": {score},' in capsys.readouterr().out


def test_quick_key_presses_queue_and_reversing_is_ignored():
    game = Game()
    steering = play.Steering(game)
    for heading in ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, 0)):
        steering.press(heading)
    for _ in range(3):
        game.step(steering.next_action())
    assert game.player.body == [(6, 9)]


def test_a_person_plays_a_game_and_then_another(screen, monkeypatch, capsys):
    def say_and_go_on(line):
        print(line)
        press(*next(after_each_game))

    after_each_game = iter([(pygame.K_SPACE,), (pygame.K_ESCAPE,)])
    headers = []

    def steer_at_the_start(canvas, scene, overview, draw):
        if overview.status == "Steer to start":
            headers.append((scene.number, list(overview.scores)))
            press(pygame.K_w, pygame.K_RIGHT)  # up into the food's row, then through the food into the wall

    monkeypatch.setattr(play, "say", say_and_go_on)
    monkeypatch.setattr(play, "draw_scene", steer_at_the_start)
    assert cli.main(["play", "--speed", "30", "--seed", "1"]) == 0
    assert capsys.readouterr().out == "Game 1      Score: 1\nGame 2      Score: 1\n"
    assert headers == [(1, []), (2, [1])]


@pytest.mark.parametrize("command", ["watch", "play"])
def test_without_a_screen_they_say_so(refused, command):
    assert "no screen" in refused(cli.main, command)


def lines_after_a_step(window, agent, learn):
    """What the panel says after a move from the state "here" to "there", with the action 1 and a reward of 3."""
    press(pygame.K_SPACE, pygame.K_n, pygame.K_n)
    show(window)
    with window.showing_update(agent, "here", 1, 3, "there", False):
        learn()
    show(window)
    return update_lines(window._overview.update)


@pytest.fixture
def table_agent():
    rows = {"here": [0, -1, 0], "there": [2, 4, -8]}
    return SimpleNamespace(q_values=rows.get, settings=Settings(gamma=0.9), gamma=0.5)


@pytest.mark.slow
def test_stepping_through_the_real_loop_shows_the_numbers_of_a_real_update(window, monkeypatch):
    def look_and_step(canvas, scene, overview, draw):
        if overview.update:
            seen.append((overview.update, scene.state, agent.model(np.array([first_state, scene.state])).numpy()))
            press(pygame.K_q)
        elif overview.status == "Paused" and not steps:
            steps.append(press(pygame.K_n))

    settings = Settings(hidden_layers=8, output_activation="linear", learning_rate=0.01, games=1, seed=1, gamma=0.5)
    agent = new_agent(settings)
    first_state = agent.get_state(Game())
    at_first = agent.model.get_weights()
    seen, steps = [], []
    monkeypatch.setattr("snakekit.display.window.draw_scene", look_and_step)
    press(pygame.K_SPACE)
    list(train(agent, settings, window))

    update, next_state, after = seen[0]
    agent.model.set_weights(at_first)
    before = agent.model(np.array([first_state, next_state])).numpy()
    assert (update.reward, update.gamma) == (0, 0.5)
    measured = before[0, update.action], before[1].max(), after[0, update.action]
    assert (update.before, update.best_next, update.after) == pytest.approx(measured, abs=1e-6)
    assert update.after != update.before


@pytest.mark.slow
def test_the_window_answers_while_the_real_loop_replays(window):
    def replay_until_closed():
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        wait_until(lambda: window.stop.requested)

    settings = Settings(variant="tabular", games=1, seed=1, board_width=4, board_height=4)
    agent = new_agent(settings)
    agent.replay_new = replay_until_closed
    list(train(agent, settings, window))
    assert window.stop.requested


def test_while_stepping_the_panel_has_the_agents_own_numbers(window, table_agent):
    def learn():
        table_agent.q_values("here")[1] = 0.25

    lines = lines_after_a_step(window, table_agent, learn)
    assert [numbers for _, numbers in lines] == [
        "3 + 0.5 · 4.000 = 5.000",
        "5.000 − (-1.000) = 6.000",
        "-1.000, then 0.250",
    ]
    assert lines[0][0].endswith("= Q-learning target")
    press(pygame.K_SPACE)
    show(window)
    assert window._overview.update is None


def test_the_panel_shows_no_update_where_q_did_not_change(window, table_agent):
    ((words, numbers),) = lines_after_a_step(window, table_agent, lambda: None)
    assert "did not change" in words
    assert numbers == "still -1.000"


def test_after_a_crash_the_panels_target_is_the_reward():
    target, error, _ = update_lines(Update(action=0, reward=-10, gamma=0.9, best_next=None, before=2, after=1))
    assert (target[1], error[1]) == ("-10", "-10.000 − 2.000 = -12.000")
