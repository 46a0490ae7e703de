"""Formants of signals whose resonances are known, and what a user can say about them."""

import csv
import re

import numpy as np
import pytest
import soundfile

import cuelang
from cuelang.corpus.formats.textgrid import write_textgrid
from cuelang.corpus.tiers import Tier
from cuelang.measures.query import Query, When
from cuelang.measures.tokens import Tokens
from cuelang.runtime.selection import select_rows
from cuelang.synth.syllables import CHILD, resonate

RATE, START, END = 16000, 0.2, 0.6
TIME = np.arange(round(0.8 * RATE)) / RATE
TUBE = [(500, 80), (1500, 120), (2500, 160), (3500, 200), (4500, 250), (5500, 400), (6500, 1500)]
RUN = cuelang.Run(jobs=1, trust_labels=True)


def vowel(folder, second=1500.0, name="a", marks=None):
    """Pulses at 73 Hz through a tube, whose F2 may move. `marks` has each tier's points."""
    samples = resonate((np.arange(len(TIME)) % 220 == 0) * 1.0, 0, 200, RATE)
    for number, (hertz, width) in enumerate(TUBE):
        samples = resonate(samples, second if number == 1 else hertz, width, RATE)
    samples = np.diff(samples, prepend=0)
    soundfile.write(folder / f"{name}.wav", 0.3 * samples / np.abs(samples).max(), RATE, "FLOAT")
    points = [Tier.of_points(tier, own) for tier, own in (marks or {}).items()]
    write_textgrid(
        folder / f"{name}.TextGrid", [Tier.of_intervals("phones", [(0, START, "s"), (START, END, "a")]), *points], 0.8
    )
    return tokens_of(folder)


def tokens_of(paths, settings=None, run=RUN):
    corpus = cuelang.read_corpus(paths)
    return Tokens(corpus, select_rows(corpus, "vowel"), settings or {}, run)


def at(tokens, name, place=None):
    return tokens.value(Query(name, when=When(at=place)))[0]


def tracks(tokens):
    return np.hstack([tokens.formant_tracks.values, tokens.fine_formant_tracks.values])


@pytest.mark.parametrize("number", range(4))
def test_a_tube_has_its_formants_and_bandwidths(tmp_path, number):
    tokens, (hertz, width) = vowel(tmp_path), TUBE[number]
    for place in (None, 30):
        assert at(tokens, f"F{number + 1}", place) == pytest.approx(hertz, rel=0.01, abs=15)
        assert at(tokens, f"F{number + 1} bandwidth", place) == pytest.approx(width, rel=0.3)


def test_a_brief_movement_in_a_long_vowel_is_seen(tmp_path):
    tokens = vowel(tmp_path, 1500 + 300 * np.exp(-0.5 * np.square((TIME - 0.3) / 0.015)))
    assert [at(tokens, "F2", place) for place in (10, 25, 40)] == pytest.approx([1500, 1800, 1500], abs=45)


@pytest.mark.parametrize(("transition", "slope"), [(30, 5), (160, 2.5)])
def test_a_transition_in_a_long_vowel_has_its_slope(tmp_path, transition, slope):
    """F2 climbs by 5 Hz a millisecond for 80 ms from the first frame, and is then level."""
    vowel(tmp_path, np.interp(TIME, [0.188, 0.288], [1200, 1700]))
    tokens = tokens_of(tmp_path, {"transition": transition})
    assert at(tokens, "F2 slope") == pytest.approx(slope, abs=0.3)
    assert at(tokens, "F2 rise") == pytest.approx(400, abs=25) == -at(tokens, "F2 fall")


def test_telephone_speech_has_no_fourth_formant(say):
    tokens = say("pa ti ku", CHILD, rate=8000).tokens()
    assert np.isnan(tokens.value(Query("F4"))).all()
    assert tokens.value(Query("F2")) == pytest.approx([CHILD.formants(each)[1] for each in "aiu"], rel=0.06)


def test_formants_lie_near_edited_tracks(corpora):
    tokens = tokens_of(corpora / "vowels", run=cuelang.Run(jobs=1))
    with (corpora / "vowels-truth.csv").open() as file:
        edited = {row["recording"]: row for row in csv.DictReader(file)}
    rows = [edited[name] for name in tokens.corpus.recording.take(tokens.rows).tolist()]
    for name, most in {"F1": 15, "F2": 28, "F3": 36}.items():
        found = tokens.value(Query(name))
        assert np.isfinite(found).all()
        assert np.nanmean(np.abs(found - [float(row[f"{name}_50"] or "nan") for row in rows])) < most


def test_a_mark_on_another_resonance_moves_the_whole_track_there(tmp_path):
    tokens = vowel(tmp_path, marks={"F2": [(0.4, "2520 auto(1500)")]})
    assert at(tokens, "F2") == pytest.approx(2520, abs=0.01)
    assert [at(tokens, "F2", place) for place in (0, 20, 100)] == pytest.approx([2500] * 3, abs=30)
    assert [at(tokens, "F1"), at(tokens, "F3")] == pytest.approx([500, 3500], rel=0.02)
    ignoring = tokens_of(tmp_path, run=cuelang.Run(jobs=1, trust_labels=True, ignore_marks=True))
    assert at(ignoring, "F2") == pytest.approx(1500, abs=15)


def test_a_mark_moves_the_fourth_formant_too(tmp_path):
    tokens = vowel(tmp_path, marks={"F4": [(0.4, "4400")]})
    assert [at(tokens, "F4", place) for place in (0, 20, 50)] == pytest.approx([4450, 4450, 4400], abs=90)


def test_marks_are_met_at_their_times_and_fade_to_the_edges(tmp_path):
    plain = vowel(tmp_path)
    edges = [at(plain, "F1", place) for place in (0, 100)]
    tokens = vowel(tmp_path, marks={"f1": [(0.28, "560 Hz"), (0.52, "450,5")], "F3": [(0.4, "none")]})
    assert [at(tokens, "F1", place) for place in (20, 80, 0, 100)] == pytest.approx([560, 450.5, *edges], abs=0.01)
    assert np.isnan([at(tokens, "F3"), at(tokens, "F3", 20), at(tokens, "F3 bandwidth")]).all()


@pytest.mark.parametrize("edit", [r"\1 auto(\1)", r"\1 auto(\1) ok", r"auto(\1)", r"\1", r"\1 OK", ""])
def test_confirming_changes_nothing(say, tmp_path, edit):
    folder = say("pa ti ku").path.parent
    cuelang.measure_corpus(folder).write_marks(tmp_path)
    grid = tmp_path / "said.TextGrid"
    text, count = re.subn(r"(\d+) auto\(\1\)", edit, grid.read_text("utf-8"))
    grid.write_text(text, "utf-8")
    corpus = cuelang.read_corpus([folder, tmp_path])
    assert (count, corpus.notices) == (9, ())
    confirmed, plain = (
        Tokens(each, select_rows(each, "stop"), {}, RUN) for each in (corpus, cuelang.read_corpus(folder))
    )
    assert np.array_equal(tracks(confirmed), tracks(plain), equal_nan=True)


def test_a_correction_reaches_the_table_and_the_next_round(say, tmp_path):
    folder, fixes, again = say("pa ti ku").path.parent, tmp_path / "fixes", tmp_path / "again"
    before = cuelang.measure_corpus(folder)
    before.write_marks(fixes)
    grid, wanted = fixes / "said.TextGrid", before.columns["F2"].values.copy()
    grid.write_text(grid.read_text("utf-8").replace(f'"{wanted[1]:.0f} auto', '"2050 auto'), "utf-8")
    wanted[1] = 2050
    after = cuelang.measure_corpus([folder, fixes])
    assert after.columns["F2"].values.tolist() == wanted.tolist()
    assert after.columns["previous F2"].values[2] == pytest.approx(2050, abs=15)
    after.write_marks(again)
    assert cuelang.measure_corpus([folder, again]).columns["F2"].values.tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("point", "cause"),
    [((0.4, "1.5"), "number from 350 to 4500 Hz"), ((0.4, "high"), "neither 'none'"), ((0.05, "1400"), "in no vowel")],
)
def test_a_mark_that_cannot_be_meant_is_named_and_ignored(tmp_path, point, cause):
    tokens = vowel(tmp_path, marks={"F2": [point]})
    (notice,) = tokens.corpus.notices
    assert cause in notice.message and f"'{point[1]}' at {point[0]:.3f} s" in notice.message
    assert at(tokens, "F2") == pytest.approx(1500, abs=15)


@pytest.mark.parametrize(
    ("column", "cell", "other"),
    [("formant ceiling", "3600", ""), ("Max_Formant (kHz)", "3.6", ""), ("ceiling", "3600", "low")],
)
def test_the_table_of_speakers_gives_one_speaker_a_ceiling(tmp_path, column, cell, other):
    for speaker in ("ann", "bob"):
        (tmp_path / speaker).mkdir()
        vowel(tmp_path / speaker, name=speaker)
    fitted, low, high = (
        tracks(tokens_of(tmp_path, each)) for each in ({}, *({"formant ceiling": n} for n in (3600, 7000)))
    )
    assert not np.allclose(fitted, low, equal_nan=True)
    (tmp_path / "speakers.csv").write_text(f"speaker,{column}\nann,{cell}\nbob,{other}\n")
    tokens = tokens_of(tmp_path)
    assert np.array_equal(tracks(tokens), [low[0], fitted[1]], equal_nan=True)
    assert np.array_equal(tracks(tokens_of(tmp_path, {"formant ceiling": 7000})), [low[0], high[1]], equal_nan=True)
    assert any("'low' (for bob/bob)" in notice.message for notice in tokens.corpus.notices) == bool(other)


@pytest.mark.parametrize(("time", "is_settled"), [(0.4, True), (0.27, True), (0.22, False)])
def test_only_a_mark_near_the_middle_takes_away_the_doubt(tmp_path, time, is_settled):
    tokens = vowel(tmp_path, marks={"F2": [(time, "1550")]})
    assert tokens.formant_source.tolist() == ["marked"]
    assert (at(tokens, "formant doubt") == 0) == is_settled


@pytest.mark.parametrize("phones", ["stop", "vowel"])
@pytest.mark.parametrize(("voicing", "is_used"), [(0.03, True), (0.06, False)])
def test_a_mark_that_the_voicing_has_passed_is_named(say, phones, voicing, is_used):
    said = say("pa")
    label = said.vowel_start[0]
    tiers = [
        Tier.of_intervals("phones", [(0.3, label, "p"), (label, label + 0.15, "a")]),
        Tier.of_points("voicing", [(label + voicing, "")]),
        Tier.of_points("F2", [(label + 0.05, "1700")]),
    ]
    write_textgrid(said.path.with_suffix(".TextGrid"), tiers, label + 0.3)
    measured = cuelang.measure_corpus(said.path, phones, run=RUN)
    assert measured.columns["formant source"].tolist() == ["marked" if is_used else "detected"]
    named = [notice for notice in measured.notices if f"is not used: F2 at {label + 0.05:.3f} s" in notice.message]
    assert len(named) == (0 if is_used else 1)
