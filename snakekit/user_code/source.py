"""The user's code as files: which ones it is in, and a run's copy of them."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

Files = Mapping[str, bytes]  # by a relative path, written with /

CODE_FOLDER = "code"  # a run folder's copy
PROJECT = Path(__file__).resolve().parents[2]  # where the two scripts are
_OURS = ("snakekit", "snakelab", "snakeClass")


def own_files(start: Path, roots: Mapping[Path, str]) -> dict[str, bytes]:
    """A file and all that it imports from these folders. Each folder has a prefix for the names of its files."""
    found: dict[str, bytes] = {}

    def add(path: Path, root: Path) -> None:
        relative = path.relative_to(root)
        name = roots[root] + relative.as_posix()
        if name in found:
            return
        found[name] = path.read_bytes()
        for module in _imports(found[name], package=relative.parts[:-1]):
            for folder in roots:
                if file := _own_file_of(module, folder):
                    add(file, folder)
                    break

    add(start, start.parent)
    return found


def _own_file_of(module: tuple[str, ...], folder: Path) -> Path | None:
    """None for a library's module, and for the project's own packages."""
    is_installed = folder.name in ("site-packages", "dist-packages")
    may_be_own = module[0] in ("DQN", "variants") if is_installed else module[0] not in _OURS
    for file in (folder.joinpath(*module).with_suffix(".py"), folder.joinpath(*module, "__init__.py")):
        if may_be_own and file.is_file():
            return file
    return None


def _imports(content: bytes, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Each imported name that may be a module, and the packages above it, as the parts between the dots."""
    for node in ast.walk(_tree_of(content)):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        start: list[str] = []
        if isinstance(node, ast.ImportFrom):
            start += package[: len(package) + 1 - node.level] if node.level else ()
            start += node.module.split(".") if node.module else ()
        for alias in node.names:
            parts = (*start, *alias.name.split("."))
            for length in range(1, len(parts) + 1):
                yield parts[:length]


def parsed(content: bytes | str) -> ast.Module:
    """The syntax tree, without docstrings."""
    tree = _tree_of(content)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return tree


def _tree_of(content: bytes | str) -> ast.Module:
    """What is no Python counts as one long text: importing it tells where the fault is."""
    try:
        return ast.parse(content)
    except (SyntaxError, ValueError):
        return ast.Module([ast.Expr(ast.Constant(content))], [])


def script_among(files: Files) -> str | None:
    """The name of snakeClass.py, or of the copy under another name that a student has trained with."""
    if "snakeClass.py" in files:
        return "snakeClass.py"
    for name, content in files.items():
        defined = {getattr(node, "name", None) for node in parsed(content).body}
        if {"Settings", "train"} <= defined:
            return name
    return None


def read_copy(folder: Path) -> dict[str, bytes]:
    """The code in a run folder, or nothing if it has none."""
    code = folder / CODE_FOLDER
    files = [file for file in code.rglob("*.py") if not file.name.startswith(".")]
    return {file.relative_to(code).as_posix(): file.read_bytes() for file in files}


def write_copy(folder: Path, files: Files) -> None:
    """Afterwards the run folder's code is just these files. One that is there already is not written again."""
    saved = read_copy(folder)
    for name in saved.keys() - files.keys():
        (folder / CODE_FOLDER / name).unlink()
    for name, content in files.items() - saved.items():
        file = folder / CODE_FOLDER / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
