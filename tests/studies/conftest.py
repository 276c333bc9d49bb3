import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import SWEEP, results_in

from snakelab.cli import main
from snakelab.studies import findings, job
from snakelab.studies.workers import Workers


@contextlib.contextmanager
def thread_workers(jobs, cluster):
    with ThreadPoolExecutor(jobs or 2) as executor:
        yield Workers(executor.submit, jobs or 2)


@pytest.fixture
def in_threads(monkeypatch):
    """Run jobs in this process, which has TensorFlow loaded already."""
    monkeypatch.setattr("snakelab.commands.study.open_workers", thread_workers)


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

        result = {"status": "ok", "scores": [0, s.seed % 5, 9], "endings": ["wall"] * 3, "seconds": 2 + s.seed}
        result["agent_file"] = f"gamma {s.gamma}, seed {s.seed}".encode() if task.keep_agent else b""
        return result | {"greedy": greedy(s.board_width), "elsewhere": {str(n): greedy(n) for n in task.also_play_on}}

    jobs = []
    monkeypatch.setattr(job, "_train_and_play", pretend)
    return jobs


@pytest.fixture
def undrawn(monkeypatch):
    """Build figures, but skip their rendering, which takes most of a planted study's time."""
    monkeypatch.setattr(Figure, "savefig", lambda figure, *arguments, **options: None)


@pytest.fixture
def no_findings(monkeypatch):
    """Leave a report with only its tables of runs and its method."""
    monkeypatch.setattr(findings, "WRITERS", dict.fromkeys(findings.WRITERS, lambda report: None))


@pytest.fixture(scope="module")
def finished_sweep(tmp_path_factory):
    """The rows of a real sweep, done one run at a time."""
    folder = tmp_path_factory.mktemp("sweep")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("snakelab.commands.study.open_workers", thread_workers)
        patch.setattr(Figure, "savefig", lambda figure, *arguments, **options: None)
        assert main([*SWEEP, "--jobs", "1", "--out", str(folder)]) == 0
    return results_in(folder)


@pytest.fixture
def scoring(planted, monkeypatch):
    """Plant an evaluation mean of one's own, as a function of the settings."""

    def plant(formula, pretend=job._train_and_play):
        def play(task):
            result = pretend(task)
            result["greedy"]["mean"] = formula(task.settings)
            return result

        monkeypatch.setattr(job, "_train_and_play", play)

    return plant
