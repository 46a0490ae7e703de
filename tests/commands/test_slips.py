"""The slips that people make in a first study, and what they are told."""

import numpy as np
import pytest

import cuelang
from cuelang.corpus.columns import Numbers
from cuelang.errors import CueError
from tests.tables import study, table


def lags(size=200, **more):
    long = np.arange(size) % 2 == 0
    lag = Numbers(np.where(long, 60, 15) + np.random.default_rng(0).normal(0, 5, size), "ms")
    return table(speaker=np.arange(size) % 5, kind=np.where(long, "long", "short"), lag=lag, **more)


@pytest.mark.parametrize("line", ["ask gender", "vary by gender", "vary by gender\ndecide by vote"])
def test_tuned_rules_do_without_a_column_that_only_tuning_read(line):
    cues, plain = study(f"{line}\nweak long: lag > <20,40> ms"), lags()
    tuned = cuelang.optimize(cues, lags(gender=["female", "male"] * 50 + ["male", "female"] * 50)).files
    assert cuelang.evaluate(tuned, plain).scores.accuracy == 1
    assert cuelang.classify(tuned, plain).counts == {"long": 100, "short": 100}
    assert cuelang.explain(tuned, plain, 1).predicted == "long"
    assert cuelang.report(tuned, plain, errors=0)
    without = {name: text.replace(line.splitlines()[0], "") for name, text in tuned.items()}
    assert [change.old for change in cuelang.diff(tuned, without, plain).changes] == ["gender"]
    for tune, rules in (cuelang.optimize, tuned), (cuelang.explain, cues):
        with pytest.raises(CueError, match="gender"):
            tune(rules, plain)


def test_tuned_rules_still_need_a_column_that_a_cue_reads():
    with pytest.raises(CueError, match="gender"):
        cuelang.evaluate(study("vary by gender\ndecide by vote\nweak long: gender is female"), lags())


@pytest.mark.parametrize(
    ("condition", "remark"), [("lag > 30 s", "never fires"), ("lag < 30 s", "fires wherever it can be measured")]
)
def test_a_unit_of_the_wrong_size_is_pointed_out(condition, remark):
    result = cuelang.optimize(study(f'weak long "lag": {condition}'), lags())
    assert result.cues["lag"].remarks == (f"{remark}: check its numbers and units",)
    assert "the tree asks nothing, as no cue separates the classes in these 200 tokens" in result.remarks[-1]


def test_a_sound_cue_gets_no_remark():
    result = cuelang.optimize(study('weak long "lag": lag > 30 ms'), lags())
    assert not result.cues["lag"].remarks + result.remarks


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("F2 at 20 > 1 kHz", "a moment must be in % or in ms"),
        ("F2 at 120% > 1 kHz", "from 0 to 100 %"),
        ("burst centroid between 1 kHz and 3 kHz", "write: in A to B"),
        ("cog > 3 kHz", "'burst centroid', 'phone centroid' or 'vowel centroid'"),
    ],
)
def test_a_hint_says_what_was_meant(run, tmp_path, demo_corpus, condition, said):
    (tmp_path / "a.cues").write_text(f"weak velar: {condition}\n")
    assert said in run("check", tmp_path / "a.cues", demo_corpus / "speaker01").output


def test_the_corpus_in_place_of_the_cues(run, tmp_path, demo_corpus):
    assert "name the cues before it" in run("optimize", demo_corpus, tmp_path).output


def test_measure_says_where_the_textgrids_went(run, tmp_path, demo_corpus):
    recording = next(demo_corpus.rglob("*.wav"))
    said = run("measure", recording, "-o", tmp_path / "a.csv", "--textgrids", tmp_path / "fixes").output
    assert f"The TextGrids are in {tmp_path / 'fixes'}." in said


def test_tuned_rules_measure_a_corpus_without_the_column_that_they_varied_by(run, tmp_path, demo_corpus):
    (tmp_path / "a.cues").write_text("vary by age\nweak velar weight 1: VOT > 30 ms\ndecide by vote\n")
    recording = next(demo_corpus.rglob("*.wav"))
    assert run("measure", recording, "--cues", tmp_path / "a.cues", "-o", tmp_path / "a.csv").exit_code == 0


def test_a_graded_cue_is_unknown_where_its_where_is():
    cues = study('weak long "lag" weight 1: higher lag from 20 ms to 50 ms where style is read\nweak short: always')
    corpus = lags(style=["read"] * 50 + [None] * 150)
    assert cuelang.evaluate(cues, corpus).cues["lag"].unknown == 0.75
    (notice,) = cuelang.classify(cues, corpus).notices
    assert notice.message == "'lag' is unknown in 150 of 200 tokens, which were classified without it"
    assert not cuelang.classify(cues, lags(style=["read"] * 200)).notices


def test_groups_that_are_all_too_small_get_one_line(run, tmp_path):
    rows = "".join(f"s{i % 10},{'ab'[i // 10 % 2]},{i // 10 % 2 * 40 + i % 7}\n" for i in range(60))
    (tmp_path / "t.csv").write_text(f"speaker,kind,lag_ms\n{rows}")
    (tmp_path / "a.cues").write_text(study("vary by speaker\nweak b: lag > <10,20> ms")["rules.cues"])
    said = run("optimize", tmp_path / "a.cues", tmp_path / "t.csv", "-o", tmp_path / "tuned").output
    assert "No threshold varies by speaker" in said
    assert "too few" not in said


@pytest.mark.parametrize("body", ["gap > 3 ms", "higher gap from 1 ms to 5 ms"])
def test_a_cue_that_is_never_measured_is_not_blamed_on_its_numbers(body):
    cues = study(f'weak long: lag > 30 ms\nweak long "gap": {body}')
    result = cuelang.optimize(cues, lags(gap=Numbers(np.full(200, np.nan), "ms")))
    assert result.cues["gap"].remarks == ("cannot be measured in any token",)
