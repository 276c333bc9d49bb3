"""What of the user's code can change a training, so that an edit to anything else is never reported as a change.

Left out are comments, docstrings, the settings' constants, and all that only decides how things look.
"""

import ast
import hashlib
from collections.abc import Collection, Iterable, Iterator

from snakekit.settings.source_lines import constant_in
from snakekit.user_code.source import Files, parsed, script_among

_LOOKS = {"draw", "plot_scores"}  # in the script
_LOOKS_OF_A_GAME = "things_to_draw"


def meaning(files: Files, settings: Collection[str]) -> dict[str, str]:
    """The code of each function, by a name to show, such as "Game.step in snakeClass.py".

    A setting's constant counts only if the code reads it directly, since a run has its own values.
    """
    trees = _without_looks(files)
    ignored = {name.upper() for name in settings} - _constants_read_by(trees.values())
    parts: dict[str, str] = {}
    for file, tree in trees.items():
        statements = [statement for statement in tree.body if constant_in(statement) not in ignored]
        for name, code in _named_parts(statements, scope=""):
            label = f"{name} in {file}"
            parts[label] = parts.get(label, "") + code + "\n"
    return parts


def fingerprint(files: Files, settings: Collection[str]) -> str:
    """A digest that two sets of files share if their `meaning` is the same."""
    return hashlib.sha256(repr(sorted(meaning(files, settings).items())).encode()).hexdigest()


def constants_read(files: Files) -> set[str]:
    """The names that code reads itself, and not only to give a setting or a keyword argument its default."""
    return _constants_read_by(map(parsed, files.values()))


def _constants_read_by(trees: Iterable[ast.Module]) -> set[str]:
    return {name for tree in trees for name in _names_read(tree) if name.isupper()}


def _names_read(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        yield node.id if isinstance(node, ast.Name) else node.attr
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setting"):
        return
    defaults = getattr(node, "kw_defaults", ())
    for child in ast.iter_child_nodes(node):
        if child not in defaults:
            yield from _names_read(child)


def _named_parts(statements: list[ast.stmt], scope: str) -> Iterator[tuple[str, str]]:
    """Each statement's code, under the name of its function, its constant or the class that it is in."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            name = f"{scope}.{statement.name}" if scope else statement.name
        else:
            name = scope or constant_in(statement) or "the top level"
        if isinstance(statement, ast.ClassDef):
            yield from _named_parts(statement.body, scope=name)
            statement.body = []  # its own part is its first line
        yield name, ast.unparse(statement)


def _without_looks(files: Files) -> dict[str, ast.Module]:
    """The files' trees, less the drawing and the plot, and less the colours, helpers and imports of only those.

    What the training itself calls stays, as when walls come from `things_to_draw`, or a state from `draw`.
    """
    script = script_among(files)
    trees = {name: parsed(content) for name, content in files.items()}
    for tree in trees.values():
        _drop_things_to_draw(tree)
    _drop_unused(trees, script)
    attributes = {node.attr for tree in trees.values() for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    if _LOOKS_OF_A_GAME in attributes:
        trees = {name: parsed(content) for name, content in files.items()}
        _drop_unused(trees, script)
    return trees


def _drop_things_to_draw(tree: ast.Module) -> None:
    for kind in tree.body:
        if isinstance(kind, ast.ClassDef):
            kind.body = [member for member in kind.body if getattr(member, "name", None) != _LOOKS_OF_A_GAME]


def _drop_unused(trees: dict[str, ast.Module], script: str | None) -> None:
    """Take out the script's definitions that none of its other code, and no other file, leads to."""
    if not script:
        return
    statements = trees[script].body
    used = [statement for statement in statements if not _names_defined(statement)]
    mentioned = {"Settings", "train"}
    for node in [*used, *(tree for name, tree in trees.items() if name != script)]:
        mentioned |= _names_mentioned(node)
    while more := [each for each in statements if each not in used and _names_defined(each) & mentioned]:
        used += more
        for statement in more:
            mentioned |= _names_mentioned(statement)
    trees[script].body = [statement for statement in statements if statement in used]


def _names_defined(statement: ast.stmt) -> set[str]:
    """Empty for a statement that may do more than to define a name."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases} - {"*"}
    constant = constant_in(statement)
    return {constant} if constant else set()


def _names_mentioned(code: ast.AST) -> set[str]:
    """Those that may be the script's own: bare names, and what is taken from `snakeClass`, by whatever name."""
    imports = [node for node in ast.walk(code) if isinstance(node, ast.alias) and node.name == "snakeClass"]
    script_names = {alias.asname or alias.name for alias in imports}
    names = set()
    for node in ast.walk(code):
        match node:
            case ast.Name(id=name):
                names.add(name)
            case ast.Attribute(value=ast.Name(id=module), attr=name) if module in script_names:
                names.add(name)
            case ast.ImportFrom(module="snakeClass", names=aliases):
                names.update(alias.name for alias in aliases)
    only_hands_them_on = getattr(code, "name", None) == "main"
    return names - _LOOKS if only_hands_them_on else names
