import ast
import graphlib
import re

from support import PROJECT

LAYERS = ["snakekit", "DQN", "snakeClass", "variants", "exercises", "snakelab"]
FILES = [file for layer in LAYERS for file in [*PROJECT.glob(f"{layer}/**/*.py"), *PROJECT.glob(f"{layer}.py")]]
TREES = {
    ".".join(file.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(file.read_bytes())
    for file in FILES
}


def imported_by(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield name if (name := f"{node.module}.{alias.name}") in TREES else node.module


def test_imports_only_point_down_and_form_no_circle():
    graph = {module: set(imported_by(module)) & TREES.keys() for module in TREES}
    for module, imports in graph.items():
        heights = [LAYERS.index(name.split(".")[0]) for name in (module, *imports)]
        assert heights[0] == max(heights), module
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES) > 40


def folder_of(module):
    """A loose module counts as a folder of its own."""
    return ".".join(module.split(".")[:2])


def test_the_folders_form_no_circle_either():
    graph = {folder_of(module): set() for module in TREES}
    for module in TREES:
        graph[folder_of(module)] |= {folder_of(name) for name in imported_by(module) if name in TREES}
    graph = {folder: imports - {folder} for folder, imports in graph.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)
    assert "snakekit.speed" not in graph["snakekit.display"]


def test_the_files_that_students_copy_import_only_public_names():
    for module in TREES:
        if not module.startswith(("snakekit", "snakelab")):
            ours = {name for name in imported_by(module) if name.startswith(("snakekit", "snakelab"))}
            assert ours <= {"snakekit", "snakekit.gap"}, module


def test_private_names_of_the_libraries_and_bytecode_each_have_one_home():
    def files_with(pattern):
        return {file.name for file in FILES if re.search(pattern, file.read_text("utf-8"))}

    assert files_with(r"tensorflow\.(python|compiler)|numpy\._|\._flatten|\._trainable") == {"internals.py"}
    assert files_with(r"keras\.src") == {"internals.py", "model_config.py"}  # a Keras file names such modules
    assert files_with(r"co_code|co_names|import dis\b") == {"twin.py"}


def test_no_module_uses_another_modules_underscore_names():
    def defined_in(tree):
        nodes = list(ast.walk(tree))
        stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
        names = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        return names | {getattr(node, "attr", None) or getattr(node, "id", None) for node in stored}

    defined = {module: defined_in(tree) for module, tree in TREES.items()}
    ours = {name for names in defined.values() for name in names if name and name[0] == "_" and name[:2] != "__"}
    for module, tree in TREES.items():
        used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        used |= {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        assert used & ours - defined[module] == set(), module
