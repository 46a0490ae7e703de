"""Levels in a few bands, and the low part of the waveform, every millisecond around the end of a stop."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.sound import RATE, Sound, decibels, hann, rectified
from cuelang.arrays import Floats, Ints, Mask

HOP = RATE // 1000  # samples in a frame
CLICK = 3 * HOP  # a window that is short enough to resolve a burst
EDGES = (600, 1300, 2000, 3000, 4000, 5500, 7500)  # of the bands that a burst is sought in, in Hz
FIRST_FORMANT_HZ = 650  # under so short a window, this filter reaches from about 300 to 1000 Hz
VOICE_BAR_HZ, VOICE_BAR_S = 200, 0.01  # and this one from about 100 to 300 Hz
WAVE_RATE, WAVE_HZ = 2000, (90, 700)  # the waveform keeps the first harmonics, but no rumble
DEPTH = 1e-7  # what is this far below the loudest frame is silence, however clean the recording
FLICKER_DB = 5  # how far steady noise rises above its quietest 10 ms
_BLOCK = 96  # samples that the low filter takes at once. It reaches this far to each side.
_TOGETHER = 8  # tokens whose frames fit in the processor's cache


class Window(NamedTuple):
    """How many frames are heard on each side of a stop's labelled end. Their sum is a multiple of 6."""

    before: int
    after: int


@dataclass(frozen=True, eq=False)
class Envelopes:
    """Arrays have a row for each token, and a column for each frame."""

    window: Window
    origin: Floats  # the time of each token's first frame
    bands: Floats  # in dB, with an axis of bands in front
    first_formant: Floats  # as power
    voice_bar: Floats
    wave: Floats  # with two samples for each frame

    @cached_property
    def frames(self) -> Floats:
        return np.arange(sum(self.window), dtype=np.float32)

    @cached_property
    def level(self) -> Floats:
        """The mean of the bands' levels, in which a weak band counts as much as a strong one."""
        return np.asarray(self.bands.mean(0))

    @cached_property
    def noise(self) -> Floats:
        """The same above 2 kHz, where a closure is silent even if it is voiced."""
        return np.asarray(self.bands[2:].mean(0))

    @cached_property
    def hiss(self) -> Floats:
        """And above 3 kHz, where a burst or aspiration has more than a vowel."""
        return np.asarray(self.bands[3:].mean(0))

    @cached_property
    def bar_level(self) -> Floats:
        """The voice bar in dB, over the 8 ms around each frame."""
        return decibels(mean_over(self.voice_bar, -4, 4))

    def take(self, tokens: Mask) -> "Envelopes":
        others = self.first_formant[tokens], self.voice_bar[tokens], self.wave[tokens]
        return Envelopes(self.window, self.origin[tokens], self.bands[:, tokens], *others)

    def frame(self, time: Floats) -> Floats:
        """The frame at each token's time, as a column to compare with `frames`."""
        return np.floor((time - self.origin) * 1000 + 0.501).astype(np.float32)[:, None]

    def time(self, frame: Ints | Floats) -> Floats:
        return self.origin + frame / 1000

    def between(self, earliest: Floats, latest: Floats) -> Mask:
        """The frames from one time to the other, and always at least one."""
        first = np.fmin(np.fmax(self.frame(earliest), 0), self.frames[-1])
        return np.asarray((first <= self.frames) & (np.fmax(self.frame(latest), first) >= self.frames))

    def at(self, values: Floats, time: Floats) -> Floats:
        """Each token's value at its time, or at the nearer end of the window."""
        return self.near(values, time, 0, 1)[..., 0]

    def near(self, values: Floats, time: Floats, first: int, last: int) -> Floats:
        """Each token's values from frame `first` to just before `last`, counted from its time."""
        count = len(self.frames)
        frame = np.fmin(np.fmax(self.frame(time), 0), count - 1).astype(np.intp)
        return _around(values, frame, first, last)

    def mean_at(self, values: Floats, time: Floats, first: int, last: int) -> Floats:
        return np.asarray(self.near(values, time, first, last).mean(-1))

    def wave_before(self, time: Floats, count: int) -> Floats:
        """So many samples of each token's low waveform, up to its time."""
        return _around(self.wave, np.fmax(2 * self.frame(time), 0).astype(np.intp), -count, 0)


def _around(values: Floats, places: Ints, first: int, last: int) -> Floats:
    """Each token's values from `first` to just before `last`, counted from its place. Beyond its ends they repeat."""
    tokens, count = values.shape[-2:]
    index = np.minimum(np.maximum(places + np.arange(first, last), 0), count - 1)
    index += np.arange(0, tokens * count, count)[:, None]
    return np.asarray(values.reshape(*values.shape[:-2], tokens * count).take(index, -1))


def envelopes(sound: Sound, end: Floats, window: Window) -> Envelopes:
    origin, count = end - window.before / 1000, sum(window)
    power = np.empty((len(EDGES), len(end), count), np.float32)
    wave = np.empty((len(end), count * WAVE_RATE // 1000), np.float32)
    for first in range(0, len(end), _TOGETHER):
        few = slice(first, first + _TOGETHER)
        samples = sound.take(few).cut(origin[few] - _BLOCK / RATE, count * HOP + 2 * _BLOCK)
        _filter_bands(samples[:, _BLOCK - CLICK // 2 :], power[:, few])
        wave[few] = _filter_low(samples)
    formant, bar = power[-1], _voice_bar(wave)
    for each in (formant, bar):
        each += DEPTH * each.max(-1, keepdims=True)
    return Envelopes(window, origin, _levels(power[:-1]), formant, bar, wave)


def _levels(power: Floats) -> Floats:
    """In dB. Digital silence at the start gets the level of the room, so that its end is not taken for a release."""
    floor = DEPTH * power.max((0, 2))[:, None]
    silent = np.logical_and.accumulate(power.max(0) <= floor, -1)
    power += floor
    levels = decibels(power)
    if (some := silent[:, 0] & ~silent[:, -1]).any():
        padding = max_over(silent[some].astype(np.float32), -3, 1) > 0
        room = np.where(padding, np.inf, mean_over(levels[:, some], 0, 10)).min(-1, keepdims=True)
        levels[:, some] = np.where(padding & np.isfinite(room), room + FLICKER_DB, levels[:, some])
    return levels


def _filter_bands(samples: Floats, power: Floats) -> None:
    """Fill `power`, which is (bands, tokens, frames). With a column for each hop, filtering is a product."""
    filters, summing = _band_filters()
    count, reach = power.shape[-1], CLICK // HOP + 1
    columns = samples[:, : (count + reach) * HOP].reshape(len(samples), -1, HOP).transpose(0, 2, 1).copy()
    waves = filters @ np.concatenate([columns[..., n : n + count] for n in range(reach)], 1)[:, : CLICK + 1]
    np.matmul(summing, np.square(waves, out=waves), out=power.transpose(1, 0, 2))


def _filter_low(samples: Floats) -> Floats:
    """Each block of the result comes of the same block of samples, and the one on each side."""
    parts = samples.reshape(len(samples), -1, _BLOCK) @ _low_filter()
    as_before, as_own, as_after = np.split(parts, 3, -1)
    low: Floats = as_before[:, :-2] + as_own[:, 1:-1] + as_after[:, 2:]
    return low.reshape(len(samples), -1)


def _voice_bar(wave: Floats) -> Floats:
    length = round(VOICE_BAR_S * WAVE_RATE)
    padded = np.zeros((len(wave), wave.shape[1] + 2 * length), np.float32)
    padded[:, length // 2 :][:, : wave.shape[1]] = wave
    # The filter is applied in blocks as the low one is, but reaches only into the next block.
    count = wave.shape[1] // 2
    blocks = padded[:, : padded.shape[1] // length * length].reshape(len(wave), -1, length)
    own, after = _voice_bar_filter()
    parts = np.square(blocks[:, :-1] @ own + blocks[:, 1:] @ after).reshape(len(wave), -1, 2)[:, :count]
    return np.asarray(parts[..., 0] + parts[..., 1])


@cache
def _voice_bar_filter() -> Floats:
    """Two matrices from a block of the waveform to the cosine and sine parts of each of its frames."""
    length = round(VOICE_BAR_S * WAVE_RATE)
    matrix = np.zeros((2 * length, length), np.float32)
    for first in range(0, length, 2):
        matrix[first : first + length, first : first + 2] = _pair(VOICE_BAR_HZ, length, WAVE_RATE).T
    return matrix.reshape(2, length, length)


@cache
def _band_filters() -> tuple[Floats, Floats]:
    """Filters in cosine and sine pairs, and the matrix that sums their power into bands and the first formant."""
    centres = np.arange(2, 23) * RATE / CLICK
    emphasized = [np.diff(_pair(centre, CLICK, RATE), prepend=0, append=0) for centre in centres]
    filters = np.concatenate([*emphasized, np.pad(_pair(FIRST_FORMANT_HZ, CLICK, RATE), ((0, 0), (0, 1)))])
    band = np.repeat([*np.digitize(centres, EDGES) - 1, len(EDGES) - 1], 2)
    return filters.astype(np.float32), (band == np.arange(len(EDGES))[:, None]).astype(np.float32)


@cache
def _low_filter() -> Floats:
    """A windowed band-pass filter, as three matrices side by side, from a block of samples to one of the wave."""
    taps = np.arange(-_BLOCK, _BLOCK + 1)
    lowpasses = [np.sinc(2 * hertz / RATE * taps) * np.hamming(len(taps)) for hertz in WAVE_HZ]
    response = lowpasses[1] / lowpasses[1].sum() - lowpasses[0] / lowpasses[0].sum()
    matrix = np.zeros((3 * _BLOCK, _BLOCK * WAVE_RATE // RATE), np.float32)
    for column, first in enumerate(range(0, _BLOCK, RATE // WAVE_RATE)):
        matrix[first : first + len(taps), column] = response
    return np.hstack(np.split(matrix, 3))


def _pair(hertz: float, length: int, rate: int) -> Floats:
    """A Hann-windowed cosine and sine that pass no DC."""
    phase, window = 2 * np.pi * hertz / rate * np.arange(length), hann(length)
    waves = np.stack([np.cos(phase), np.sin(phase)])
    return np.asarray((waves - np.average(waves, 1, window)[:, None]) * window, np.float32)


def mean_over(values: Floats, first: int, last: int) -> Floats:
    """For each frame, the mean of those from `first` to just before `last`, counted from it."""
    return _reduce(np.add, values, first, last) / (last - first)


def step(values: Floats, frames: int, scale: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """For each frame, the mean of so many from it on less the mean of as many before it, each on a `scale`."""
    padded = np.concatenate([values[..., :1].repeat(frames, -1), values], -1)
    means = scale(mean_over(padded, 0, frames))
    return means[..., frames:] - means[..., :-frames]


def max_over(values: Floats, first: int, last: int) -> Floats:
    return _reduce(np.maximum, values, first, last)


def sum_before(values: Floats) -> Floats:
    """For each frame, the sum of all those before it."""
    return rectified(np.cumsum(values, -1) - values)


def _reduce(operation: np.ufunc, values: Floats, first: int, last: int) -> Floats:
    before, after, count = max(-first, 0), max(last - 1, 0), values.shape[-1]
    padded = np.empty((*values.shape[:-1], before + count + after), values.dtype)
    padded[..., :before], padded[..., before + count :] = values[..., :1], values[..., -1:]
    padded[..., before : before + count] = values
    # Runs of 1, 2, 4... frames are each made of two of the last, and the binary digits of the length pick among them.
    # The rows are laid end to end for speed. A run that crosses into the next row is never picked.
    runs, at, parts = padded.ravel(), before + first, []
    for digit in range((last - first).bit_length()):
        if digit:
            half, shorter, runs = 2 ** (digit - 1), runs, np.empty_like(runs)
            operation(shorter[:-half], shorter[half:], out=runs[:-half])
            runs[-half:] = 0
        if (last - first) & 2**digit:
            parts.append(runs.reshape(padded.shape)[..., at : at + count])
            at += 2**digit
    result: Floats = reduce(operation, parts)
    return result
