"""The power spectrum of a stretch of sound, and what describes its shape."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.sound import Sound, decibels, power_spectra, product, vertex
from cuelang.arrays import Floats, Ints, Mask

STEP = 31.25  # Hz between bins, whatever the sampling rate: that of 512 samples at 16 kHz
FRAME_S = 1 / STEP
SHORTEST_S = 0.002  # a shorter span has no spectrum; a round number
_LEAD_S = 0.001  # an abrupt window rises for this long before its span
TIME_BANDWIDTH, TAPERS = 4, 7  # an eighth taper would leak a loud voice bar into a fricative's trough
COSINE_ORDERS = range(4)
REFERENCE = 2e-5**2  # samples are taken for pascals, as in Praat, so that levels agree with its intensity


def span_spectra(sound: Sound, start: Floats, end: Floats, abrupt: bool = False, multitaper: bool = False) -> Floats:
    """Each token's mean power from `start` to `end`, in bins that sum to it. NaN where there is no such span.

    A span is covered by half-overlapping Hann windows of at most 32 ms. An `abrupt` one begins with its loudest part,
    which such a window would hide: its first window is at full height from `start`. With `multitaper`, each
    window's place is taken by seven Slepian tapers, which together weigh all its samples nearly alike.
    """
    size = round(sound.rate * FRAME_S)
    spectra = np.full((len(start), size // 2 + 1), np.nan, np.float32)
    known = np.flatnonzero(end - start >= SHORTEST_S - 1e-9)
    if not len(known):
        return spectra
    start = start[known] - _LEAD_S if abrupt else start[known]
    samples = np.rint((end[known] - start) * sound.rate).astype(np.int64)
    # For each span: the length of its windows, how many it takes, and the seconds from one to the next.
    length = np.minimum(samples, size)
    counts = 1 + np.ceil((samples - length) / (size // 2)).astype(np.int64)
    hop = (samples - length) / np.maximum(counts - 1, 1) / sound.rate
    # The windows of all spans are laid in one row. For each window: its span, and its number within that span.
    firsts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(known)), counts)
    place = np.arange(len(owner)) - firsts[owner]
    frames = sound.take(known[owner]).cut(start[owner] + place * hop[owner], size)
    if multitaper:
        power, weight = _multitaper(frames, length[owner]), counts
    else:
        is_abrupt = abrupt & (place == 0)
        window = _windows(sound.rate)[is_abrupt.astype(int), length[owner]]
        power = power_spectra(frames, window, size)
        weight = np.add.reduceat(np.einsum("fn,fn->f", window, window), firsts)
    # Most spans have one window, and numpy is slow to add those up.
    total, several = power[firsts], counts > 1
    total[several] = np.add.reduceat(power[several[owner]], np.cumsum(counts[several]) - counts[several])
    spectra[known] = total * (2 / size / REFERENCE / weight)[:, None]
    spectra[~(spectra.sum(-1) > 0)] = np.nan  # digital silence has no level and no shape
    return spectra


def untapered_spectrum(samples: Floats, rate: int, bins: int) -> Floats:
    """The mean power in each bin, from one transform of all the samples as they are, as in Praat's `To Spectrum`."""
    size = 1 << (len(samples) - 1).bit_length()  # the next power of two
    power = np.square(np.abs(np.fft.rfft(samples, size))) * 2 / (size * len(samples) * REFERENCE)
    # Each of the transform's frequencies is shared between the two bins around it, which keeps the mean frequency.
    below, share = np.divmod(np.fft.rfftfreq(size, 1 / rate) / STEP, 1)
    parts = np.concatenate([power * (1 - share), power * share])
    return np.bincount(np.concatenate([below, below + 1]).astype(int), parts, bins)[:bins].astype(np.float32)


def _multitaper(frames: Floats, lengths: Ints) -> Floats:
    """The mean power spectrum under the tapers, each of unit energy, of the first `lengths` samples."""
    size = frames.shape[1]
    inside = np.arange(size) < lengths[:, None]
    centred = frames - ((frames * inside).sum(-1) / lengths).astype(np.float32)[:, None]
    distinct, which = np.unique(lengths, return_inverse=True)
    tapers = np.stack([_tapers(length, size) for length in distinct.tolist()], 1)
    total = np.zeros((len(frames), size // 2 + 1), np.float32)
    for taper in tapers:
        total += power_spectra(centred, taper[which], size, centre=False)
    return total / TAPERS


@lru_cache(maxsize=1024)
def _tapers(length: int, size: int) -> Floats:
    from scipy.signal.windows import dpss

    return np.pad(dpss(length, TIME_BANDWIDTH, TAPERS).astype(np.float32), ((0, 0), (0, size - length)))


@lru_cache(maxsize=2)
def _windows(rate: int) -> Floats:
    """Windows by kind (Hann, abrupt) and length, padded with zeros."""
    size, lead = round(rate * FRAME_S), _LEAD_S * rate
    at, length = np.arange(size) + 0.5, np.maximum(np.arange(size + 1), 1)[:, None]
    rise, fall = np.minimum(at / lead, 1), np.clip(2 - 2 * at / length, 0, 1)
    hann = np.square(np.sin(np.pi * at / length) * (at < length))
    abrupt = np.square(np.sin(np.pi / 2 * np.minimum(rise, fall)))
    return np.array([hann, abrupt], np.float32)


def frequencies(bins: int) -> Floats:
    return np.arange(bins) * STEP


def emphasis(hertz: Floats, corner: float) -> Floats:
    """The power gain of a slope of +6 dB an octave above `corner`, 1 at 1 kHz. A corner of 0 is no emphasis."""
    return (corner**2 + hertz**2) / (corner**2 + 1000.0**2) if corner else np.ones(len(hertz))


def smooth(power: Floats, width: float) -> Floats:
    """Each bin as a mean of its neighbours, under a Gaussian that is `width` Hz wide at half its height."""
    if width < STEP:
        return power
    hertz = frequencies(power.shape[-1])
    kernel = 0.5 ** np.square(2 * (hertz[:, None] - hertz) / width)
    kernel[kernel < 1e-12] = 0
    return product(power, (kernel / kernel.sum(0)).astype(power.dtype))


class SpectralMoments(NamedTuple):
    centroid: Floats
    spread: Floats
    skewness: Floats
    kurtosis: Floats


def moments(power: Floats) -> SpectralMoments:
    """The mean, standard deviation, skewness and excess kurtosis of frequency, weighted by power."""
    total, *sums = _weighted_sums(power, 5)
    mean, squares, cubes, fourths = (each / total for each in sums)
    variance = squares - mean**2
    third = cubes - 3 * mean * squares + 2 * mean**3
    fourth = fourths - 4 * mean * cubes + 6 * mean**2 * squares - 3 * mean**4
    return SpectralMoments(mean, np.sqrt(variance), third / variance**1.5, fourth / variance**2 - 3)


def tilt(level: Floats) -> Floats:
    """The slope in dB/Hz of the least-squares line through the bins that are not NaN."""
    known = ~np.isnan(level)
    count, hertz, squares = _weighted_sums(known, 3)
    levels, products = _weighted_sums(np.where(known, level, 0), 2)
    slope: Floats = (count * products - hertz * levels) / (count * squares - hertz**2)
    return slope


def cosine_coefficient(values: Floats, order: int) -> Floats:
    """The amplitude of the cosine with `order` half cycles in each row's known values; for 0, their mean."""
    known = ~np.isnan(values)
    count = known.sum(-1)
    amplitude = np.full(len(values), np.nan)
    # Rows with as many known values share one cosine.
    for size in np.unique(count[count > order]).tolist():
        rows = count == size
        wave = np.cos(np.pi * order * (np.arange(size) + 0.5) / size) * (2 if order else 1) / size
        amplitude[rows] = np.einsum("ij,j->i", values[known & rows[:, None]].reshape(-1, size), wave)
    return amplitude


def describe_cosine(order: int, curve: str, unit: str) -> str:
    """The docstring of a measure that is a `cosine_coefficient`."""
    shape = ("its mean", "positive if it falls", "positive if it sags in the middle", "its finer shape")[order]
    return (
        f"Coefficient {order} of the discrete cosine transform of {curve}, in {unit}: {shape}.\n\n"
        "Over N points, coefficient k is 2/N Σ x(n) cos(kπ (n + ½) / N) (Watson and Harrington 1999), but\n"
        "coefficient 0 is the mean: theirs, and emuR's, is √2 times as large. A fall makes coefficient 1\n"
        "positive, and a sag coefficient 2."
    )


def _weighted_sums(weights: Floats | Mask, count: int) -> Floats:
    """The weighted sums of 1, frequency, its square and so on, as (powers, tokens)."""
    return product(weights, frequencies(weights.shape[-1])[:, None] ** np.arange(count)).T


def find_peaks(level: Floats) -> Floats:
    """Each row's local maxima from low to high: frequency, level, prominence and width, as (4, peaks, rows).

    Prominence is the height over the higher of the two valleys that part a peak from higher ground, or from the
    spectrum's end. Width is taken 3 dB below the top, or at that valley if it is less deep. NaN bins are left out.
    """
    row, top = np.nonzero((level[:, 1:-1] > level[:, :-2]) & (level[:, 1:-1] >= level[:, 2:]))
    top += 1
    rank = np.arange(len(row)) - np.searchsorted(row, row)  # the number of each peak within its row
    # All rows are laid end to end, with NaN between them so that a walk from a peak stops at its row's end.
    edged = np.pad(level, ((0, 0), (1, 1)), constant_values=np.nan).ravel()
    at = row * (level.shape[1] + 2) + top + 1
    shift, height = vertex(edged[at - 1], edged[at], edged[at + 1])
    prominence = edged[at] - np.maximum(_valley(edged, at, -1), _valley(edged, at, 1))
    line = edged[at] - np.minimum(prominence, 3)
    width = _reach(edged, at, -1, line) + _reach(edged, at, 1, line)
    peaks = np.full((4, rank.max(initial=0) + 1, len(level)), np.nan)
    peaks[:, rank, row] = (top + shift) * STEP, height, prominence, width * STEP
    return peaks


def _valley(level: Floats, at: Ints, step: int) -> Floats:
    """The lowest level met on a walk from each peak to higher ground."""
    lowest, walking, here = level[at], np.arange(len(at)), at
    while len(walking):
        here = here + step
        goes_on = level[here] <= level[at[walking]]
        walking, here = walking[goes_on], here[goes_on]
        lowest[walking] = np.minimum(lowest[walking], level[here])
    return lowest


def _reach(level: Floats, at: Ints, step: int, line: Floats) -> Floats:
    """How many bins from each peak the level falls to `line`."""
    here, walking = at + step, np.arange(len(at))
    while len(walking):
        still_above = level[here[walking]] > line[walking] + 1e-9
        walking = walking[still_above]
        here[walking] += step
    drop = np.maximum(level[here - step] - level[here], 1e-9)
    bins: Floats = np.abs(here - at) - np.clip((line - level[here]) / drop, 0, 1)
    return bins


# A wide-band spectrogram, for pictures.

WINDOW_S = 0.005  # as in Praat, whose Gaussian window is also cut off at twice this length


def spectrogram(samples: Floats, rate: int, times: Floats, top: float) -> Floats:
    """In dB, as (frequencies up to `top`, times). Pre-emphasized, with a Gaussian window."""
    half = round(WINDOW_S * rate)
    offsets = np.arange(-half, half + 1)
    padded = np.pad(np.diff(samples, prepend=samples[:1]), half + 2)
    centres = np.round(times * rate).astype(int)[:, None]
    frames = padded.take(centres + offsets + half + 2, mode="clip")
    size = max(rate // 25, len(offsets))  # a row every 25 Hz
    power = np.abs(np.fft.rfft(frames * np.exp(-12 * (offsets / half) ** 2), size)) ** 2
    return decibels(power[:, : round(top * size / rate) + 1].T)
