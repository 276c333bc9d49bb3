"""A few files of the labelled set, and what every verdict must keep to. `python -m benchmarks check` runs them all."""

import itertools
import json
import os
import re
import signal
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from apart import apart, findings_about
from support import TINY, WITH_SIGNALS, running

import snakeClass
from benchmarks.check import LEARNERS, kinds_of, outcome_of, table_of
from snakelab import cli
from snakelab.checks import fits
from snakelab.checks.findings import fault, note, tick
from snakelab.checks.world import GAMMA, MOVES, best_move
from snakelab.checks.wrong_rules import WRONG_RULES

slow = pytest.mark.slow


def checked(name):
    return apart(findings_about, LEARNERS / f"{name}.py")


def checked_here(name):
    """For a network, or with a patch in force."""
    return findings_about(LEARNERS / f"{name}.py")


def messages(findings, status, kind):
    return [finding.message for finding in findings if finding[:2] == (status, kind)]


@slow
@pytest.mark.parametrize(
    "name",
    [
        "random_is_first", "double_table_old_state", "n_step_one_gamma", "time_out_is_done", "traces_never_fade",
        "crash_penalty_overwritten", "policy_gradient_descends", "sound_double_table", "sound_long_schedule",
        "sound_watkins_traces", "colliding_rows", "replay_swaps_states",
    ],
)  # fmt: skip
def test_a_learner_gets_its_label(name):
    assert outcome_of(LEARNERS / f"{name}.py", checked(name)) in ("named", "passed")


@slow
def test_values_that_a_ridge_penalty_has_shrunk_get_a_note_with_another_seed_too():
    findings = apart(findings_about, LEARNERS / "sound_fitted_q_ridge.py", None, 1)
    assert [finding[:2] for finding in findings if finding.status in ("fault", "note")] == [("note", "features")]


@slow
def test_a_full_table_is_never_excused_for_too_few_weights():
    assert messages(checked("planning_with_live_action"), "fault", "unexplained")


@slow
@pytest.mark.parametrize("name", ["torch_gradients_pile_up", "torch_loss_broadcasts"])
def test_a_torch_learner_gets_its_label(name):
    pytest.importorskip("torch")
    assert outcome_of(LEARNERS / f"{name}.py", checked_here(name)) == "named"


@slow
@pytest.mark.filterwarnings("ignore:overflow")
def test_no_question_is_asked_that_the_numbers_have_answered():
    (message,) = messages(checked("tilde_done"), "fault", "done")
    assert "subtracted" not in message
    assert "subtracted" in messages(checked("old_value_not_subtracted"), "fault", "unexplained")[0]


@slow
def test_a_learner_that_replays_nothing_does_not_pass_for_replay():
    findings = checked("sound_monte_carlo")
    assert [finding.status for finding in findings if finding.kind == "replay"] == ["note"]


@slow
@pytest.mark.filterwarnings("ignore:invalid value")
def test_an_input_that_is_nan_is_named_by_check_and_by_training(refused):
    (message,) = messages(checked_here("nan_input"), "fault", "state")
    assert "input_12 is nan" in message
    assert "input_12 is nan" in refused(snakeClass.main, *TINY, "--variant", LEARNERS / "nan_input.py")


@slow
def test_no_clock_has_a_say(monkeypatch):
    usual = checked_here("sound_sarsa")
    for clock in ("process_time", "thread_time", "monotonic", "perf_counter"):
        monkeypatch.setattr(time, clock, itertools.count(step=60.0).__next__)  # a minute passes at each look
    slowed = checked_here("sound_sarsa")
    monkeypatch.undo()
    assert slowed == usual


@slow
def test_an_exception_of_ours_is_reported_as_ours(monkeypatch):
    monkeypatch.setattr(np.linalg, "lstsq", mock.Mock(side_effect=np.linalg.LinAlgError("SVD did not converge")))
    findings = checked_here("sound_sarsa")
    (message,) = messages(findings, "error", "check failed")
    assert ("fits.py line" in message, "sound_sarsa.py" in message) == (True, False)
    assert messages(findings, "tick", "state")


@slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_a_slow_learner_shows_its_moves_and_ctrl_c_prints_what_was_found_so_far():
    slower = """
import time

class Slower(TableAgent):
    def remember(self, *move):
        time.sleep(0.2)
"""
    Path("mine.py").write_text("from variants.tabular import TableAgent" + slower)
    with running("-m", "snakelab", "check", "mine.py", **WITH_SIGNALS) as process:
        assert any(re.fullmatch(r" +\d+ moves \.\.\.\n", line) for line in process.stderr)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=100)
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert "[ok] Eating pays best." in out
    assert "[not checked] stopped" in out


def test_ctrl_c_prints_what_was_found_so_far_as_json_too(monkeypatch, capsys):
    def interrupted(*_, **__):
        yield fault("reward", "Circling pays.")
        raise KeyboardInterrupt

    monkeypatch.setattr("snakelab.commands.check.findings_apart", interrupted)
    assert cli.main(["check", "--json"]) == 130
    shown = json.loads(capsys.readouterr().out)
    assert (shown["faults"][0]["kind"], shown["not_checked"][0]["kind"]) == ("reward", "stopped")


def settled_by(rule):
    q = np.zeros((6, 3))
    for _ in range(60):
        aim = rule.aim(fits.lesson_of(q))
        q += 0.3 * np.nan_to_num(aim - q)
    return q


def test_the_worlds_best_moves_are_the_best_with_any_usual_reading():
    for reading in fits.readings(own_gamma=0.99):
        right = reading.right_values()
        assert all(right[move.state, move.action] <= right[best_move(move.state)[:2]] for move in MOVES)
        assert fits.as_sound(right, 0.99, exploring=0)


@pytest.mark.parametrize("rule", WRONG_RULES, ids=lambda rule: rule.kind)
def test_a_wrong_rule_never_passes_and_never_gets_another_rules_name(rule):
    q = settled_by(rule)
    assert not fits.as_sound(q, GAMMA, exploring=0)
    assert fits.rule_that_fits(q, GAMMA) in (None, *(other for other in WRONG_RULES if other.words == rule.words))


def test_most_wrong_rules_are_named_and_random_values_never():
    named = [rule for rule in WRONG_RULES if fits.rule_that_fits(settled_by(rule), GAMMA)]
    assert len(named) > 0.8 * len(WRONG_RULES)
    random = np.random.default_rng(0)
    for _ in range(10):
        q = fits.PLAIN.right_values() + random.normal(0, 2, (6, 3))
        assert (fits.rule_that_fits(q, GAMMA), fits.as_sound(q, GAMMA, exploring=0)) == (None, None)


def test_a_student_is_shown_another_gamma_or_scale_only_if_the_values_bear_it_out():
    def shown(q):
        return fits.worst_move_in_words(np.array(q, float), 0.9), fits.side_by_side(np.array(q, float), 0.9)

    two_fit_by_chance = [[-10, -10, -5], [-8.1, 10, 0], [3.2, -10, -4.2], [-9.1, -5, 0], [-10, -6.5, -10], [5.2, 0, -2]]
    assert "gamma = 0.63" in shown(two_fit_by_chance)[0]
    cut_to_whole_numbers = [[-1, -1, 0], [-1, 1, 0], [0, -1, 0], [0, 0, 0], [-1, 0, -1], [1, 0, 0]]
    assert "[-10, -10, -5]" in shown(cut_to_whole_numbers)[1]
    its_own = fits.Reading(0.1, is_clipped=False, gamma=0.9).right_values()
    its_own[0, 0] = -3
    words, table = shown(its_own)
    assert "gamma = 0.9, one move earns -1 and ends the game. Its Q should settle at -1; yours settled at -3." in words
    assert "-1 ends   -0.5 ends" in table


def test_a_target_may_allow_only_for_the_random_moves_that_the_agent_makes():
    q = np.zeros((6, 3))
    for _ in range(30):
        lesson = fits.lesson_of(q)
        q = lesson.aim(value=0.5 * lesson.value + 0.5 * lesson.next.mean(axis=1))
    assert fits.as_sound(q, GAMMA, exploring=0.5).exploring == pytest.approx(0.5)
    assert fits.as_sound(q, GAMMA, exploring=0) is None


def test_every_file_of_the_set_has_a_label_that_its_name_agrees_with():
    files = list(LEARNERS.glob("*.py"))
    assert len(files) >= 160
    for file in files:
        assert file.stem.startswith("sound") == (not kinds_of(file)), file.name
        assert all(kind.replace("-", "").isalpha() for kind in kinds_of(file)), file.name


def test_the_benchmark_counts_and_names_the_wrong_files():
    findings = {
        "sound": [fault("done", "")],
        "sound_sarsa": [tick("done", ""), note("replay", "")],
        "done_ignored": [fault("done", "")],
        "minus_target": [fault("unexplained", ""), fault("sign", "")],
        "relu_output": [tick("done", "")],
    }
    assert table_of({LEARNERS / f"{name}.py": found for name, found in findings.items()})[1:4] == [
        ["False alarms", "1 of 2", "sound"],
        ["Faults found", "2 of 3", "relu_output"],
        ["Faults named", "1 of 3", "minus_target"],
    ]
