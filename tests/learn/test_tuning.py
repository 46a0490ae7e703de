"""Planted thresholds, strong cues, strategies, folds and the tuned files."""

import re

import numpy as np
import pytest

import cuelang
from cuelang import Strategy
from cuelang.compiler.rules import Fork, nodes
from cuelang.learn.folds import find_groups
from tests.tables import compiled, study, table

CUES = """
strong a "sure": x > <0..100 step 5>
weak b "both": y > <0..100 step 5> and z < <0..100 step 5>
weak c "idle": noise > <0..100 step 5>
"""


def planted(size=3000, flipped=0.01, shuffled=False, seed=0):
    random = np.random.default_rng(seed)
    x, y, z, noise = random.uniform(0, 100, (4, size))
    kind = np.where(x > 70, "a", np.where((y > 35) & (z < 60), "b", "c"))
    kind = np.where(random.random(size) < flipped, random.choice(list("abc"), size), kind)
    kind = random.permutation(kind) if shuffled else kind
    return table(speaker=np.arange(size) % 20, kind=kind, x=x, y=y, z=z, noise=noise)


def asked(result):
    return {path: node.question.text for path, node in nodes(result.rules.trees[None]) if isinstance(node, Fork)}


@pytest.mark.parametrize("strategy", ["gain", "strong-first", "paper"])
def test_planted_thresholds_are_found(strategy):
    result = cuelang.optimize(study(CUES), planted(), strategy=Strategy(strategy))
    assert 'strong a "sure": x > 70\n' in result.files["rules.cues"]
    assert "y > 35 and z < 60\n" in result.files["rules.cues"]
    assert result.cues["idle"].gain is None
    assert result.scores.accuracy > 0.98


@pytest.mark.parametrize("method", ["tree", "vote"])
def test_shuffled_labels_leave_chance_and_no_strong_cue(method):
    result = cuelang.optimize(study(CUES + f"decide by {method}"), planted(shuffled=True))
    assert result.scores.accuracy == pytest.approx(result.scores.majority[1], abs=0.02)
    assert all(cue.strength == "weak" for cue in result.rules.cues)


def test_a_strong_cue_needs_enough_firings_to_be_believed():
    result = cuelang.optimize(study("strong a: x > <90,95>"), planted(400, flipped=0))
    text = result.files["rules.cues"]
    assert re.search(r"#: made weak: .*too few to promise 97%\nweak a: x > 90", text)
    assert "if weak a: a" in text


def test_excluding_a_rare_class_must_beat_chance():
    random = np.random.default_rng(0)
    corpus = table(kind=random.choice(list("abc"), 5000, p=[0.01, 0.5, 0.49]), x=random.random(5000))
    assert cuelang.optimize(study("strong exclusion a: x > <0.1,0.3>"), corpus).rules.cues[0].strength == "weak"


def test_strong_first_puts_a_narrow_strong_cue_on_top():
    cues = study('weak a "wide": x > 70\nstrong a "narrow": x > 92')
    assert asked(cuelang.optimize(cues, planted(flipped=0)))[()] == "wide"
    assert asked(cuelang.optimize(cues, planted(flipped=0), strategy=Strategy("strong-first")))[()] == "narrow"


def test_each_of_the_papers_rules_is_an_option():
    def splits(**options):
        return len(asked(cuelang.optimize(study(CUES), planted(flipped=0.03), strategy=Strategy("paper", **options))))

    assert splits() == 2 < splits(stop_error=0)
    assert splits(stop_error=0, min_node=0.9) == 1
    assert splits(min_fired=3000) == 0


def test_a_shared_let_has_one_value_and_a_tie_takes_the_middle():
    x = np.r_[np.full(50, 10.0), np.full(50, 50.0)]
    cues = "let t = <0..60 step 10>\nweak a: x < t\nweak b: x >= t\nlet spare = <1,2,3>"
    text = cuelang.optimize(study(cues), table(kind=np.where(x < 20, "a", "b"), x=x)).files["rules.cues"]
    assert "let t = 30\n" in text
    assert "let spare = 2\n" in text
    assert "if weak a: a" in text


def test_edges_and_wrong_directions_are_pointed_out():
    text = cuelang.optimize(study("weak c: x > <10,20,30>"), planted()).files["rules.cues"]
    assert "#: 30 is at one end of the values tried, <10,20,30>" in text
    assert "#: points the wrong way" in text


def test_held_out_accuracy_does_not_credit_what_only_fits_the_training_speakers():
    speaker = np.arange(2000) % 10
    corpus = table(speaker=speaker, kind=np.where(speaker % 2, "a", "b"), x=np.zeros(2000))
    result = cuelang.optimize(study("ask speaker"), corpus)
    assert cuelang.evaluate(result.files, corpus).scores.accuracy == 1
    assert (result.scores.accuracy <= 0.5, result.held_out) == (True, "unseen speakers")


def test_folds_keep_groups_whole_and_say_when_speakers_are_too_few():
    _, sample = compiled("", planted(203))
    groups = find_groups(sample)
    folds = list(groups.folds(sample.rows))
    assert sorted(np.concatenate([tested for _, tested in folds])) == list(range(203))
    assert not any(set(groups.codes[training]) & set(groups.codes[tested]) for training, tested in folds)
    _, sample = compiled("", table(speaker=np.arange(20) % 4, kind=list("ab") * 10))
    assert find_groups(sample).label.startswith("same speakers")


def test_only_an_unknown_target_or_where_drops_a_token():
    corpus = table(kind=["a", "b", None, "a", "b"] * 4, x=[1.0, np.nan, 1, 1, 1] * 4, y=[1.0, 1, 1, np.nan, 0] * 4)
    result = cuelang.optimize({"a.cues": "classify kind of every token where y > 0\nweak a: x > 0"}, corpus)
    assert result.scores.tokens == 8
    assert result.dropped == {"'where' is false": 4, "'where' is unknown": 4, "no kind": 4}


@pytest.mark.parametrize("method", ["tree", "vote"])
def test_tuned_files_classify_as_the_model_did_and_tune_to_themselves(method):
    corpus = planted(flipped=0.2)
    result = cuelang.optimize(study(f"{CUES}decide by {method}  # as chosen\n# the end"), corpus)
    again = cuelang.check(result.files, corpus).rules
    assert (again.cues, again.trees) == (result.rules.cues, result.rules.trees)

    def rules(text):
        return [line for line in text.splitlines() if not line.startswith("#:")]

    retuned = cuelang.optimize(result.files, corpus).files["rules.cues"]
    assert rules(retuned) == rules(result.files["rules.cues"])
    assert (retuned.count("Tuned by"), retuned.count("# as chosen"), retuned.count("# the end")) == (1, 1, 1)


def test_layout_comments_and_line_ends_survive():
    source = "# mine\r\nclassify kind of every token\r\n\r\nweak   a :x above<60,70,80>  # here\r\n\tand  y>-1\r\n"
    text = cuelang.optimize({"a.cues": source}, planted()).files["a.cues"]
    kept = re.sub(r"#:.*\n", "", text)
    assert kept.startswith("\r\n" + source.replace("<60,70,80>", " 70"))
    assert "\n" not in text.replace("\r\n", "")


def test_awkward_words_survive_the_trip_through_source():
    accents = np.array(["New York", "else", "a–b", 'say "x"', "#1", "é"])[np.arange(600) % 6]
    corpus = table(kind=np.array(["long lag", "if", "3", "x:y", "(b)", "ʃ"])[np.arange(600) % 6], accent=accents)
    assert cuelang.evaluate(cuelang.optimize(study("ask accent"), corpus).files, corpus).scores.accuracy == 1


def test_intervals_cover_a_planted_threshold_and_groups_add_up():
    result = cuelang.optimize(
        study("weak a: x > <0..100 step 1>"), planted(600, 0.3), intervals=True, by=["class", "y"]
    )
    (threshold,) = result.thresholds
    assert threshold.interval[0] <= 70 <= threshold.interval[1] < threshold.interval[0] + 15
    assert threshold.equally_good[0] <= threshold.value <= threshold.equally_good[1]
    assert result.scores.interval[0] < result.scores.accuracy < result.scores.interval[1]
    for by in ("class", "y"):
        groups = [group for group in result.scores.groups if group.by == by]
        assert sum(group.tokens * group.accuracy for group in groups) == pytest.approx(600 * result.scores.accuracy)


def test_first_steers_the_top_of_the_tree_and_is_written_down():
    result = cuelang.optimize(study(CUES), planted(), first=["idle", "both"])
    assert (asked(result)[()], asked(result)[False,]) == ("idle", "both")
    assert "optimistic" in result.remarks[0]
    assert cuelang.check(result.files).rules.steering == {(): "idle", (False,): "both"}


def test_a_word_is_held_out_whole_however_it_is_capitalized(tmp_path):
    """Each word has its own x and its own class, so only a word that was seen in training can be told."""
    rows = [f"{spelling}{n:c},{'ab'[n % 2]},{n}" for n in range(97, 120) for spelling in ["the"] * 30 + ["The"] * 20]
    (tmp_path / "a.csv").write_text("\n".join(["word,kind,x", *rows]))
    result = cuelang.optimize(study("ask x"), tmp_path / "a.csv")
    assert "split by word" in result.verdict.tested_on
    assert result.scores.tokens == 1150 and result.scores.accuracy <= 0.5


@pytest.mark.parametrize(
    ("condition", "planted_at"),
    [("x > y + <auto>", 30), ("x - <auto> > y", 30), ("x + <auto> > y", -30), ("x / <auto> > 2", 65)],
)
def test_auto_spans_the_values_wherever_it_stands(condition, planted_at):
    x = np.arange(1000) / 25 + 110.02
    corpus = table(np.arange(1000) % 10, kind=np.where(x > 130, "a", "b"), x=x, y=np.full(1000, 100.0))
    (threshold,) = cuelang.optimize(study(f"weak a: {condition}"), corpus).thresholds
    assert threshold.value == planted_at
