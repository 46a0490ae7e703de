"""A cue's evidence is of the tokens that it applies to, and an error is laid only to a cue that had a say."""

import numpy as np
import pytest

import cuelang
from cuelang.editor.evidence import evidence_of
from cuelang.editor.figures import CorpusChoice
from cuelang.editor.projects import Files
from cuelang.views.explain import answer_text
from cuelang.views.pages.report import report_html
from tests.tables import study, table

WHERE = 'weak b "ramp" weight 4: higher x from 0 to 10 where group is f\nweak a "prior" weight 1: always'


@pytest.fixture
def tokens(tmp_path):
    """In group f, x is 8 in b and 2 in a, and unknown in one more a. In group m it is the other way round."""
    rows = [*["f,b,8"] * 4, *["f,a,2"] * 3, "f,a,", *["m,b,0"] * 6, *["m,a,10"] * 4, *["m,a,"] * 2]
    (tmp_path / "a.csv").write_text("\n".join(["group,kind,x", *rows]))
    return tmp_path / "a.csv"


def test_the_table_and_the_picture_of_a_cue_with_where_agree(tokens):
    report = cuelang.report(study(WHERE), tokens, errors=0)
    (section,) = report.cues
    ramp, where = section.panels
    in_a = (3 * 0.2 + 0.5) / 4
    record = report.result.as_json()["cues"][0]
    assert (record["mean_in_class"], record["mean_in_others"]) == pytest.approx((0.8, in_a))
    assert (record["applies_to"], record["unknown"]) == (8, 1 / 8)
    assert dict(zip(ramp.classes, ramp.shares, strict=True)) == pytest.approx({"b": 0.8, "a": in_a})
    assert (ramp.sizes, ramp.unmeasured, ramp.counts.sum(axis=1).tolist()) == ((4, 4), 1, [3, 4])
    assert ramp.holding.sum(axis=1) == pytest.approx([0.6, 3.2])
    assert (where.sizes, where.shares, ramp.is_partial, where.is_partial) == ((10, 10), (0.4, 0.4), True, False)


def test_the_editor_and_the_tuned_rules_give_the_same_strengths(tokens):
    (text,) = study(WHERE).values()
    project = Files({"untitled:1": text}).project_of("untitled:1")
    found = evidence_of(CorpusChoice((str(tokens),), 0), project, lambda *_: None)
    assert "applies to 8 · mean strength 0.80 in b, 0.28 in others" in found.cues["ramp"]
    assert "that the cue applies to" in found.sketches[0].text and "0.80 of 4" in found.sketches[0].text
    tuned, _ = cuelang.optimize(study(WHERE), tokens).files.values()
    assert "is 0.80 in b tokens and 0.28 in the others, counting only the 8 tokens that it applies to" in tuned


def test_explain_says_where_a_cue_does_not_apply(tokens):
    inside, outside = (cuelang.explain(study(WHERE), tokens, row).cues[0] for row in (1, 9))
    assert (answer_text(inside), answer_text(outside), outside.counted) == ("0.80", "n/a", False)


def test_a_cue_that_applies_to_no_token_can_still_be_reported(tokens):
    report = cuelang.report(study('weak b "ramp": higher x from 0 to 10 where x > 99'), tokens, errors=1)
    assert report.cues[0].remarks == ["applies to no token: check its 'where'"]
    assert "applies to no token" in report_html(report)


def blames(cues, corpus):
    """For each wrong row, the cue that is said to have decided it."""
    report = cuelang.report(study(cues), corpus, errors=100)
    return {int(error.token): blame and blame.cue for error, blame in zip(report.errors, report.blames, strict=True)}


def test_a_cue_is_not_blamed_where_it_does_not_apply_or_is_unknown(tokens):
    assert blames(WHERE, tokens) == dict.fromkeys([8, 9, 10, 11, 12, 13, 14])


def test_a_cue_is_blamed_by_how_it_serves_the_tokens_that_it_applies_to():
    corpus = table(kind=list("bbbbbba"), group=list("fffmmmf"), x=np.array([9.0, 9, 0, 0, 0, 0, 0]))
    report = cuelang.report(study(WHERE), corpus, errors=100)
    (blame,) = filter(None, report.blames)
    # It adds 4 * 0.6 to the average b token that it applies to, and nothing to this one.
    assert blame.why == "it moved the vote 2.40 further toward a than for an average b token"
    assert blame.panels[0].distribution.sizes == (1, 3)


def test_a_strong_cue_that_was_ignored_is_not_blamed():
    cues = """decide by vote
strong a "contradicted": x > 0
strong exclusion a "contradicts": x > 0
strong exclusion b "decides": x > 0
weak a "prior" weight 1: always"""
    assert blames(cues, table(kind=["b", "a"], x=np.array([1.0, -1]))) == {1: "decides"}


def test_a_question_whose_answers_lead_to_one_class_is_not_blamed():
    cues = """weak a "first": x > 0
weak a "idle": x > 5
decide by tree:
    if "first":
        if "idle": a
        else: a
    else: b"""
    assert blames(cues, table(kind=["c", "a", "b"], x=np.array([1.0, 1, -1]))) == {1: "first"}


def test_an_unknown_answer_that_led_a_tree_astray_is_told_apart_from_a_no():
    cues = 'weak a "first": x > 0\ndecide by tree:\n    if "first": a\n    else: b'
    report = cuelang.report(study(cues), table(kind=list("aaab"), x=np.array([-1, np.nan, 1, -1])), errors=9)
    assert {int(error.token): blame.why for error, blame in zip(report.errors, report.blames, strict=True)} == {
        1: "the other answer would have led to a",
        2: "its answer was unknown, which counts as no; a yes would have led to a",
    }


def test_an_exclusion_covers_the_tokens_of_the_other_classes(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(["kind,x", *["a,-1"] * 18, *["a,1"] * 2, *["b,1"] * 30, *["b,-1"] * 10]))
    (text,) = study('weak exclusion a "high": x > 0').values()
    project = Files({"untitled:1": text}).project_of("untitled:1")
    found = evidence_of(CorpusChoice((str(tmp_path / "a.csv"),), 0), project, lambda *_: None)
    assert "covers 75% of all but a · precision 94% (30 of 32)" in found.cues["high"]
