"""What users stored with 0.3.0 opens whole, and decides on its tables as it did then."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import cuelang
from cuelang.studies.verdict import Standing
from tests.released.deciding import check_decisions
from tests.review.reviewing import opened


@pytest.fixture
def stored_0_3(tmp_path):
    """A copy of the files that 0.3.0 wrote, with the recording of 0.1.0 that it read."""
    here = Path(__file__).parent
    folder = shutil.copytree(here / "0.3.0", tmp_path / "stored_0_3")
    shutil.copytree(here / "0.1.0" / "corpus", folder / "corpus")
    return folder


@pytest.mark.parametrize("name", ["tree", "vote"])
def test_tuned_rules_decide_on_tables_as_they_did(stored_0_3, name):
    check_decisions(stored_0_3, name)


def test_the_record_beside_the_rules_is_read_and_knows_its_speaker(stored_0_3):
    record = cuelang.check(stored_0_3 / "tuned/tree").rules.provenance.record
    assert (record.version, record.tokens, record.accuracy) == ("0.3.0", 288, 0.892361111)
    assert [(each.owner, each.error) for each in record.estimates][1] == ("faint burst", 0.955)
    standing = cuelang.evaluate(stored_0_3 / "tuned/tree", stored_0_3 / "corpus").verdict.standing
    assert standing is Standing.KNOWN_SPEAKERS


def test_refined_cues_remember_that_they_were_refined(stored_0_3):
    assert cuelang.check(stored_0_3 / "refined").rules.provenance.was_refined
    assert cuelang.evaluate(stored_0_3 / "refined/tuned", stored_0_3 / "corpus").scores.accuracy > 0.8


def test_a_reviews_corrections_and_codes_are_used(stored_0_3):
    corpus = cuelang.read_corpus([stored_0_3 / "corpus", stored_0_3 / "fixes"])
    assert corpus.burst_mark[~np.isnan(corpus.burst_mark)].tolist() == [0.322]
    assert corpus.skipped.counts() == {"excluded by x": 1}
    assert corpus.columns["release"].counts() == {"long": 1}
    assert corpus.notices == ()


def test_a_raters_marks_still_give_the_agreement(stored_0_3):
    vot, *_ = opened(stored_0_3 / "corpus", stored_0_3 / "fixes").checking().agreement
    assert (vot.measure, vot.second, vot.tokens) == ("VOT", "model", 3)
    assert vot.bias.value == pytest.approx(2, abs=3)
