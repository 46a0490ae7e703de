"""The measures of voice quality and nasality, by default at the vowel's middle."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelang.acoustics import phonation
from cuelang.acoustics.phonation import HEIGHT_FACTOR, PERIOD_FACTOR
from cuelang.acoustics.sound import RATE, TINY, Sound, decibels
from cuelang.arrays import Floats, Ints, Mask
from cuelang.measures import tracks
from cuelang.measures.batch import Batch
from cuelang.measures.cache import Analysis, analysis
from cuelang.measures.landmarks import landmarks_of, span
from cuelang.measures.of_pitch import F0, pitch_track
from cuelang.measures.quality import is_clipped, quality_of
from cuelang.measures.query import Band, Query, Segment, When
from cuelang.measures.settings import HIGHEST, PITCH_RANGE
from cuelang.measures.spectrum import Spectrum
from cuelang.measures.tracks import FINE, POINTS, STEP_S, FrameTrack, is_fine, moment
from cuelang.measures.vocabulary import measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens


# The analyses of voice quality. Each is averaged over frames 5 ms apart in the part that a cue names.

# The columns of `source_levels`, which needs no formants, and of `filtered_levels`, which does.
SOURCE = ("H1", "H2", "H4", "P0", "P1", "CPP", "SHR")
FILTERED = ("A1", "A2", "A3", "H1c", "H2c", "H4c", "A1c", "A2c", "A3c")
NASAL_PEAKS_HZ = (250, 950)  # where P0 and P1 are sought, after Chen (1997)
NASAL_REACH_HZ = 100  # a round number
FORMANT_REACH = 0.1  # of the formant's frequency, as in VoiceSauce (func_GetA1A2A3.m)
MOMENT_S = 0.015  # a moment is the mean of three frames, which evens out where the pulses fall in each
CYCLES_MS = 60  # how much a moment covers for jitter and shimmer, which need several cycles

_of_voice = analysis(*PITCH_RANGE, "burst window", pooled=True, by_speaker=True)


class _Frames(NamedTuple):
    """The voiced frames of all tokens, in one row."""

    owner: Ints  # the token of each
    sound: Sound
    times: Floats
    f0: Floats


def _average(batch: Batch, segment: str, when: When, analyse: Callable[[_Frames], Floats]) -> Floats:
    """For each token, the mean of what `analyse` knows of its voiced frames."""
    track = pitch_track(batch, segment, is_fine(when))
    start, end = moment(landmarks_of(batch), segment, when, batch.settings)
    # No frame lies nearer to the segment's edge than those of the pitch track.
    first, last = track.times[:, 0], np.fmax.reduce(track.times, 1)
    middle = np.clip((start + end) / 2, first, last)
    reach = np.maximum(end - start, MOMENT_S) / 2
    start, end = np.maximum(middle - reach, first), np.minimum(middle + reach, last)

    # Each token's stretch is cut into equal parts of about STEP_S, and each part has a frame in its middle.
    steps = np.round(np.nan_to_num(end - start) / STEP_S, 3)
    counts = np.clip(np.rint(steps), 1, FINE[-1]).astype(int)
    owner = np.repeat(np.arange(len(batch)), counts)
    number_in_token = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    times = start[owner] + (end - start)[owner] * ((number_in_token + 0.5) / counts[owner])

    f0 = track.read(F0, times[:, None], owner)[:, 0]
    voiced = ~np.isnan(f0) & ~is_clipped(batch, start - MOMENT_S, end + MOMENT_S)[owner]
    owner, times, f0 = owner[voiced], times[voiced], f0[voiced]
    values = analyse(_Frames(owner, batch.sound().take(owner), times, f0))

    sums, known = np.zeros((2, len(batch), *values.shape[1:]), np.float32)
    voiced_tokens, firsts = np.unique(owner, return_index=True)
    sums[voiced_tokens] = np.add.reduceat(np.nan_to_num(values), firsts)
    known[voiced_tokens] = np.add.reduceat(~np.isnan(values), firsts, dtype=np.float32)
    return np.asarray(sums / np.where(known > 0, known, np.nan))


def _unrecorded(batch: Batch, frames: _Frames, hertz: Floats) -> Mask:
    """Which of each frame's frequencies lie outside its recording's band."""
    found = quality_of(batch)
    return (hertz < found.bottom[frames.owner, None]) | (hertz > found.top[frames.owner, None])


@_of_voice
def source_levels(batch: Batch, segment: str, when: When) -> Floats:
    """The measures in SOURCE, which need no formants."""

    def analyse(frames: _Frames) -> Floats:
        nasal_peaks = np.tile(NASAL_PEAKS_HZ, (len(frames.f0), 1))
        centres = np.hstack([frames.f0[:, None] * (1, 2, 4), nasal_peaks])
        reaches = np.array([0, 0, 0, NASAL_REACH_HZ, NASAL_REACH_HZ])
        levels = phonation.harmonic_levels(frames.sound, frames.times, frames.f0, centres, reaches, regularity=True)
        levels[:, : centres.shape[1]][_unrecorded(batch, frames, centres)] = np.nan
        return levels

    return _average(batch, segment, when, analyse)


@analysis(*PITCH_RANGE, "burst window", *tracks.formants.settings, pooled=True, by_speaker=True)
def filtered_levels(batch: Batch, segment: str, when: When) -> Floats:
    """The levels of FILTERED."""
    fine = is_fine(when)
    track = FrameTrack(pitch_track(batch, segment, fine).times, batch.result(_formants.given(segment, fine)))

    def analyse(frames: _Frames) -> Floats:
        f0, times = frames.f0[:, None], frames.times[:, None]
        formants = np.hstack([track.read(column, times, frames.owner) for column in range(3)])
        centres = np.hstack([f0 * (1, 2, 4), formants])
        reaches = centres * (0, 0, 0, FORMANT_REACH, FORMANT_REACH, FORMANT_REACH)
        levels = phonation.harmonic_levels(frames.sound, frames.times, frames.f0, centres, reaches)
        levels[_unrecorded(batch, frames, centres)] = np.nan
        # The columns are H1, H2, H4, A1, A2 and A3. All are corrected for F1 and F2, and A3 for F3 as well.
        gain = sum(phonation.formant_gain(centres, formants[:, [column]], f0) for column in range(2))
        corrected = levels - gain
        corrected[:, -1] -= phonation.formant_gain(formants[:, 2], formants[:, 2], frames.f0)
        return np.hstack([levels[:, 3:], corrected])

    return _average(batch, segment, when, analyse)


@analysis(pooled=True)
def _formants(batch: Batch, segment: str, fine: bool) -> Floats:
    """The formants at the frames of the pitch track."""
    return tracks.formants_at(batch, pitch_track(batch, segment, fine).times)


@_of_voice
def noise_spectra(batch: Batch, segment: str, when: When) -> Floats:
    """The power spectrum and its noise, as (tokens, 2, bins), on a scale of their own."""

    def analyse(frames: _Frames) -> Floats:
        both = phonation.harmonics_and_noise(frames.sound, frames.times, frames.f0)
        # Weighted so that the ratio of the means is near the mean of the ratios in dB. Else the
        # noisiest frame would decide.
        return np.asarray(both / np.sqrt(both[:, 1:].sum(-1, keepdims=True) + np.float32(TINY)))

    return _average(batch, segment, when, analyse)


@_of_voice
def perturbation(batch: Batch, segment: str, when: When) -> Floats:
    """Jitter and shimmer."""
    track = pitch_track(batch, segment, is_fine(when))
    part = when if when == When() else replace(when, over=when.over or CYCLES_MS)
    start, end = span(landmarks_of(batch), segment, part, batch.settings)
    f0 = track.read(F0, start[:, None] + (end - start)[:, None] * POINTS)
    f0[is_clipped(batch, start, end)] = np.nan
    return phonation.perturbation(batch.sound(), start, end, f0)


# The measures of voice quality and nasality, by default at the vowel's middle.

HNR_LIMITS_DB = (-10, 60)  # round numbers, which keep the ratio finite in pure noise and in a perfect voice
_VOWELS = ("vowel",)
# The differences between levels that `suggest` tries, as traits of the first level.
_CONTRASTS: dict[str, dict[str, tuple[str, ...]]] = {
    "H1c": {"against": ("H2c", "A1c", "A3c")},
    "A1": {"against": ("P0", "P1"), "suits": (*_VOWELS, "nasal")},
}


# The sentences that several methods share. A report says each of them once.
_FRAMES_METHOD = (
    "Spectral and cepstral measures of the voice were taken in Hamming windows of about five periods of f0, and "
    f"averaged over {1000 * MOMENT_S:g} ms around the vowel's midpoint unless a cue stated otherwise."
)
_CYCLES_METHOD = "Glottal cycles were found by cross-correlation, over the whole vowel unless a cue stated otherwise."
_CORRECTED_METHOD = (
    "A corrected level was that of a harmonic (as in H1c) or of the strongest harmonic at a formant (as in A1c), minus "
    "the gain of F1 and F2, and for A3c also of F3 (Iseli, Shue and Alwan 2007), with bandwidths predicted from the "
    "formants and f0 (Hawks and Miller 1995)."
)
_CORRECTED_DOC = (
    "`{name}` corrected for the formants, in dB: the boost that {formants} give at {where} is subtracted.\n\n"
    "This estimates the level in the voice source, so that different vowels can be compared. The\n"
    "correction is that of Iseli, Shue and Alwan (2007). At a frequency f, a formant F of bandwidth B gives\n"
    "a boost of 20 log(d(F) / √(d(F + f) d(F - f))). Here d(x) is 1 - 2r cos(2πx / 16 kHz) + r², and r is\n"
    "exp(-πB / 16 kHz). B is not measured, but predicted from F and f0 (Hawks and Miller 1995)."
)


def _at(analysis: Analysis, query: Query) -> Analysis:
    """The analysis of the segment and the time that the query names."""
    return analysis.given(query.segment or Segment.VOWEL, query.when)


def _voice_measure(name: str, unit: str, analysis: Analysis, **traits: Any) -> Callable[..., Any]:
    return measure(name, unit, timed=True, needs=lambda query: [_at(analysis, query)], **traits)


def _add_level(name: str, doc: str, method: str) -> None:
    if name in SOURCE:
        analysis, column = source_levels, SOURCE.index(name)
    else:
        analysis, column = filtered_levels, FILTERED.index(name)

    def level(tokens: "Tokens", query: Query) -> Floats:
        return tokens.analysed(_at(analysis, query))[:, column]

    level.__doc__ = doc
    contrasts = _CONTRASTS.get(name, {})
    uncorrected = name.removesuffix("c")
    sisters = tuple(each for each in (uncorrected, f"{uncorrected}c") if each in (*SOURCE, *FILTERED))
    method = f"{_FRAMES_METHOD} {method}"
    _voice_measure(name, "dB", analysis, suggested=False, sisters=sisters, method=method, **contrasts)(level)


def _add_harmonic(number: int, ordinal: str) -> None:
    _add_level(
        f"H{number}",
        doc=f"The level of the {ordinal} harmonic in dB, not corrected for the formants.\n\n"
        "It is the power in the three bins of the harmonic's peak, in a spectrum of five periods under a Hamming "
        "window.",
        method="The level of a harmonic (such as H1 for the first) was the power of its peak in dB, not corrected for "
        "the formants.",
    )
    _add_level(
        f"H{number}c",
        doc=_CORRECTED_DOC.format(name=f"H{number}", formants="F1 and F2", where="that harmonic"),
        method=_CORRECTED_METHOD,
    )


def _add_formant_amplitude(number: int, corrected_for: str) -> None:
    # The reach of 10% is VoiceSauce's (func_GetA1A2A3.m).
    _add_level(
        f"A{number}",
        doc=f"The amplitude of F{number} in dB: the level of the strongest harmonic within 10% of its frequency "
        "(after Hanson 1997).\n\nIf no harmonic lies so close to the formant, the nearest is used.",
        method="The amplitude of a formant (such as A1 for F1) was the level of the strongest harmonic within 10% of "
        "its frequency, or else of the nearest (after Hanson 1997).",
    )
    _add_level(
        f"A{number}c",
        doc=_CORRECTED_DOC.format(name=f"A{number}", formants=corrected_for, where=f"F{number}"),
        method=_CORRECTED_METHOD,
    )


def _add_nasal_peak(number: int, suited_vowels: str) -> None:
    hertz = NASAL_PEAKS_HZ[number]
    _add_level(
        f"P{number}",
        doc=f"The level of the nasal peak near {hertz} Hz, in dB.\n\n"
        f"`A1 - P{number}` is smaller in a more nasalized vowel. Use it for {suited_vowels} (Chen 1997). The peak is "
        f"the strongest harmonic within 100 Hz of {hertz} Hz, or else the nearest harmonic. Chen's adjustment for "
        "vowel type is not applied.",
        method=f"The nasal peak P{number} was the level of the strongest harmonic within {NASAL_REACH_HZ} Hz "
        f"of {hertz} Hz, or else of the nearest (after Chen 1997), with no adjustment for vowel type.",
    )


_add_harmonic(1, "first")
_add_harmonic(2, "second")
_add_harmonic(4, "fourth")
_add_formant_amplitude(1, corrected_for="F1 and F2")
_add_formant_amplitude(2, corrected_for="F1 and F2")
_add_formant_amplitude(3, corrected_for="F1, F2 and F3")
_add_nasal_peak(0, "vowels that are not high")
_add_nasal_peak(1, "high vowels")


@_voice_measure(
    "CPP",
    "dB",
    source_levels,
    sisters=("HNR",),
    settings=(HIGHEST,),
    method=f"{_FRAMES_METHOD} Cepstral peak prominence (CPP) was the height of the unsmoothed power cepstrum's peak "
    "at the period, above a regression line fitted from 1 ms on (after Hillenbrand, Cleveland and Erickson 1994).",
)
def cepstral_peak_prominence(tokens: "Tokens", query: Query) -> Floats:
    """Cepstral peak prominence in dB. It is high in a clear voice, and low in a breathy or a rough one.

    The power cepstrum has a peak at the period of the voice. CPP is the height of that peak above a regression
    line, which is fitted to the cepstrum from 1 ms on (Hillenbrand, Cleveland and Erickson 1994). As in VoiceSauce,
    it is taken over five periods and is not smoothed. So it is higher than Praat's CPPS.
    """
    prominence = tokens.analysed(_at(source_levels, query))[:, SOURCE.index("CPP")]
    return np.where(tokens.holds_band(Segment.VOWEL), prominence, np.nan)


@_voice_measure(
    "SHR",
    "",
    source_levels,
    suits=_VOWELS,
    method=f"{_FRAMES_METHOD} The subharmonic-to-harmonic ratio (SHR) was the sum of the amplitudes halfway between "
    "the harmonics of the tracked f0, divided by that of the harmonics, up to 1250 Hz (after Sun 2002).",
)
def subharmonic_ratio(tokens: "Tokens", query: Query) -> Floats:
    """The subharmonic-to-harmonic ratio. It is near 0 in a regular voice, and nears 1 where cycles alternate.

    The amplitudes halfway between the harmonics are summed, and divided by the sum of the harmonics' amplitudes, up
    to 1250 Hz (after Sun 2002, but at the tracked f0). Do not mix these values with VoiceSauce's SHR, which is 0
    unless its pitch tracker finds two candidates.
    """
    return tokens.analysed(_at(source_levels, query))[:, SOURCE.index("SHR")]


@_voice_measure(
    "HNR",
    "dB",
    noise_spectra,
    sisters=("CPP",),
    band="region",
    suits=_VOWELS,
    method="The harmonics-to-noise ratio (HNR) was computed from the correlation between two Hann windows of 32 ms, "
    "one period apart (after Boersma 1993), and was limited to between −10 and 60 dB. HNR was taken up to 8 kHz and "
    f"averaged over {1000 * MOMENT_S:g} ms around the vowel's midpoint, unless a cue stated otherwise.",
)
def harmonics_to_noise(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The harmonics-to-noise ratio, from -10 to 60 dB, in a region of frequencies if the cue names one.

    Without a region it is close to Praat's harmonicity (Boersma 1993). Do not mix these values with VoiceSauce's
    HNR, which changes with the recording's gain. The formula is 10 log(r / (1 - r)). Here r is the correlation
    between 32 ms of sound, under a Hann window, and the sound one period later.
    """
    spectra = tokens.analysed(_at(noise_spectra, query))
    held = tokens.band_of(Segment.VOWEL)._replace(limit=np.full(len(tokens), RATE / 2))
    total_db = Spectrum(spectra[:, 0], held, tokens.in_force).level(band)
    noise_db = Spectrum(spectra[:, 1], held, tokens.in_force).level(band)
    harmonics_over_noise = np.maximum(10 ** ((total_db - noise_db) / 10) - 1, 0)
    return np.clip(decibels(harmonics_over_noise), *HNR_LIMITS_DB)


@_voice_measure(
    "jitter",
    "%",
    perturbation,
    sisters=("shimmer",),
    suits=_VOWELS,
    method=f"{_CYCLES_METHOD} Local jitter was the mean absolute difference between consecutive periods, as a "
    f"percentage of the mean period, omitting pairs that differed by a factor of more than {PERIOD_FACTOR}.",
)
def jitter(tokens: "Tokens", query: Query) -> Floats:
    """How much each period differs from the next, in % of the mean period, by default in the whole vowel.

    This is Praat's local jitter: the mean absolute difference between consecutive periods, divided by the mean
    period. Periods are found by cross-correlation. Two periods that differ by a factor of more than 1.3 are not
    compared.
    """
    return tokens.analysed(_at(perturbation, query))[:, 0]


@_voice_measure(
    "shimmer",
    "%",
    perturbation,
    sisters=("jitter",),
    suits=_VOWELS,
    method=f"{_CYCLES_METHOD} Local shimmer was the mean absolute difference between the amplitudes of consecutive "
    "pulses, as a percentage of the mean amplitude, omitting pairs that differed by a factor of more than "
    f"{HEIGHT_FACTOR} in amplitude or {PERIOD_FACTOR} in period.",
)
def shimmer(tokens: "Tokens", query: Query) -> Floats:
    """How much each pulse's amplitude differs from the next, in % of the mean, by default in the whole vowel.

    This is Praat's local shimmer: the mean absolute difference between the amplitudes of consecutive pulses,
    divided by the mean amplitude. Two amplitudes that differ by a factor of more than 1.6 are not compared.
    """
    return tokens.analysed(_at(perturbation, query))[:, 1]
