import ast

from support import PROJECT

FLOORS = ["snakekit", "DQN", "snakeClass", "snakelab"]


def test_imports_only_point_down():
    for height, floor in enumerate(FLOORS):
        files = list((PROJECT / floor).rglob("*.py")) or [PROJECT / f"{floor}.py"]
        for file in files:
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
                names += [node.module] if isinstance(node, ast.ImportFrom) else []
                assert not {name.split(".")[0] for name in names} & set(FLOORS[height + 1 :]), file
