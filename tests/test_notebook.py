import nbformat
import pytest
from nbclient import NotebookClient
from support import PROJECT, edited_copy

TOUR = PROJECT / "notebooks" / "tour.ipynb"
AFTERWARDS = [
    "import snakeClass\nsnakeClass.main()",
    "import DQN\nDQN.LEARNING_RATE = 0.0123\n%run snakeClass.py",
    "_ = Path('DQN.py').write_bytes(Path('DQN.py').read_bytes().replace(b'= 0.9', b'= 0.8'))\n%run snakeClass.py",
]


def test_the_tour_is_stored_without_outputs():
    cells = [cell for cell in nbformat.read(TOUR, 4).cells if cell.cell_type == "code"]
    assert [(cell.outputs, cell.execution_count) for cell in cells] == [([], None)] * 9


@pytest.mark.slow
def test_the_tour_runs_in_a_real_kernel_and_so_do_main_and_edited_constants(tmp_path):
    copy = edited_copy(tmp_path / "copy", GAMES=2, HIDDEN_LAYERS="(8,)", DISPLAY=False)
    (copy / "notebooks").mkdir()
    tour = nbformat.reads(TOUR.read_text("utf-8").replace("GAMES = 150", "GAMES = 3").replace("games=30", "games=3"), 4)
    tour.cells += map(nbformat.v4.new_code_cell, AFTERWARDS)
    NotebookClient(tour, timeout=300, resources={"metadata": {"path": copy / "notebooks"}}, allow_errors=True).execute()

    *shown, plain, set_rate, edited = (cell.outputs for cell in tour.cells if cell.cell_type == "code")

    def text(outputs):
        return "".join(output.get("text", output.get("ename", "")) for output in outputs)

    assert ["Error" in text(outputs) or "Exit" in text(outputs) for outputs in shown] == [False] * 9
    pictures = [sum("image/" in kind for output in outputs for kind in output.get("data", ())) for outputs in shown]
    assert pictures[:8] == [0, 1, 1, 0, 1, 0, 1, 1]
    assert pictures[8] >= 2
    assert [len(file.read_text().splitlines()) for file in copy.glob("runs/tour-*/*/scores.csv")] == [1 + 3] * 3
    assert "Game 2 " in text(plain)
    assert "LEARNING_RATE=0.0123" in text(set_rate)
    assert "DQN.py was edited after Python loaded it" in text(edited)
