"""Spectra end where a recording really does, and reach as high as a cue names."""

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

import cuelang
from cuelang.acoustics.quality import find_bandwidth
from cuelang.corpus.formats.textgrid import write_textgrid
from cuelang.corpus.tiers import Tier
from cuelang.measures.query import Band, Query

TEXT = "pa ti ku bo de ga"


def band(low, high=np.inf):
    return Band(np.array(low, float), np.array(high, float))


def upsampled(said, rate):
    samples, own = soundfile.read(said.path)
    soundfile.write(said.path, soxr.resample(samples, own, rate), rate, "PCM_24")


@pytest.mark.parametrize(("own", "rate"), [(8000, 8000), (8000, 16000), (8000, 44100), (11025, 48000), (16000, 48000)])
def test_the_band_is_that_of_the_first_sampling_rate(say, own, rate):
    upsampled(said := say(TEXT, rate=own), rate)
    assert said.tokens().quality.top.tolist() == [own / 2] * 6


def test_any_steep_filter_is_found(say):
    samples = soundfile.read(say(TEXT).path, dtype="float32")[0]
    assert find_bandwidth(signal.lfilter(signal.firwin(301, 6500, fs=16000), 1, samples), 16000) == pytest.approx(
        6500, abs=300
    )
    assert find_bandwidth(signal.lfilter([1], [1, -0.9], samples), 16000) == 8000  # a dull microphone is no edge


def test_a_band_that_only_the_fricatives_reach_is_real(say):
    samples = soundfile.read(say(TEXT, rate=48000).path, dtype="float32")[0]
    assert find_bandwidth(samples, 48000) == 8000
    samples[24000:28800] += np.random.default_rng(0).normal(0, 0.02, 4800)
    assert find_bandwidth(samples, 48000) == 24000


@pytest.mark.parametrize("length", [0, 10, 16000])
def test_silence_has_no_edge(length):
    assert find_bandwidth(np.zeros(length, np.float32), 16000) == 8000


def test_upsampled_telephone_speech_is_measured_as_it_was(say):
    said, queries = say(TEXT, rate=8000), [Query(name, "burst") for name in ("emergence", "centroid", "tilt")]
    queries.append(Query("F2"))
    before = np.array([said.tokens().value(query) for query in queries])
    upsampled(said, 48000)
    tokens = said.tokens()
    for query, expected, slack in zip(queries, before, (1.5, 60, 0.002, 60), strict=True):
        assert tokens.value(query) == pytest.approx(expected, abs=slack)
    assert np.isnan(tokens.value(Query("level", "burst"), band(5000))).all()
    assert "nothing above 4 kHz" in tokens.notices[0].message


@pytest.fixture(scope="module")
def whistled(say):
    """At 48 kHz, with a tone of 54 dB at 11 kHz."""
    said = say(TEXT, rate=48000)
    samples = soundfile.read(said.path)[0]
    tone = 2**0.5 * 0.01 * np.sin(2 * np.pi * 11000 * np.arange(len(samples)) / 48000)
    soundfile.write(said.path, samples + tone + np.random.default_rng(0).normal(0, 1e-3, len(tone)), 48000, "FLOAT")
    return said


@pytest.mark.parametrize("settings", [{}, {"highest frequency": 7000}])
@pytest.mark.parametrize("region", [band(9000), band(10000, 12000)])
def test_a_region_above_the_highest_frequency_is_measured(whistled, region, settings):
    tokens = whistled.tokens(settings)
    assert tokens.value(Query("level", "vowel"), region) == pytest.approx([54] * 6, abs=0.2)
    assert (tokens.value(Query("maximum", "vowel")) < 7000).all()  # no other measure changes


def test_a_region_across_the_highest_frequency_is_whole_or_unknown(whistled, say):
    query, region = Query("level", "vowel"), band(7000, 12000)
    assert whistled.tokens().value(query, region) == pytest.approx([54] * 6, abs=0.5)
    assert whistled.tokens({"highest frequency": 8000}).value(query, region) == pytest.approx([54] * 6, abs=0.5)
    assert np.isnan(say(TEXT).tokens().value(query, region)).all()


def test_a_higher_setting_leaves_lower_regions_as_they_were(whistled):
    usual, wide = whistled.tokens(), whistled.tokens({"highest frequency": 12000})
    level, low = Query("level", "burst"), band(1000, 3000)
    assert wide.value(level, low) == pytest.approx(usual.value(level, low), abs=0.3)


def test_each_cue_shows_how_often_it_was_unknown(whistled, say, run, tmp_path):
    (cues := tmp_path / "high.cues").write_text(
        "classify place of stop before vowel\ndecide by vote\n"
        'weak labial "level": vowel level above 9 kHz > 50 dB\n'
        'weak dental "peak": vowel peak above 9 kHz with prominence > 15 dB\n'
        'weak velar "long": phone duration > 1 ms\n'
    )
    corpus = [whistled.path, say("pa ti").path]
    result = cuelang.evaluate(cues, corpus)
    assert [(cue["fired"], cue["unknown"]) for cue in result.tables()["cues"]] == [(6, 0.25), (6, 0.25), (8, 0)]
    assert "25%" in next(line for line in run("evaluate", cues, *corpus).stdout.splitlines() if "peak" in line)


def test_spectra_end_where_most_recordings_do_however_the_files_are_named(tmp_path):
    """Every third file is wide, and an even sample of the names would hit only those."""
    hiss = np.random.default_rng(0).normal(0, 0.01, 32000)
    for number in range(45):
        rate = 32000 if number % 3 == 1 else 16000
        soundfile.write(tmp_path / f"{number:02}.wav", hiss[:rate], rate)
        write_textgrid(tmp_path / f"{number:02}.TextGrid", [Tier.of_intervals("phones", [(0.4, 0.6, "s")])], 1)
    measured = cuelang.measure_corpus(tmp_path, "fricative", run=cuelang.Run(jobs=1, trust_labels=True))
    assert measured.columns["phone centroid"].known.tolist() == [True] * 45
