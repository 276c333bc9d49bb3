"""Only the student's own work counts against the time limit, and every end is told for what it is."""

import os
import sys
from pathlib import Path

import psutil
import pytest
from support import running, wait_until

from snakelab.checks import process

pytestmark = pytest.mark.slow


def outcome(code, folder="work", seconds=0.5):
    Path(folder).mkdir(exist_ok=True)
    file = Path(folder, "mine.py").resolve()
    file.write_text(code)
    return process.run_apart(run_to_the_end, file, seconds=seconds, is_quiet=True)


def run_to_the_end(file):
    sys.path.insert(0, str(file.parent))
    exec(compile(file.read_text(), file, "exec"), {})
    return []


def test_sleeping_and_loading_a_library_do_not_count():
    library = Path("work/site-packages")
    library.mkdir(parents=True)
    (library / "slow.py").write_text(
        "import time\nend = time.process_time() + 1.5\nwhile time.process_time() < end: pass"
    )
    assert outcome(f"import sys, time\nsys.path.append({str(library.resolve())!r})\nimport slow\ntime.sleep(0.2)") == []


@pytest.mark.parametrize(
    "code", ["\nwhile True: pass", "import time\ntime.sleep(99)", "import ctypes\nctypes.string_at(0)"]
)
def test_a_hang_or_a_crash_is_shown_at_its_line_whatever_the_folder_is_called(code):
    (found,) = outcome(code, folder="Übung 蛇")
    assert (found.status, "mine.py line 2" in found.message) == ("error", True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal that kills")
@pytest.mark.parametrize("code", ["import os; os.kill(os.getpid(), 9)", "raise MemoryError"])
def test_a_kill_or_a_lack_of_memory_is_no_fault_of_the_code(code):
    assert [finding.kind for finding in outcome(code)] == ["cut short"]


def test_the_process_ends_with_its_parent():
    code = "import time; from snakelab.checks.process import *; run_apart(time.sleep, 99, seconds=99, is_quiet=True)"
    with running("-c", code) as parent:
        (child,) = wait_until(psutil.Process(parent.pid).children)
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, seconds=30)


def test_a_memory_eater_is_stopped_at_the_limit_and_is_told_so(monkeypatch):
    monkeypatch.setattr(process, "MEMORY_LIMIT", 400_000_000)
    (found,) = outcome("import time\nkept = b'x' * 500_000_000\ntime.sleep(99)", seconds=60)
    assert (found.kind, "more than 0.4 GB of memory" in found.message) == ("cut short", True)


def test_ending_the_process_is_shown_at_its_line():
    (found,) = outcome("import os\nos._exit(3)")
    assert found.kind == "process ended"
    assert "mine.py line 2" in found.message
    assert "exit code 3" in found.message


def test_a_crash_in_machine_code_is_not_put_down_to_the_code_that_was_running():
    (found,) = outcome("import ctypes\nctypes.string_at(0)")
    assert (found.kind, "Python itself crashed" in found.message) == ("cut short", True)


def test_no_garbage_is_collected_while_the_clock_walks_the_frames_of_the_code():
    """Python 3.11 can crash then, if the code returns from one of them meanwhile."""
    code = """
import gc, sys, threading, time

callers = []

def note(*_):
    if threading.current_thread() is not threading.main_thread():
        callers.append(sys._getframe(1).f_code.co_name)

def descend(depth):
    return descend(depth - 1) if depth else time.sleep(0.3)

gc.callbacks.append(note)
gc.set_threshold(10)
while len(callers) < 20:
    descend(200)
assert "walk_stack" not in callers
"""
    assert outcome(code, seconds=60) == []
