"""The measures of a segment's spectrum. Each takes a band, and then reads only that part of it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelang.acoustics import spectra
from cuelang.acoustics.sound import decibels
from cuelang.arrays import Floats
from cuelang.measures.cache import Analysis, analysis
from cuelang.measures.landmarks import landmarks_of, span
from cuelang.measures.quality import is_clipped
from cuelang.measures.query import Band, Query, Segment, When
from cuelang.measures.spectrum import Spectrum, power, recorded_parts
from cuelang.measures.tracks import known_mean
from cuelang.measures.vocabulary import TablePlace, measure

if TYPE_CHECKING:
    from cuelang.measures.batch import Batch
    from cuelang.measures.tokens import Tokens


def spectrum_needs(query: Query) -> list[Analysis]:
    """The `needs` of a measure that reads `tokens.spectra`."""
    return [power.given(query.segment or Segment.PHONE, query.when)]


def _spectrum(tokens: "Tokens", query: Query) -> Spectrum:
    return tokens.spectra(query.segment or Segment.PHONE, query.when)


# Each group tells one thing about a spectrum in several ways: how loud, how high or how compact it is.
_SISTERS = (
    ("level", "amplitude", "DCT0"),
    ("maximum", "centroid", "skewness", "tilt", "DCT1"),
    ("emergence", "spread", "kurtosis", "DCT2"),
)


def _spectral_measure(name: str, unit: str, **traits: Any) -> Callable[..., Any]:
    """`measure`, with the traits that all measures of a spectrum have."""
    traits.setdefault("needs", spectrum_needs)
    traits.setdefault("sisters", next((group for group in _SISTERS if name in group), ()))
    return measure(name, unit, of_segment=True, timed=True, spectral=True, **traits)


_TABLED = (TablePlace.BURST, TablePlace.PHONE)
_MOMENTS_METHOD = (
    "Spectral moments were computed by treating the power spectrum as a distribution over frequency "
    "(after Forrest, Weismer, Milenkovic and Dougall 1988)."
)


@analysis("burst window", "window", pooled=True)
def mean_power(batch: "Batch", segment: str, when: When) -> Floats:
    """The mean square of the samples as they were recorded, without a window."""
    start, end = span(landmarks_of(batch), segment, when, batch.settings)
    start = np.where(is_clipped(batch, start, end), np.nan, start)
    powers = np.full(len(batch), np.nan)
    for token, samples, _ in recorded_parts(batch, start, end):
        powers[token] = np.add.reduce(samples * samples) / len(samples)
    return powers


def _level_needs(query: Query) -> list[Analysis]:
    """Those of a level without a region."""
    if query.segment == Segment.BURST:
        return spectrum_needs(query)
    of_samples = mean_power.given(query.segment or Segment.PHONE, query.when)
    return [of_samples] if query.segment == Segment.VOWEL else [*spectrum_needs(query), of_samples]


@_spectral_measure(
    "level",
    "dB",
    band="region",
    tabled=(*_TABLED, TablePlace.VOWEL),
    suggested=False,
    needs=_level_needs,
    method="Level was the mean power in dB, without pre-emphasis, in the band that a cue named or else over the "
    "whole spectrum.",
)
def level(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """How strong the sound is: its mean power in dB, in a region of frequencies if the cue names one.

    It is taken without pre-emphasis. Without a region it is the same as Praat's intensity. The exception is `burst
    level`, which is summed from the burst's spectrum so that the release counts most.
    """
    if band is not None or query.segment == Segment.BURST:  # a burst's window is meant to favour the release
        return _spectrum(tokens, query).level(band)
    # A spectrum's windows fade out the edges and the lowest frequencies, where a weak fricative's power lies.
    whole = decibels(tokens.analysed(mean_power.given(query.segment or Segment.PHONE, query.when)) / spectra.REFERENCE)
    if query.segment == Segment.VOWEL:  # Its power lies low, so it needs no more of the band than any recording has.
        return whole
    return np.where(np.isnan(_spectrum(tokens, query).level(None)), np.nan, whole)


@_spectral_measure(
    "amplitude",
    "dB",
    band="region",
    suggested=False,
    method="Amplitude was the highest level of the spectrum in dB, within any band that a cue named.",
)
def amplitude(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The highest level of the smoothed spectrum, in a region of frequencies if the cue names one."""
    return _spectrum(tokens, query).highest(band).level


@_spectral_measure(
    "trough",
    "dB",
    band="region",
    suggested=False,
    method="The trough was the lowest level of the spectrum in dB, within any band that a cue named "
    "(after Koenig, Shadle, Preston and Mooshammer 2013).",
)
def trough(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The lowest level of the smoothed spectrum, in a region of frequencies if the cue names one.

    `phone amplitude above 3 kHz - phone trough between 0 Hz and 3 kHz` tells how sibilant a fricative is
    (Koenig, Shadle, Preston and Mooshammer 2013).
    """
    return np.asarray(np.fmin.reduce(_spectrum(tokens, query).part(band), -1))


def _shape_measure(name: str, unit: str, method: str, **traits: Any) -> Callable[..., Any]:
    """A measure of the whole spectrum's shape, from which `ignoring` may take a band."""
    return _spectral_measure(name, unit, band="ignoring", tabled=_TABLED, method=method, **traits)


@_shape_measure("maximum", "Hz", "The spectral maximum was the frequency at which the spectrum was highest.")
def maximum(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The frequency at which the smoothed spectrum is highest.

    In a voiced stop this is often the voice bar. To pass over it, write `burst maximum ignoring 0 Hz to 500 Hz`.
    """
    return _spectrum(tokens, query).highest(band).frequency


@_shape_measure(
    "emergence", "dB", "The emergence of a spectrum was the height of its maximum above the mean of its levels in dB."
)
def emergence(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """How far the highest point of the smoothed spectrum stands above the mean of its levels in dB.

    It is large in a compact spectrum, and small in a flat one.
    """
    spectrum = _spectrum(tokens, query)
    mean = spectrum.mean if band is None else known_mean(spectrum.part(band))
    return spectrum.highest(band).level - mean


@_shape_measure("centroid", "Hz", f"{_MOMENTS_METHOD} The centroid was the mean frequency.")
def centroid(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The spectrum's centre of gravity: its mean frequency, weighted by power."""
    return _spectrum(tokens, query).moments(band).centroid


@_shape_measure("spread", "Hz", f"{_MOMENTS_METHOD} The spread was the standard deviation.", interval=True)
def spread(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """How widely the power is spread around the centroid: the spectrum's standard deviation."""
    return _spectrum(tokens, query).moments(band).spread


@_shape_measure("skewness", "", f"{_MOMENTS_METHOD} Skewness was the third standardized moment.")
def skewness(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """How lopsided the spectrum is: its third standardized moment.

    It is positive when most of the power lies low, with a tail toward the high frequencies.
    """
    return _spectrum(tokens, query).moments(band).skewness


@_shape_measure("kurtosis", "", f"{_MOMENTS_METHOD} Kurtosis was the fourth standardized moment, minus 3.")
def kurtosis(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """How peaked the spectrum is: its fourth standardized moment, minus 3.

    It is high when the spectrum has one sharp peak.
    """
    return _spectrum(tokens, query).moments(band).kurtosis


@_shape_measure(
    "tilt",
    "dB/Hz",
    "Spectral tilt was the slope of the least-squares line through the spectrum in dB, on a linear frequency scale.",
)
def tilt(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
    """The slope of a straight line fitted to the smoothed spectrum.

    It is positive if the spectrum rises toward the high frequencies. Write thresholds in dB/kHz, as in `burst tilt
    > 1 dB/kHz`.
    """
    return spectra.tilt(_spectrum(tokens, query).part(band))


def _add_cosine(order: int) -> None:
    def coefficient(tokens: "Tokens", query: Query, band: Band | None) -> Floats:
        return spectra.cosine_coefficient(_spectrum(tokens, query).part(band), order)

    coefficient.__doc__ = spectra.describe_cosine(order, "the smoothed spectrum", "dB")
    register = _spectral_measure(
        f"DCT{order}",
        "dB",
        band="ignoring",
        suggested=(Segment.PHONE,) if order > 0 else False,  # DCT0 is a level, which follows the recording's gain
        suits=("fricative", "affricate", "nasal"),
        method="The DCT coefficients of a spectrum were those of the discrete cosine transform of its levels in dB "
        "(after Watson and Harrington 1999), with DCT0 scaled to equal their mean.",
    )
    register(coefficient)


for _order in spectra.COSINE_ORDERS:
    _add_cosine(_order)
