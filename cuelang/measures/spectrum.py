"""A segment's spectrum for every token, and the quick answers that it gives for any band.

The power spectrum has a bin every 31.25 Hz, in dB re 20 µPa with samples taken for pascals. A part
of up to 32 ms gets one Hann window, and a longer one the mean of 32 ms windows that overlap by half
or more. The window at a burst's onset rises in the 1 ms before the release, stays level, and falls
over its second half. Multitaper spectra have seven tapers, of time-bandwidth 4.

The shaped spectrum is that times (c² + f²) / (c² + (1 kHz)²), where c is `pre-emphasis`, from
`lowest frequency` to `highest frequency`, or `highest fricative frequency`. The smoothed spectrum is the
shaped one under a Gaussian, in dB for 1 Hz; its mean level is the mean of those dB. Peaks and
maxima are placed by a parabola through three bins.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cuelang.acoustics import spectra
from cuelang.acoustics.sound import RATE, decibels, vertex
from cuelang.acoustics.spectra import STEP
from cuelang.arrays import Floats, Mask
from cuelang.measures.batch import Excerpt
from cuelang.measures.cache import analysis
from cuelang.measures.landmarks import landmarks_of, span
from cuelang.measures.quality import CLEAR_OF_CUT, ENOUGH_OF_BAND, is_clipped
from cuelang.measures.query import Band, Segment, SpectralPeaks, When
from cuelang.measures.settings import BAND_LIMITS, HIGHEST, HIGHEST_OF_FRICATIVES, SETTINGS, Taper

if TYPE_CHECKING:
    from cuelang.measures.batch import Batch


# The segments that hold the noise of a fricative or an affricate.
NOISY_SEGMENTS = (Segment.PHONE, Segment.BURST, Segment.ASPIRATION)


def limits(fricated: Mask, segment: str, settings: Mapping[str, float]) -> Floats:
    """Where the spectrum of each token's segment is to end."""
    return np.where(fricated & (segment in NOISY_SEGMENTS), settings[HIGHEST_OF_FRICATIVES], settings[HIGHEST])


@analysis("burst window", "window", *BAND_LIMITS, "spectrum", pooled=True)
def power(batch: "Batch", segment: str, when: When) -> Floats:
    """Each token's bins up to its limit. Zeros follow, up to the higher of the two limits."""
    start, end = span(landmarks_of(batch), segment, when, batch.settings)
    start = np.where(is_clipped(batch, start, end), np.nan, start)
    highest = limits(batch.phones()["fricated"], segment, batch.settings)
    taper = Taper(SETTINGS["spectrum"].words[int(batch.settings["spectrum"])])
    at_release = segment == Segment.BURST and not when.at
    most_bins = _bins(max(batch.settings[name] for name in BAND_LIMITS))
    found = np.zeros((len(batch), most_bins), np.float32)
    if taper is Taper.RECTANGULAR:
        found[:] = np.nan
        for token, samples, excerpt in recorded_parts(batch, start, end):
            bins, rate = _bins(highest[token]), excerpt.stretch.recording.rate
            found[token, :bins] = spectra.untapered_spectrum(samples + excerpt.offset, rate, bins)
            found[token, bins:] = 0
        return found
    for limit in np.unique(highest).tolist():
        rows = highest == limit
        rate = RATE * math.ceil(2 * limit / RATE)  # the lowest multiple of the usual rate that holds the band
        sound = batch.sound(rate).take(rows)
        whole = spectra.span_spectra(sound, start[rows], end[rows], at_release, taper is Taper.MULTITAPER)
        found[rows, : _bins(limit)] = whole[:, : _bins(limit)]
    return found


def recorded_parts(batch: "Batch", start: Floats, end: Floats) -> Iterator[tuple[int, Floats, Excerpt]]:
    """Each token that has such a span and sound in it, with its samples at the recording's own rate."""
    owners = np.repeat(np.arange(len(batch.excerpts)), batch.counts)
    begins = np.array([excerpt.begin for excerpt in batch.excerpts])[owners]
    rates = np.array([excerpt.stretch.recording.rate for excerpt in batch.excerpts])[owners]
    known = np.flatnonzero(end - start >= spectra.SHORTEST_S - 1e-9)
    seconds = np.column_stack([start, end]) - begins[:, None]
    edges = np.rint(seconds * rates[:, None])[known].clip(0).astype(int)
    for token, owner, (first, last) in zip(known.tolist(), owners[known].tolist(), edges.tolist(), strict=True):
        excerpt = batch.excerpts[owner]
        samples = excerpt.audio[first:last].astype(float)
        if len(samples) and (samples[0] != samples[-1] or np.ptp(samples)):  # Digital silence is all one value.
            yield token, samples, excerpt


def _bins(limit: float) -> int:
    return round(limit / STEP) + 1


class Held(NamedTuple):
    """For each token, in Hz: the band that its recording holds, and the band that its spectrum is to have."""

    bottom: Floats
    top: Floats
    limit: Floats  # where the spectrum ends
    needed: Floats  # how high the recording must reach for that to be measured as in the others

    @property
    def is_whole(self) -> Mask:
        return self.top >= ENOUGH_OF_BAND * self.needed


class HighestPoint(NamedTuple):
    frequency: Floats
    level: Floats


class Spectrum:
    """The spectra of many tokens.

    `level` reads the power as it was recorded. Every other method reads the shaped spectrum, which is pre-emphasized
    and cut to the band that is analysed. If a recording ends too low, only a band that lies within it can be measured.
    """

    def __init__(self, power: Floats, held: Held, settings: Mapping[str, float]) -> None:
        self._power = power[:, : _bins(held.limit.max(initial=STEP))]
        self._held = held
        self._settings = settings
        self._tokens = np.arange(len(power))
        self.frequencies = spectra.frequencies(self._power.shape[1])
        self.top: Floats = np.fmin(held.top, held.limit)
        self.exists: Mask = ~np.isnan(power[:, 0])

    @cached_property
    def _inside(self) -> Mask:
        """For each token, the bins of the band that is analysed."""
        return (self.frequencies >= self._settings["lowest frequency"]) & (self.frequencies <= self.top[:, None])

    @cached_property
    def _emphasized(self) -> Floats:
        return self._power * spectra.emphasis(self.frequencies, self._settings["pre-emphasis"]).astype(np.float32)

    @cached_property
    def smoothed(self) -> Floats:
        """In dB for 1 Hz, as (tokens, frequencies). NaN outside the band analysed."""
        level = np.empty_like(self._emphasized)
        # Each is smoothed up to its own limit, so that the zeros after it do not draw its end down.
        for limit in np.unique(self._held.limit).tolist():
            rows, bins = self._held.limit == limit, _bins(limit)
            smooth = spectra.smooth(self._emphasized[rows, :bins], self._settings["smoothing"])
            level[rows, :bins] = decibels(smooth / STEP)
        level[~self._inside] = np.nan
        return level

    @cached_property
    def mean(self) -> Floats:
        """The level that emergence is measured from."""
        mean: Floats = self.smoothed.sum(-1, float, where=self._inside) / np.maximum(self._inside.sum(-1), 1)
        return np.where(self.exists & self._held.is_whole, mean, np.nan)

    def part(self, band: Band | None) -> Floats:
        """The smoothed spectrum, NaN outside the band."""
        return np.where(self._within(band), self.smoothed, np.nan)

    def moments(self, band: Band | None) -> spectra.SpectralMoments:
        if band is None:
            return self._moments
        return spectra.moments(self._emphasized * (self._inside & self._within(band)))

    @cached_property
    def _moments(self) -> spectra.SpectralMoments:
        return spectra.moments(self._emphasized * (self._inside & self._within(None)))

    def _within(self, band: Band | None) -> Mask:
        """The band's bins for each token; none if its recording does not hold the band."""
        if band is None:
            return self._held.is_whole[:, None]
        between = (self.frequencies >= band.low[..., None]) & (self.frequencies <= band.high[..., None])
        wanted = ~between if band.outside else between
        within: Mask = wanted & self._recorded(band)[..., None]
        return within

    @cached_property
    def peaks(self) -> SpectralPeaks:
        frequency, level, prominence, width = spectra.find_peaks(self.smoothed.astype(float))
        return SpectralPeaks(frequency, level - self.mean, prominence, width, ~np.isnan(self.mean), self.top)

    def peaks_with(self, wide: "Spectrum", from_wide: Mask) -> SpectralPeaks:
        """The peaks, with those of a wider spectrum for some tokens. Emergence is still taken from this mean level."""
        own, other = self.peaks, wide.peaks
        most = max(len(own.frequency), len(other.frequency))

        def padded(values: Floats) -> Floats:
            return np.pad(values, ((0, most - len(values)), (0, 0)), constant_values=np.nan)

        def chosen(of_wide: Floats, of_own: Floats) -> Floats:
            return np.where(from_wide, padded(of_wide), padded(of_own))

        return SpectralPeaks(
            frequency=chosen(other.frequency, own.frequency),
            emergence=chosen(other.emergence + wide.mean - self.mean, own.emergence),
            prominence=chosen(other.prominence, own.prominence),
            width=chosen(other.width, own.width),
            known=own.known,
            top=np.where(from_wide, wide.top, self.top),
        )

    @cached_property
    def _cumulative(self) -> Floats:
        """The power below each bin, and in a last column all of it."""
        sums = np.zeros((len(self._power), self._power.shape[1] + 1))
        sums[:, 1:] = self._power
        return np.cumsum(sums, -1, out=sums)

    def _below(self, hertz: Floats) -> Floats:
        """The power below a frequency, each bin's being spread evenly over its width."""
        bins = self._power.shape[1]
        place = np.where(hertz <= 0, 0, np.where(hertz < self.top, np.minimum(hertz / STEP + 0.5, bins), bins))
        whole = np.minimum(place.astype(np.intp), bins - 1)
        below: Floats = self._cumulative[self._tokens, whole] + (place - whole) * self._power[self._tokens, whole]
        return below

    def level(self, band: Band | None) -> Floats:
        if band is None:
            return decibels(np.where(self._held.is_whole, self._power.sum(-1, float), np.nan))
        inside = self._below(band.high) - self._below(band.low)
        power = self._cumulative[:, -1] - inside if band.outside else inside
        return decibels(np.where(self._recorded(band) & (power > 0), power, np.nan))

    def highest(self, band: Band | None) -> HighestPoint:
        """The smoothed spectrum's highest point in a band."""
        within = np.broadcast_to(self._within(band), self._floored.shape)
        # A band is often narrow, so only the bins that it has for some token are searched.
        used = np.flatnonzero(within.any(axis=0))
        first, last = (used[0], used[-1]) if len(used) else (0, 0)
        level = np.where(within[:, first : last + 1], self._floored[:, first : last + 1], -np.inf)
        best, last_bin = level.argmax(-1), level.shape[1] - 1
        three_bins = np.clip([best - 1, best, best + 1], 0, last_bin)
        left, middle, right = level[self._tokens, three_bins].astype(float)
        # A parabola places a peak between bins. At the edge of the band there is no peak, and the bin itself is taken.
        is_peak = np.isfinite(left + right) & (best > 0) & (best < last_bin)
        shift, height = vertex(np.where(is_peak, left, middle), middle, np.where(is_peak, right, middle))
        known = np.isfinite(middle)
        return HighestPoint(np.where(known, (first + best + shift) * STEP, np.nan), np.where(known, height, np.nan))

    @cached_property
    def _floored(self) -> Floats:
        """The smoothed spectrum with minus infinity for NaN, which `argmax` would take for the highest value."""
        return np.fmax(self.smoothed, -np.inf)

    def _recorded(self, band: Band) -> Mask:
        """Whether the band is known, and the recording holds it. An open end stops where the spectrum does."""
        if band.outside:
            return self._held.is_whole & ~(np.isnan(band.low) | np.isnan(band.high))
        ends_inside = np.where(np.isposinf(band.high), self._held.is_whole, band.high <= self.top)
        return (band.low < self.top) & ends_inside & (band.high > CLEAR_OF_CUT * self._held.bottom)
