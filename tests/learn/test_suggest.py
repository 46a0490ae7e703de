from dataclasses import replace

import numpy as np
import pytest

import cuelang
from cuelang.compiler.terms import Compare, Is
from cuelang.corpus.columns import Words
from cuelang.learn.search import candidates
from cuelang.learn.search.catalogue import Catalogue
from cuelang.runtime.selection import draw_sample
from cuelang.studies.classify.suggest import SearchStudy
from cuelang.studies.inputs import load
from tests.tables import study, table

START = """weak a "mine": x > <30..70 step 10>  # the user's own
weak b "useless": noise > 200
"""


def planted(shuffled=False, size=2000):
    """`a` follows x; `b` a difference of two columns, which points the other way in the south."""
    random = np.random.default_rng(0)
    x, u, v, noise = random.uniform(0, 100, (4, size))
    accent = random.choice(["north", "far south"], size)
    kind = np.where(x > 60, "a", np.where((u - v > 0) == (accent == "north"), "b", "c"))
    kind = np.where(random.random(size) < 0.03, random.choice(list("abc"), size), kind)
    kind = random.permutation(kind) if shuffled else kind
    return table(speaker=np.arange(size) % 20, kind=kind, x=x, u=u, v=v, noise=noise, accent=accent)


def test_the_users_columns_their_contrasts_and_contexts_take_part():
    corpus = planted()
    result = cuelang.suggest(study(START), corpus, prune=True)
    text = result.files["rules.cues"]
    assert result.scores.accuracy > 0.93
    assert "x > 60  # the user's own" in text
    assert '# weak b "useless": noise > 200' in text
    assert "`accent` is `far south`" in text
    assert "`u` - `v`" in text
    assert "`kind`" not in text
    assert cuelang.check(result.files, corpus).rules.cues == result.rules.cues
    for cue in result.rules.cues:
        parts = [t for t in cue.condition.walk() if isinstance(t, Is | Compare)]
        assert len(parts) <= 3


def test_a_measure_that_a_let_hides_is_not_suggested(demo_corpus):
    def texts(lets):
        rules, corpus = load({"a.cues": f"classify place of stop before vowel\n{lets}"}, demo_corpus)
        sample = draw_sample(rules, corpus, cuelang.Run())
        catalogue = Catalogue(rules, sample.values, sample.rows, sample.target.take(sample.rows))
        return {feature.text for feature in catalogue._acoustic()}

    # Written into these rules, a cue on `H1c` would read the let, and not the measure that was scored.
    assert "H1c - H2c" in texts("")
    assert "H1c - H2c" not in texts("let H1c = H1")


def test_nothing_is_found_in_shuffled_labels():
    result = cuelang.suggest(study(""), planted(shuffled=True))
    assert all(cue.is_prior for cue in result.rules.cues)
    assert result.scores.accuracy == pytest.approx(result.scores.majority[1], abs=0.02)


@pytest.mark.parametrize("most", [4, 5, 6])
def test_max_cues_counts_every_cue(most):
    assert len(cuelang.check(cuelang.suggest(study(START), planted(), max_cues=most).files).rules.cues) <= most


def test_too_few_cues_for_the_priors_are_refused():
    for cues, most in ((START, 1), ("", 3)):
        with pytest.raises(cuelang.CuelangError, match="at least 4"):
            cuelang.suggest(study(cues), planted(), max_cues=most)


def test_a_tree_stays_a_tree():
    result = cuelang.suggest(study(START + "decide by tree"), planted())
    assert (result.rules.method, result.scores.accuracy > 0.9) == ("tree", True)
    assert cuelang.evaluate(result.files, planted()).scores.accuracy > 0.9


def test_speech_gives_the_same_cues_on_one_thread_and_two(demo_corpus):
    cues = {"a.cues": "classify place of voiceless stop before back vowel where gender is female"}
    one, two = (cuelang.suggest(cues, demo_corpus, max_cues=6, run=cuelang.Run(jobs=jobs)) for jobs in (1, 2))
    assert one.files == two.files
    assert one.scores.accuracy > 0.75
    assert cuelang.check(one.files, demo_corpus).rules.cues == one.rules.cues


def graded_table(size=1500, seed=0):
    """The odds of `a` grow steadily with x."""
    random = np.random.default_rng(seed)
    x, noise = random.normal(50, 15, (2, size))
    kind = np.where(random.logistic(size=size) < (x - 50) / 10, "a", "b")
    return {"speaker": np.arange(size) % 20, "kind": kind, "x": x, "noise": noise}


def test_a_steady_effect_gets_one_graded_cue():
    result = cuelang.suggest(study(""), table(**graded_table()), max_cues=10)
    (cue,) = (cue for cue in result.rules.cues if not cue.is_prior)
    assert (cue.name, cue.target, cue.graded.rising) in [("high x", "a", True), ("low x", "b", False)]


def test_a_tree_gets_no_graded_cue():
    result = cuelang.suggest(study("decide by tree"), table(**graded_table()), max_cues=10)
    assert result.rules.cues
    assert not any(cue.graded for cue in result.rules.cues)


def test_accuracy_is_given_for_fewer_cues():
    result = cuelang.suggest(study(""), planted(), max_cues=12)
    assert result.by_size[12].accuracy == pytest.approx(result.scores.accuracy)
    assert result.by_size[5].accuracy == pytest.approx(
        cuelang.suggest(study(""), planted(), max_cues=5).scores.accuracy, abs=0.02
    )
    assert [record["max_cues"] for record in result.tables()["accuracy_by_cues"]] == list(result.by_size)


def two_corpora(large, small):
    columns = {name: np.r_[large[name], small[name]] for name in large}
    return table(**columns, corpus=np.repeat(["large", "small"], [len(large["x"]), len(small["x"])]))


def test_a_cue_must_point_the_same_way_in_each_corpus():
    large, small = graded_table(2000), graded_table(400, seed=1)
    large["noise"] += 25 * (large["kind"] == "a")
    small["noise"] += 12.5 - 6 * (small["kind"] == "a")
    corpora = two_corpora(large, small)
    assert "`noise`" in cuelang.suggest(study(""), table(**large), max_cues=4).files["rules.cues"]
    result = cuelang.suggest(study(""), corpora, max_cues=4)
    weak = [cue.text for cue in result.rules.cues if not cue.is_prior]
    assert weak
    assert not any(text.endswith("`noise`") for text in weak)
    assert {name: trial.tokens for name, trial in result.by_corpus.items()} == {"large": 2000, "small": 400}
    # Without the small corpus the search trusts the noise, and does worse there than x alone would.
    assert result.by_corpus["small"].accuracy < 0.68


def test_a_small_corpus_weighs_as_much_as_a_large_one():
    large, small = graded_table(3000), graded_table(300, seed=1)
    large["kind"], small["kind"] = np.tile(list("aaab"), 750), np.tile(list("abbb"), 75)
    result = cuelang.suggest(study(""), two_corpora(large, small))
    assert all(cue.is_prior and cue.weight == pytest.approx(0, abs=0.02) for cue in result.rules.cues)


@pytest.mark.parametrize("breaks", [None, "corpus", "vowel"])
def test_a_strong_cue_keeps_its_promise_in_each_corpus_and_before_each_vowel(breaks):
    """Above 60, x always means `a`, but for a few tokens that are too rare to show overall."""
    large, small = graded_table(3000), graded_table(60, seed=1)
    for columns in (large, small):
        columns["kind"][columns["x"] > 60], columns["noise"] = "a", 0 * columns["x"]
        columns["kind"][columns["x"] < 60] = np.resize(list("abb"), (columns["x"] < 60).sum())
    if breaks:
        {"corpus": small["kind"], "vowel": large["kind"][:40]}[breaks][:] = "b"
    vowels = Words.of(["u"] * 40 + ["i"] * 3020)
    result = cuelang.suggest(study(""), replace(two_corpora(large, small), neighbours={1: vowels}))
    assert any(cue.strength == "strong" for cue in result.rules.cues) == (not breaks)


def test_suggested_text_is_short_named_and_can_be_searched_again(demo_corpus):
    own = "classify place of voiceless stop before back vowel\nlet burst_F2 = VOT\n"
    first = cuelang.suggest({"a.cues": own}, demo_corpus, max_cues=8)
    again = cuelang.suggest(first.files, demo_corpus, max_cues=8)
    for result in (first, again):
        text = result.files["a.cues"]
        assert max(map(len, text.splitlines())) <= 120
        assert text.count("\nlet ") > 1
        assert cuelang.check(result.files, demo_corpus).rules.cues == result.rules.cues


def test_a_large_corpus_is_searched_in_part_and_tuned_whole(demo_corpus, monkeypatch):
    monkeypatch.setattr(candidates, "MOST_TOKENS", 200)
    monkeypatch.setattr("cuelang.runtime.values._PART", 500)
    result = cuelang.suggest({"a.cues": "classify place of voiceless stop before back vowel"}, demo_corpus, max_cues=6)
    assert result.scores.tokens > 500
    assert result.scores.accuracy > 0.75
    assert cuelang.evaluate(result.files, demo_corpus).scores.accuracy > 0.75


def test_a_study_that_is_tuned_again_searches_again(demo_corpus):
    cues = {"a.cues": "classify place of voiceless stop before back vowel"}
    study = SearchStudy(*load(cues, demo_corpus), cuelang.Options(), 4)
    study.tune()
    study.max_cues = 6
    assert study.tune().files == cuelang.suggest(cues, demo_corpus, max_cues=6).files


def test_the_accuracy_with_fewer_cues_is_held_out_too():
    """Half of the tokens are one speaker's, and only a column that is 0 in everyone else tells her two classes."""
    is_hers, random = np.arange(1200) < 600, np.random.default_rng(0)
    others = {name: random.uniform(-1, 1, 1200) * ~is_hers for name in "uvwxyz"}
    own = np.resize([1.0, -1.0], 1200) * is_hers
    kind = np.where(sum(others.values()) + own > 0, "a", "b")
    speaker = np.where(is_hers, 0, 1 + np.arange(1200) % 9)
    result = cuelang.suggest(study(""), table(speaker, kind=kind, own=own, **others), max_cues=12)
    assert 5 in result.by_size and all(trial.accuracy <= 0.75 for trial in result.by_size.values())


def test_the_users_cues_stay_unless_pruning_is_asked_for():
    names = [cue.name for cue in cuelang.suggest(study(START), planted(size=600)).rules.cues]
    assert {"mine", "useless"} <= set(names)


def test_a_faint_cue_is_added_on_many_speakers_but_not_on_one():
    """y adds a little to what x says. In one voice, that much may be a habit."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 1500))
    kind = np.where(4 * x + 0.45 * y + random.logistic(size=1500) > 0, "a", "b")

    def added(speakers):
        corpus = table(speaker=np.arange(1500) % speakers, kind=kind, x=x, y=y)
        cues = cuelang.suggest(study('weak a "mine": higher x'), corpus).rules.cues
        return [cue for cue in cues if cue.name.endswith(" y")]

    assert len(added(30)) == 1 and added(1) == []
