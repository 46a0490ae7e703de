"""`refine` on tables in which the better cue has been planted."""

import numpy as np
import pytest

import cuelang
from cuelang.studies.classify.refine import RefineStudy
from cuelang.studies.inputs import load
from cuelang.studies.study import Options
from tests.tables import study, table

SIZE = 1200
TREE = 'weak a "early": F2_20 > <30..70 step 10>\ndecide by tree'


def tokens(rule, seed=0, shuffled=False, **more):
    """`rule` says which tokens are `a`, and one in thirty is then given the other class."""
    random = np.random.default_rng(seed)
    columns = dict(zip(["F2_20", "F2_50", "noise"], random.uniform(0, 100, (3, SIZE)), strict=True))
    columns["F2_20"] = (columns["F2_20"] + columns["F2_50"]) / 2
    columns["style"] = random.choice(["read", "free"], SIZE)
    is_a = rule(columns) != (random.random(SIZE) < 1 / 30)
    kind = np.where(random.permutation(is_a) if shuffled else is_a, "a", "b")
    return table(speaker=np.arange(SIZE) % 20, kind=kind, **columns, **more)


def at_the_middle(columns):
    return columns["F2_50"] > 50


def early(columns):
    return columns["F2_20"] > 50


def only_change(text, corpus):
    result = cuelang.refine(study(text), corpus)
    [change] = result.changed
    return result, change


def test_a_sister_column_that_holds_the_cue_is_found_and_its_gain_is_held_out():
    corpus = tokens(at_the_middle)
    result, change = only_change(TREE, corpus)
    assert change.before == "F2_20 > <30..70 step 10>" and "F2_50" in change.after
    assert change.reasons == ("shows better in F2_50 than in F2_20",) and change.folds == 5
    assert result.accuracy_before == cuelang.optimize(study(TREE), corpus).scores.accuracy
    assert result.accuracy_before == pytest.approx(0.73, abs=0.03)
    assert result.tuned.scores.accuracy == pytest.approx(0.96, abs=0.015)
    assert change.gain.change == pytest.approx(result.tuned.scores.accuracy - result.accuracy_before)
    assert result.test.significant and not result.became_a_vote


def test_the_refined_source_tunes_to_the_same_rules_and_is_known_to_have_seen_the_tokens():
    corpus = tokens(at_the_middle)
    result, _ = only_change(TREE, corpus)
    again = cuelang.optimize(result.files, corpus)
    assert again.rules.cues == result.tuned.rules.cues
    assert "refined" in again.headline()
    assert "refined" not in cuelang.optimize(result.files, tokens(early, seed=1, corpus=["other"] * SIZE)).headline()


def test_a_cue_that_is_right_stays_as_written():
    given = study(TREE)
    result = cuelang.refine(given, tokens(early))
    assert result.changed == [] and result.files == given
    assert result.tuned.scores.accuracy == result.accuracy_before


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_classes_change_nothing(seed):
    text = 'weak a "early": F2_20 > <30..70 step 10>\nweak b "noisy": noise > <30..70 step 10>'
    result = cuelang.refine(study(text), tokens(at_the_middle, seed, shuffled=True))
    assert result.changed == [] and result.test.change == 0


def test_a_value_is_made_relative_where_voices_differ():
    corpus = tokens(at_the_middle)
    voices = np.random.default_rng(1).normal(0, 25, 20)[np.arange(SIZE) % 20]
    corpus = table(
        speaker=np.arange(SIZE) % 20, kind=corpus.columns["kind"].tolist(), x=corpus.columns["F2_50"].values + voices
    )
    _, change = only_change("weak a: x > <30..70 step 10>\ndecide by tree", corpus)
    assert change.after.startswith("relative(x) > ") and change.reasons == ("depends on the speaker's voice",)


def test_a_context_is_found():
    corpus = tokens(lambda columns: np.where(columns["style"] == "read", early(columns), columns["noise"] > 70))
    _, change = only_change(TREE, corpus)
    assert change.after.startswith("F2_20 > <30..70 step 10>") and "read" in change.after
    assert change.gain.change > 0.05 and change.reasons == ("holds only where style is read",)


def test_a_cue_that_holds_everywhere_is_not_said_to_hold_only_in_its_context():
    """In free speech `other` says all that F2 does, and more surely, so the cue is better left out there."""
    random = np.random.default_rng(0)
    is_a, style = random.random(4000) < 0.5, random.choice(["read", "free"], 4000)
    other = np.where(style == "free", is_a != (random.random(4000) < 0.08), np.nan)
    copied = np.where(style == "free", other, is_a) != (random.random(4000) < 0.1)
    columns = {"F2": copied.astype(float), "other": other, "style": style}
    corpus = table(speaker=np.arange(4000) % 40, kind=np.where(is_a, "a", "b"), **columns)
    text = 'weak a "F2": `F2` > 0.5\nweak a "high": other > 0.5\nweak b "low": other < 0.5\ndecide by vote'
    search = RefineStudy(*load(study(text), corpus), Options())
    form = search.found(search.sample.rows).forms[0]
    assert form.all_reasons() == ["adds to the other cues only where style is read"]


def test_a_set_is_widened_where_it_stands():
    text = "let limit = <10..30 step 5>  # a guess\nweak a: noise > limit\ndecide by tree"
    result, change = only_change(text, tokens(lambda columns: columns["noise"] > 40))
    assert change.before == "noise > limit, with <10..30 step 5>" and change.after.startswith(
        "noise > limit, with <10.."
    )
    assert change.after != change.before and change.gain == result.test
    assert "weak a: noise > limit\n" in result.files["rules.cues"]
    assert "  # a guess" in result.files["rules.cues"]
    assert "let limit = 40" in result.tuned.files["rules.cues"]


def test_a_cue_that_holds_by_degrees_is_graded_unless_the_rules_state_a_tree():
    draw = np.random.default_rng(3).uniform(0, 100, SIZE)
    corpus = tokens(lambda columns: columns["noise"] + columns["F2_50"] + draw / 5 > 110)
    text = 'weak a "one": noise > <30..70 step 10>\nweak a "two": F2_50 > <30..70 step 10>\n'
    result = cuelang.refine(study(text), corpus)
    assert [change.after for change in result.changed] == ["higher noise", "higher F2_50"] and result.became_a_vote
    assert "higher" not in cuelang.refine(study(text + "decide by tree"), corpus).files["rules.cues"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_layout_and_other_files_stay(tmp_path, newline):
    lines = [
        "# My study, é",
        "classify  kind of every token",
        "",
        "# Why I think so.",
        'weak a "early":   F2_20 > <30..70 step 10>   # from the book',
        "",
        "",
        'weak b   "idle":  noise   > 200',
        "decide by tree",
        "",
    ]
    source = tmp_path / "my.cues"
    source.write_bytes(newline.join(lines).encode())
    cuelang.refine(source, tokens(at_the_middle)).save(tmp_path / "refined")
    assert source.read_bytes() == newline.join(lines).encode()
    written = (tmp_path / "refined" / "my.cues").read_text("utf-8").split("\n")
    own = [line for line in written if not line.startswith("#:")]
    [changed] = [line for line in own if line not in lines]
    assert changed.startswith('weak a "early": ') and "F2_50" in changed and changed.endswith("   # from the book")
    assert [line for line in own if line and line != changed] == [line for line in lines if line and line != lines[4]]
    assert "#: before refining: F2_20 > <30..70 step 10>" in written
    assert cuelang.evaluate(tmp_path / "refined" / "tuned", tokens(at_the_middle, seed=1)).scores.accuracy > 0.94


def test_a_definition_from_a_used_file_is_not_rewritten_for_its_other_users(tmp_path):
    (tmp_path / "cues").mkdir()
    (tmp_path / "shared.cues").write_text("let high(x) = x > <30..70 step 10>\n")
    (tmp_path / "cues" / "my.cues").write_text(
        'use "../shared.cues"\nclassify kind of every token\nweak a "early": high(F2_20)\ndecide by tree\n'
    )
    corpus = tokens(at_the_middle)
    cuelang.refine(tmp_path / "cues", corpus).save(tmp_path / "refined")
    assert (tmp_path / "shared.cues").read_text() == "let high(x) = x > <30..70 step 10>\n"
    assert cuelang.optimize(tmp_path / "refined", corpus).scores.accuracy > 0.94


def test_changes_that_gain_nothing_on_unseen_speakers_are_given_up(monkeypatch):
    """With no bar against chance, the search fits noise."""
    monkeypatch.setattr("cuelang.learn.search.refining._WeakSearch._needed", lambda *_: 0.0)
    outcomes = [cuelang.refine(study(TREE), tokens(at_the_middle, seed, shuffled=True)) for seed in range(4)]
    given_up = [result for result in outcomes if result.given_up is not None]
    assert given_up and all(result.given_up <= 0 and result.files == study(TREE) for result in given_up)
    assert all(result.tuned.scores.accuracy == result.accuracy_before for result in given_up)


def test_a_folds_refinements_do_not_depend_on_its_test_tokens():
    def found(corpus):
        refining = RefineStudy(*load(study(TREE), corpus), Options())
        trained, tested = next(iter(refining.groups.folds(refining.sample.rows)))
        return refining.fit(trained).model().cues, tested

    cues, tested = found(tokens(at_the_middle))
    is_tested = np.isin(np.arange(SIZE), tested)
    assert found(tokens(lambda columns: at_the_middle(columns) != is_tested))[0] == cues


# Strong cues.


def promises(is_sure, **more):
    """Where `is_sure` holds, every token with a high x is `a`. Elsewhere, a third of them are not."""
    random = np.random.default_rng(0)
    x, y, slip = random.uniform(0, 100, (3, 3000))
    following = random.choice(["i", "u"], 3000)
    columns = {"x": x, "y": y, "style": np.where(following == "i", "read", "free"), **more}
    kind = np.where((x > 60) & (is_sure(columns) | (slip > 33)), "a", "b")
    return table(speaker=np.arange(3000) % 20, kind=kind, **columns)


STRONG = 'strong a "high": x > <50..80 step 5>'


def test_a_strong_cue_gets_the_context_in_which_it_keeps_its_promise():
    corpus = promises(lambda columns: columns["style"] == "read")
    assert cuelang.optimize(study(STRONG), corpus).rules.cue("high").strength == "weak"
    result, change = only_change(STRONG, corpus)
    assert "read" in change.after and result.tuned.rules.cue("high").strength == "strong"
    assert change.promise.fired > 500 and change.promise.errors / change.promise.fired < 0.03


def test_or_a_second_clause():
    result, change = only_change(STRONG, promises(lambda columns: columns["y"] > 50))
    assert " and y > " in change.after and "needs a second clause" in change.reasons
    assert result.tuned.rules.cue("high").strength == "strong" and change.promise.fired > 400


def test_a_promise_must_be_kept_in_each_corpus_and_the_note_says_where_it_is():
    """One token in thirty is of the small corpus, so over both the cue is right in 99% of its firings."""
    names = np.where(np.arange(3000) % 30, "large", "small")
    corpus = promises(lambda columns: columns["corpus"] == "large", corpus=names)
    tuned = cuelang.optimize(study(STRONG), corpus)
    text = " ".join(tuned.files["rules.cues"].replace("#:", "").split())
    assert tuned.rules.cue("high").strength == "weak"
    assert "but in small only in" in text and "it would keep its promise in large" in text
    pooled = promises(lambda columns: names == "large")
    assert cuelang.optimize(study(STRONG), pooled).rules.cue("high").strength == "strong"


@pytest.mark.parametrize(("wrong_in_one", "strength"), [(False, "strong"), (True, "weak")])
def test_among_many_corpora_a_stray_error_breaks_no_promise_but_a_corpus_of_errors_does(wrong_in_one, strength):
    """Each of 100 corpora has about twelve firings, so one error takes it under 97%."""
    at = np.arange(3000)
    is_sure = (at % 100 != 0) if wrong_in_one else (at % 37 != 0)
    x = np.random.default_rng(0).uniform(0, 100, 3000)
    kind = np.where((x > 60) & (is_sure | (at % 2 == 1)), "a", "b")
    corpus = table(speaker=at % 20, kind=kind, x=x, corpus=[f"c{i}" for i in at % 100])
    assert cuelang.optimize(study('strong a "high": x > 60'), corpus).rules.cue("high").strength == strength
