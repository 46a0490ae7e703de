"""What users stored with 0.2.0 opens whole, and decides on its tables as it did then."""

import json

import numpy as np
import pytest

import cuelang
from cuelang.studies.cluster.gaussians import gaussians_of
from cuelang.studies.verdict import Standing
from tests.released.deciding import check_decisions

CLASSIFIERS = ["vowels", "stops", "sibilants", "columns"]


@pytest.mark.parametrize(("name", "references"), [("vowels", 5), ("stops", 4), ("sibilants", 3), ("columns", 3)])
def test_tuned_rules_keep_their_cues_and_references(stored_0_2, name, references):
    untuned, tuned = (cuelang.check(stored_0_2 / path).rules for path in (f"cues/{name}.cues", f"tuned/{name}"))
    assert [cue.name for cue in tuned.cues if not cue.is_prior] == [cue.name for cue in untuned.cues]
    assert len(tuned.references) == references


def test_the_record_is_read_and_knows_its_tokens(stored_0_2):
    record = cuelang.check(stored_0_2 / "tuned/columns").rules.provenance.record
    assert (record.version, record.tokens, record.accuracy) == ("0.2.0", 384, 0.726562)
    assert (len(record.digests.speakers), len(record.digests.tokens)) == (4, 40)
    result = cuelang.evaluate(stored_0_2 / "tuned/columns", stored_0_2 / "tables/columns.csv")
    assert result.verdict.standing is Standing.TRAINING


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_tuned_rules_decide_on_tables_as_they_did(stored_0_2, name):
    check_decisions(stored_0_2, name)


@pytest.mark.parametrize(("name", "tokens", "least"), [("vowels", 27, 0.9), ("stops", 24, 0.7), ("sibilants", 4, 0.75)])
def test_rules_tuned_on_audio_still_classify_it(stored_0_2, name, tokens, least):
    scores = cuelang.evaluate(stored_0_2 / "tuned" / name, stored_0_2 / "corpus").as_json()
    assert scores["tokens"] == tokens
    assert scores["accuracy"] >= least


def test_models_keep_their_mixtures_and_still_classify_phones(stored_0_2):
    folder = stored_0_2 / "tuned/mixtures"
    written = json.loads((folder / "gaussians.json").read_text("utf-8"))["models"]
    mixtures = gaussians_of(cuelang.check(folder).rules).mixtures
    assert max(len(mixture.weights) for mixture in mixtures.values()) == 8
    for name, model in written.items():
        assert mixtures[name].mean.tolist() == model["mixture"]["mean"]
    scores = cuelang.evaluate_clusters(folder, stored_0_2 / "corpus").as_json()
    assert (scores["tokens"], scores["models"]) == (56, 32)
    assert scores["accuracy"] >= 0.8


def test_corrected_formants_are_used(stored_0_2):
    measured = cuelang.measure_corpus([stored_0_2 / "corpus", stored_0_2 / "marks"], "vowel")
    first, second = measured.columns["F2"].values[:2]
    assert first == pytest.approx(1250, abs=5)  # the middle of the vowel now lies a millisecond from the mark
    assert np.isnan(second)


def test_a_coded_sample_gives_its_codes(stored_0_2):
    paths = [stored_0_2 / name for name in ("corpus", "sample.csv", "sample")]
    codes = cuelang.measure_corpus(paths, "voiceless stop").columns["release"].tolist()
    coded = {token: code for token, code in enumerate(codes) if code}
    assert coded == {2: "short", 9: "long", 11: "long", 13: "short", 14: "long", 15: "short", 17: "long"}


def test_what_was_stated_about_a_corpus_is_followed(stored_0_2):
    (stored_0_2 / "corpus/speakers.csv").unlink()
    corpus = cuelang.read_corpus(stored_0_2 / "corpus")
    assert (corpus.speaker.names, corpus.phone_set) == (("speaker01",), "ipa")
    assert corpus.speakers_from == ("what you stated",)


def test_its_references_keep_their_meaning_and_say_so(stored_0_2):
    result = cuelang.evaluate(stored_0_2 / "tuned/vowels", stored_0_2 / "corpus")
    early = result.normalizations["F1 at 10%"]
    assert (early.reference.mean, early.reference.phones, early.anchor.at.value) == (420, (), 10)
    assert any("an edited let keeps its old reference" in notice.message for notice in result.notices)


def test_rules_tuned_today_tell_that_its_table_normalizes_in_another_way(stored_0_2):
    tuned = cuelang.optimize(stored_0_2 / "cues/stops.cues", stored_0_2 / "corpus").files
    notices = cuelang.evaluate(tuned, stored_0_2 / "tables/stops.csv").notices
    assert any("normalizes F2 onset differently" in notice.message for notice in notices)
