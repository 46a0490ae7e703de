"""Tuned rules as the input of the other commands."""

import re

import pytest

import cuelang
from cuelang.resources import resource
from cuelang.studies.comparisons import comparisons

CUES = resource("cues")


@pytest.mark.parametrize("library", ["stops", "voicing"])
def test_the_libraries_can_be_explained(library, demo_corpus):
    tuned = cuelang.optimize(CUES / library, demo_corpus)
    assert cuelang.explain(tuned.files, demo_corpus).as_json()["cues"]


@pytest.mark.parametrize("words", ["high back", "u o", "rounded u o"])
def test_several_words_after_is_are_one_comparison(words):
    (cue,) = cuelang.check({"a.cues": f"weak velar: next phone is {words} and VOT > 3 ms"}).rules.cues
    assert [part.text for part in comparisons(cue.condition)] == [f"next phone is {words}", "VOT > 3 ms"]


def test_a_list_of_phones_means_any_of_them(demo_corpus):
    listed, by_class = (cuelang.measure_corpus(demo_corpus, f"{of} before vowel") for of in ("p t k", "voiceless stop"))
    assert listed.rows.tolist() == by_class.rows.tolist()


@pytest.mark.parametrize(
    "condition",
    ["burst level above <-30,-20> dB", "burst maximum in <900,9000,9100,9200> Hz to <800,900> Hz and VOT > 9 s"],
)
def test_whatever_is_chosen_compiles(condition, demo_corpus):
    tuned = cuelang.optimize({"a.cues": f"weak velar: {condition}"}, demo_corpus)
    assert cuelang.check(tuned.files).rules.cues == tuned.rules.cues


def test_a_cues_evidence_is_that_of_its_written_version(demo_corpus):
    tuned = cuelang.optimize(CUES, demo_corpus)
    pattern = r"; (?:wrong in (\d+) of the (\d+) tokens?|right in (\d+)%)"
    written = re.findall(pattern, tuned.files["first-paper.cues"])
    scored = cuelang.evaluate(tuned.files, demo_corpus).scores.cues
    for (errors, fired, share), cue in zip(written, scored, strict=True):
        if share:
            assert cue.fired >= 100 and int(share) == pytest.approx(
                100 * cue.precision, abs=0.5 if share != "99" else 1
            )
        else:
            assert (int(errors), int(fired)) == (cue.errors, cue.fired)
    assert [cue.fired for cue in scored] != [cue.fired for cue in tuned.scores.cues]


def test_tuning_twice_on_the_same_tokens_is_called_optimistic(demo_corpus):
    once = cuelang.optimize(CUES, demo_corpus)
    twice = cuelang.optimize(once.files, demo_corpus)
    assert "optimistic" not in once.held_out
    assert "optimistic" in cuelang.evaluate(twice.files, demo_corpus).verdict.recorded.tested_on
