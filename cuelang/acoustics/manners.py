"""What manner of sound each 10 ms is, and so where there is speech, and whether labels fit it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.cepstra import FRAME_RATE
from cuelang.acoustics.sound import RATE, TINY, decibels, every_frame, hann, power_spectra, rectified
from cuelang.arrays import Floats, Ints, Mask

# Whether each 10 ms of a recording sounds like a pause, a stop, a vowel, a sonorant or a fricative.
# A network with one small hidden layer judges it. training/manners.py makes its weights.

# The weights were trained on these inputs, and must be made again if any of them changes.
HOP, WINDOW = RATE // FRAME_RATE, 256
EDGES = (125, 375, 625, 1000, 1500, 2250, 3375, 5000, 7000)  # of the bands, in Hz
CONTEXT = (-6, -2, 0, 2, 6)  # the frames around each one that the network sees
DEPTH_DB = 50  # levels further than this under the loudest sound nearby are all alike
CHUNK, NEAR_CHUNKS = 10, 6  # "nearby" is this many chunks of frames to each side
_NEARBY = np.arange(-NEAR_CHUNKS, NEAR_CHUNKS + 1)[:, None]
_TOGETHER = 128  # frames that fit in the processor's cache
RUNNING_SPEECH_S = 4  # a shorter recording may hold just a word or two; a round number
WEIGHTS = Path(__file__).with_name("manners.npz")


class HeardManner(IntEnum):
    """The rows of `likelihoods`. The `Manner` of a label has the same numbers, so that it can index them."""

    PAUSE = 0
    STOP = 1
    VOWEL = 2
    SONORANT = 3
    FRICATIVE = 4


def band_levels(samples: Floats, step: int = 1) -> Floats:
    """Samples at 16 kHz as (bands, frames), in dB. With a `step` of 2, every other frame is left out."""
    padded = np.zeros(len(samples) + 2 * WINDOW, np.float32)
    lead = (WINDOW - HOP) // 2  # which centres each window on its 10 ms
    padded[lead : lead + len(samples)] = samples
    frames = every_frame(padded, WINDOW)[::HOP][: max(len(samples) // HOP, 1) : step]
    power = np.empty((len(frames), len(EDGES) - 1), np.float32)
    for first in range(0, len(frames), _TOGETHER):
        # Without a norm, numpy's FFT would convert to double precision, at twice the cost.
        parts = np.fft.rfft(frames[first : first + _TOGETHER] * hann(WINDOW), norm="forward").view(np.float32)
        parts *= parts
        power[first : first + _TOGETHER] = parts @ _bands()
    return decibels(np.ascontiguousarray(power.T))


@cache
def _bands() -> Floats:
    """Which band each real and imaginary part of a transform belongs to."""
    hertz = np.repeat(np.fft.rfftfreq(WINDOW, 1 / RATE), 2)[:, None]
    return np.asarray((hertz >= EDGES[:-1]) & (hertz < EDGES[1:]), np.float32)


def describe(levels: Floats, step: int = 1) -> Floats:
    """What the network is told of each frame, as (inputs, frames). No gain changes it."""
    count, chunk, context = levels.shape[1], CHUNK // step, [frames // step for frames in CONTEXT]
    # Each band's highest level in each chunk, then in the chunks nearby, and that again for each frame.
    in_chunk = np.maximum.reduceat(levels, np.arange(0, count, chunk), axis=1)
    nearby = in_chunk.take(np.arange(in_chunk.shape[1]) + _NEARBY, 1, mode="clip").max(1)
    peaks = nearby.repeat(chunk, 1)[:, :count]
    floor = peaks.max(0) - DEPTH_DB
    levels = np.maximum(levels, floor)
    # Each band against its own peak, which takes out the colour of the microphone.
    relative = levels - np.maximum(peaks, floor)
    reach = max(context)
    relative = relative.take(np.arange(-reach, count + reach), 1, mode="clip")
    shifted = [relative[:, reach + shift : reach + shift + count] for shift in context]
    inputs: Floats = np.concatenate([*shifted, levels - levels.max(0)])
    inputs /= 20  # from dB to numbers around 0
    inputs += 1
    return inputs


def likelihoods(samples: Floats, step: int = 1) -> Floats:
    """From samples at 16 kHz, as (manners, frames): how many times likelier each manner is than in any frame."""
    first, first_bias, second, second_bias, shares = _weights()
    scores = second @ rectified(first @ describe(band_levels(samples, step), step) + first_bias) + second_bias
    odds = np.exp(scores - scores.max(0))
    ratios: Floats = odds / odds.sum(0) / shares
    return ratios


def quick_likelihoods(samples: Floats) -> Floats:
    """The same, but of running speech only every other frame is heard, which is enough to check its labels."""
    if len(samples) < RUNNING_SPEECH_S * RATE:
        return likelihoods(samples)
    # All of CONTEXT is even, so an even frame is judged by even frames. An odd one gets the mean of its neighbours.
    ratios = likelihoods(samples, step=2).repeat(2, 1)
    ratios[:, 1:-1:2] = (ratios[:, :-2:2] + ratios[:, 2::2]) / 2
    return ratios[:, : len(samples) // HOP]


def probability(ratios: Floats, manners: list[int]) -> Floats:
    """From `likelihoods`, each frame's probability of having one of these manners."""
    *_, shares = _weights()
    total: Floats = (ratios[manners] * shares[manners]).sum(0)
    return total


@cache
def _weights() -> list[Floats]:
    with np.load(WEIGHTS) as stored:
        return [stored[name] for name in ("first", "first_bias", "second", "second_bias", "shares")]


# Where there is speech, where a vowel and where a pause, in sound that has no labels.
# Whatever needs to know asks here, and the answers come from the network in `manners.py`. Only the voice in a closure,
# which that network takes for part of a stop, is told by its spectrum.

SHORTEST_PAUSE = 15  # frames: a shorter silence is a stop's closure
# A frame is speech if its chance of being a pause is under this. At 0.5, the rate of speech is a little less exact.
SPOKEN = 0.3
BAR_WINDOW, BAR_HOP = 30 * RATE // 1000, 10 * RATE // 1000  # in samples
BAR_TREBLE = 10 ** (-18 / 10)  # the most of a voice bar's power that lies above 1 kHz
PERIODIC = 0.5  # the least autocorrelation of a voiced frame; a round number


@dataclass(frozen=True, eq=False)
class Speech:
    """What each 10 ms sounds like, as probabilities."""

    pause: Floats
    vowel: Floats
    sonorous: Floats  # a vowel, a nasal, a liquid or a glide

    @classmethod
    def of(cls, samples: Floats) -> "Speech":
        """From samples at 16 kHz. A frame is judged against the 0.7 s to each side of it, and no more."""
        ratios = likelihoods(samples)
        return cls(
            pause=probability(ratios, [HeardManner.PAUSE]),
            vowel=probability(ratios, [HeardManner.VOWEL]),
            sonorous=probability(ratios, [HeardManner.VOWEL, HeardManner.SONORANT]),
        )

    def spoken(self) -> Mask:
        """The frames of speech, with the closures of its stops."""
        from scipy.ndimage import grey_closing

        closed = grey_closing(np.pad(self.pause < SPOKEN, SHORTEST_PAUSE), (SHORTEST_PAUSE,))
        return np.asarray(closed[SHORTEST_PAUSE:-SHORTEST_PAUSE])


def is_voice_bar(samples: Floats) -> bool:
    """Whether most of a stretch at 16 kHz is voiced, with next to nothing above 1 kHz."""
    if len(samples) < BAR_WINDOW:
        return False
    power = power_spectra(every_frame(samples, BAR_WINDOW)[::BAR_HOP], hann(BAR_WINDOW), BAR_WINDOW)
    hertz = np.fft.rfftfreq(BAR_WINDOW, 1 / RATE)
    is_dull = power[:, hertz > 1000].sum(axis=1) < BAR_TREBLE * power[:, hertz > 150].sum(axis=1)
    periods = np.arange(1 / 500, 1 / 70, 1 / 8000)  # in seconds, of a voice from 70 to 500 Hz
    voice = (hertz > 70) & (hertz < 1500)
    # The autocorrelation is divided by the window's own (Boersma 1993), for which a Gaussian stands in.
    of_window = np.exp(-6.9 * (periods * RATE / BAR_WINDOW) ** 2)
    waves = np.cos(2 * np.pi * hertz[voice, None] * periods) / of_window
    is_voiced = (power[:, voice] @ waves).max(axis=1) > PERIODIC * power[:, voice].sum(axis=1) + TINY
    return bool((is_dull & is_voiced).mean() > 0.5)


# Whether labelled phones lie where the sound has such phones, and if not, how far off they are.
# The evidence for a phone is the logarithm of how much likelier its frames make its manner, in nats. Only labelled
# time is judged: what is not labelled may be silence or speech. The constants were chosen on 15 corpora, clean and
# spoiled, so that right labels are refused in under 1 recording in 200. benchmarks/spoiled_recordings.py checks that.

# Shifts of the labels, in frames.
NEAR = 4  # aligners and echoes move right labels by this much
FAR = 7  # the least that is an error
REACH = 20  # a further shift only brings a short label to another syllable
FURTHEST = 500  # the furthest that is tried to explain a misfit

FULL_PHONE = 12  # frames; a longer phone is no more evidence
SUSTAINED = 60  # frames; a sound that is held for so long is as steady as a pause, and is not judged
SHORTEST_PHONE = 5  # frames that a phone keeps when silence is taken off it
MISHEARD = 0.1  # how often a frame sounds like another manner, so that no one frame can decide
UNHEARD = 0.15  # how often a fricative sounds like a pause, as it is weak or lies above 7 kHz

USUAL = 0.8  # the evidence of a frame in a fair recording whose labels are right
SHIFT_WEIGHT = 2  # what a shift would gain counts this much more than a shortfall from USUAL
SILENCE_WEIGHT = 0.3  # and the silence that a shift would take out of the labels counts this much
# A misfit above DOUBTFUL is had by 1 recording in 50 whose labels are right, and one above STRONG by 1 in 2000.
DOUBTFUL, STRONG = 0, 18

# Short speech often fits some other place by chance. So one recording alone shows an offset only if it has:
PHONES_FOR_OFFSET = 10  # at least this many phones,
FITS_WELL = 0.6  # this much evidence for each frame at that offset,
MARGIN = 15  # and this many nats more than at any other.


class Fit(NamedTuple):
    misfit: float  # how strongly the sound speaks against the labels; infinite if it holds no speech
    late: float = np.nan  # how many seconds the labels come after the place where they fit best
    is_offset_sure: bool = False  # whether this recording alone shows that


def check_fit(ratios: Floats, start: Floats, end: Floats, manner: Ints) -> Fit:
    """Test phones against the `likelihoods` of their recording, from whose first frame they are timed. Give no pauses.

    The misfit adds how poorly they fit where they are, and how much better they would fit a little earlier or later.
    """
    first, last = np.rint(np.array([start, end]) * FRAME_RATE).astype(int)
    speech = np.flatnonzero(ratios[HeardManner.PAUSE] < 1)
    if len(speech):
        first, last = _without_silent_ends(first, last, speech, ratios.shape[1])
    lengths = np.maximum(last - first, 1)
    weights = np.minimum(FULL_PHONE / lengths, 1) * (lengths < SUSTAINED)
    frames = float(weights @ lengths)
    if not frames:
        return Fit(-np.inf)
    sonorous = (manner == HeardManner.VOWEL) | (manner == HeardManner.SONORANT)
    sonorous_frames = weights @ (lengths * sonorous)
    if len(speech) <= 0.1 * sonorous_frames:  # the recording holds next to no speech
        return Fit(np.inf)

    sums = _running_evidence(ratios)
    shifts = np.arange(-REACH, REACH + 1)
    own = weights @ _evidence(sums, first, last, manner, shifts)
    near, far = np.flatnonzero(np.abs(shifts) <= NEAR), np.flatnonzero(np.abs(shifts) >= FAR)
    best_far = far[own[far].argmax()]
    shortfall = USUAL * frames - own[near].max()
    gain = own[best_far] - own[near].max()
    compared, pauses = np.append(near, best_far), np.full_like(manner, HeardManner.PAUSE)
    unlike_silence = own[compared] - weights @ _evidence(sums, first, last, pauses, shifts[compared])
    silence = unlike_silence[-1] - unlike_silence[:-1].max()
    # Chance grows with the number of frames, though by less than its square root, as short labels are seldom far off.
    misfit = (shortfall + SHIFT_WEIGHT * gain + SILENCE_WEIGHT * silence) / frames**0.25
    if misfit <= DOUBTFUL:
        return Fit(misfit)

    shifts = np.arange(-FURTHEST, FURTHEST + 1)
    own = weights @ _evidence(sums, first, last, manner, shifts)
    best = own.argmax()
    if not FAR <= abs(shifts[best]) < FURTHEST:
        return Fit(misfit)
    rival = own[np.abs(shifts - shifts[best]) >= FAR].max()
    is_sure = len(manner) >= PHONES_FOR_OFFSET and own[best] > FITS_WELL * frames and own[best] > rival + MARGIN
    return Fit(misfit, -shifts[best] / FRAME_RATE, bool(is_sure))


def _without_silent_ends(first: Ints, last: Ints, speech: Ints, frames: int) -> tuple[Ints, Ints]:
    """Aligners often give the silence before a word to its first phone, and that after it to its last.

    A phone that stands alone is left whole, or it would fit anywhere, unless it reaches the recording's edge.
    """
    # The phones that open a run of speech, and those that close one.
    opens = np.append(True, first[1:] > last[:-1])
    closes = np.append(opens[1:], True)
    alone = opens & closes
    next_speech = speech[np.minimum(speech.searchsorted(first), len(speech) - 1)]
    last_speech = speech[np.maximum(speech.searchsorted(last) - 1, 0)] + 1
    later = np.maximum(first, np.minimum(next_speech, last - SHORTEST_PHONE))
    first = np.where(opens & (~alone | (first <= 1)), later, first)
    earlier = np.minimum(last, np.maximum(last_speech, first + SHORTEST_PHONE))
    return first, np.where(closes & (~alone | (last >= frames - 2)), earlier, last)


def _running_evidence(ratios: Floats) -> Floats:
    """For each manner, the sum of its evidence up to each frame."""
    heard = ratios.copy()
    heard[HeardManner.FRICATIVE] += UNHEARD * (ratios[HeardManner.PAUSE] - ratios[HeardManner.FRICATIVE])
    sums = np.zeros((len(ratios), ratios.shape[1] + 1))
    np.cumsum(np.log(MISHEARD + (1 - MISHEARD) * heard), 1, out=sums[:, 1:])
    return sums


def _evidence(sums: Floats, first: Ints, last: Ints, manner: Ints, shifts: Ints) -> Floats:
    """The evidence for each phone at each shift. A frame beyond the recording counts as one that sounds wrong."""
    edges = np.array([first, last])[..., None] + shifts
    inside = np.minimum(np.maximum(edges, 0), sums.shape[1] - 1)
    so_far = sums.take(inside + manner.astype(int)[:, None] * sums.shape[1]) + (edges - inside) * np.log(MISHEARD)
    evidence: Floats = so_far[1] - so_far[0]
    return evidence
