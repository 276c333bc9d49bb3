"""The studies that earlier releases saved, through the commands. Never write tests/data/format-* again."""

import shutil
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from support import BOARD, DATA, SMALL, snapshot

from snakelab.cli import main
from snakelab.studies.workers import Workers

pytestmark = pytest.mark.slow

ITS_COMMAND = ["study", "sweep", "--vary", "gamma=0.5,0.9", "--seeds", "1", "--games", "3", *SMALL, *BOARD]
ITS_COMMAND += ["--out", "study"]


@pytest.fixture(params=["format-1", "format-2", "format-3"], autouse=True)
def saved(request, _in_own_folder, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda figure, *arguments, **options: None)  # drawing is slow
    return snapshot(shutil.copytree(DATA / request.param / "study", "study"))


def train_with(monkeypatch, train):
    def submit(function, job):
        future = Future()
        future.set_result(train())
        return future

    monkeypatch.setattr("snakelab.commands.study.open_workers", lambda jobs, cluster: nullcontext(Workers(submit, 1)))


def assert_plots_the_saved_runs(folder, capsys):
    capsys.readouterr()
    assert main(["plot", str(folder)]) == 0
    out = capsys.readouterr().out
    assert "gamma=0.5" in out and "gamma=0.9" in out
    assert out.count("3 games, best 0") == 2


def test_it_plots_and_stays_as_it_was(saved, capsys):
    assert_plots_the_saved_runs("study", capsys)
    assert snapshot("study") == saved


@pytest.mark.parametrize("saved", ["format-2", "format-3"], indirect=True)
def test_its_best_agents_play(capsys):
    agents = [str(file) for file in Path("study/agents").iterdir()]
    assert main(["evaluate", *agents, "--games", "2", *BOARD]) == 0
    out = capsys.readouterr().out
    assert "gamma=0.5" in out and "gamma=0.9" in out


def test_its_command_says_why_before_it_trains_and_a_stop_there_changes_nothing(saved, monkeypatch, capsys):
    def press_ctrl_c():
        raise KeyboardInterrupt

    train_with(monkeypatch, press_ctrl_c)
    assert main(ITS_COMMAND) == 130
    assert "It trained with other code, so none of its runs can be reused" in capsys.readouterr().out
    assert saved.items() <= snapshot("study").items()


def test_its_command_trains_once_more_and_keeps_the_earlier_study_whole(saved, monkeypatch, capsys):
    def train():
        evaluation = {"games": 100, "mean": 5.0, "best": 9, "filled": 0.1, "endings": {"wall": 100}}
        result = {"status": "ok", "scores": [1, 2, 3], "endings": ["wall"] * 3, "agent_file": b"an agent"}
        return result | {"greedy": evaluation, "elsewhere": {}}

    train_with(monkeypatch, train)
    assert main(ITS_COMMAND) == 0
    (earlier,) = Path("study/earlier").iterdir()
    assert f"moved to {earlier}" in capsys.readouterr().out
    for path, content in saved.items():
        kept = path if path.parent.name == "results" else earlier / path.relative_to("study")
        assert kept.read_bytes() == content
    assert_plots_the_saved_runs(earlier, capsys)

    assert main(ITS_COMMAND) == 0
    out = capsys.readouterr().out
    assert "2 runs were saved already" in out and "trained again" not in out
