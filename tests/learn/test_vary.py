import re

import numpy as np
import pytest

import cuelang
from cuelang.corpus.columns import Numbers
from cuelang.learn.tuner import Tuner
from tests.tables import compiled, study, table

CUES = "vary by gender, speed\nweak long: lag > <0..70 step 2> ms"


def speakers(seed, by_gender=0, by_speed=0, long_shares=(0.5, 0.5), between_speakers=2, size=3000):
    random = np.random.default_rng(seed)
    speaker, speed = np.arange(size) % 24, random.uniform(2, 8, size)
    female = speaker % 2 == 0
    long = random.random(size) < np.where(female, *long_shares)
    boundary = 30 + by_gender * female + by_speed * (speed < 5) + random.normal(0, between_speakers, 24)[speaker]
    lag = Numbers(boundary + np.where(long, 12, -12) + random.normal(0, 9, size), "ms")
    gender = np.where(female, "female", "male")
    return table(speaker=speaker, kind=np.where(long, "long", "short"), gender=gender, speed=speed, lag=lag)


@pytest.mark.parametrize(("by_gender", "has_interval"), [(0, True), (12, False)])
def test_the_interval_of_one_threshold_for_all_is_not_given_for_each_groups_own(by_gender, has_interval):
    (threshold,) = cuelang.optimize(study(CUES), speakers(0, by_gender=by_gender), intervals=True).thresholds
    assert ("female" not in threshold.text) == (threshold.interval is not None) == has_interval


@pytest.mark.parametrize("method", ["tree", "vote"])
def test_a_planted_gender_difference_is_recovered_and_written(method):
    corpus = speakers(0, by_gender=12)
    result = cuelang.optimize(study(f"{CUES}\ndecide by {method}"), corpus)
    female, male, *by_speed = result.group_thresholds
    assert (female.threshold, male.threshold) == pytest.approx((42, 30), abs=4)
    assert (female.tokens, female.speakers, female.kept_apart) == (1500, 12, True)
    assert female.interval[0] > male.interval[1]
    assert len(by_speed) == 4
    assert not any(group.kept_apart for group in by_speed)
    written = re.search(r"\((\d+) ms if gender is female else (\d+) ms\)", result.files["rules.cues"])
    assert tuple(map(float, written.groups())) == pytest.approx((female.threshold, male.threshold), abs=2)
    assert cuelang.check(result.files, corpus).rules.cues == result.rules.cues


def test_a_planted_difference_in_a_number_is_recovered():
    assert "if speed < 5 else" in cuelang.optimize(study(CUES), speakers(0, by_speed=12)).files["rules.cues"]


@pytest.mark.parametrize("options", [{}, {"long_shares": (0.85, 0.2)}, {"between_speakers": 8}])
def test_without_a_difference_at_most_one_run_in_twenty_splits(options):
    splits = 0
    for seed in range(40):
        rules, sample = compiled(CUES, speakers(seed, **options))
        splits += bool(Tuner(rules, sample, cuelang.Strategy()).tune(sample.rows).varied)
    assert splits <= 2


GRADED = 'vary by gender\nweak long "lag": higher lag'


def test_a_graded_cues_boundary_moves_through_the_priors():
    corpus = speakers(0, by_gender=20)
    result = cuelang.optimize(study(GRADED), corpus)
    assert result.scores.accuracy > cuelang.optimize(study("weak long: higher lag"), corpus).scores.accuracy + 0.05
    assert result.files["rules.cues"].count("if gender is female else") == 2
    assert cuelang.check(result.files, corpus).rules.cues == result.rules.cues
    assert cuelang.evaluate(result.files, corpus).scores.accuracy == pytest.approx(result.scores.accuracy, abs=0.01)
    alike = cuelang.optimize(result.files, speakers(0))
    assert "if gender" not in alike.files["rules.cues"]
    assert {change.new for change in cuelang.diff(alike.files, result.files).changes} >= {
        result.rules.cues[0].weight_text
    }


def test_a_written_choice_of_weights_is_applied():
    cues = study('weak a "x" weight (4 if sex is f else 1): higher x from 0 to 1\nweak b weight 1: always')
    corpus = table(kind=list("ab"), sex=list("fm"), x=[0.5, 0.5])
    assert cuelang.classify(cues, corpus).columns["reasons"].tolist() == [f"x: a +{x}; weak b: b +1" for x in (2, 0.5)]
    assert [(entry.name, entry.score) for entry in cuelang.explain(cues, corpus, 2).tally] == [("b", 1), ("a", 0.5)]


@pytest.mark.parametrize("options", [{"long_shares": (0.85, 0.2)}, {"between_speakers": 8}])
def test_without_a_difference_weights_seldom_split(options):
    splits = 0
    for seed in range(30):
        rules, sample = compiled(GRADED, speakers(seed, **options))
        splits += bool(Tuner(rules, sample, cuelang.Strategy()).tune(sample.rows).rules.cues[0].varied)
    assert splits <= 3


@pytest.mark.parametrize("method", ["tree", "vote"])
def test_among_three_classes_each_group_keeps_the_boundary_that_the_cue_draws(method):
    # The gap between mid and low is the cleaner one, but the cue is for the one between high and mid.
    random, speaker = np.random.default_rng(0), np.arange(3000) % 24
    female, height = speaker % 2 == 0, random.integers(3, size=3000)
    f1 = Numbers(np.array([300, 400, 700])[height] + 60 * female + random.normal(0, 25, 3000), "Hz")
    kind, gender = np.array(["high", "mid", "low"])[height], np.where(female, "female", "male")
    corpus = table(speaker=speaker, kind=kind, gender=gender, F1=f1)
    cues = f"vary by gender\ndecide by {method}\nweak low: F1 > 580 Hz\nweak high: F1 < <300..700 step 10> Hz"
    result = cuelang.optimize(study(cues), corpus)
    written = re.search(r"\((\d+) Hz if gender is female else (\d+) Hz\)", result.files["rules.cues"])
    assert tuple(map(float, written.groups())) == pytest.approx([410, 350], abs=10)
    boundaries = [group.threshold for group in result.group_thresholds if group.cue == "weak high"]
    assert boundaries == pytest.approx([410, 350], abs=10)
    assert result.scores.accuracy > 0.97
