import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import SWEEP, edited_copy, python, report, results_in

from benchmarks import false_claims
from snakeClass import Settings
from snakelab.cli import main
from snakelab.players.intervals import difference_of, leads_of, mean_of, spread_of
from snakelab.studies import designs, factorial, job


def test_intervals_match_the_textbook():
    for values in (range(2), range(3), range(10), range(100_000)):
        assert mean_of(values).margin == pytest.approx(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values), 1e-5)
    assert str(mean_of([4])) == "4.0"
    low, high = stats.ttest_ind([1, 2, 6], [7, 8, 8, 9], equal_var=False).confidence_interval()
    assert difference_of([1, 2, 6], [7, 8, 8, 9]) == pytest.approx((-5, (high - low) / 2), rel=0.005)
    assert (spread_of([0, 0, 0, 0, 5])[0], spread_of([0, 0, 0, 0, -5])[0]) == (0, pytest.approx(-3.776, abs=0.001))


def test_a_leads_interval_is_the_wider_of_tukeys_and_games_and_howells():
    groups = {"a": [30, 31, 32, 33, 34], "steady": [20, 21, 22, 23, 24], "noisy": [0, 10, 20, 30, 40]}
    leads = leads_of("a", groups)
    assert leads["steady"] == pytest.approx((10, 15.556), rel=0.002)  # as scipy.stats.tukey_hsd gives
    assert leads["noisy"] == pytest.approx((12, 25.098), rel=0.002)  # and as it gives with equal_var=False
    assert leads_of("a", {"a": [1, 1], "b": [0, 0]}) == {"b": (1, 0)}


@pytest.mark.parametrize("scores", ["normal, deviations from 1 to 8", "two humps, 50% never learn"])
def test_equal_settings_are_seldom_ranked_and_a_large_lead_is_found(scores):
    draw = false_claims.SCORES[scores]
    assert false_claims.share_claimed(draw, arms=10, seeds=5, studies=500) <= false_claims.MOST_FALSE
    assert false_claims.share_claimed(draw, arms=3, seeds=10, studies=50, lead=false_claims.TRUE_LEAD) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("learning-rate", "the same on every seed for rate 0.01; rate 0.001; rate 0.0005."),
        ("rewards", "| 56 |\n| food 0, crash -20 | 5 | 0.0 ± 0.0 | 9.0 ± 0.0 | 9 | 3.7 ± 0.7 |"),
        ("board-size", "trained on 20×20 to 40×40 raises the score by 14."),
        ("growing-board", "Against the fixed 40x40 board, the best growing one, which grows at 20%, lowers the score"),
    ],
)
def test_a_reports_sentences_come_from_the_data(planted, undrawn, name, sentence):
    assert main(["study", name, "--seeds", "5"]) == 0
    assert sentence in report(name)
    runs, summary = (pd.read_csv(f"studies/{name}/{file}.csv") for file in ("runs", "summary"))
    assert summary["greedy_mean"][0] == pytest.approx(runs["greedy_mean"][:5].mean(), rel=1e-4)
    assert len(runs) == 5 * len(summary) == len(planted)
    assert Path("studies", name, "curves.png").exists()


def test_few_seeds_give_the_runs_and_their_range_and_no_conclusion(scoring, figures):
    scoring(lambda s: (1.8, 33)[s.seed] if s.gamma == 0.9 else 12 + s.seed)
    assert main([*SWEEP, "--seeds", "2"]) == 0
    text = report("sweep").partition("## Method")[0]
    assert "| 17.4 (1.8 to 33.0) | 1.8, 33.0 |" in text
    assert "2 runs of a setting are too few for a conclusion: use at least 5 seeds" in text
    assert "its lead of 4.9 over gamma=0.5 takes roughly 165 seeds" in text  # 7.85 * (486.7 + 0.5) / 4.9**2 + 1
    assert "±" not in text and "greedy " not in text.lower()
    curves, dots = (figure.axes[0] for figure in figures)
    assert curves.get_ylim()[0] == dots.get_xlim()[0] == 0
    assert max(curves.get_ylim()[1], dots.get_xlim()[1]) <= 35  # a full board


@pytest.mark.slow
def test_enough_seeds_tell_a_clear_lead_from_chance(scoring, undrawn):
    scoring(lambda s: 10 * s.gamma + s.seed)
    assert main(["study", "sweep", "--vary", "gamma=0.1,0.8,0.9", "--seeds", "5"]) == 0
    assert (
        "is 11.0 ± 2.0, with gamma=0.9. It is clearly ahead of gamma=0.1 (by 8.0 ± 2.9). "
        "Chance could explain its lead over gamma=0.8 (by 1.0 ± 2.9)."
    ) in report("sweep")
    assert "Warning" not in report("sweep") and "boards differ" not in report("sweep")
    scoring(lambda s: s.board_width)
    assert main(["study", "sweep", "--vary", "board_width=5,6", "--seeds", "1"]) == 0
    assert "The boards differ" in report("sweep")


@pytest.mark.slow
def test_a_setting_that_changed_nothing_is_named_and_nothing_is_highest(scoring, undrawn, capsys):
    scoring(lambda s: 10 * s.gamma + s.seed)
    assert main([*SWEEP, "--vary", "food_reward=1,2"]) == 0
    for text in (capsys.readouterr().out, report("sweep")):
        assert "FOOD_REWARD changed nothing" in text and "self.settings.food_reward" in text
        assert "GAMMA changed" not in text and "highest" not in text
    scoring(lambda s: 9 if s.food_reward == 3 else 1)
    assert main(["study", "sweep", "--vary", "food_reward=1,2,3", "--seeds", "1"]) == 0
    assert "ranks no setting" in report("sweep") and "highest" not in report("sweep")


@pytest.mark.slow
def test_the_search_offers_no_winner_that_scores_nothing(scoring, undrawn, capsys):
    scoring(lambda s: 5 if s.seed < 10 else 0.1)  # lucky in the search alone
    assert main(["tune", "--trials", "3", "--seeds", "2"]) == 0
    assert "There is no winner" in report("tune")
    assert "LEARNING_RATE =" not in capsys.readouterr().out
    assert not {"settings.json", "agent.keras"} & {file.name for file in Path("studies/tune").iterdir()}


def test_a_report_lists_only_the_settings_that_apply(planted, undrawn, capsys):
    assert main([*SWEEP, "--variant", "tabular"]) == 0
    assert main(["tune", "--variant", "tabular", "--trials", "2", "--seeds", "1"]) == 0
    for text in (capsys.readouterr().out, report("sweep"), report("tune")):
        assert "GAMMA" in text.upper() and "EPSILON_GAMES" in text
        assert [word for word in ("HIDDEN", "DROPOUT", "WARM_UP") if word in text.upper()] == []
    assert main(["study", "sweep", "--vary", "variant=none,tabular", "--seeds", "1"]) == 0
    network, table = report("sweep").split("VARIANT=")[1:]
    assert ("HIDDEN_LAYERS" in network, "HIDDEN_LAYERS" in table) == (True, False)


VARIANT = "from DQN import DQNAgent\nGAMES = 13_000\nGAMMA = 0.5\nTRAIN_MOVES = 12_345_678\nclass Mine(DQNAgent): ...\n"


@pytest.mark.slow
def test_each_variant_has_its_own_defaults_and_constants(planted, scoring, monkeypatch, undrawn, figures, capsys):
    scoring(lambda s: 1 / s.gamma + s.seed)
    pretend = job._train_and_play
    monkeypatch.setattr(job, "_train_and_play", lambda task: pretend(task) | {"scores": [3] * task.settings.games})
    Path("_my$.py").write_text(VARIANT)
    assert main(["study", "sweep", "--vary", "variant=none,_my$.py", "--seeds", "2"]) == 0
    runs = pd.read_csv("studies/sweep/runs.csv", dtype=str, keep_default_na=False)
    assert runs[["gamma", "train_moves"]][1:3].to_numpy().tolist() == [["0.9", ""], ["0.5", "12345678"]]
    summary = pd.read_csv("studies/sweep/summary.csv")
    assert ("train_moves" in summary, summary["cpu_seconds"].tolist()) == (False, [2.5, 2.5])
    assert r"| variant=\_my\$.py | 2 | 13,000 |" in report("sweep")
    assert "| CPU seconds to train |" in report("sweep") and " | 2.5 |\n" in report("sweep")
    assert "    VARIANT=_my$.py  GAMMA=0.5  GAMES=13000  TRAIN_MOVES=12345678" in report("sweep")
    assert figures[0].axes[0].get_xscale() == "log"
    assert "--variant" in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--vary variant=none,a.py --gamma 0.9 --train-moves 5", [(None, 0.9, None), ("a.py", 0.9, 5)]),
        ("--vary train-moves=1,2 --vary variant=a.py,none", [("a.py", 0.5, 1), ("a.py", 0.5, 2), (None, 0.9, None)]),
        ("--variant a.py --vary train_moves=1,2", [("a.py", 0.5, 1), ("a.py", 0.5, 2)]),
        ("--vary variant=none,a.py --settings a.json", [(None, 0.1, None), ("a.py", 0.1, 7)]),
    ],
)
def test_a_flag_or_a_file_wins_over_a_variants_constants(planted, no_findings, flags, expected):
    Path("a.py").write_text(VARIANT)
    Path("a.json").write_text('{"variant": "a.py", "gamma": 0.1, "train_moves": 7}')
    assert main(["study", "sweep", "--seeds", "1", "--jobs", "1", *flags.split()]) == 0
    ran = [task.settings.values() for task in planted]
    assert [(values["variant"], values["gamma"], values.get("train_moves")) for values in ran] == expected


def test_a_settings_file_runs_no_variant_file_unasked(refused):
    Path("a.py").write_text("open('ran', 'w')")
    Path("a.json").write_text('{"variant": "a.py"}')
    assert "Add --variant a.py" in refused(main, "study", "rewards", "--settings", "a.json")
    assert not Path("ran").exists()


def test_the_design_confounds_no_effect_with_another():
    design = np.array(designs.half_fraction())
    columns = np.array([*design.T, *(a * b for a, b in itertools.combinations(design.T, 2)), np.ones(32)])
    np.testing.assert_array_equal(columns @ columns.T, 32 * np.eye(22))


@pytest.mark.slow
def test_the_factorial_recovers_planted_effects(planted):
    assert main(["study", "factorial"]) == 0
    runs = pd.read_csv("studies/factorial/runs.csv")
    assert runs["seed"][:97].is_unique
    fit = factorial.fit_effects(runs[runs["stage"] == "design"])
    (first, main_effect), (second, interaction), *others = fit.effects.items()
    assert (first, second) == ("output_activation", "learning_rate:output_activation")
    assert (main_effect.value, interaction.value) == pytest.approx((12, -4), abs=0.6)
    assert main_effect.margin == pytest.approx(stats.t.ppf(1 - 0.025 / 21, 74) * 2 / 96**0.5, abs=0.1)
    assert all(abs(effect.value) < 0.7 and not effect.is_clear for _, effect in others)
    assert (fit.best["output_activation"], fit.best["learning_rate"]) == ("linear", 0.0001)
    assert "The strongest factor is output_activation, from softmax to linear" in report("factorial")
    assert "So it raises the score by 12.0" in report("factorial")


def test_the_factorial_names_no_strongest_among_equal_effects(scoring, monkeypatch):
    monkeypatch.setattr(factorial, "write_findings", factorial._write_verdict)
    scoring(lambda s: 9 * (s.gamma == 0.9) + 9 * (s.dropout == 0) + np.random.default_rng(s.seed).normal())
    assert main(["study", "factorial", "--seeds", "1"]) == 0
    assert "No factor is clearly the strongest" in report("factorial")
    assert "which chance could explain. No other interaction is clear of chance." in report("factorial")


def test_a_board_that_never_grew_is_no_fault_in_the_code(scoring, undrawn):
    scoring(lambda s: s.seed + 9 * (s.grow_share == 0.02))
    assert main(["study", "sweep", "--vary", "grow_share=none,0.5,0.02", "--seeds", "5"]) == 0
    assert "Growing changed nothing among grow_share=None; grow_share=0.5" in report("sweep")
    assert "clearly ahead" in report("sweep") and "Fix the code" not in report("sweep")


def test_endings_are_the_games_own(planted, undrawn, monkeypatch):
    def play(task, pretend=job._train_and_play):
        result = pretend(task)
        if task.settings.gamma == 0.9:
            result["endings"] = ["mean", "a|b", "a|b"]
            result["greedy"] |= {"mean": 7, "endings": {"wall": 0, "mean": 75, "mean_ending": 25}}
        return result

    monkeypatch.setattr(job, "_train_and_play", play)
    assert main(SWEEP) == 0
    runs = pd.read_csv("studies/sweep/runs.csv").iloc[[0, -1]]
    assert runs["greedy_mean"].iloc[1] == 7
    columns = ["greedy_self", "greedy_mean_ending", "greedy_mean_ending_ending", "greedy_a|b", "train_wall"]
    assert runs[columns].to_numpy().tolist() == [[0.7, 0, 0, 0, 1], [0, 0.75, 0.25, 0, 0]]
    assert r"| Setting | wall | self | starved | won | mean | mean_ending | a\|b |" in report("sweep")
    assert "| 0% / 0% | 33% / 75% | 0% / 25% | 67% / 0% |" in report("sweep")


def test_every_games_score_is_saved_and_plotted(planted, undrawn, figures, refused, capsys):
    assert main(SWEEP) == 0
    lines = Path("studies/sweep/games.csv").read_text().splitlines()
    assert (lines[0], lines[8], len(lines)) == ("stage,arm,seed,game,score", "study,gamma=0.5,2,2,2", 1 + 6 * 3)
    assert "it has 1 for 2 (gamma=0.5; gamma=0.9)" in refused(main, "plot", "studies/sweep", "--labels", "one")
    assert main(["plot", "studies/sweep", "--labels", "near", "far"]) == 0
    assert "far: 3 runs of 3 games, best 9, mean of the last 3: 3.3" in capsys.readouterr().out
    assert list(figures[-1].axes[0].lines[-1].get_ydata()) == pytest.approx([0, 0.5, 10 / 3])
    Path("studies/sweep/games.csv").write_text("\r\n".join(lines).replace(",", ";"), "utf-8-sig", newline="")
    Path("log").write_text("1 2")
    assert main(["plot", "log", "studies/sweep/games.csv"]) == 0
    labels = [text.get_text() for text in figures[-1].legends[0].get_texts()]
    assert labels == ["log", *(f"{Path('studies/sweep/games.csv')}: gamma={gamma}" for gamma in (0.5, 0.9))]


@pytest.mark.slow
def test_the_search_closes_in_on_a_planted_peak_and_is_not_fooled_by_a_lucky_run(scoring, undrawn):
    def truth(gamma):
        return 50 - 100 * abs(gamma - 0.6)

    scoring(lambda s: truth(s.gamma) + 200 * (s.seed == 0))
    assert main(["tune", "--trials", "40", "--seeds", "3"]) == 0
    trials = pd.read_csv("studies/tune/runs.csv").query("stage == 'search'")
    truths = trials["gamma"].map(truth)
    assert truth(Settings.load(Path("studies/tune/settings.json")).gamma) == truths.max() > truths[0] + 5
    assert truths[40:].mean() > 24  # blind draws average about 18


def test_a_trial_is_judged_by_all_its_seeds_and_the_winners_failed_seed_is_reported(scoring, undrawn):
    # Trial 1 has the seeds 0 and 1, and the best run.
    scores = {0: 50, 1: 0, 2: 30, 3: 30, 2_000_002: 0}
    scoring(lambda s: scores.get(s.seed, 45))
    assert main(["tune", "--trials", "2", "--seeds", "3"]) == 0
    assert "The winner is trial 2" in report("tune")
    assert "with a median of 45.0 and a lowest of 0.0" in report("tune")


@pytest.mark.slow
def test_the_search_is_the_same_whatever_the_jobs_and_its_lines_can_be_pasted(planted, undrawn, capsys, tmp_path):
    flags = ["tune", "--trials", "14", "--seeds", "3"]
    assert main([*flags, "--jobs", "1", "--out", "one"]) == main([*flags, "--jobs", "3", "--out", "three"]) == 0
    assert results_in("one") == results_in("three")
    winner = Settings.load(Path("one/settings.json"))
    seeds = pd.read_csv("one/runs.csv").groupby("stage")["seed"].agg(set)
    assert not any(a & b for a, b in itertools.combinations(seeds, 2))

    lines = dict(line.split(" = ") for line in capsys.readouterr().out.splitlines() if " = " in line)
    program = "import json, snakeClass; print(json.dumps(snakeClass.Settings(display=False, speed=0).values()))"
    assert Settings(**json.loads(python("-c", program, path=edited_copy(tmp_path / "copy", **lines)).stdout)) == winner

    assert main(["study", "sweep", "--vary", "games=5", "--seeds", "1", "--settings", "one/settings.json"]) == 0
    assert planted[-1].settings == winner.but(games=5, seed=0)
