import contextlib
import itertools
import json
import os
import signal
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SMALL, damage, edited_copy, full_disk, python, running, snapshot, wait_until

from snakeClass import Settings
from snakekit.console import UserError
from snakekit.learning.learner import DivergedError
from snakelab.agents import load_agent
from snakelab.cli import main
from snakelab.studies import command, designs, factorial, job, runner
from snakelab.studies.workers import open_workers

BOARD = ["--board-width", "6", "--board-height", "6"]
SWEEP = ["study", "sweep", "--vary", "gamma=0.5,0.9", "--seeds", "3", "--games", "12", *SMALL, *BOARD]


@contextlib.contextmanager
def thread_workers(jobs, cluster):
    with ThreadPoolExecutor(jobs) as executor:
        yield executor, jobs


@pytest.fixture
def in_threads(monkeypatch):
    """Run jobs in this process, which has TensorFlow loaded already."""
    monkeypatch.setattr(command, "open_workers", thread_workers)


@pytest.fixture
def planted(in_threads, monkeypatch):
    """Replace training by a known formula plus noise, and list the jobs that are run."""

    def pretend(task):
        jobs.append(task)
        s = task.settings
        linear, slow = s.output_activation == "linear", s.learning_rate < 0.0003
        mean = 10 + 12 * linear + 4 * (linear == slow) + np.random.default_rng(s.seed).normal()

        def greedy(side):
            endings = {"wall": 10, "self": 70, "starved": 20, "won": 0}
            return {"games": 100, "mean": mean * side / 20, "best": 50, "filled": 0.1, "endings": endings}

        result = {"status": "ok", "scores": [0, s.seed % 5, 9], "endings": ["wall"] * 3, "agent": "YQ=="}
        return result | {"greedy": greedy(s.board_width), "elsewhere": {str(n): greedy(n) for n in task.also_play_on}}

    jobs = []
    monkeypatch.setattr(job, "_train_and_play", pretend)
    return jobs


@pytest.fixture(scope="module")
def finished_sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "open_workers", thread_workers)
        assert main([*SWEEP, "--jobs", "1", "--out", str(folder)]) == 0
    return (folder / "runs.csv").read_text()


def report(name):
    return Path("studies", name, "report.md").read_text("utf-8")


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_studys_run_is_the_scripts_run(finished_run):
    result = job.run_job(job.Job(Settings.load(finished_run / "settings.json"), also_play_on=(5,), keep_agent=True))
    assert result["scores"] == pd.read_csv(finished_run / "scores.csv")["score"].tolist()
    assert result["greedy"]["games"] == result["elsewhere"]["5"]["games"] == 100
    games = (Settings.load(finished_run / "settings.json").new_game(f"greedy 7 {n}") for n in range(100))
    assert job.summarise(job.play_games(load_agent(finished_run), games)) == result["greedy"]


def test_a_killed_study_leaves_no_worker_and_resumes_to_the_same_result(finished_sweep, in_threads, capsys):
    out = Path("my studies", "蛇 1")
    with running("-m", "snakelab", *SWEEP, "--jobs", "2", "--out", out, env={"PYTHONIOENCODING": "ascii"}) as process:
        process.stdout.close()  # as `2>&1 | head` does
        process.stderr.close()
        wait_until(lambda: list(out.glob("results/*.json")))
        workers = psutil.Process(process.pid).children()
        process.kill()
    assert len(workers) >= 2
    wait_until(lambda: all(map(is_gone, workers)))
    saved = snapshot(out / "results")
    assert main([*SWEEP, "--out", str(out)]) == 0
    assert "saved already" in capsys.readouterr().out
    assert (out / "runs.csv").read_text() == finished_sweep
    assert all(path.read_bytes() == content for path, content in saved.items() if path.suffix == ".json")


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_study_and_its_workers(stop, refused):
    with running("-m", "snakelab", "study", "rewards", "--jobs", "2", "--out", "out") as process:
        workers = wait_until(lambda: len(found := psutil.Process(process.pid).children()) >= 3 and found)
        assert "Another process is working" in refused(main, "study", "rewards", "--out", "out")
        for target in [*workers, process] if stop == signal.SIGINT else [process]:
            target.send_signal(stop)
        out, err = process.communicate(timeout=100)
    assert (process.returncode, "Traceback" in err) == (128 + stop, False)
    assert "the same command does the rest" in out
    wait_until(lambda: all(map(is_gone, workers)))


def test_a_killed_worker_costs_only_its_own_job():
    with open_workers(2, None) as (executor, _):
        innocent, killed = executor.submit(time.sleep, 2), executor.submit(os._exit, 1)
        assert isinstance(killed.exception(), BrokenExecutor)
        assert innocent.result() is None
        assert [executor.submit(abs, -n).result() for n in range(3)] == [0, 1, 2]


def test_a_real_cluster_gives_the_same_result_and_refuses_other_code(finished_sweep, refused, tmp_path):
    from distributed import Client, LocalCluster

    def worker(**options):
        Path("elsewhere").mkdir(exist_ok=True)
        flags = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", "--memory-limit", "0"]
        flags += ["--dashboard-address", "127.0.0.1:0"]
        return running("-m", "dask", "worker", address, *flags, cwd="elsewhere", stderr=None, **options)

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        assert "has no workers" in refused(main, *SWEEP, "--cluster", address)
        with worker(path=edited_copy(tmp_path / "other constants", GAMMA=0.1)):
            client.wait_for_workers(1, timeout=100)
            assert main([*SWEEP, "--cluster", address, "--out", "out"]) == 0
            assert Path("out/runs.csv").read_text() == finished_sweep

            other = edited_copy(tmp_path / "other code")
            (other / "DQN.py").write_bytes((other / "DQN.py").read_bytes().replace(b"return 0", b"return -1"))
            with worker(path=other):
                client.wait_for_workers(2, timeout=100)
                assert "differs from the code here" in refused(main, *SWEEP, "--cluster", address)


def test_only_missing_changed_or_damaged_runs_are_done(planted, monkeypatch):
    monkeypatch.setattr(command.findings, "WRITERS", {"sweep": lambda report: None})

    def runs_done(*flags):
        planted.clear()
        assert main([*SWEEP, *flags]) == 0
        return len(planted)

    assert [runs_done(), runs_done(), runs_done("--seeds", "4"), runs_done("--dropout", "0")] == [6, 0, 2, 6]
    result = Path("studies/sweep/results", f"{planted[0].key}.json")
    result.write_text(result.read_text().replace('"best": 50', '"best": 60'))
    assert runs_done("--dropout", "0") == 1
    assert job.Job(Settings(), code="edited").key != job.Job(Settings()).key
    with pytest.raises(UserError, match="code differs"):
        job.run_job(job.Job(Settings(), code="edited"))


def test_a_full_disk_costs_a_study_none_of_its_results(planted, capsys):
    with full_disk(room=5000):  # enough for a result, not for a figure
        assert main(SWEEP) == 2
    assert "No room on the disk" in capsys.readouterr().err
    assert main(SWEEP) == 0
    assert len(planted) == 6
    assert "gamma=0.5" in report("sweep")


def test_a_damaged_study_is_refused_or_reads_the_same(planted):
    def results():
        with runner.study_folder(folder, "sweep"):
            reader = runner.Runner(folder, None, 0, None, None)
            return [reader._saved_result(task.key) for task in planted]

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


def test_a_diverged_or_failing_run_does_not_sink_the_rest(planted, monkeypatch):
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


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("learning-rate", "with rate 0.01. It is clearly ahead of rate 0.0001 (by 4.0"),
        ("rewards", "| 56 |\n| food 0, crash -20 | 4 | 0.0 ± 0.0 | 9.0 ± 0.0 | 9 | 3.5 ± 0.7 |"),
        ("board-size", "trained on 20×20 to 40×40 raises the score by 14."),
        ("growing-board", "Against the fixed 40x40 board, the best growing one, which grows at 20%, lowers the score"),
    ],
)
def test_a_reports_sentences_come_from_the_data(planted, name, sentence):
    assert main(["study", name, "--seeds", "4"]) == 0
    assert sentence in report(name)
    runs, summary = (pd.read_csv(f"studies/{name}/{file}.csv") for file in ("runs", "summary"))
    assert summary["greedy_mean"][0] == pytest.approx(runs["greedy_mean"][:4].mean(), rel=1e-4)
    assert len(runs) == 4 * len(summary) == len(planted)
    assert Path("studies", name, "curves.png").exists()


def test_layers_can_be_varied_in_either_spelling():
    assert designs.read_vary(["Hidden-Layers=(64, 64),[8],4x2"]) == {"hidden_layers": [(64, 64), (8,), (4, 2)]}


def test_another_design_in_the_same_folder_keeps_the_earlier_report(planted):
    assert main(SWEEP) == main([*SWEEP, "--seeds", "4"]) == 0
    assert not Path("studies/sweep/earlier").exists()
    first = report("sweep")
    assert main([*SWEEP, "--dropout", "0"]) == 0
    (kept,) = Path("studies/sweep/earlier").glob("*/report.md")
    assert kept.read_text("utf-8") == first != report("sweep")


def test_the_design_confounds_no_effect_with_another():
    design = np.array(designs.half_fraction())
    columns = np.array([*design.T, *(a * b for a, b in itertools.combinations(design.T, 2)), np.ones(32)])
    np.testing.assert_array_equal(columns @ columns.T, 32 * np.eye(22))


def test_the_factorial_recovers_planted_effects(planted):
    assert main(["study", "factorial"]) == 0
    runs = pd.read_csv("studies/factorial/runs.csv")
    assert runs["seed"][:97].is_unique
    fit = factorial.fit_effects(runs[runs["stage"] == "design"])
    (first, main_effect), (second, interaction), *others = fit.effects.items()
    assert (first, second) == ("output_activation", "learning_rate:output_activation")
    assert (main_effect.value, interaction.value) == pytest.approx((12, -4), abs=0.6)
    assert main_effect.margin == pytest.approx(2 * 2 / 96**0.5, abs=0.1)
    assert all(abs(effect.value) < 0.7 for _, effect in others)
    assert (fit.best["output_activation"], fit.best["learning_rate"]) == ("linear", 0.0001)
    assert "The strongest factor is output_activation, from softmax to linear" in report("factorial")
    assert "a difference of 12.0" in report("factorial")


def test_the_search_closes_in_on_a_planted_peak_and_is_not_fooled_by_a_lucky_run(planted, monkeypatch):
    def truth(gamma):
        return 50 - 100 * abs(gamma - 0.6)

    def peaked(task, pretend=job._train_and_play):
        result = pretend(task)
        result["greedy"]["mean"] = truth(task.settings.gamma) + 100 * (task.settings.seed == 0)
        return result

    monkeypatch.setattr(job, "_train_and_play", peaked)
    assert main(["tune", "--trials", "40", "--seeds", "3"]) == 0
    trials = pd.read_csv("studies/tune/runs.csv").query("stage == 'search'")
    truths = trials["gamma"].map(truth)
    assert truth(Settings.load(Path("studies/tune/settings.json")).gamma) == truths.max() > truths[0] + 5
    assert truths[20:].mean() > 38  # blind draws average about 26


def test_the_search_is_the_same_whatever_the_jobs_and_its_lines_can_be_pasted(planted, capsys, tmp_path):
    flags = ["tune", "--trials", "14", "--seeds", "3"]
    assert main([*flags, "--jobs", "1", "--out", "one"]) == main([*flags, "--jobs", "3", "--out", "three"]) == 0
    assert Path("one/runs.csv").read_text() == Path("three/runs.csv").read_text()
    winner = Settings.load(Path("one/settings.json"))
    seeds = pd.read_csv("one/runs.csv").groupby("stage")["seed"].agg(set)
    assert not any(a & b for a, b in itertools.combinations(seeds, 2))

    lines = dict(line.split(" = ") for line in capsys.readouterr().out.splitlines() if " = " in line)
    program = "import json, snakeClass; print(json.dumps(snakeClass.Settings(display=False, speed=0).values()))"
    assert Settings(**json.loads(python("-c", program, path=edited_copy(tmp_path / "copy", **lines)).stdout)) == winner

    assert main(["study", "sweep", "--vary", "games=5", "--seeds", "1", "--settings", "one/settings.json"]) == 0
    assert planted[-1].settings == winner.but(games=5, seed=0)


def test_a_study_can_start_from_an_agent_whose_name_stays_text(finished_run, in_threads):
    Path("=SUM(1)|x").write_bytes((finished_run / "agent.keras").read_bytes())
    assert main(["study", "sweep", "--vary", "weights==SUM(1)|x", "--seeds", "1", "--games", "1", *BOARD]) == 0
    (run,) = pd.read_csv("studies/sweep/runs.csv").to_dict("records")
    assert (run["weights"], run["hidden_layers"], run["status"]) == ("'=SUM(1)|x", 8, "ok")
    assert r"| weights==SUM(1)\|x |" in report("sweep")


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
