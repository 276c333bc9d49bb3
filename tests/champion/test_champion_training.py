import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from matplotlib.figure import Figure
from support import (
    PROJECT,
    assert_refused_or_reads_the_same,
    assert_same_agent,
    damage,
    full_disk,
    running,
    snapshot,
    wait_until,
)

import snakeClass
from snakeClass import Game
from snakekit.run.folder import RunFolder
from snakekit.storage.agent_files import read_network
from snakekit.storage.checkpoint import read_checkpoint
from snakekit.system.console import command_line
from snakelab.agents import load_agent
from snakelab.champion import recipes, trainer
from snakelab.champion.sense_names import FIRST_LANES, SENSE_NAMES
from snakelab.champion.settings import ChampionSettings
from snakelab.cli import main
from snakelab.players.measure import play_games, summarise

pytestmark = pytest.mark.slow

SHORT = ["champion", "--steps", "250000", "--seed", "3"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "run"
    assert main([*SHORT, "--out", str(folder)]) == 0
    return folder


@pytest.fixture(autouse=True)
def _undrawn(monkeypatch):
    """Only `trained` renders its curve, which is slow."""
    monkeypatch.setattr(Figure, "savefig", lambda figure, *arguments, **options: None)


@pytest.fixture
def run(trained):
    return Path(shutil.copytree(trained, "run"))


def assert_same_training(folder, other):
    assert Path(folder, "progress.csv").read_text() == Path(other, "progress.csv").read_text()
    assert_same_agent(folder, other)


def stop_in_round(number, monkeypatch, how):
    rounds = iter(range(1, 10**6))

    def train_round(self, progress, real=trainer.Trainer.train_round):
        if next(rounds) == number:
            how()
        return real(self, progress)

    monkeypatch.setattr(trainer.Trainer, "train_round", train_round)


def test_seconds_of_training_from_nothing_win_on_a_small_board(trained):
    assert summarise(play_games(load_agent(trained), (Game(6, 6, seed) for seed in range(40))))["win_rate"] > 0.5
    curve = pd.read_csv(trained / "progress.csv")
    assert curve["steps"].max() >= 250_000
    assert curve.query("board == '6x6'")["wins"].iloc[0] == 0
    assert (trained / "progress.png").read_bytes().startswith(b"\x89PNG")


def test_plot_leaves_a_champion_out(run, finished_run, refused, capsys):
    assert "progress.png" in refused(main, "plot", run)
    assert main(["plot", str(run), str(finished_run)]) == 0
    assert "Left out: run" in capsys.readouterr().out


def test_edited_senses_or_boards_do_not_resume(run, refused, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(SENSE_NAMES, "lanes", SENSE_NAMES["lanes"][::-1])
        assert "inputs have changed" in refused(main, "champion", "--resume", run)
    monkeypatch.setattr(recipes, "LANES", replace(recipes.LANES, boards=dict(reversed(recipes.LANES.boards.items()))))
    assert "other boards" in refused(main, "champion", "--resume", run)


def test_minutes_end_the_training_and_fewer_senses_give_fewer_inputs():
    assert main(["champion", "--minutes", "0.002", "--senses", "Bits"]) == 0
    (folder,) = Path("runs").iterdir()
    assert read_network(folder / "agent.keras").sizes[0] == 13
    assert load_agent(folder).act(Game.from_position(4, 4, [(3, 0)], (1, 0), (0, 0))) == 1


def test_a_view_trains_and_resumes_to_the_same_result(monkeypatch):
    monkeypatch.setattr(recipes, "VIEW", replace(recipes.VIEW, round=16, batches=8))
    command = ["champion", "--senses", "view", "--steps", "12000", "--seed", "1", "--out"]
    assert main([*command, "whole"]) == 0
    stop_in_round(1, monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    assert main([*command, "stopped"]) == 130
    assert main(["champion", "--resume", "stopped"]) == 0
    assert_same_training("stopped", "whole")
    assert read_network(Path("whole", "agent.keras")).senses == list(SENSE_NAMES["view"])


def test_an_older_folder_resumes_with_its_own_lanes(monkeypatch):
    stop_in_round(1, monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    shutil.copytree(PROJECT / "tests" / "data" / "format-1" / "champion", "older")
    assert main(["champion", "--resume", "older"]) == 130
    assert read_network(Path("older", "agent.keras")).senses == list(FIRST_LANES)


def test_a_kill_then_a_crash_then_ctrl_c_then_a_full_disk_lose_nothing(trained, refused, monkeypatch, capsys):
    def steps_saved():
        return read_checkpoint(checkpoint)[0]["history"]["steps"] if checkpoint.exists() else 0

    def crash():
        raise MemoryError

    folder = Path("my runs", "蛇 1")
    checkpoint = folder / "checkpoint.npz"
    script = """
import sys
from snakekit.run.folder import RunFolder
from snakelab.cli import main
RunFolder.is_save_due = True
main(sys.argv[1:])"""
    with running("-c", script, *SHORT, "--out", folder, env={"PYTHONIOENCODING": "ascii"}) as process:
        assert "Training for" in process.stdout.readline()
        process.stdout.close()  # as `| head -1` does
        wait_until((folder / "champion.json").exists)
        assert "Another process" in refused(main, "champion", "--resume", folder)
        wait_until(steps_saved)
        process.kill()
        assert "Error" not in process.stderr.read()
        assert process.wait() == (1 if os.name == "nt" else -signal.SIGKILL)
    at_the_kill = steps_saved()
    assert 0 < at_the_kill < 250_000

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(RunFolder, "is_save_due", True)
        stop_in_round(2, patch, crash)
        main(["champion", "--resume", str(folder)])
    assert at_the_kill < steps_saved() < 250_000

    stop_in_round(3, monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    assert main(["champion", "--resume", str(folder)]) == 130
    assert command_line("-m", "snakelab", "champion", "--resume", folder) in capsys.readouterr().out

    before = snapshot(folder)
    with full_disk(room=2000):
        assert "No room on the disk" in refused(main, "champion", "--resume", folder)
    assert snapshot(folder) == before
    assert main(["champion", "--resume", str(folder)]) == 0
    assert_same_training(folder, trained)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "run"], "--resume run"),
        (["--resume", "."], "no champion.json"),
        (["--resume", "run", "--steps", "9"], "STEPS cannot change"),
        (["--minutes", "1", "--steps", "9"], "only one"),
        (["--minutes", "0"], "--minutes"),
        (["--senses", "smell"], "lanes"),
    ],
)
def test_a_mistake_changes_nothing(run, refused, arguments, cause):
    before = snapshot(".")
    assert cause in refused(main, "champion", *arguments)
    assert snapshot(".") == before


@pytest.mark.parametrize(("change", "cause"), [({"format_version": 9}, "version 9"), ({"seed": 4}, "trained with 3")])
def test_an_edited_or_newer_folder_is_left_alone(run, refused, change, cause):
    path = run / "champion.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    before = snapshot(".")
    assert cause in refused(main, "champion", "--resume", run)
    assert "not a run folder of this command" in refused(snakeClass.main, "--resume", run)
    assert snapshot(".") == before


@pytest.mark.parametrize("name", ["checkpoint.npz", "champion.json"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(damage=damage())
def test_a_damaged_file_is_refused_or_reads_the_same(run, trained, name, damage):
    def opened(path):
        folder = RunFolder(
            path, ChampionSettings.load(path / "champion.json"), "champion.json", {"senses": list(SENSE_NAMES["lanes"])}
        )
        return folder.history, {name: array.tobytes() for name, array in folder._arrays.items()}

    assert_refused_or_reads_the_same(opened, trained, run, name, damage)
