"""f0 through a vowel, sought in a range that is fitted to the speaker, and the creak below that range."""

from typing import TYPE_CHECKING

import numpy as np

from cuelang.acoustics.pitch import (
    HIGHEST_F0,
    HIGHEST_HZ,
    LOWEST_F0,
    SEARCH_RANGE,
    USUAL_RANGE,
    PitchRange,
    fit_range,
    follow_voice,
    track_pitch,
)
from cuelang.arrays import Floats, Ints, evenly
from cuelang.measures.batch import Batch, Manner
from cuelang.measures.cache import Analysis, analysis
from cuelang.measures.landmarks import bounds, landmarks, landmarks_of, span
from cuelang.measures.query import Query, Segment, When
from cuelang.measures.settings import PITCH_RANGE
from cuelang.measures.tracks import COARSE, FrameTrack, even_frames, follow, is_fine, moment
from cuelang.measures.vocabulary import TablePlace, measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens

F0, CREAKY = 0, 1  # the columns of a pitch track
MOST_FRAMES = 32  # that a range is fitted to; their median is good to about 4%, and a range is rounded by 12%

# Every measure of f0 begins its method with this.
F0_METHOD = (
    f"Fundamental frequency (f0) was tracked by autocorrelation below {HIGHEST_HZ / 1000:g} kHz (after Boersma 1993), "
    "and a period was accepted only if the spectrum showed its harmonics or the waveform the pulses of creak."
)

# The ranges fitted so far, by the key of the speaker's sample. Without them, every bundle would read that sample again.
_fitted: dict[str, tuple[float, float]] = {}


@analysis(*PITCH_RANGE, pooled=True, by_speaker=True)
def pitch_ranges(batch: Batch) -> Floats:
    """The floor and the ceiling for each token: as they are set, or else fitted to its speaker."""
    if not all(name in batch.settings for name in PITCH_RANGE):
        _fit_ranges(batch)
    ranges = np.repeat([_fitted.get(key, USUAL_RANGE) for key in batch.speakers], batch.counts, 0)
    for column, name in enumerate(PITCH_RANGE):
        ranges[:, column] = batch.settings.get(name, ranges[:, column])
    return ranges


def _fit_ranges(batch: Batch) -> None:
    """Add to `_fitted` the batch's speakers that it lacks."""
    voices = {key: batch.voice(key) for key in dict.fromkeys(batch.speakers) if key not in _fitted}
    excerpts = [excerpt for voice in voices.values() for excerpt in voice]
    if not excerpts:
        return
    sample = batch.of(excerpts)
    speaker = np.repeat([key for key, voice in voices.items() for _ in voice], sample.counts)
    # f0 is taken twice in each vowel and once in each neighbour, since a few words' vowels may all be creaky.
    offsets, shares = (-1, 0, 0, 1), (0.5, 0.35, 0.65, 0.5)
    phones = np.column_stack([sample.phones(offset) for offset in offsets])
    times = phones["start"] + (phones["end"] - phones["start"]) * shares
    rows, columns = np.nonzero(np.isin(phones["manner"], (Manner.VOWEL, Manner.SONORANT, Manner.UNKNOWN)))
    heard = np.concatenate([evenly(np.flatnonzero(speaker[rows] == key), MOST_FRAMES) for key in voices])
    rows, columns = rows[heard], columns[heard]
    f0 = np.full(times.shape, np.nan)
    f0[rows, columns] = track_pitch(sample.sound().take(rows), times[rows, columns][:, None], *SEARCH_RANGE)[:, 0]
    for key in voices:
        _fitted[key] = fit_range(f0[speaker == key])


@analysis(*PITCH_RANGE, "burst window", pooled=True, by_speaker=True)
def pitch(batch: Batch, segment: str, fine: bool, frame: int | None = None) -> Floats:
    """At each frame of the segment, or at one `frame` alone: f0, and 100 if the voice is creaky, else 0."""
    ranges, sound = batch.result(pitch_ranges), batch.sound()
    # A fitted limit may be passed on good evidence, but one that the user sets is final.
    lowest = batch.settings.get("pitch floor", LOWEST_F0)
    highest = batch.settings.get("pitch ceiling", HIGHEST_F0)

    def analyse(rows: Ints, times: Floats) -> Floats:
        track = np.empty((*times.shape, 2))
        for floor, ceiling in set(map(tuple, ranges[rows].tolist())):
            has_range = (ranges[rows] == (floor, ceiling)).all(1)
            limits = PitchRange(floor, ceiling, lowest, highest)
            f0, creaky = follow_voice(sound.take(rows[has_range]), times[has_range], limits, fine, frame)
            track[has_range] = np.stack([f0, 100 * creaky], -1)
        return track

    times = even_frames(*bounds(landmarks_of(batch), segment, batch.settings), fine)
    return follow(times, 2, analyse)


def pitch_track(batch: Batch, segment: str, fine: bool) -> FrameTrack:
    """The result of `pitch` with its times, as an analysis reads it."""
    times = even_frames(*bounds(landmarks_of(batch), segment, batch.settings), fine)
    return FrameTrack(times, batch.result(pitch.given(segment, fine)).astype(float))


def pitch_of(tokens: "Tokens", query: Query) -> FrameTrack:
    """The fine result of `pitch` with its times, as a measure reads it."""
    return _track_of(tokens, pitch.given(query.segment or Segment.VOWEL, True))


def _track_of(tokens: "Tokens", asked: Analysis) -> FrameTrack:
    segment, fine, *_ = asked.arguments
    times = even_frames(*bounds(tokens.landmarks, str(segment), tokens.in_force), bool(fine))
    return FrameTrack(times, tokens.analysed(asked))


def pitch_needs(query: Query) -> list[Analysis]:
    """The `needs` of a measure that calls `pitch_of`."""
    return [landmarks, pitch.given(query.segment or Segment.VOWEL, True)]


def f0_analysis(query: Query) -> Analysis:
    """The analysis that `f0` reads. At the middle, as it is mostly asked for, one frame is enough."""
    segment = query.segment or Segment.VOWEL
    if query.when in (When(), When(at=50)):
        return pitch.given(segment, False, COARSE // 2)
    return pitch.given(segment, is_fine(query.when))


@measure(
    "f0",
    "Hz",
    timed=True,
    tabled=(TablePlace.CONTOUR,),
    needs=lambda query: [landmarks, f0_analysis(query)],
    method=f"{F0_METHOD} The value of f0 was read at the vowel's midpoint, unless a cue stated otherwise.",
)
def fundamental(tokens: "Tokens", query: Query) -> Floats:
    """The fundamental frequency in Hz, by default at the vowel's middle. It is unknown without voicing.

    It is found by autocorrelation of the sound below 2 kHz (Boersma 1993). The search runs from about 0.65 to 2.5
    times the speaker's median f0, so that alternating strong and weak cycles do not halve the value. Beyond that
    range, a clear voice is followed up to 1000 Hz, and the slow pulses of creak down to 40 Hz. A whisper has no f0,
    since its spectrum has no harmonics.
    """
    part = moment(tokens.landmarks, query.segment or Segment.VOWEL, query.when, tokens.in_force)
    return _track_of(tokens, f0_analysis(query)).mean(F0, *part)


@measure(
    "creak fraction",
    "%",
    timed=True,
    steady="",
    suits=("vowel",),
    needs=pitch_needs,
    method=f"{F0_METHOD} The creak fraction was the percentage of the vowel in which the glottal pulses were slower "
    "than the pitch floor, or too irregular to have an f0.",
)
def creak_fraction(tokens: "Tokens", query: Query) -> Floats:
    """The percentage of the vowel that is creaky.

    The voice counts as creaky where its pulses are slower than the speaker's range of f0, or very uneven.
    """
    part = span(tokens.landmarks, query.segment or Segment.VOWEL, query.when, tokens.in_force)
    return pitch_of(tokens, query).mean(CREAKY, *part)
