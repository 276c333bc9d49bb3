"""Is this file still as it was handed out, by this release or by an earlier one?"""

import ast
import functools
import hashlib
import threading
import warnings
from pathlib import Path

from snakekit.system.console import UserError
from snakelab.course.entries import File

# The `code_digest` of each exercise and of player.py, in every form that was ever handed out. Rewording changes
# none. After a change to a blank's code, a test asks for its new digest here; the old one stays.
HANDED_OUT = {
    "01_state.py": ["579a1731fe"],
    "02_reward.py": ["5053a77200"],
    "03_exploration.py": ["06999aee6e", "d40570b012"],
    "04_q_table.py": ["0ec2340c97", "1e5963c2a0", "a756d8981b"],
    "05_sarsa.py": ["56a909c917", "1e5065e231", "890258f738", "d8ae1ab25d", "aa5878c543"],
    "06_replay.py": ["1fae215097", "850c73a334", "b303d88321", "8da9d27831"],
    "07_dqn.py": ["74e5c8ed63"],
    "08_double_dqn.py": ["e438d807dc", "8a1b02070d", "6940b7ef3d"],
    "09_find_the_bug.py": ["bbd4d092fe"],
    "10_value_iteration.py": ["73dac8b2b9", "7e53c521ce", "87e73c7d0c", "ef693848a2", "70d12e7c41", "94c1ba8fe7"],
    "11_features.py": ["41acfc0ea0", "12f4a575f5"],
    "12_reinforce.py": ["72fe6f7519"],
    "player.py": ["b72cc3d35d"],
}
_LARGEST_BLANK = 100_000  # bytes; ten times the longest, so that no huge file is parsed
_PARSING = threading.Lock()  # warnings' filters belong to the whole process


@functools.lru_cache  # each read of a file in a large download opens that again
def is_untouched(file: File, blank: Path) -> bool:
    """Whether its code is that of the blank, today or earlier. This runs nothing."""
    try:
        content = file.read()
    except UserError:
        return False
    known = [code_digest(blank.read_bytes()), *HANDED_OUT.get(blank.name, ())]
    return len(content) <= _LARGEST_BLANK and code_digest(content) in known


@functools.lru_cache
def code_digest(content: bytes) -> str:
    """The same for files that differ only in comments, docstrings, types or layout. Empty if it is not Python."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            code = _plain(ast.parse(content))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    return hashlib.sha256(ascii(code).encode()).hexdigest()[:10]


def _plain(node: object) -> object:
    """The tree as lists. Unlike `ast.dump`, this leaves out the empty fields that each new Python adds."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, value) for name, value in ast.iter_fields(node) if name not in ("annotation", "returns")]
    return [type(node).__name__, *([name, _plain(value)] for name, value in fields if value not in (None, []))]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
