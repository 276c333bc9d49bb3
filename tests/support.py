import contextlib
import csv
import ctypes
import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from snakekit.storage.agent_files import read_network
from snakekit.system.console import UserError

PROJECT = Path(__file__).resolve().parent.parent
DATA = PROJECT / "tests" / "data"
POSITIONS = [json.loads(line) for line in (DATA / "positions.jsonl").read_text().splitlines()]
UNDER_WINE = os.name == "nt" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")

# One small network for most tests, so that each process compiles it once.
SMALL = ["--hidden-layers", "8", "--replay-samples", "50"]
TINY = [*SMALL, "--board-width", "6", "--board-height", "6", "--seed", "7", "--no-display"]
BOARD = ["--board-width", "6", "--board-height", "6"]
SWEEP = ["study", "sweep", "--vary", "gamma=0.5,0.9", "--seeds", "3", "--games", "12", *SMALL, *BOARD]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def start(*arguments, path=PROJECT, env=(), **options):
    """Start Python in a real process, with the project importable."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    environment = {**os.environ, "PYTHONPATH": str(path), **dict(env)}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options)


def python(*arguments, **options):
    with running(*arguments, **options) as process:
        out, err = process.communicate(timeout=200)
    return subprocess.CompletedProcess(arguments, process.returncode, out, err)


@contextlib.contextmanager
def running(*arguments, **options):
    with start(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def edited_copy(folder, **constants):
    """The project in `folder`, with constants edited as a student would."""
    for package in ("snakekit", "snakelab", "weights"):
        shutil.copytree(PROJECT / package, folder / package)
    for script in ("snakeClass.py", "DQN.py"):
        text = (PROJECT / script).read_text("utf-8")
        for name, typed in constants.items():
            text = re.sub(rf"^{name} = [^#]*", f"{name} = {typed}  ", text, flags=re.MULTILINE)
        (folder / script).write_text(text, "utf-8")
    return folder


def report(study):
    return Path("studies", study, "report.md").read_text("utf-8")


def results_in(study_folder):
    """The rows of runs.csv, less the one column that differs from one command to the next."""
    rows = csv.DictReader(Path(study_folder, "runs.csv").read_text("utf-8").splitlines())
    return [row | {"cpu_seconds": None} for row in rows]


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rewrite_about(agent, new_file, **changes):
    """A copy of an agent file that says something else about itself."""
    with zipfile.ZipFile(agent) as old, zipfile.ZipFile(new_file, "w") as new:
        about = json.dumps(json.loads(old.read("snake.json")) | changes)
        for name in old.namelist():
            new.writestr(name, about if name == "snake.json" else old.read(name))


def assert_same_agent(folder, other):
    for ours, theirs in zip(*(read_network(Path(run, "agent.keras")).weights for run in (folder, other)), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@contextlib.contextmanager
def full_disk(room):
    """Writing a file of more than `room` bytes fails."""

    def fsync(descriptor):
        if os.fstat(descriptor).st_size > room:
            raise OSError(errno.ENOSPC, "No space left on device")

    with mock.patch.object(os, "fsync", fsync):
        yield


def random_weights(sizes, seed=0):
    random = np.random.default_rng(seed)
    shapes = [shape for pair in zip(sizes, sizes[1:], strict=False) for shape in (pair, pair[1:])]  # noqa: RUF007
    return [random.normal(size=shape).astype(np.float32) for shape in shapes]


def write_keras_2(path, weights, first_number=1, config=None):
    """A file laid out as Keras 2 did it: weights only, or with `config` a whole model."""
    with h5py.File(path, "w") as file:
        root = file
        if config:
            file.attrs["model_config"] = json.dumps(config)
            root = file.create_group("model_weights")
        names = []
        for number, pair in enumerate(zip(weights[::2], weights[1::2], strict=True), first_number):
            name = f"dense_{number}"
            parts = [f"{name}/kernel:0", f"{name}/bias:0"]
            group = root.create_group(name)
            group.attrs["weight_names"] = np.array(parts, "S")
            for part, array in zip(parts, pair, strict=True):
                group[part] = array
            root.create_group(f"dropout_{number}").attrs["weight_names"] = []
            names += [name, f"dropout_{number}"]
        root.attrs["layer_names"] = np.array(names, "S")
    return Path(path)


@st.composite
def damage(draw):
    """A function that cuts a file's bytes short, or overwrites or removes a few of them."""
    kind = draw(st.sampled_from(["cut", "overwrite", "remove"]))
    share = draw(st.integers(0, 9999)) / 10_000
    noise = draw(st.binary(min_size=1, max_size=8))

    def apply(content):
        at = int(share * len(content))
        middle = noise if kind == "overwrite" else b""
        return content[:at] if kind == "cut" else content[:at] + middle + content[at + len(noise) :]

    return apply


def assert_refused_or_reads_the_same(opened, whole, copy, name, damage):
    """Damage one file in the copy of a folder. `opened` reads a folder into something that can be compared."""
    (copy / name).write_bytes(damage((whole / name).read_bytes()))
    try:
        content = opened(copy)
    except UserError as refusal:
        assert str(copy) in str(refusal)
    else:
        assert content == opened(whole)


def heed_signals():
    """A child inherits an ignored signal, as SIGHUP is under nohup, and SIGINT in the background."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


WITH_SIGNALS = {} if os.name == "nt" else {"preexec_fn": heed_signals}
