import contextlib
import json
import os
import signal
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    BOARD,
    PROJECT,
    SWEEP,
    UNDER_WINE,
    damage,
    edited_copy,
    full_disk,
    python,
    report,
    results_in,
    running,
    snapshot,
    wait_until,
)

from snakeClass import Settings
from snakekit.agent.updates import DivergedError
from snakekit.system.console import UserError
from snakelab.agents import load_agent
from snakelab.cli import main
from snakelab.studies import job, runner
from snakelab.studies.folder import StudyFolder
from snakelab.studies.sweep import read_vary, sweep_arms
from snakelab.studies.workers import open_workers

TWO_RUNS = [*SWEEP, "--seeds", "1"]
STRAIGHT_ON = """from DQN import DQNAgent
class Straight(DQNAgent):
    def choose_action(self, state, epsilon):
        return 0
    def update(self, *move):
        pass
"""


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.slow
def test_a_studys_run_is_the_scripts_run(finished_run):
    result = job.run_job(job.Job(Settings.load(finished_run / "settings.json"), also_play_on=(5,), keep_agent=True))
    assert result["scores"] == pd.read_csv(finished_run / "scores.csv")["score"].tolist()
    assert result["seconds"] > 0
    assert result["greedy"]["games"] == result["elsewhere"]["5"]["games"] == 100
    games = (Settings.load(finished_run / "settings.json").new_game(f"greedy 7 {n}") for n in range(100))
    assert job.summarise(job.play_games(load_agent(finished_run), games)) == result["greedy"]


@pytest.mark.slow
def test_a_killed_study_leaves_no_worker_and_resumes_to_the_same_result(finished_sweep, in_threads, undrawn, capsys):
    out = Path("my studies", "蛇 1")
    with running("-m", "snakelab", *SWEEP, "--jobs", "2", "--out", out, env={"PYTHONIOENCODING": "ascii"}) as process:
        process.stdout.close()  # as `2>&1 | head` does
        process.stderr.close()
        wait_until(lambda: len(list(out.glob("results/*.json"))) >= 2)
        workers = psutil.Process(process.pid).children(recursive=True)
        training = [worker for worker in workers if "snakekit.system.child" in " ".join(worker.cmdline())]
        process.kill()
    assert len(training) >= 2
    wait_until(lambda: all(map(is_gone, workers)))
    saved = snapshot(out / "results")
    assert main([*SWEEP, "--out", str(out)]) == 0
    assert "saved already" in capsys.readouterr().out
    assert results_in(out) == finished_sweep
    assert all(path.read_bytes() == content for path, content in saved.items() if path.suffix == ".json")


def started_workers(process):
    """On a Mac, and from Python 3.14, it has one more child: multiprocessing's tracker, which has one thread."""
    return [child for child in psutil.Process(process.pid).children() if child.num_threads() > 1]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_study_and_its_workers(stop, refused):
    with running("-m", "snakelab", "study", "rewards", "--jobs", "2", "--out", "out") as process:
        workers = wait_until(lambda: len(found := started_workers(process)) >= 2 and found)
        assert "Another process is working" in refused(main, "study", "rewards", "--out", "out")
        for target in [*workers, process] if stop == signal.SIGINT else [process]:
            target.send_signal(stop)
        out, err = process.communicate(timeout=100)
    assert (process.returncode, "Traceback" in err) == (128 + stop, False)
    assert "the same command does the rest" in out
    wait_until(lambda: all(map(is_gone, workers)))


@pytest.mark.slow
def test_a_killed_worker_costs_only_its_own_job():
    with open_workers(2, None) as (submit, _, _):
        innocent, killed = submit(time.sleep, 2), submit(os._exit, 1)
        assert isinstance(killed.exception(), BrokenExecutor)
        assert innocent.result() is None
        assert [submit(abs, -n).result() for n in range(3)] == [0, 1, 2]


@contextlib.contextmanager
def dask(*arguments, **options):
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    Path("elsewhere").mkdir(exist_ok=True)
    with running("-m", "dask", *arguments, *local, cwd="elsewhere", stderr=None, **options) as process:
        yield process


@pytest.mark.slow
@pytest.mark.skipif(UNDER_WINE, reason="Dask waits for ever for Wine's clock to tick as coarsely as Windows' does")
def test_a_real_cluster_gives_the_same_result_refuses_other_code_and_may_die(
    finished_sweep, refused, undrawn, tmp_path
):
    from distributed import Client

    @contextlib.contextmanager
    def worker(project, number):
        with dask("worker", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0", path=project):
            with Client(address) as client:
                client.wait_for_workers(number, timeout=100)
            yield

    file = tmp_path / "scheduler.json"
    with dask("scheduler", "--port", "0", "--scheduler-file", file) as scheduler:
        about = wait_until(lambda: file.exists() and (text := file.read_text()).endswith("}") and text)
        address = json.loads(about)["address"]
        sweep = [*TWO_RUNS, "--cluster", address]
        assert "has no workers" in refused(main, *sweep)
        with worker(edited_copy(tmp_path / "other constants", GAMMA=0.1), 1):
            assert main([*sweep, "--out", "out"]) == 0
            assert results_in("out") == [run for run in finished_sweep if run["seed"] == "0"]

            Path("mine.py").write_text(STRAIGHT_ON)  # which the worker cannot see
            mine = ["study", "sweep", "--vary", "variant=mine.py", "--seeds", "1", "--games", "3", *BOARD]
            assert main([*mine, "--cluster", address, "--out", "mine"]) == 0
            assert [run["train_wall"] for run in results_in("mine")] == ["1"]

            other = edited_copy(tmp_path / "other code") / "DQN.py"
            other.write_bytes(other.read_bytes().replace(b"return 0", b"return -1"))
            with worker(other.parent, 2):
                assert "differs from the code here" in refused(main, *sweep)

            with running("-m", "snakelab", *sweep, "--seeds", "300", "--out", "cut") as study:
                assert any("Runs at a time" in line for line in study.stdout)
                scheduler.kill()
                _, err = study.communicate(timeout=60)
    assert (study.returncode, "Traceback" in err) == (2, False), err
    assert "The finished runs are saved" in err


def test_only_missing_changed_or_damaged_runs_are_done(planted, no_findings):
    def runs_done(*flags):
        planted.clear()
        assert main([*SWEEP, *flags]) == 0
        return len(planted)

    assert [runs_done(), runs_done(), runs_done("--seeds", "4"), runs_done("--dropout", "0")] == [6, 0, 2, 6]
    result = Path("studies/sweep/results", f"{planted[0].key}.json")
    result.write_text(result.read_text().replace('"best": 50', '"best": 60'))
    assert runs_done("--dropout", "0") == 1
    with pytest.raises(UserError, match="code differs"):
        job.run_job(job.Job(Settings(), code="edited"))


def test_a_study_says_why_before_it_trains_saved_runs_again(planted, no_findings, monkeypatch, capsys):
    def said_first(*flags):
        planted.clear()
        saved = snapshot("studies/sweep/results")
        assert main([*TWO_RUNS, "--variant", "mine.py", *flags]) == 0
        assert saved.items() <= snapshot("studies/sweep/results").items()
        return capsys.readouterr().out.partition("LEARNING_RATE")[0].partition(" Runs that")[0], len(planted)

    folder = Path("studies/sweep")
    changed = f"Changed since the last study in {folder}:"
    Path("mine.py").write_text(STRAIGHT_ON)
    assert said_first() == ("", 2)
    Path("mine.py").write_text(f"# a comment\n{STRAIGHT_ON}")
    assert said_first() == ("", 0)
    Path("mine.py").write_text(STRAIGHT_ON.replace("return 0", "return 1"))
    assert said_first() == (f"{changed} the code in the scripts or mine.py.", 2)
    assert said_first("--games", "5") == (f"{changed} GAMES.", 2)

    Path("start.keras").write_bytes((PROJECT / "weights" / "tuned.keras").read_bytes())
    assert main(["study", "rewards", "--seeds", "1", "--weights", "start.keras"]) == 0
    Path("start.keras").write_bytes((PROJECT / "weights" / "reference.keras").read_bytes())
    assert main(["study", "rewards", "--seeds", "1", "--weights", "start.keras"]) == 0
    assert "start.keras. Runs that this affects are trained again" in capsys.readouterr().out

    monkeypatch.setattr(job, "RESULTS_NUMBER", job.RESULTS_NUMBER + 1)
    monkeypatch.setattr(runner, "run_job", job._train_and_play)  # a worker would refuse a number changed after import
    reason, runs = said_first("--games", "5")
    assert (reason.startswith(f"Another release saved {folder}."), runs) == (True, 2)


@pytest.mark.slow
def test_an_edit_to_the_plumbing_leaves_a_runs_key_as_it_is(tmp_path):
    copy = edited_copy(tmp_path / "copy")
    for file in copy.glob("snake*/**/*.py"):
        file.write_bytes(file.read_bytes() + b"\nEDITED = True\n")
    program = "from snakelab.studies.job import Job, Settings; print(Job(Settings()).key)"
    assert python("-c", program, path=copy).stdout.strip() == job.Job(Settings()).key


def test_a_missing_package_is_named_before_any_work(refused, monkeypatch):
    for package, arguments in (("optuna", ["tune"]), ("statsmodels", SWEEP)):
        monkeypatch.setitem(sys.modules, package, None)
        assert f"needs the package {package}" in refused(main, *arguments)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_full_disk_costs_a_study_none_of_its_results(planted, capsys):
    with full_disk(room=5000):  # enough for a result, not for a figure
        assert main(SWEEP) == 2
    assert "No room on the disk" in capsys.readouterr().err
    assert main(SWEEP) == 0
    assert len(planted) == 6
    assert "gamma=0.5" in report("sweep")


@pytest.mark.slow
def test_a_damaged_study_is_refused_or_reads_the_same(planted, no_findings):
    def results():
        study = StudyFolder(folder, "sweep", [Settings()])
        with study.locked():
            return [study.result(task.key) for task in planted]

    folder = Path("studies/sweep")
    assert main(SWEEP) == 0
    files, expected = snapshot(folder), results()

    @given(st.sampled_from([folder / "study.json", folder / "results" / f"{planted[0].key}.json"]), damage())
    def check(path, damage):
        path.write_bytes(damage(files[path]))
        try:
            assert results() in (expected, [None, *expected[1:]])  # without a result, the run is done again
        except UserError as refusal:
            assert str(folder) in str(refusal)
        path.write_bytes(files[path])

    check()


def test_a_diverged_or_failing_run_does_not_sink_the_rest(planted, undrawn, monkeypatch):
    def trouble(task, pretend=job._train_and_play):
        place = task.settings.gamma, task.settings.seed
        tries.append(place)
        if place == (0.5, 0):
            raise DivergedError
        if place == (0.5, 1) or (place == (0.9, 0) and tries.count(place) == 1):
            raise BrokenExecutor("killed")
        return pretend(task)

    tries = []
    monkeypatch.setattr(job, "_train_and_play", trouble)
    assert main(SWEEP) == 1
    assert pd.read_csv("studies/sweep/runs.csv")["status"].tolist() == ["diverged", "failed", "ok", "ok", "ok", "ok"]
    assert tries.count((0.5, 1)) == runner._ATTEMPTS
    assert "the run diverged: gamma=0.5, seed 0" in report("sweep")
    assert "| gamma=0.5 (1 of 3 runs diverged) (1 of 3 runs failed) | 1 |" in report("sweep")


def test_a_setting_whose_runs_all_failed_keeps_its_row(scoring, undrawn):
    scoring(lambda s: 1 / (s.learning_rate - 0.001))
    assert main(["study", "learning-rate", "--seeds", "2"]) == 1
    assert report("learning-rate").count("| rate 0.001 (2 of 2 runs failed) |  |") == 2  # scores and endings
    assert "| 54 | 25.7 |\n| rate 0.0001 |" in report("learning-rate")
    assert pd.read_csv("studies/learning-rate/runs.csv")["train_wall"].isna().tolist()[1:4] == [False, True, True]


@pytest.mark.slow
def test_only_each_arms_best_agent_is_kept_and_a_lost_one_is_trained_again(scoring, planted, no_findings, capsys):
    def best_after(seeds):
        planted.clear()
        assert main([*SWEEP, "--seeds", seeds]) == 0
        return Path("studies/sweep/agents/gamma=0.5.keras").read_text(), len(planted)

    scoring(lambda s: s.gamma + (1, 2, 9, 3)[s.seed])
    assert [best_after("3"), best_after("4")] == [("gamma 0.5, seed 2", 6), ("gamma 0.5, seed 2", 2)]
    assert len(list(Path("studies/sweep").glob("*/*.keras"))) == 2 + 2
    assert best_after("2") == ("gamma 0.5, seed 1", 2)
    assert "so that run is trained again for: gamma=0.5; gamma=0.9." in capsys.readouterr().out
    for file in Path("studies/sweep/results").glob("*.keras"):
        file.write_text("damaged")
    assert best_after("2") == ("gamma 0.5, seed 1", 2)


@pytest.mark.slow
def test_an_error_in_an_edited_script_keeps_its_line_even_beside_a_latin_1_byte(tmp_path):
    script = edited_copy(tmp_path / "copy") / "DQN.py"
    comment = b"# caf\xe9\n" if sys.version_info < (3, 14) else b""  # from then on, Python itself refuses it
    text = script.read_bytes() + comment + b"DQNAgent.__init__ = lambda *_: 1 / 0\n"
    script.write_bytes(text)
    worker = script.parent / "snakelab" / "studies" / "job.py"  # which need not load TensorFlow for this
    worker.write_bytes(worker.read_bytes().replace(b"claim_process()", b"pass"))
    study = python("-m", "snakelab", "study", "sweep", "--vary", "gamma=1", "--seeds", "1", path=script.parent)
    assert (study.returncode, "Traceback" in study.stderr) == (2, False)
    assert f"division by zero, in DQN.py, line {len(text.splitlines())}." in study.stderr


@pytest.mark.slow
def test_planning_and_workers_leave_pandas_to_load_after_tensorflow():
    modules = "sys, snakelab.cli, snakelab.commands.study, snakelab.studies.workers"
    assert python("-c", f"import {modules}; print('pandas' in sys.modules)").stdout == "False\n"


def test_a_settings_file_may_be_written_by_hand(planted, no_findings, refused):
    Path("mine.json").write_text('{"dropout": 0.5}')
    assert main([*SWEEP, "--settings", "mine.json"]) == 0
    assert {task.settings.dropout for task in planted} == {0.5}
    Path("mine.json").write_text('{\n"dropout": 0.5,\n}')
    assert "line 2: JSON allows no comma" in refused(main, *SWEEP, "--settings", "mine.json")


def test_layers_can_be_varied_in_either_spelling():
    arms = sweep_arms(Settings(), range(1), read_vary(["Hidden-Layers=(64, 64),[8],4x2,8"]))
    assert [arm.settings.hidden_layers for arm in arms] == [(64, 64), (8,), (4, 2)]


@pytest.mark.slow
def test_another_design_in_the_same_folder_keeps_the_earlier_report(planted, no_findings):
    assert main(SWEEP) == main([*SWEEP, "--seeds", "4"]) == 0
    assert not Path("studies/sweep/earlier").exists()
    first = report("sweep")
    mine = [Path("studies/sweep", name) for name in ("essay.md", "settings.json", "agents/mine.keras")]
    for file in mine:
        file.write_text("mine")
    assert main([*SWEEP, "--dropout", "0"]) == 0
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert len(list(Path("studies/sweep/earlier").glob("*/agents/gamma=*.keras"))) == 2
    (kept,) = Path("studies/sweep/earlier").glob("*/report.md")
    assert kept.read_text("utf-8") == first != report("sweep")


@pytest.mark.slow
def test_a_study_can_start_from_an_agent_whose_name_stays_text(finished_run, in_threads, undrawn):
    Path("=SUM(1)$x").write_bytes((finished_run / "agent.keras").read_bytes())
    assert main(["study", "sweep", "--vary", "weights==SUM(1)$x", "--seeds", "1", "--games", "1", *BOARD]) == 0
    (run,) = pd.read_csv("studies/sweep/runs.csv").to_dict("records")
    assert (run["weights"], run["hidden_layers"], run["status"]) == ("'=SUM(1)$x", 8, "ok")
    assert load_agent("studies/sweep/agents/weights==SUM_1_x.keras").act(Settings().new_game(0)) in range(3)
    assert r"| weights==SUM(1)\$x |" in report("sweep")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sweep"], "--vary goes with sweep"),
        (["rewards", "--vary", "gamma=1"], "--vary goes with sweep"),
        (["sweep", "--vary", "seed=1,2"], "NAME is one of"),
        (["sweep", "--vary", "gamma=0.5,2"], "GAMMA"),
        (["sweep", "--vary", "replay_samples=1,000,2,000"], "1000, not 1,000"),
        (["sweep", "--vary", "gamma=1", "--vary", "GAMMA=0"], "twice"),
        (["sweep", "--seeds", "300", "--vary", "games=" + ",".join(map(str, range(1, 99)))], "limit of 10,000"),
        (["sweep", "--vary", "variant=none,nothing"], "no variant nothing"),
        (["sweep", "--vary", "variant=none", "--variant", "none"], "varies VARIANT itself"),
        (["learning-rate", "--learning-rate", "0.1"], "varies LEARNING_RATE itself"),
        (["factorial", "--weights", "reference"], "fixes OUTPUT_ACTIVATION"),
        (["sweep", "--vary", "hidden_layers=8", "--weights", "reference"], "fixes HIDDEN_LAYERS"),
        (["growing-board", "--grow-limit", "20"], "cannot grow"),
        (["rewards", "--seeds", "0"], "from 1 to 300"),
        (["rewards", "--settings", "nowhere.json"], "no file"),
        (["rewards", "--cluster", "somewhere"], "tcp://HOST:PORT"),
    ],
)
def test_a_mistake_is_refused_before_any_work(refused, arguments, cause):
    assert cause in refused(main, "study", *arguments)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("essay.txt", "mine", "not empty"),
        ("study.json", '{"format_version": 1, "study": "tune"}', "holds the study 'tune'"),
        ("study.json", '{"format_version": 9}', "format version 9"),
        ("study.json", "{", "damaged"),
    ],
)
def test_another_folder_is_left_alone(refused, name, content, cause):
    Path(name).write_text(content)
    assert cause in refused(main, "study", "rewards", "--out", ".")
    assert {path.name: text for path, text in snapshot(".").items() if text} == {name: content.encode()}
