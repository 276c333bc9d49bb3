import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import TINY

from DQN import DQNAgent
from snakeClass import Game, main
from snakekit.display import drawing
from snakekit.display.quiet_pygame import pygame
from snakekit.display.window import Window
from snakekit.game_view import named_state
from snakekit.stopping import StopRequest
from snakelab import cli
from snakelab.commands import play


def press(*keys):
    for key in keys:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))


def drawn(scene):
    surface = pygame.Surface(drawing.SIZE)
    drawing.draw_scene(surface, scene)
    return pygame.surfarray.array3d(surface)


@pytest.fixture
def window():
    window = Window(100, StopRequest(), [])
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
        statuses.append(window._scene.status.split()[0])
    assert statuses == ["200", "100", "50", "Flat", "50", "Finishing"]


def test_pause_holds_the_game_and_each_step_lets_one_move_through(window):
    for key, status in ((pygame.K_n, "Paused"), (pygame.K_n, "Paused"), (pygame.K_SPACE, "100 moves a second")):
        press(*[pygame.K_SPACE] * (not window._paused))
        pressed = threading.Event()
        threading.Timer(0.2, lambda key=key, pressed=pressed: (pressed.set(), press(key))).start()
        show(window)
        assert pressed.is_set()
        assert window._scene.status == status


def test_the_window_answers_during_long_work(window):
    def work():
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        for _ in range(1000):
            time.sleep(0.01 * (not window._stop.requested))

    window.wait_for(work)
    assert window._stop.requested


def test_the_window_changes_no_score_and_ends_with_the_plot(finished_run, screen, monkeypatch):
    def show_picture(self, path, show=Window.show_picture):
        press(pygame.K_q)
        show(self, path)
        sizes.append(self._display.canvas.get_width())

    sizes = []
    monkeypatch.setattr(Window, "show_picture", show_picture)
    assert main([*TINY, "--display", "--speed", "0", "--games", "12", "--out", "run"]) == 0
    assert Path("run/scores.csv").read_text() == (finished_run / "scores.csv").read_text()
    assert sizes == [pygame.image.load("run/scores.png").get_width()]


def test_closing_the_window_saves_and_prints_the_resume_command(screen, monkeypatch, capsys):
    def close_in_game_two(self, number, epsilon):
        if number == 2:
            self._last_frame_at = -np.inf
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(Window, "start_game", close_in_game_two)
    assert main([*TINY, "--display", "--out", "run"]) == 0
    out = capsys.readouterr().out
    assert "Stopped after game 2 of 150" in out
    assert out.endswith("--resume run\n")


@pytest.mark.parametrize("size", [(4, 4), (200, 200), (4, 200), (37, 5)])
def test_any_board_shows_head_and_food_in_their_cells(size):
    width, height = size
    pixels = drawn(drawing.Scene(Game.from_position(*size, [(0, 0)], (1, 0), (width - 1, height - 1))))
    cell = drawing.BOARD_AREA.width / max(size)
    for side, colour in ((-1, drawing.TEXT), (1, drawing.RED)):
        x, y = np.add(drawing.BOARD_AREA.center, side * cell * (np.array(size) - 1) / 2).astype(int)
        assert tuple(pixels[x, y]) == colour


@pytest.mark.parametrize("count", [12, 44, 54])
def test_the_panel_shows_every_input(count):
    def panel(last):
        senses = {f"kind{place // 4}_bit{place}": 0 for place in range(count - 1)}
        return drawn(drawing.Scene(Game(), state=named_state(**senses, mine=last)))

    assert (panel(0) != panel(1)).any()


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


def test_a_person_plays_a_game(screen, monkeypatch, capsys):
    def say_and_quit(line):
        print(line)
        press(pygame.K_ESCAPE)

    pygame.display.init()
    press(pygame.K_w, pygame.K_RIGHT)  # up into the food's row, then through the food into the wall
    monkeypatch.setattr(play, "say", say_and_quit)
    assert cli.main(["play", "--speed", "30", "--seed", "1"]) == 0
    assert capsys.readouterr().out == "Game 1      Score: 1\n"


@pytest.mark.parametrize("command", ["watch", "play"])
def test_without_a_screen_they_say_so(refused, command):
    assert "no screen" in refused(cli.main, command)
