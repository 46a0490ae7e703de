"""The dynamic modalities: noise and speaking rate around each token."""

from typing import TYPE_CHECKING

import numpy as np

from cuelang.acoustics.cepstra import FRAME_RATE, band_powers, frame_at
from cuelang.acoustics.loudness import signal_rate, signal_to_noise, syllable_rate
from cuelang.acoustics.manners import Speech
from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.ipa import features
from cuelang.corpus.model import PAUSE
from cuelang.measures.batch import Excerpt, Manner
from cuelang.measures.cache import analysis
from cuelang.measures.query import Query
from cuelang.measures.vocabulary import measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens


def _covered(start: Floats, end: Floats, frames: int) -> Mask:
    """The frames that any of the intervals touches."""
    first, last = frame_at(start, frames), frame_at(end - 0.5 / FRAME_RATE, frames)
    beginning = np.bincount(first, minlength=frames + 1)
    ending = np.bincount(np.maximum(first, last) + 1, minlength=frames + 1)
    open_intervals = np.cumsum(beginning - ending)[:-1]
    return open_intervals > 0


def _middles(excerpt: Excerpt, frames: int) -> Ints:
    """The frame in the middle of each token."""
    return frame_at((excerpt.start + excerpt.end) / 2 - excerpt.begin, frames)


@analysis()
def noise_ratios(excerpt: Excerpt) -> Floats:
    powers, labels = band_powers(excerpt.samples()), excerpt.stretch.labels
    spoken = labels[labels["manner"] != Manner.PAUSE]
    speech = _covered(spoken["start"] - excerpt.begin, spoken["end"] - excerpt.begin, len(powers))
    return signal_to_noise(powers, speech)[_middles(excerpt, len(powers))]


@analysis()
def signal_rates(excerpt: Excerpt) -> Floats:
    powers = band_powers(excerpt.samples())
    speech = Speech.of(excerpt.samples()).spoken()
    return signal_rate(powers, speech)[_middles(excerpt, len(powers))]


@measure(
    "snr",
    "dB",
    dynamic=True,
    needs=[noise_ratios],
    method="The signal-to-noise ratio (snr) was the power of the speech in a Hann window of 2 s around the token, "
    "relative to the steady background noise. That noise was estimated from the floor to which each of three "
    "frequency bands returned within 1.5 s.",
)
def snr(tokens: "Tokens", query: Query) -> Floats:
    """The signal-to-noise ratio in the 2 s around the token: how far the speech lies above the steady background noise.

    It runs from -10 to 60 dB. To find the noise, cuelang divides the spectrum into three bands, and takes the floor
    to which each band returns within 1.5 s. So it misses brief noises, other voices and music.
    """
    return tokens.analysed(noise_ratios)


@measure(
    "signal rate",
    "",
    dynamic=True,
    needs=[signal_rates],
    method="The signal rate was the number of syllables per second in a Hann window of 3 s around the token, "
    "excluding pauses, with syllables detected as peaks in the level between 200 and 3500 Hz.",
)
def rate_of_signal(tokens: "Tokens", query: Query) -> Floats:
    """The speaking rate in syllables per second, estimated from the sound alone, in the 3 s around the token.

    Pauses do not count. As in the program MRATE, a syllable is a peak in the level between 200 and 3500 Hz.
    """
    return tokens.analysed(signal_rates)


@measure(
    "rate",
    "",
    dynamic=True,
    method="Speaking rate was the number of labelled vowels and syllabic consonants per second in a Hann window of "
    "3 s around the token, excluding pauses.",
)
def rate(tokens: "Tokens", query: Query) -> Floats:
    """The speaking rate in syllables per second, counted from the labels, in the 3 s around the token.

    Each vowel or syllabic consonant is one syllable. Pauses do not count.
    """
    corpus = tokens.corpus
    syllabic = corpus.phone.among(phone for phone in corpus.phone.names if features(phone) & {"vowel", "syllabic"})
    # Speech that was not transcribed has an unknown number of syllables, so its time is left out too.
    spoken = (corpus.phone.codes >= 0) & ~corpus.phone.among([PAUSE]) & (corpus.start < corpus.end)
    rates = np.full(len(corpus), np.nan)
    for recording in corpus.recordings:
        rows = np.arange(recording.rows.start, recording.rows.stop)
        rows = rows[spoken[rows] & (corpus.start[rows] < recording.duration)]
        frames = max(round(recording.duration * FRAME_RATE), 1)
        middles = frame_at((corpus.start[rows] + corpus.end[rows]) / 2, frames)
        speech = _covered(corpus.start[rows], corpus.end[rows], frames)
        if syllabic[rows].any():
            syllables = np.bincount(middles, syllabic[rows], frames).astype(float)
            rates[rows] = syllable_rate(syllables, speech)[middles]
    return rates[tokens.rows]
