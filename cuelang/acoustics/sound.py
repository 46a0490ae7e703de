"""Many tokens' audio in one array, so that each step is taken for all of them at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cuelang.arrays import Floats, Ints, Mask

RATE = 16000  # of every analysis but spectra above 8 kHz
PADDING_S = 1.0  # around each piece, and the most that one cut may take
TINY = 1e-20  # a power far below any recording's noise, which keeps logarithms finite
_BLOCK = 128  # rows worked on at once, which stay in the processor's cache
_FFT_GROUP = 16  # see `in_whole_groups`


@dataclass(frozen=True, eq=False)
class Sound:
    """Pieces of recordings laid end to end. Each token is addressed by the times of its own recording."""

    samples: Floats
    rate: int
    zero: Ints  # for each token, the index that time 0 of its recording would have
    first: Ints  # and the bounds of its piece, padding included
    last: Ints

    @classmethod
    def join(cls, pieces: Sequence[Floats], rate: int, begins: Sequence[float]) -> "Sound":
        """Each piece begins at some time of its recording. It stands for one token, until `take` repeats it."""
        tape = Tape([len(piece) / rate for piece in pieces], rate)
        for piece, begin in zip(pieces, begins, strict=True):
            tape.add(piece, begin)
        return tape.sound()

    @classmethod
    def of(cls, samples: Floats, rate: int = RATE, tokens: int = 1) -> "Sound":
        return cls.join([samples], rate, [0.0]).take(np.zeros(tokens, np.intp))

    def take(self, tokens: Ints | Mask | slice) -> "Sound":
        return Sound(self.samples, self.rate, self.zero[tokens], self.first[tokens], self.last[tokens])

    def cut(self, start: Floats, length: int) -> Floats:
        """`length` samples from each time in `start`, whose first axis is the tokens. Silence lies beyond the audio."""
        by_token = (-1,) + (1,) * (start.ndim - 1)
        zero, first, last = self.zero.reshape(by_token), self.first.reshape(by_token), self.last.reshape(by_token)
        # The offset keeps a time that lies halfway between two samples from going either way by rounding error.
        index = zero + np.floor(start * self.rate + 0.501).astype(np.int64)
        index = np.minimum(np.maximum(index, first), last - length)
        frames: Floats = every_frame(self.samples, length)[index]
        return frames


class Tape:
    """A `Sound` in the making, with room for pieces that last so many seconds."""

    def __init__(self, seconds: Sequence[float], rate: int) -> None:
        self._rate, self._pad = rate, round(PADDING_S * rate)
        # Whole seconds leave room for the samples that rounding and resampling may add.
        room = [math.ceil(each) * rate + self._pad for each in seconds]
        self._samples = np.empty(self._pad + sum(room), np.float32)
        self._samples[: self._pad] = 0
        self._starts = [self._pad]  # of each piece, and of the next one to come
        self._begins: list[float] = []

    def add(self, piece: Floats, begin: float) -> Floats:
        """Lay down a piece that begins at this time of its recording, and give it back as it lies on the tape."""
        start, end = self._starts[-1], self._starts[-1] + len(piece)
        self._samples[start:end] = piece
        self._samples[end : end + self._pad] = 0  # neighbours share their padding
        self._starts.append(end + self._pad)
        self._begins.append(begin)
        return self._samples[start:end]

    def sound(self) -> Sound:
        starts = np.array(self._starts)
        zero = starts[:-1] - np.rint(np.multiply(self._begins, self._rate)).astype(np.int64)
        return Sound(self._samples[: starts[-1]], self._rate, zero, starts[:-1] - self._pad, starts[1:])


def every_frame(samples: Floats, length: int) -> Floats:
    """Each stretch of that length, as a view. `sliding_window_view` takes longer than the work on a short file."""
    return np.ndarray((len(samples) - length + 1, length), samples.dtype, samples, strides=samples.strides * 2)


def resample(samples: Floats, rate: int, wanted: int) -> Floats:
    if rate == wanted:
        return samples
    import soxr

    resampled: Floats = soxr.resample(samples, rate, wanted)
    return resampled


def decibels(power: Floats) -> Floats:
    level: Floats = np.log10(power + TINY)
    level *= 10
    return level


def rectified(values: Floats) -> Floats:
    """The values, with 0 for any that is negative."""
    # numpy compares with an array of zeros four times as fast as with the number 0.
    return np.maximum(values, np.zeros(values.shape[-2:], values.dtype))


def product(rows: Floats | Mask, matrix: Floats) -> Floats:
    """`rows @ matrix`, worked out token by token.

    In one large product, how BLAS rounds a row depends on its place among the others. A token's value would then
    depend on which other tokens were measured with it.
    """
    stacked = rows if rows.ndim > 2 else rows[:, None]
    result = np.empty((*stacked.shape[:-1], matrix.shape[1]), matrix.dtype)
    for first in range(0, len(rows), _BLOCK):
        some = slice(first, first + _BLOCK)
        np.matmul(np.ascontiguousarray(stacked[some], matrix.dtype), matrix, out=result[some])
    return result.reshape(*rows.shape[:-1], matrix.shape[1])


def in_whole_groups(rows: int) -> int:
    """How many rows to give the FFT. It takes them in groups, and a row left over could be rounded differently."""
    return math.ceil(rows / _FFT_GROUP) * _FFT_GROUP


def power_spectra(frames: Floats, window: Floats, size: int, bins: int | None = None, centre: bool = True) -> Floats:
    """The first `bins` squared magnitudes of each frame's transform under `window`. `centre` removes its mean."""
    length, bins = frames.shape[-1], bins or size // 2 + 1
    rows = frames.reshape(-1, length)
    # Without a norm, numpy's FFT would convert to double precision, at twice the cost. The scale makes up for it.
    windows = np.broadcast_to(window * np.float32(size), frames.shape).reshape(rows.shape)
    means = np.einsum("...n,...n", frames, window) / window.sum(-1) if centre else np.zeros(len(rows), np.float32)
    means = means.reshape(-1, 1)
    power = np.empty((len(rows), bins), np.float32)
    block = np.zeros((min(_BLOCK, in_whole_groups(len(rows))), size), np.float32)
    for first in range(0, len(rows), _BLOCK):
        some, count = slice(first, first + _BLOCK), min(_BLOCK, len(rows) - first)
        np.multiply(rows[some] - means[some], windows[some], out=block[:count, :length])
        transforms = np.fft.rfft(block[: in_whole_groups(count)], norm="forward")[:count, :bins]
        parts = transforms.view(np.float32)  # real and imaginary parts in turn, which are squared in place for speed
        parts *= parts
        np.add(parts[:, ::2], parts[:, 1::2], out=power[some])
    return power.reshape(*frames.shape[:-1], bins)


@lru_cache(maxsize=32)
def hann(length: int) -> Floats:
    return (np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2).astype(np.float32)


def vertex(left: Floats, middle: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The offset in steps and the height of the top of a parabola through three points."""
    bend = left - 2 * middle + right
    shift = np.clip(0.5 * (left - right) / np.where(bend < 0, bend, -np.inf), -0.5, 0.5)
    return shift, middle - 0.25 * (left - right) * shift
