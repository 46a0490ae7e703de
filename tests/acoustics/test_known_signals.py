import numpy as np
import pytest
from scipy import signal

from cuelang.acoustics import formants, spectra
from cuelang.acoustics.paths import cheapest_path
from cuelang.acoustics.phonation import harmonic_levels
from cuelang.acoustics.pitch import PitchRange, follow_voice, track_pitch
from cuelang.acoustics.sound import Sound, Tape, decibels

TIME = np.arange(8000) / 16000
RNG = np.random.default_rng(0)


def tone(hertz, level):
    return 2e-5 * 10 ** (level / 20) * np.sqrt(2) * np.sin(2 * np.pi * hertz * TIME)


@pytest.mark.parametrize("length", [0.005, 0.02, 0.033, 0.3])
@pytest.mark.parametrize("abrupt", [False, True])
def test_a_tone_has_its_level_and_frequency_in_any_span(length, abrupt):
    power = spectra.span_spectra(Sound.of(tone(2000, 60)), np.array([0.1]), np.array([0.1 + length]), abrupt)
    assert decibels(power.sum()) == pytest.approx(60, abs=0.1)
    assert spectra.moments(power)[0] == pytest.approx(2000, abs=5)


def test_harmonics():
    sound, time = Sound.of(tone(137, 70) + tone(274, 64) + tone(411, 72)), np.array([0.2])
    f0 = track_pitch(sound, time[None], 75, 600)[0]
    assert f0 == pytest.approx([137], abs=0.3)
    assert harmonic_levels(sound, time, f0, f0 * [[1, 2]], np.zeros(2))[0] == pytest.approx([70, 64], abs=0.3)


@pytest.mark.parametrize(("hertz", "expected"), [(590, 590), (606, 303)])
def test_f0_does_not_pass_its_ceiling(hertz, expected):
    assert track_pitch(Sound.of(tone(hertz, 70)), np.array([[0.2]]), 75, 600)[0, 0] == pytest.approx(expected, abs=1)


def test_a_ringing_formant_is_no_voice():
    """Pulses too slow for the pitch floor, through a first formant at 550 Hz."""
    since_pulse = TIME % (1 / 65)
    creak = np.exp(-np.pi * 90 * since_pulse) * np.sin(2 * np.pi * 550 * since_pulse)
    f0, creaky = follow_voice(Sound.of(creak), np.array([[0.1, 0.2, 0.3]]), PitchRange(75, 600), fine=False)
    assert f0[0] == pytest.approx([65] * 3, abs=0.5)
    assert creaky.all()


@pytest.mark.parametrize("frame", [0, 3, 6])
def test_a_frame_that_is_asked_for_alone_has_the_f0_that_it_has_in_the_whole_track(frame):
    """A voice that fades into noise has clear frames, unclear ones that others support, and some without an f0."""
    time = np.arange(64000) / 16000
    voice = signal.sawtooth(2 * np.pi * 130 * time) * np.exp(-time) + 0.15 * np.random.default_rng(1).normal(size=64000)
    times = np.arange(0.1, 3.8, 0.05)[:, None] + 0.015 * np.arange(7)
    sound, limits = Sound.of(voice, tokens=len(times)), PitchRange(90, 350)
    whole, alone = (follow_voice(sound, times, limits, False, asked)[0] for asked in (None, frame))
    assert 0.3 < np.isfinite(whole[:, frame]).mean() < 0.95
    np.testing.assert_array_equal(alone[:, frame], whole[:, frame])
    assert np.isnan(np.delete(alone, frame, 1)).all()


def test_noise_has_no_pitch():
    assert np.isnan(track_pitch(Sound.of(RNG.normal(size=8000)), np.array([[0.1, 0.2, 0.3]]), 75, 600)).all()


def test_tilt_ignores_unknown_bins():
    level = -0.003 * spectra.frequencies(257)
    level[:10] = level[200:] = np.nan
    assert spectra.tilt(level[None]) == pytest.approx(-0.003)


def test_peaks_agree_with_scipy():
    levels = decibels(spectra.smooth(RNG.exponential(size=(20, 257)) ** 3, 300))
    for level, (frequency, _, prominence, width) in zip(
        levels, spectra.find_peaks(levels).transpose(2, 0, 1), strict=True
    ):
        tops, found = signal.find_peaks(level, prominence=0)
        depth = np.minimum(found["prominences"], 3), found["left_bases"], found["right_bases"]
        assert np.isnan(frequency[len(tops) :]).all()
        assert frequency[: len(tops)] == pytest.approx(tops * spectra.STEP, abs=spectra.STEP / 2)
        assert prominence[: len(tops)] == pytest.approx(found["prominences"])
        assert width[: len(tops)] == pytest.approx(signal.peak_widths(level, tops, 1, depth)[0] * spectra.STEP, abs=0.1)


def test_roots_agree_with_numpy():
    poles = RNG.uniform(0.5, 0.995, (200, 6)) * np.exp(
        1j * np.pi * (np.arange(6) + RNG.uniform(0.1, 0.9, (200, 6))) / 6
    )
    found = formants._roots(np.array([np.poly([*each, *each.conj()]) for each in poles]).T)
    assert np.abs(found.T[:, None] - poles[..., None]).min(-1).max() < 1e-3


def test_the_cheapest_path_is_the_cheapest_of_all():
    cost, jump = RNG.random((30, 4, 3)), RNG.random((30, 3, 3, 3))
    paths = np.array(list(np.ndindex(3, 3, 3, 3)))
    totals = cost[:, np.arange(4), paths].sum(-1) + jump[:, np.arange(3), paths[:, 1:], paths[:, :-1]].sum(-1)
    assert np.array_equal(cheapest_path(cost, jump), paths[totals.argmin(-1)])


def test_pieces_on_a_tape_keep_their_own_times_and_have_silence_between_them():
    tape = Tape([1.5, 4, 0.25], 4)  # the piece of four seconds never comes, as when a file cannot be read
    tape.add(np.arange(1.0, 7), begin=0)
    assert tape.add(np.array([9.0]), begin=60).tolist() == [9]
    sound = tape.sound()
    assert sound.cut(np.array([1, 59.75]), 4).tolist() == [[5, 6, 0, 0], [0, 9, 0, 0]]
    assert not sound.cut(np.array([[-30, 30], [30, 90]]), 4).any()
