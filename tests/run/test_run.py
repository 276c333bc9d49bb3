import csv
import errno
import json
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from support import (
    PROJECT,
    SMALL,
    TINY,
    WITH_SIGNALS,
    assert_refused_or_reads_the_same,
    assert_same_agent,
    damage,
    edited_copy,
    full_disk,
    python,
    random_weights,
    running,
    snapshot,
    write_keras_2,
)

from DQN import DQNAgent
from snakeClass import Game, Settings, main
from snakekit.agent.state import names_of
from snakekit.run import folder as run_folder
from snakekit.speed.backend import keras
from snakekit.storage import files
from snakekit.storage.agent_files import read_network
from snakekit.storage.checkpoint import read_checkpoint

pytestmark = pytest.mark.slow

SCRIPT = PROJECT / "snakeClass.py"


def scores_file(folder):
    return Path(folder, "scores.csv").read_text()


def assert_same_run(folder, other):
    assert scores_file(folder) == scores_file(other)
    assert Path(folder, "learning.csv").read_text() == Path(other, "learning.csv").read_text()
    assert_same_agent(folder, other)


@pytest.fixture
def run(finished_run):
    return Path(shutil.copytree(finished_run, "run"))


def test_a_run_leaves_its_files_and_sums_up(capsys, figures):
    assert main([*SMALL, "--games", "3"]) == 0
    out = capsys.readouterr().out
    (folder,) = Path("runs").iterdir()
    rows = list(csv.DictReader(scores_file(folder).splitlines()))
    saved = json.loads((folder / "settings.json").read_text())

    assert list(rows[0]) == ["game", "score", "steps", "ending", "epsilon"]
    assert [row["epsilon"] for row in rows] == ["0.4", "0.395", "0.39"]
    assert re.findall(r"^Game (\d+)      Score: (\d+)$", out, re.MULTILINE) == [(r["game"], r["score"]) for r in rows]
    assert f"Best: {max(int(row['score']) for row in rows)}" in out
    assert out.count("no screen") == 1
    assert saved["format_version"] == 3
    assert f"SEED={saved['seed']:d}" in out
    assert (folder / "scores.png").read_bytes().startswith(b"\x89PNG")
    assert keras.models.load_model(folder / "agent.keras").output_shape == (None, 3)


def test_an_extended_run_equals_one_played_straight_through(finished_run, capsys):
    assert main([*TINY, "--games", "5", "--out", "run"]) == 0
    assert main(["--resume", "run", "--games", "12"]) == 0
    assert_same_run("run", finished_run)
    out = capsys.readouterr().out
    assert "saved settings win" in out
    assert "They differ in HIDDEN_LAYERS, REPLAY_SAMPLES" in out


def test_resuming_with_a_memory_that_has_wrapped_around():
    flags = [*TINY, "--memory-size", "13"]
    assert main([*flags, "--games", "8", "--out", "straight"]) == main([*flags, "--games", "4", "--out", "run"]) == 0
    assert main(["--resume", "run", "--games", "8"]) == 0
    assert_same_run("run", "straight")


def test_ctrl_c_sigterm_and_kill_in_real_processes_lose_nothing():
    folder = Path("my runs", "蛇 1")
    flags = [*TINY, "--games", "100000", "--out", folder]
    if os.name == "nt":  # where SIGTERM kills, and no other signal can be sent to one process
        stops = [(signal.SIGTERM, 1)]
    else:
        stops = [(signal.SIGINT, 130), (signal.SIGKILL, -9), (signal.SIGHUP, 129), (signal.SIGTERM, 143)]
    for stop, code in stops:
        with running(SCRIPT, *flags, env={"PYTHONIOENCODING": "ascii"}, **WITH_SIGNALS) as process:
            assert any(line.startswith(("Game ", "From here on")) or "played" in line for line in process.stdout)
            assert main(["--resume", str(folder)]) == 2  # a second process on the folder
            process.send_signal(stop)
            out, err = process.communicate(timeout=100)
        assert (process.returncode, err) == (code, "")
        assert code < 128 or f" {SCRIPT} --resume 'my runs/" in out
        flags = ["--resume", folder]
    games = str(len(scores_file(folder).splitlines()) + 2)
    assert main(["--resume", str(folder), "--games", games]) == 0
    assert main([*TINY, "--games", games, "--out", "straight"]) == 0
    assert_same_run(folder, "straight")


def test_edited_constants_and_a_twelfth_bit_in_a_read_only_copy_piped_to_head(tmp_path):
    copy = edited_copy(tmp_path / "copy", GAMES="3,", LEARNING_RATE=0.01, HIDDEN_LAYERS="[5]", DISPLAY='"False"')
    agent = (copy / "DQN.py").read_text("utf-8")
    agent = agent.replace("food_down=food_y > head_y,", "food_down=food_y > head_y, long=game.score > 9,")
    (copy / "DQN.py").write_text(agent, "utf-8")
    before = snapshot(copy)
    hostile = {"KERAS_BACKEND": "torch", "KERAS_HOME": str(tmp_path)}
    Path("keras.json").write_text('{"backend": "torch", "floatx": "float64"}')

    with running("-B", copy / "snakeClass.py", "--out", "run", path=copy, env=hostile) as process:
        assert "LEARNING_RATE=0.01" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)

    assert snapshot(copy) == before
    assert len(scores_file("run").splitlines()) == 4
    network = read_network(Path("run/agent.keras"))
    assert (network.sizes, network.senses[-1]) == ([12, 5, 3], "long")
    assert python("-B", "-m", "snakelab", "evaluate", "run", "--games", "2", path=copy).returncode == 0
    refusal = python("-B", "-m", "snakelab", "evaluate", "reference", path=copy)
    assert "takes 11 inputs, but get_state gives 12" in refusal.stderr


def test_a_crash_costs_only_the_games_since_the_last_checkpoint(finished_run, monkeypatch, capsys):
    def is_save_due(folder):
        if len(folder.history["records"]) == 6:
            raise KeyboardInterrupt
        return len(folder.history["records"]) == 3

    with monkeypatch.context() as patch:
        patch.setattr(run_folder.RunFolder, "is_save_due", property(is_save_due))
        assert main([*TINY, "--games", "12", "--out", "run"]) == 130
    assert len(scores_file("run").splitlines()) == 7
    assert main(["--resume", "run"]) == 0
    assert "Resuming after game 3." in capsys.readouterr().out
    assert_same_run("run", finished_run)


def test_a_full_disk_keeps_what_was_saved(run, finished_run, refused):
    checkpoint = (run / "checkpoint.npz").read_bytes()
    with full_disk(room=2000):
        assert "No room on the disk to write" in refused(main, "--resume", run, "--games", 14)
    assert (run / "checkpoint.npz").read_bytes() == checkpoint
    assert {file.name for file in run.iterdir()} <= {file.name for file in finished_run.iterdir()}
    assert main(["--resume", "run"]) == 0


def test_a_nan_loss_stops_the_run(run, refused, monkeypatch):
    monkeypatch.setattr(DQNAgent, "set_reward", lambda self, game: float("nan"))
    assert "diverged" in refused(main, *TINY, "--out", "new")
    assert not Path("new/agent.keras").exists()  # it failed in its first game
    assert "NaN" in refused(main, "--resume", "run", "--games", "13")
    assert read_network(Path("run/agent.keras")).sizes == [11, 8, 3]  # which refuses NaN


def test_runs_of_one_second_get_their_own_folders(monkeypatch):
    monkeypatch.setattr(files.time, "strftime", lambda _: "noon")
    assert [files.timestamped_folder(Path("runs")).name for _ in range(3)] == ["noon", "noon-2", "noon-3"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "run"], "not empty"),
        (["--out", "run/scores.csv"], "is a file"),
        (["--out", "run/scores.csv/below"], "Cannot use"),
        (["--resume", "."], "not a run folder"),
        (["--resume", "run", "--out", "new"], "not allowed with"),
        (["--resume", "run", "--gamma", "0.5"], "GAMMA cannot change on resume"),
        (["--resume", "run", "--games", "3"], "played 12 games already"),
    ],
)
def test_a_mistake_changes_nothing(run, refused, arguments, cause):
    before = snapshot(".")
    assert cause in refused(main, *arguments)
    assert snapshot(".") == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 9}, "format version 9"),
        ({"gamma": 0.8}, "checkpoint was trained with 0.9"),
        ({"gamma": 8}, "GAMMA"),
        ({"gama": 0.8}, "'gama'"),
    ],
)
def test_an_edited_settings_file_is_refused(run, refused, change, cause):
    path = run / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert cause in refused(main, "--resume", run)


def test_the_advice_for_a_damaged_checkpoint_works(run, finished_run, refused):
    (run / "checkpoint.npz").write_bytes((run / "checkpoint.npz").read_bytes()[:-100])
    assert "delete it and resume" in refused(main, "--resume", run)
    (run / "checkpoint.npz").unlink()
    assert main(["--resume", "run"]) == 0
    assert_same_run(run, finished_run)


@pytest.mark.parametrize("name", ["checkpoint.npz", "settings.json"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damage=damage())
def test_a_damaged_file_is_refused_or_reads_the_same(run, finished_run, name, damage):
    def opened(path):
        about = {"senses": list(names_of(DQNAgent.get_state(Game())))}
        run_folder.RunFolder(path, Settings.load(path / "settings.json"), "settings.json", about)
        facts, arrays = read_checkpoint(path / "checkpoint.npz")
        return facts, {name: array.tobytes() for name, array in arrays.items()}

    assert_refused_or_reads_the_same(opened, finished_run, run, name, damage)


def test_a_failed_start_names_the_file_and_leaves_the_folder_usable(refused):
    layers = [{"class_name": "Dense", "config": {"activation": name}} for name in ("tanh", "softmax")]
    write_keras_2("tanh.h5", random_weights([11, 8, 3]), config={"config": layers})
    assert "tanh.h5 has the activations tanh, softmax" in refused(main, *TINY, "--weights", "tanh.h5", "--out", "run")
    assert main([*TINY, "--games", "1", "--out", "run"]) == 0


def test_a_folder_that_holds_only_the_systems_litter_is_empty():
    Path("run").mkdir()
    for name in (".DS_Store", "Thumbs.db", "._x"):
        Path("run", name).touch()
    assert main([*TINY, "--games", "1", "--out", "run"]) == 0
    assert Path("run/.DS_Store").exists()


def test_a_spreadsheet_that_holds_the_scores_open_does_not_stop_the_run(finished_run, monkeypatch, capsys):
    refusals = iter([False, True])

    def held_open(path, mode="r", *rest, real_open=Path.open, **options):
        if mode == "ab" and next(refusals, False):
            raise PermissionError(errno.EACCES, "in use")
        return real_open(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", held_open)
    assert main([*TINY, "--games", "12", "--out", "run"]) == 0
    assert "Another program holds" in capsys.readouterr().out
    assert_same_run("run", finished_run)


def test_training_on_keeps_the_users_rate_and_takes_the_files_shape(finished_run, capsys):
    flags = ["--weights", str(finished_run), "--learning-rate", "1e-9", "--games", "1", "--no-display"]
    assert main([*flags, "--out", "run"]) == 0
    out = capsys.readouterr().out
    assert "HIDDEN_LAYERS is 8, as in that file" in out
    assert "Exploration starts at 40%" in out
    start, end = (read_network(Path(folder, "agent.keras")).weights[0] for folder in (finished_run, "run"))
    np.testing.assert_allclose(end, start, atol=1e-5)
