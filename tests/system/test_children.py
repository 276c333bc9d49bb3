"""The supervisor, with real processes. Windows and macOS are only imitated here, where a test says so."""

import ctypes
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path
from unittest import mock

import psutil
import pytest
from support import PROJECT, python, running, wait_until

from snakekit.system import child, children
from snakekit.system.children import Child
from snakekit.system.scratch import scratch_folder
from snakekit.system.threads import side_by_side
from snakekit.system.windows_jobs import end_descendants_with_this_process

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

MEGABYTE = 10**6
EATER = "import time; kept = b'x' * 400_000_000; time.sleep(99)"
GRANDCHILD = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']).pid"


def running_code(code, **options):
    """A child that runs the code, and tells the parent whatever that gives to `tell`."""
    prelude = "import os, subprocess, sys, time\nfrom snakekit.system.child import *\n"
    return Child(eval, "exec(code, {}) or ()", {"code": prelude + code}, **options)


def answers_of(code, **options):
    with running_code(code, **options) as process:
        return list(process.answers())


def is_gone(number):
    try:
        return psutil.Process(number).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_large_messages_pass_both_ways_and_prints_do_not_disturb_them():
    with running_code("print('noise'); os.write(1, b'more'); tell(received() * 2)") as process:
        process.send(b"\r\n\x1a" * MEGABYTE)
        assert list(process.answers()) == [b"\r\n\x1a" * 2 * MEGABYTE, child.Ending("returned")]


def test_sending_does_not_wait_for_a_child_that_never_reads():
    with running_code("time.sleep(999)") as process:
        process.send(bytes(MEGABYTE))
    assert next(process.answers()).cause == "killed"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "raised"),
        ("os._exit(1)", "exited"),
        ("import ctypes; ctypes.CFUNCTYPE(None)(1)() if os.name == 'posix' else os.abort()", "crashed"),
        ("end_if_stuck_for(1e12); end_if_stuck_for(0.1); sum(range(10**12))", "stuck"),
        ("import psutil; psutil.Process().kill()", "killed"),
    ],
)
def test_each_ending_is_told_apart_and_leaves_no_grandchild(code, cause):
    grandchild, ending = answers_of(f"tell({GRANDCHILD})\n{code}")
    assert ending.cause == cause
    wait_until(lambda: is_gone(grandchild), seconds=30)


@pytest.mark.parametrize("code", [EATER, f"subprocess.run([sys.executable, '-c', {EATER!r}])"])
def test_a_memory_eater_is_stopped_even_in_a_grandchild_and_its_neighbour_goes_on(code):
    """In a virtual environment on Windows, the real Python is such a grandchild."""
    with running_code("tell(received())", memory_limit=300 * MEGABYTE) as neighbour:
        assert answers_of(code, memory_limit=300 * MEGABYTE) == [child.Ending("memory")]
        neighbour.send("well")
        assert next(neighbour.answers()) == "well"


def test_threads_are_limited_before_numpy_loads_whatever_the_parent_has(monkeypatch):
    names = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")] + ["VECLIB_MAXIMUM_THREADS"]
    for name in names:
        monkeypatch.setenv(name, "7")
    with running_code("import numpy; tell(os.getpid()); received()") as process:
        real = psutil.Process(next(process.answers()))
        at_its_start = real.environ()
        assert [at_its_start[name] for name in names] == ["1"] * len(names)
        assert sys.platform != "linux" or real.num_threads() == 2  # the main one, and the heartbeat
    assert answers_of("tell(os.environ['OMP_NUM_THREADS'])", one_thread=False)[0] == "7"


@pytest.mark.parametrize("stop", ["kill", pytest.param("Ctrl-C", marks=posix_only)])
def test_a_parent_that_is_stopped_leaves_no_child_and_no_grandchild(stop):
    code = f"""
from test_children import *
from snakekit.system.console import command
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests that run in the background inherit an ignored one
def work(_):
    with scratch_folder() as folder, running_code("tell((os.getpid(), {GRANDCHILD})); time.sleep(99)") as process:
        print(*next(process.answers()), folder, flush=True)
        list(process.answers())
sys.exit(command(lambda: list(side_by_side(work, [1], 1)))())
"""
    path = os.pathsep.join(map(str, [PROJECT, PROJECT / "tests", Path(__file__).parent]))
    with running("-c", code, path=path, env={"TMPDIR": str(Path.cwd())}) as parent:
        *family, folder = parent.stdout.readline().strip().split(maxsplit=2)
        assert len(family) == 2
        if stop == "Ctrl-C":
            parent.send_signal(signal.SIGINT)
            assert (parent.wait(60), parent.stderr.read(), Path(folder).exists()) == (130, "", False)
    wait_until(lambda: all(is_gone(int(number)) for number in family), seconds=30)


@posix_only
def test_imitated_windows_has_a_new_group_and_kills_the_real_python_behind_a_launcher(monkeypatch):
    def popen(command, creationflags, start_new_session, real=subprocess.Popen, **options):
        flags.append(creationflags)
        launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
        return real([*launcher, *command], start_new_session=True, **options)

    flags = []
    monkeypatch.setattr(children, "sys", mock.Mock(platform="win32", executable=sys.executable, path=sys.path))
    monkeypatch.setattr(subprocess, "Popen", popen)
    with running_code("tell(os.getpid()); sum(range(10**12))") as process:
        real_python = next(process.answers())
    assert flags == [0x200]
    wait_until(lambda: is_gone(real_python), seconds=30)


def test_imitated_windows_takes_a_positive_exit_code_for_a_kill(monkeypatch):
    (exited,) = answers_of("os._exit(1)")
    monkeypatch.setattr(child, "sys", mock.Mock(platform="win32"))
    assert child.ending_from("", 1).cause == "killed"
    assert child.ending_from(exited.trace, 1).cause == "exited"
    assert child.ending_from("Windows fatal exception: access violation", 0xC0000005).cause == "crashed"


def test_imitated_windows_puts_the_child_in_a_job_that_dies_with_it(monkeypatch):
    kernel = mock.Mock(**{"CreateJobObjectW.return_value": 77})
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: kernel, raising=False)
    end_descendants_with_this_process()
    job, kind, limits, size = kernel.SetInformationJobObject.call_args.args
    assert (job.value, kind, size, struct.unpack_from("<I", limits, 16)) == (77, 9, 144, (0x2000,))
    assert kernel.AssignProcessToJobObject.call_args.args[0] is job


def test_imitated_windows_can_interrupt_every_wait_for_threads(monkeypatch):
    def wait(condition, timeout=None, real=threading.Condition.wait):
        if "next" in [step.name for step in traceback.extract_stack()]:
            timeouts.append(timeout)
        return real(condition, timeout)

    timeouts = []
    monkeypatch.setattr(threading.Condition, "wait", wait)
    assert list(side_by_side(lambda seconds: time.sleep(seconds) or seconds, [0.5, 0], 2)) == [0.5, 0]
    assert timeouts
    assert all(timeout and timeout < 1 for timeout in timeouts)


def test_a_scratch_folder_goes_but_one_in_use_on_imitated_windows_is_no_error(monkeypatch):
    with scratch_folder() as folder:
        (folder / "file").touch()
    assert not folder.exists()
    with monkeypatch.context() as patch, scratch_folder() as folder:
        (folder / "in use").mkdir()
        (folder / "file").touch()
        patch.setattr(os, "rmdir", mock.Mock(side_effect=PermissionError(13, "used by another process")))
    assert [entry.name for entry in folder.iterdir()] == ["in use"]
    shutil.rmtree(folder)


def test_imitated_homebrew_keeps_the_standard_library_out_of_the_users_lines():
    code = """
import sysconfig, json
sysconfig.get_path = lambda *_, **__: "/opt/homebrew/opt/python@3.13/lib"
from snakekit.user_code.places import users_lines
trace = f'File "/course/mine.py", line 1, in act\\nFile "{json.decoder.__file__}", line 2, in decode'
print([line.function for line in users_lines(trace)])
"""
    assert python("-c", code).stdout == "['act']\n"
