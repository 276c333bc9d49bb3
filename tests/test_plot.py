import json
import shutil
from pathlib import Path

import pytest

from snakelab.cli import main
from snakelab.commands import plot as compare
from snakelab.intervals import difference_of, mean_of


def test_intervals_match_the_textbook():
    from scipy import stats

    for values in (range(2), range(3), range(10), range(100_000)):
        assert mean_of(values).margin == pytest.approx(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values), 1e-5)
    assert str(mean_of([4])) == "4.0"
    low, high = stats.ttest_ind([1, 2, 6], [7, 8, 8, 9], equal_var=False).confidence_interval()
    assert difference_of([1, 2, 6], [7, 8, 8, 9]) == pytest.approx((-5, (high - low) / 2))


def test_plot_labels_runs_by_the_settings_in_which_they_differ(finished_run, capsys):
    def run_with(name, **changes):
        path = Path(shutil.copytree(finished_run, name), "settings.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))
        return Path(name)

    a, b, c = run_with("a"), run_with("b", gamma=0.5, seed=8, speed=1), run_with("c", seed=9)
    log = Path("_$log^$ 蛇.txt")
    log.write_text("Game 1      Score: 3\n")
    assert compare._labels([a, b / "scores.csv", log]) == ["GAMMA=0.9", "GAMMA=0.5", str(log)]
    assert compare._labels([a, c]) == ["SEED=7", "SEED=9"]
    assert main(["plot", "a", "b", str(log)]) == main(["plot", "a"]) == 0
    assert sorted(path.name for path in Path().glob("*.png")) == ["comparison-2.png", "comparison.png"]
    assert "txt: 1 games, best 3" in capsys.readouterr().out
