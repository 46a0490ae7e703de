"""`relative` and `zscore` give a token the same value whatever else is studied."""

import re
from dataclasses import replace

import numpy as np
import pytest

import cuelang
from cuelang.compiler.lowering import lower
from cuelang.compiler.references import calls
from cuelang.compiler.rules import Question
from cuelang.compiler.writing import write_value
from cuelang.corpus.columns import Words
from cuelang.errors import CueError
from cuelang.learn.tuning import Varied, chosen_term
from cuelang.measures.run import Run
from cuelang.resources import resource
from cuelang.runtime.reference import Against
from cuelang.runtime.selection import draw_sample
from cuelang.studies.inputs import load
from tests.tables import study, table

STOPS = "classify place of stop before vowel\n"
CUES = """decide by vote
weak dental "hiss": relative(burst level above <2,3> kHz) > <-6..6 step 3> dB
weak labial "low": zscore(F2 onset) < <-1..1 step 0.5>
weak velar "close": relative(F3 - F2) < <-1,0,1> Bark
weak velar "fast": relative(F2 slope) < 0 Hz/ms
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "demo"
    cuelang.demo(folder)
    return cuelang.read_corpus(folder / "corpus")


def values(files, corpus):
    """For each use of `relative` or `zscore`, its value at each row of the corpus that is a token."""
    rules, corpus = load(files, corpus)
    sample = draw_sample(rules, corpus, Run())
    found = np.full((len(list(calls(rules.terms()))), len(corpus)), np.nan)
    for row, call in zip(found, calls(rules.terms()), strict=True):
        row[sample.values.tokens.rows[sample.rows]] = sample.values.of(call)[sample.rows]
    return found


def without(corpus, rows):
    return replace(corpus, skipped=Words(np.where(rows, 0, -1), ("left out",)))


def test_a_vowels_zscore_is_the_same_however_the_study_is_worded(corpus):
    measured = cuelang.measure_corpus(corpus, tokens="vowel", add=["z = zscore(F1)"])
    for wording in ("phone of a e", "a, e of vowel"):
        found = values({"a.cues": f"classify {wording}\nweak a: zscore(F1) > 0"}, corpus)[0]
        chosen = measured.columns["phone"].among("ae")
        np.testing.assert_array_equal(found[measured.rows[chosen]], measured.columns["z"].values[chosen])


def test_a_consonants_value_does_not_depend_on_the_studys_wording(corpus):
    cue = "weak k: relative(burst centroid) > 0 Hz and zscore(F2 onset) > 0"
    every, velars = (values({"a.cues": f"classify phone of {of}\n{cue}"}, corpus) for of in ("stop", "velar stop"))
    known = ~np.isnan(velars)
    assert 0 < known.sum() < (~np.isnan(every)).sum()
    assert np.array_equal(velars[known], every[known])


def test_tuned_rules_give_the_same_values_on_a_corpus_of_one_class(corpus):
    result = cuelang.optimize({"a.cues": STOPS + CUES}, corpus)
    assert result.files["a.cues"].count("\nreference ") == 4
    assert "mean - " not in result.files["a.cues"]
    whole = values(result.files, corpus)
    velars = values(result.files, without(corpus, corpus.phone.among("pbtd")))
    known = ~np.isnan(velars)
    assert known.sum() > 40 and np.array_equal(velars[known], whole[known])


def test_the_recorded_references_are_those_that_tuning_used_and_are_written_once(corpus):
    tuned = cuelang.optimize({"a.cues": STOPS + CUES}, corpus).files
    without_any = re.sub(r"(?m)^reference .*(\n    .*)*", "", tuned["a.cues"])
    np.testing.assert_array_equal(values(tuned, corpus), values({"a.cues": without_any}, corpus))
    assert not [c for c in cuelang.diff(tuned, cuelang.optimize(tuned, corpus).files).changes if c.subject != "cue"]
    moved = {"a.cues": re.sub(r"(reference F2:\s+mean )", r"\g<1>1", tuned["a.cues"])}
    assert [(c.subject, c.name) for c in cuelang.diff(tuned, moved).changes] == [("reference", "zscore(F2 onset)")]


def test_a_consonant_follows_its_speakers_vowels_by_the_slope(corpus):
    reference = "reference F2 onset: mean 1500 Hz, sd 300 Hz, slope 0.5, vowel mean 1.4 kHz, vowel sd 400 Hz"
    found = values({"a.cues": f"{STOPS}weak velar: relative(F2 onset) > 0 Hz\n{reference}"}, corpus)[0]
    vowels, stops = (cuelang.measure_corpus(corpus, tokens=of).columns for of in ("vowel", "stop before vowel"))
    name = stops["speaker"].tolist()[0]
    own = vowels["F2"].values[vowels["speaker"].among([name])]
    own = own[np.arange(40) * len(own) // 40]  # evenly spread
    expected = stops["F2 onset"].values[0] - 1500 - 0.5 * (np.nanmean(own) - 1400) * 40 / 42
    assert found[~np.isnan(found)][0] == pytest.approx(expected, abs=0.1)


def test_a_speaker_with_few_rows_is_made_up_to_ten_with_the_recorded_mean():
    rows = table(speaker=["a", *"b" * 10], kind=list("xyxyxyxyxyx"), z=np.r_[30.0, np.arange(10.0)])
    cues = "weak x: relative(z) > 0 and zscore(z) > 0\nreference z: mean 10, sd 4"
    relative, zscore = values(study(cues), rows)
    assert relative[:2].tolist() == [30 - 12, 0 - 4.5]
    assert zscore[1] == pytest.approx(-4.5 / np.arange(10).std(ddof=1))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reference F2: mean 1500 Hz", "lacks its sd"),
        ("reference F2: mean 1500 Hz, sd 9 Hz, slope 1", "lacks its vowel mean"),
        ("reference F2: maen 1500 Hz, sd 9 Hz", "did you mean 'mean'"),
        ("reference F2: mean 15 ms, sd 9 Hz", "is in ms"),
        ("reference F2: mean 15 Hz, sd -9 Hz", "not a possible value for the sd"),
        ('reference F2: mean 1 Hz, sd 9 Hz, "a" 2 Hz, "a" 3 Hz', "already has a mean for a"),
        ('reference F2: mean 1 Hz, sd 9 Hz, "a" 2 ms', "is in ms"),
        ("reference F2: mean 1 Hz, sd 9 Hz\nreference F2: mean 2 Hz, sd 9 Hz", "already has another reference"),
    ],
)
def test_a_faulty_reference_is_a_mistake(line, message):
    with pytest.raises(CueError, match=message):
        cuelang.check({"a.cues": f"weak velar: relative(F2) > 0 Hz\n{line}"})


def test_a_graded_cues_ends_stay_out_of_its_reference(demo_corpus):
    source = "classify voicing of stop before vowel\nweak voiceless: higher zscore(f0 onset)\n"
    tuned = cuelang.optimize({"a.cues": source}, demo_corpus).files
    assert "\nreference f0:" in tuned["a.cues"]
    assert len(cuelang.check(tuned).rules.references) == 1


def test_a_let_in_a_reference_can_be_given_a_set_again(corpus):
    source = STOPS + "let edge = <2, 3> kHz\nweak dental: relative(burst level above edge) > 0 dB\n"
    tuned = cuelang.optimize({"a.cues": source}, corpus).files["a.cues"]
    reopened = re.sub("let edge = .*", "let edge = <4, 5> kHz", tuned)
    again = cuelang.optimize({"a.cues": reopened}, corpus).files["a.cues"]
    fresh = cuelang.optimize({"a.cues": source.replace("2, 3", "4, 5")}, corpus).files["a.cues"]
    found = [re.findall(r"reference burst level above . kHz:\s+mean .*", text) for text in (tuned, again, fresh)]
    assert len(found[1]) == 1
    assert found[0] != found[1] == found[2]


def test_a_set_cannot_be_typed_into_a_reference():
    with pytest.raises(CueError, match="cannot be tuned in a reference"):
        cuelang.check({"a.cues": "weak velar: F2 > 0 Hz\nreference F2 at <20, 50>%: mean 1 Hz, sd 1 Hz"})


LOUD = STOPS + 'decide by vote\nlet edge = 1 kHz\nweak dental "loud": relative(burst level above edge) > 5 dB\n'


def fired(result):
    return result.scores.cues[0].fired


def messages(result):
    return " ".join(notice.message for notice in result.notices)


@pytest.fixture(scope="module")
def loud(corpus):
    return cuelang.optimize({"a.cues": LOUD}, corpus).files["a.cues"]


def test_after_an_edit_to_a_let_the_cue_fires_as_if_written_so(corpus, loud):
    edited, fresh = ({"a.cues": text.replace("edge = 1", "edge = 4")} for text in (loud, LOUD))
    right = fired(cuelang.optimize(fresh, corpus))
    with_old_mean = {"a.cues": edited["a.cues"].replace("above 1 kHz:", "above 4 kHz:")}
    assert fired(cuelang.evaluate(with_old_mean, corpus)) < 0.8 * right

    for rules in (edited, with_old_mean):
        again = cuelang.optimize(rules, corpus)
        assert fired(again) == right
        assert re.findall("reference (.*):", again.files["a.cues"]) == ["burst level above 4 kHz"]
        assert "reference" not in messages(again)

    applied = cuelang.evaluate(edited, corpus)
    assert fired(applied) == right
    assert "has no reference for burst level above 4 kHz" in messages(applied)
    assert "has no reference" in messages(cuelang.measure_corpus(corpus, cues=edited))


def test_an_edited_setting_is_told_and_an_edited_threshold_is_not(corpus, loud):
    files = cuelang.optimize({"a.cues": LOUD}, corpus).files
    shorter = loud.replace("set burst window = 15 ms", "set burst window = 5 ms")
    assert "changed after tuning" in messages(cuelang.evaluate({**files, "a.cues": shorter}, corpus))
    assert not cuelang.evaluate({**files, "a.cues": loud.replace("> 5 dB", "> 6 dB")}, corpus).notices
    stated = cuelang.optimize({"a.cues": "set burst window = 5 ms\n" + LOUD}, corpus).files
    assert not cuelang.evaluate(stated, corpus).notices


def test_a_cluster_study_takes_its_references_afresh(corpus):
    text = "cluster relative(VOT) of stop before vowel\nask phone\nreference VOT: mean 900 ms, sd 1 ms, slope 0"
    assert cuelang.cluster({"a.cues": text}, corpus).normalizations["VOT"].reference.mean < 50


def test_a_result_says_what_each_value_was_set_against(corpus):
    done = cuelang.optimize({"a.cues": STOPS + CUES}, corpus).normalizations
    assert {text: (write_value(each.anchor), each.against) for text, each in done.items()} == {
        "burst level above 3 kHz": ("burst level above 3 kHz", Against.PREDICTION),
        "F2 onset": ("F2", Against.VOWELS),
        "F3 - F2 in Bark": ("F3 - F2", Against.VOWELS),
        "F2 slope": ("F2 slope", Against.EVERYONE),
    }


def test_a_band_that_varies_by_group_keeps_its_reference():
    rules = cuelang.check({"a.cues": "weak velar: relative(burst level above <2,3> kHz) > 0 dB"}).rules
    (call,), (edge,) = calls(rules.terms()), rules.parameters
    question = Question(
        "next phone is front", cuelang.check({"a.cues": "weak velar: F2 > 0 Hz"}).rules.cues[0].condition
    )
    varied = call.args[0].bind({edge: chosen_term(edge, Varied(question, 0, 1))})
    assert write_value(varied) == "burst level above (2 kHz if next phone is front else 3 kHz)"


def operands(text):
    return [call.args[0] for call in calls(cuelang.check(text).rules.terms())]


@pytest.mark.parametrize(
    "value",
    [
        "F2 at 20 ms over 10 ms - previous F2 offset",
        "F2 at -20 ms - (F1 - 100 Hz) / 2",
        "H1* at 33% - H2* at 33%",
        "H1* * 2",
        "-F1 + -3 Hz",
        "F1 * F2 / 4 kHz^2",
        "(2 kHz)^2 / F1",
        "sqrt((F1 at 80% - F1 at 20%)^2 + F2^2)",
        "log(vowel duration / 1 ms)",
        "50% * F2",
        "F3 - F2 - 1 Bark",
        "max(VOT, 0 ms, abs(word duration))",
        "zscore(F1) - zscore(F2)",
        "burst maximum ignoring 1 kHz to 2 kHz",
        "phone centroid over 40 ms between 1 kHz and 7 kHz",
        "(burst level over 5 ms near F2 onset) - (vowel level onset outside 1 kHz to (F2 + 300 Hz))",
        "burst level near F2 within 1 Bark",
        "HNR below 500 Hz",
        "count(burst peak) + count(next vowel peak at 20% below 4 kHz with (emergence > 3 dB and width < 800 Hz))",
        "VOT if next phone is not high front and phone[-2] is a i or not (stress is primary) else 0 ms",
        "VOT if F2 near 1 kHz unless no burst peak above 3 kHz else (1 ms if gender is female else 2 ms)",
        "`my value` + `in`",
    ],
)
def test_a_value_is_written_so_that_it_reads_back(value):
    operand = operands({"a.cues": f"let x = {value}\nweak velar: higher zscore(x)"})[0]
    again = operands({"a.cues": f"weak velar: higher zscore({write_value(operand)})"})[0]
    assert lower(again) == lower(operand)
    assert cuelang.check({"a.cues": f"reference {write_value(operand)}: mean 0, sd 0"}).rules.references


@pytest.mark.parametrize("library", ["stops", "voicing", "sibilants", "vowels"])
def test_a_tuned_library_has_a_reference_for_each_value(library, corpus):
    text = {path.name: path.read_text("utf-8") for path in (resource("cues") / library).glob("*.cues")}
    text = {name: source.replace("ɪ", "e") for name, source in text.items()}  # the synthetic corpus has no [ɪ]
    tuned = cuelang.optimize(text, corpus)
    applied = cuelang.evaluate(tuned.files, corpus)
    assert not applied.notices
    assert all(each.is_recorded for each in applied.normalizations.values())
    assert [each.reference for each in applied.normalizations.values()] == [
        each.reference for each in tuned.normalizations.values()
    ]
