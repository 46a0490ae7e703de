"""Power in mel bands every 10 ms, and the cepstra that speech recognizers make of it."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cuelang.acoustics.sound import RATE
from cuelang.arrays import Floats, Ints, Mask

FRAME_RATE = 100  # frame i is centred on (i + 0.5) / FRAME_RATE seconds
# The sizes are those that speech recognizers usually have.
HOP, WINDOW, FFT_SIZE = RATE // FRAME_RATE, 400, 512  # in samples
BANDS, CEPSTRA = 26, 13  # the usual numbers in speech recognition
FLOOR = 1e-6  # of a band's mean power, so that digital silence has a logarithm that does not depend on the gain
TINY = 1e-30  # keeps the logarithm of silence finite

# From 60 to 7800 Hz in equal steps of the mel scale, which is the logarithm of 1 + f / 700 Hz.
_EDGES = 700 * (np.geomspace(1 + 60 / 700, 1 + 7800 / 700, BANDS + 2) - 1)
CENTRES = _EDGES[1:-1]
_TAPER = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
_COSINES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(CEPSTRA))) * np.sqrt(2 / BANDS)


@cache
def _filter_bank() -> Floats:
    """Triangles as (bins, bands). They overlap so that a frame's bands add up to its power."""
    hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    triangles = [np.interp(hz, _EDGES[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.array(triangles).T * 2 / (FFT_SIZE * np.sum(_TAPER**2)), np.float32)


def band_powers(samples: Floats) -> Floats:
    """Samples at 16 kHz as (frames, bands), through a 25 ms Hann window."""
    from scipy.fft import rfft
    from scipy.sparse import csc_array

    frames, lead = max(len(samples) // HOP, 1), (WINDOW - HOP) // 2
    mirrored = np.pad(samples, (lead, WINDOW), "reflect" if len(samples) else "constant")
    windows = sliding_window_view(mirrored, WINDOW)[::HOP][:frames]
    padded = np.zeros((frames, FFT_SIZE), np.float32)
    np.multiply(windows, _TAPER, out=padded[:, :WINDOW])
    # A dense product in single precision would round differently with the number of BLAS threads.
    return np.asarray(np.abs(rfft(padded)) ** 2 @ csc_array(_filter_bank()), float, order="C")


def frame_at(seconds: Floats, frames: int | Ints) -> Ints:
    # The nudge keeps a time on an aligner's 10 ms grid in its own frame.
    return np.asarray(np.minimum(np.maximum(seconds * FRAME_RATE + 1e-6, 0), frames - 1), int)


def cepstra(powers: Floats) -> Floats:
    """(frames, 39): c0 to c12, their slopes over five frames, and the slopes of those."""
    static = np.log(powers + FLOOR * powers.mean(axis=0) + TINY) @ _COSINES
    slopes = _slope(static)
    return np.hstack([static, slopes, _slope(slopes)])


def _slope(frames: Floats) -> Floats:
    """The slope of the least-squares line through the five frames around each."""
    padded = np.pad(frames, ((2, 2), (0, 0)), "edge")
    return np.asarray((2 * (padded[4:] - padded[:-4]) + padded[3:-1] - padded[1:-3]) / 10)


def mean_around(values: Floats, weights: Floats | Mask, seconds: float) -> Floats:
    """For each frame, the weighted mean of `values` under a Hann window `seconds` long. NaN without any weight."""
    half = round(seconds * FRAME_RATE / 2)
    window = np.hanning(2 * half + 1)
    total = np.convolve(values * weights, window)[half:-half]
    weight = np.convolve(weights, window)[half:-half]
    return np.asarray(total / np.where(weight > 0, weight, np.nan))
