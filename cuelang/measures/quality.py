"""What each token's recording can give, and what a measure must therefore leave unknown."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.quality import find_bandwidth, find_low_cut
from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.model import Corpus
from cuelang.errors import Notice
from cuelang.measures.batch import Batch, Excerpt
from cuelang.measures.cache import analysis

# With more of its samples clipped than this, a vowel's shimmer, CPP and H2 go wrong in over one token in ten.
# Formants and levels follow at about twice as many.
MOST_CLIPPED = 0.01
ENOUGH_OF_BAND = 0.9  # a recording holds a band if it reaches this share of its top, as resamplers stop a little short
CLEAR_OF_CUT = 1.35  # a formant or a band that lies under this many times a low cut has lost its lower part
SPEECH_CUT_HZ = 150  # a lower cut is usual in microphones, and touches only the lowest voices
WIDE_BAND_HZ = 6000  # a narrower band loses the peak of a dental burst
SURVEYED = 15  # the recordings that are heard to find how high a corpus reaches; a round number


class Quality(NamedTuple):
    """For each token."""

    bottom: Floats  # in Hz: a filter has taken out what lies below, or 0
    top: Floats  # the highest frequency that the recording really holds
    clipped: Floats  # the share of clipped samples in the token and the phone after it


@analysis(pooled=True)
def quality(batch: Batch) -> Floats:
    bands = np.repeat([_band(excerpt) for excerpt in batch.excerpts], batch.counts, 0)
    own, following = batch.phones(), batch.phones(1)
    shares = [_clipped_share(batch, phone["start"], phone["end"]) for phone in (own, following)]
    return np.column_stack([bands, np.fmax(*shares)])


def _band(excerpt: Excerpt) -> tuple[float, float]:
    top = excerpt.once("top", lambda: find_bandwidth(excerpt.audio, excerpt.stretch.recording.rate))
    bottom = excerpt.once("bottom", lambda: find_low_cut(excerpt.samples(), top))
    return bottom, top


def quality_of(batch: Batch) -> Quality:
    """The quality of a batch's tokens, as an analysis reads it."""
    return Quality(*batch.result(quality).T)


def is_clipped(batch: Batch, start: Floats, end: Floats) -> Mask:
    """Whether clipping spoils each token's sound between two times."""
    return _clipped_share(batch, start, end) > MOST_CLIPPED


def _clipped_share(batch: Batch, start: Floats, end: Floats) -> Floats:
    shares = np.zeros(len(batch))
    first = 0
    for excerpt, count in zip(batch.excerpts, batch.counts, strict=True):
        own = slice(first, first + count)
        first += count
        times = excerpt.clipped()
        if len(times):
            inside = times.searchsorted(end[own]) - times.searchsorted(start[own])
            shares[own] = inside / np.maximum((end[own] - start[own]) * excerpt.stretch.recording.rate, 1)
    return shares


def surveyed_rows(corpus: Corpus) -> Ints:
    """A row from each of a few recordings, spread through the corpus. No choice of tokens changes them.

    They are taken in order of sampling rate, so that each rate has its share of them however the files are named.
    """
    by_rate = sorted(corpus.recordings, key=lambda recording: recording.rate)
    firsts = np.array([recording.rows.start for recording in by_rate if recording.rows], int)
    count = min(len(firsts), SURVEYED)
    middles_of_parts = (2 * np.arange(count) + 1) * len(firsts) // (2 * count)
    return firsts[middles_of_parts]


def usual_top(tops: Floats) -> float:
    """How high at least half of the recordings reach. Those that could not be read are NaN."""
    known = np.sort(tops[~np.isnan(tops)])
    return float(known[len(known) // 2]) if len(known) else np.inf


def quality_findings(corpus: Corpus, rows: Ints, found: Quality, needed: Floats) -> Iterator[Notice]:
    """About each file that cannot give all that was asked. `needed` is how high each token's spectrum must reach."""
    lacks = found.top < ENOUGH_OF_BAND * needed
    narrow = (found.top < WIDE_BAND_HZ) & ~lacks
    cut, clipped = found.bottom >= SPEECH_CUT_HZ, found.clipped > MOST_CLIPPED
    flawed = np.flatnonzero(lacks | narrow | cut | clipped)
    for token, owner in zip(flawed.tolist(), corpus.recording_of(rows[flawed]).tolist(), strict=True):
        recording, top = corpus.recordings[owner], f"{found.top[token] / 1000:g} kHz"
        path = str(recording.audio)
        if lacks[token]:
            yield Notice(
                path,
                f"holds nothing above {top}, but spectra are measured up to {needed[token] / 1000:g} kHz, so those of "
                f"its tokens are unknown; to measure all alike, write `set highest frequency = {top}` in untuned cues",
            )
        if narrow[token] and recording.rate >= 2 * WIDE_BAND_HZ:
            yield Notice(path, f"holds nothing above {top}, despite its sampling rate: its spectra end there")
        if cut[token]:
            yield Notice(
                path,
                f"has lost its low end, below about {found.bottom[token]:g} Hz: the harmonics and levels there are "
                "unknown, and so is an F1 just above, which would read too high",
            )
        if clipped[token]:
            yield Notice(
                path,
                "is clipped, as it was recorded too loud; where it is, levels, spectra, formants and voice quality "
                "are unknown",
            )
