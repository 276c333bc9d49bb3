import gc
import os
from pathlib import Path

import pytest
from PIL import Image

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the tests fill the cores themselves
# Compiled code would read past an array's end unnoticed. The checked code is slower, so it is kept apart.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).resolve().parent / "__pycache__" / "numba")

from support import TINY

import snakeClass
from snakekit.display.paint import pygame
from snakekit.speed.backend import claim_process

# Tracing makes so many objects that Python would search all of TensorFlow's for garbage again and again.
claim_process()
gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _with_blank_plots(request, monkeypatch):
    """A run's two plots take longer than a short run does. A test that asks for `figures` gets the real ones."""
    if "figures" not in request.fixturenames:
        for name in ("plot_run", "plot_learning"):
            monkeypatch.setattr(
                f"snakekit.display.run_plots.{name}", lambda *given: Image.new("L", (9, 9)).save(given[-1])
            )


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A short run that nobody interrupted. Tests copy it before they change it."""
    folder = tmp_path_factory.mktemp("finished") / "run"
    assert snakeClass.main([*TINY, "--games", "12", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def refused(capsys):
    """Run a command that must fail with one line and no traceback, and return that line."""

    def run(main, *arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("Error: ")
        return line

    return run


@pytest.fixture
def figures(monkeypatch):
    """The Matplotlib figures that get saved."""
    from matplotlib.figure import Figure

    def savefig(figure, *arguments, save=Figure.savefig, **options):
        saved.append(figure)
        save(figure, *arguments, **options)

    saved = []
    monkeypatch.setattr(Figure, "savefig", savefig)
    return saved


@pytest.fixture
def screen(monkeypatch):
    """Let SDL's dummy driver pass for a screen."""
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "a screen")
