"""Values at frames through a segment, and the analyses that follow formants through each token's vowel."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cuelang.acoustics.cepstra import frame_at
from cuelang.acoustics.formants import (
    DISAGREEMENT,
    FORMANTS,
    USUAL_CEILING,
    confirms,
    corrected,
    fit_ceilings,
    track_formants,
)
from cuelang.acoustics.pitch import VOICING_POINTS, is_voiced
from cuelang.arrays import Floats, Ints, Mask
from cuelang.corpus.model import FormantMark
from cuelang.measures.batch import Batch
from cuelang.measures.cache import analysis
from cuelang.measures.landmarks import Landmarks, landmarks_of, span
from cuelang.measures.marked_formants import ROUNDING_S
from cuelang.measures.quality import CLEAR_OF_CUT, is_clipped, quality_of
from cuelang.measures.query import When
from cuelang.measures.settings import TRUST_LABELS

# Values at frames through a segment: a few, or one every 5 ms where a cue asks for that.

STEP_S = 0.005  # the most between the frames of a fine track, in a segment of up to 640 ms
# Segments with the same number of frames are analysed together, so there are few such numbers.
FINE = np.array([5, 9, 13, 17, 21, 25, 33, 41, 49, 65, 97, 129])
COARSE = 7  # frames, which serve the onset, the middle and the offset
INSET_S = 0.008  # a frame nearer than this to a segment's edge would hear more of its neighbour
POINTS = (np.arange(64) + 0.5) / 64  # at which a part of a track is read


class FrameTrack(NamedTuple):
    """Values such as f0 or the formants, at frames through each token's segment."""

    times: Floats  # (tokens, frames), in seconds; NaN after a token's last frame
    values: Floats  # (tokens, frames, columns)

    def read(self, column: int, times: Floats, rows: Ints | None = None) -> Floats:
        """A column at (tokens, points) times: straight between frames, and level beyond the ends.

        Beside an unknown frame, the nearer of the two counts. `rows` are the tokens, if not all.
        """
        own = (np.arange(len(self.times)) if rows is None else rows)[:, None]
        # A binary search, in every row at once, for the frame to the left of each time.
        left, width = np.zeros(times.shape, np.intp), self.times.shape[1]
        for power in reversed(range((width - 2).bit_length())):
            further = np.minimum(left + 2**power, width - 2)
            passed = (self.times[own, further] < times) & ~np.isnan(self.times[own, further + 1])
            left = np.where(passed, further, left)
        before, after = self.times[own, left], self.times[own, left + 1]
        first, second = self.values[own, left, column], self.values[own, left + 1, column]
        share = np.round(np.clip((times - before) / (after - before), 0, 1), 6)
        nearer = np.where(share < 0.5, first, second) + 0 * share  # the sum is NaN where the time is unknown
        return np.asarray(np.where(np.isnan(first + second), nearer, first + share * (second - first)))

    def part(self, column: int, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The times and values of evenly spaced points from `start` to `end`, as far as the frames reach."""
        first, last = self.times[:, 0], np.fmax.reduce(self.times, 1)
        start, end = np.clip(start, first, last), np.clip(end, first, last)
        times = start[:, None] + (end - start)[:, None] * POINTS
        return times, self.read(column, times)

    def mean(self, column: int, start: Floats, end: Floats) -> Floats:
        """The mean of the known values from `start` to `end`, which may be one moment."""
        moment = self.read(column, start[:, None])[:, 0]
        if not (end > start).any():
            return moment
        return np.where(end > start, known_mean(self.part(column, start, end)[1]), moment)


def is_fine(when: When) -> bool:
    """Whether a time needs a fine track."""
    return when not in (When(), When(at=0), When(at=50), When(at=100))


def moment(marks: Landmarks, segment: str, when: When, settings: Mapping[str, float]) -> tuple[Floats, Floats]:
    """The part of a segment that `when` names, by default its middle. Without `over` it has no length."""
    return span(marks, segment, replace(when, over=when.over or 0), settings)


def even_frames(start: Floats, end: Floats, fine: bool) -> Floats:
    """The times of a track's frames in each segment."""
    inset = np.minimum(INSET_S, (end - start) / 4)
    first = (start + inset)[:, None]
    length = np.where(end > start, end - start - 2 * inset, np.nan)[:, None]
    if not fine:
        return np.asarray(first + length * (np.arange(COARSE) / (COARSE - 1)))
    frames_needed = np.round(length / STEP_S, 3) + 1
    steps = FINE[np.searchsorted(FINE[:-1], frames_needed)] - 1
    frames = np.arange(FINE[-1])
    return np.where(frames <= steps, first + length * (frames / steps), np.nan)


def follow(times: Floats, columns: int, analyse: Callable[[Ints, Floats], Floats]) -> Floats:
    """A track's values at (tokens, frames) times, which may end in NaN.

    `analyse` is given the rows that have the same number of frames, and their times without any NaN.
    """
    values = np.full((*times.shape, columns), np.nan, np.float32)
    counts = np.sum(~np.isnan(times), 1)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        values[rows, :count] = analyse(rows, times[rows, :count])
    return values


def known_mean(values: Floats) -> Floats:
    """The mean along the second axis of what is not NaN, and NaN where nothing is."""
    count = np.sum(~np.isnan(values), 1)
    return np.where(count > 0, np.nansum(values, 1) / np.maximum(count, 1), np.nan)


def line_slope(times: Floats, values: Floats) -> Floats:
    """The slope per ms of the least-squares line through each row's known values."""
    times = np.where(np.isnan(values), np.nan, 1000 * (times - times[:, :1]))
    times -= known_mean(times)[:, None]
    return known_mean(times * values) / known_mean(times * times)


# The analyses that follow formants through each token's vowel.

# The usual track has few frames, to save time. The early ones lie 5 ms apart and serve the transition. The later
# ones, given as shares of the vowel, serve the middle and the offset. With early frames 10 ms apart, the slope in a
# low voice would have over twice the error.
EARLY = np.arange(7)
EARLY_SHARE = 0.06  # of the vowel: the most between early frames, so that they end before the later ones begin
LATER = np.array([0.42, 0.5, 0.58, 0.72, 0.86, 1])
TRANSITION_MS = 1000 * STEP_S * EARLY[-1]  # how far the close frames reach


def usual_frames(start: Floats, end: Floats) -> Floats:
    """The times of the usual track's frames in each vowel."""
    inset = np.minimum(INSET_S, (end - start) / 4)
    return _between(start + inset, end - inset)


def _between(first: Floats, last: Floats) -> Floats:
    length = (last - first)[:, None]
    early_step = np.minimum(STEP_S, EARLY_SHARE * length)
    return first[:, None] + np.hstack([early_step * EARLY, length * LATER])


@analysis("formant ceiling", TRUST_LABELS, pooled=True, by_speaker=True)
def formants(batch: Batch) -> Floats:
    marks = landmarks_of(batch)
    times = usual_frames(marks.vowel_start, marks.vowel_end)

    def track(rows: Ints) -> Floats:
        only = np.full(times.shape, np.nan)
        only[rows] = times[rows]
        return formants_at(batch, only)[rows]

    return batch.once("formants", np.arange(len(batch)), np.c_[marks.vowel_start, marks.vowel_end], track)


@analysis("formant ceiling", TRUST_LABELS, pooled=True, by_speaker=True)
def fine_formants(batch: Batch) -> Floats:
    marks = landmarks_of(batch)
    return formants_at(batch, even_frames(marks.vowel_start, marks.vowel_end, fine=True))


def formants_at(batch: Batch, times: Floats) -> Floats:
    """F1 to F4 and their bandwidths at (tokens, frames) times, which may end in NaN, with the user's corrections."""
    first, last = times[:, 0], np.fmax.reduce(times, 1)
    voiced = _voiced(batch, first, last) & ~is_clipped(batch, first, last)

    def track(rows: Ints, at: Floats, wanted: Floats | None = None) -> Floats:
        quality = quality_of(batch)
        found = track_formants(batch.sound().take(rows), at, batch.result(ceilings)[rows], quality.top[rows], wanted)
        # A low cut takes away the lower side of a first formant just above it, which then reads too high.
        frequency, bandwidth = found[..., 0], found[..., FORMANTS]
        near_cut = frequency < CLEAR_OF_CUT * quality.bottom[rows, None]
        frequency[near_cut] = bandwidth[near_cut] = np.nan
        return found

    values = follow(np.where(voiced[:, None], times, np.nan), DISAGREEMENT + 1, track)
    for row, marks in _marks(batch, first, last).items():
        # The usual track is the one that the user was shown, so a value that confirms it changes no track.
        rows, own = np.array([row]), times[row][~np.isnan(times[row])]
        usual = _between(first[rows], last[rows])
        if not (voiced[row] and confirms(marks, usual[0], track(rows, usual)[0])):
            values[row, : len(own)] = corrected(marks, own, partial(track, rows, own[None]))
    return values


def _marks(batch: Batch, first: Floats, last: Floats) -> dict[int, list[FormantMark]]:
    """The marks of the tokens that have any between their first frame and their last."""
    found = {}
    reach = INSET_S + ROUNDING_S  # to the vowel's edges
    for excerpt, count, end in zip(batch.excerpts, batch.counts, np.cumsum(batch.counts), strict=True):
        if marks := excerpt.stretch.recording.formant_marks:
            times = np.array([mark.time for mark in marks])
            for row in range(end - count, end):
                own = np.flatnonzero((first[row] - reach <= times) & (times <= last[row] + reach))
                if len(own):
                    found[row] = [marks[at] for at in own]
    return found


def _voiced(batch: Batch, start: Floats, end: Floats) -> Mask:
    """Whether each token has a voice from `start` to `end`. False where those times are unknown."""
    known = ~np.isnan(start)
    if batch.settings.get(TRUST_LABELS) or not known.any():
        return known
    times = start[:, None] + (end - start)[:, None] * VOICING_POINTS
    voiced = np.zeros(len(known), bool)
    voiced[known] = is_voiced(batch.sound().take(known), times[known], _sonorous(batch, times)[known])
    return voiced


def _sonorous(batch: Batch, times: Floats) -> Floats:
    """The probability of a vowel or a sonorant at (tokens, points) times."""
    chances = [excerpt.sonorous() for excerpt in batch.excerpts]
    lengths = np.array([len(each) for each in chances])
    begins = np.array([excerpt.begin for excerpt in batch.excerpts])
    owner = np.repeat(np.arange(len(chances)), batch.counts)[:, None]
    frames = frame_at(np.nan_to_num(times) - begins[owner], lengths[owner])
    return np.asarray(np.concatenate(chances)[(np.cumsum(lengths) - lengths)[owner] + frames])


# The ceilings fitted so far, by the key of the speaker's sample and by whether labels were trusted. Without them,
# every bundle would read that sample again.
_fitted: dict[tuple[str, bool], float] = {}


@analysis("formant ceiling", TRUST_LABELS, pooled=True, by_speaker=True)
def ceilings(batch: Batch) -> Floats:
    """Each token's ceiling: from the table of speakers, else the setting, else fitted to the speaker."""
    setting, trusting = batch.settings.get("formant ceiling"), bool(batch.settings.get(TRUST_LABELS))
    given = [excerpt.stretch.recording.formant_ceiling or setting for excerpt in batch.excerpts]
    without_ceiling = [key for key, own in zip(batch.speakers, given, strict=True) if not own]
    _fit_ceilings(batch, without_ceiling, trusting)
    fitted = [_fitted.get((key, trusting), USUAL_CEILING) for key in batch.speakers]
    return np.repeat([own or other for own, other in zip(given, fitted, strict=True)], batch.counts)


def _fit_ceilings(batch: Batch, speakers: list[str], trusting: bool) -> None:
    """Add to `_fitted` those of the speakers that it lacks."""
    voices = {key: batch.voice(key) for key in dict.fromkeys(speakers) if (key, trusting) not in _fitted}
    excerpts = [excerpt for voice in voices.values() for excerpt in voice]
    if not excerpts:
        return
    sample = batch.of(excerpts)
    speaker = np.repeat([number for number, voice in enumerate(voices.values()) for _ in voice], sample.counts)
    start, end = sample.phones()["start"], sample.phones()["end"]
    voiced = _voiced(sample, start, end)
    if not voiced.any():
        return
    middles, highest = (start + end)[voiced] / 2, quality_of(sample).top[voiced]
    found = fit_ceilings(sample.sound().take(voiced), middles, speaker[voiced], len(voices), highest)
    for key, ceiling in zip(voices, found.tolist(), strict=True):
        _fitted[key, trusting] = ceiling
