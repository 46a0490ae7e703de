"""Is B better than A? Untuned cues are tuned in the same folds, and training tokens are no test."""

import json

import numpy as np
import pytest
from scipy import stats

import cuelang
from cuelang.learn.intervals import paired_test

SET = "<-3..3 step 0.5>"
ONE = f'classify kind of every token\nweak a "x": `x` > {SET}\n'
TWO = ONE + f'weak b "y": `y` > {SET}\n'


@pytest.mark.parametrize("ending", ["", "decide by vote\n"])
def test_each_side_scores_what_optimize_holds_out(table, ending):
    sides = [{"a.cues": text + ending} for text in (ONE, TWO)]
    effect = cuelang.diff(*sides, table).effect
    assert effect.accuracy == tuple(cuelang.optimize(side, table).scores.accuracy for side in sides)
    assert (effect.tuned, effect.folds, effect.test.by) == (("old", "new"), "unseen speakers", "speaker")
    assert 0.1 < effect.test.interval[0] < effect.test.change < effect.test.interval[1]


def test_studies_of_different_tokens_share_their_folds(table, monkeypatch):
    from cuelang.studies.classify.study import ClassifyStudy

    tested, predict = [], ClassifyStudy.predict

    def spy(study, model, rows):
        tokens = study.sample.values.tokens
        tested.append(set(tokens.corpus.speaker.take(tokens.rows[rows]).counts()))
        return predict(study, model, rows)

    monkeypatch.setattr(ClassifyStudy, "predict", spy)
    cuelang.diff({"a": ONE}, {"a": TWO.replace("token", "token where `noise` > 0")}, table)
    assert len(tested) == 10
    assert tested[:5] == tested[5:]


def test_untuned_cues_from_git(table, git, tmp_path, run):
    (tmp_path / "a.cues").write_text(ONE)
    git("add", "a.cues")
    git("commit", "-m", "One cue")
    (tmp_path / "a.cues").write_text(TWO)
    said = " ".join(run("diff", "HEAD:a.cues", "a.cues", "--corpus", table).output.split())
    assert "the same parts of the corpus, and tested on the rest (unseen speakers). Held-out accuracy" in said
    assert "is more than chance" in said


def test_training_tokens_are_no_test_but_other_tokens_are(table, tmp_path, run):
    header, *rows = table.read_text().splitlines()
    for name, own in (("train", rows[:300]), ("test", rows[300:])):
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *own]))
    for name, text in (("old", ONE), ("new", TWO)):
        cuelang.optimize({"a.cues": text}, tmp_path / "train.csv").save(tmp_path / name)
    command = "diff", tmp_path / "old", tmp_path / "new", "--corpus"
    said = run(*command, tmp_path / "train.csv").output
    assert "not a fair test" in said
    assert "chance" not in said
    effect = json.loads(run(*command, tmp_path / "train.csv", "--json").stdout)["effect"]
    assert (effect["test"], effect["tuned_on_these_tokens"]) == (None, ["old", "new"])
    assert "is more than chance" in run(*command, tmp_path / "test.csv").output
    for record in tmp_path.glob("*/*.record.toml"):
        record.unlink()
    said = " ".join(run(*command, tmp_path / "train.csv").output.split())
    assert "the same number of tokens, so perhaps on these" in said and "Training" not in said
    assert cuelang.diff(tmp_path / "old", {"a": TWO}, tmp_path / "train.csv").effect.test is None


def test_nor_are_the_tokens_that_refined_a_side(table, tmp_path, run):
    (tmp_path / "a.cues").write_text(ONE.replace(SET, "<-3..-2 step 0.5>"))
    cuelang.refine(tmp_path / "a.cues", table).save(tmp_path / "refined")
    said = run("diff", tmp_path / "a.cues", tmp_path / "refined", "--corpus", table).output
    assert "Optimistic accuracy" in said and "The new rules were refined on this corpus" in said
    assert "chance" not in said and "Training" not in said


def test_with_speakers_of_one_size_the_interval_is_students():
    gains, speakers = np.array([30, 5, 18, 44, 9, 25, 37, 12]), np.repeat(np.arange(8), 100)
    test = paired_test(np.zeros(800, bool), np.arange(800) % 100 < gains[speakers], speakers, "speaker")
    assert test.interval == pytest.approx(stats.ttest_1samp(gains / 100, 0).confidence_interval())


def test_in_folds_the_variance_has_nadeau_and_bengios_correction():
    gains, speakers = np.array([30, 5, 18, 44, 9, 25, 37, 12]), np.repeat(np.arange(8), 100)
    test = paired_test(np.zeros(800, bool), np.arange(800) % 100 < gains[speakers], speakers, "speaker", in_folds=True)
    # Over five folds, their 1/5 + 1/4 takes the place of 1/5.
    error = stats.sem(gains / 100) * np.sqrt((1 / 5 + 1 / 4) / (1 / 5))
    assert test.interval == pytest.approx(stats.t.interval(0.95, 7, gains.mean() / 100, error))
    assert test.p == pytest.approx(2 * stats.t.sf(gains.mean() / 100 / error, 7))


def test_sides_that_are_tuned_in_folds_get_the_correction(table):
    effect = cuelang.diff({"a.cues": ONE}, {"a.cues": TWO}, table).effect
    net = dict.fromkeys((f"s{i}" for i in range(12)), 0)
    for token in effect.tokens:
        net[token["speaker"]] += (token["new"] == token["class"]) - (token["old"] == token["class"])
    between_speakers = stats.sem(np.array(list(net.values())) / 50)
    between_tokens = stats.sem([1] * effect.mended + [-1] * effect.broken + [0] * (600 - effect.mended - effect.broken))
    error = 1.5 * max(between_speakers, between_tokens)
    assert effect.test.interval == pytest.approx(stats.t.interval(0.95, 11, effect.test.change, error))


@pytest.mark.parametrize("count", [2, 3, 5, 8, 20])
def test_speakers_who_differ_give_few_false_differences(count):
    random, found = np.random.default_rng(count), 0
    for _ in range(400):
        speakers = np.repeat(np.arange(count), random.integers(10, 200, count))
        old, new = (random.random(len(speakers)) < random.uniform(0.6, 0.95, count)[speakers] for _ in "ab")
        test = paired_test(old, new, speakers, "speaker")
        assert test.significant != (test.interval[0] <= 0 <= test.interval[1])
        found += test.significant
    assert found <= 24  # 20 would be one in 20; the rest allows for chance
