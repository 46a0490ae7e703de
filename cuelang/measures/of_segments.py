"""How long a segment lasts and how much of it is voiced, and voice onset time."""

from typing import TYPE_CHECKING

import numpy as np

from cuelang.acoustics.pitch import USUAL_RANGE, track_pitch
from cuelang.arrays import Floats
from cuelang.measures.cache import Analysis, analysis
from cuelang.measures.landmarks import bounds, landmarks, landmarks_of, span
from cuelang.measures.query import Query, Segment, When
from cuelang.measures.settings import PITCH_RANGE
from cuelang.measures.vocabulary import TablePlace, measure

if TYPE_CHECKING:
    from cuelang.measures.batch import Batch
    from cuelang.measures.tokens import Tokens


@measure(
    "VOT",
    "ms",
    steady="duration",
    sisters=("burst duration",),
    tabled=(TablePlace.STOP,),
    needs=[landmarks],
    method="Voice onset time (VOT) was the interval from the burst to the onset of voicing, and was negative where "
    "voicing began before the burst (Lisker and Abramson 1964).",
)
def voice_onset_time(tokens: "Tokens", query: Query) -> Floats:
    """Voice onset time: the time from the release of a stop to the onset of voicing.

    It is negative when the closure is voiced up to the release (a voicing lead). After a pause, a lead counts even
    if it dies out just before the release. If voicing carries on from the previous phone, the lead is counted from
    the start of the closure. So English /b d g/ between vowels often have a negative VOT. For the time from the
    release to the vowel, whatever happens in the closure, use `burst duration`. VOT is unknown before an obstruent
    or a pause, unless you have marked the voicing.
    """
    return _milliseconds(tokens.landmarks.burst, tokens.landmarks.voicing)


@measure(
    "duration",
    "ms",
    of_segment=True,
    sisters=("VOT",),
    tabled=(TablePlace.BURST, TablePlace.CLOSURE, TablePlace.VOWEL, TablePlace.PHONE),
    needs=lambda query: [] if query.segment == Segment.PHONE else [landmarks],
    method="Duration was the time from the start of a segment to its end.",
)
def duration(tokens: "Tokens", query: Query) -> Floats:
    """How long the segment lasts.

    `closure duration` is unknown if you have not labelled the closure and its start cannot be heard. That happens
    after a pause or another stop, and where the level does not fall. A detected closure must also last from 5 to
    300 ms.
    """
    if query.segment is None or query.segment == Segment.PHONE:
        return _milliseconds(tokens.corpus.start[tokens.rows], tokens.corpus.end[tokens.rows])
    length = _milliseconds(*bounds(tokens.landmarks, query.segment, tokens.in_force))
    return np.where(length < 0, np.nan, length)  # A person may have put a mark beyond the segment's other end.


def _milliseconds(start: Floats, end: Floats) -> Floats:
    # Rounded, or a phone of 50 ms would be longer than 50 ms at some times of a recording and not at others.
    return np.round((end - start) * 1000, 4)


@analysis("burst window", "window", *PITCH_RANGE, pooled=True)
def voiced_share(batch: "Batch", segment: str, when: When) -> Floats:
    """The percentage of each token's frames that have an f0."""
    start, end = span(landmarks_of(batch), segment, when, batch.settings)
    share = np.full(len(batch), np.nan)
    has_segment = end > start
    if has_segment.any():
        middles_of_tenths = np.arange(0.05, 1, 0.1)
        times = start[has_segment, None] + (end - start)[has_segment, None] * middles_of_tenths
        floor = batch.settings.get("pitch floor", USUAL_RANGE[0])
        ceiling = batch.settings.get("pitch ceiling", USUAL_RANGE[1])
        f0 = track_pitch(batch.sound().take(has_segment), times, floor, ceiling)
        share[has_segment] = np.mean(~np.isnan(f0), -1) * 100
    return share


def _voicing_needs(query: Query) -> list[Analysis]:
    return [voiced_share.given(query.segment or Segment.PHONE, query.when)]


@measure(
    "voiced fraction",
    "%",
    of_segment=True,
    timed=True,
    suggested=(Segment.CLOSURE, Segment.PHONE),  # voicing is costly to track, and a stop's shows in its closure
    needs=_voicing_needs,
    method="The voiced fraction of a segment was the percentage of ten evenly spaced frames in which autocorrelation "
    "found a period (after Boersma 1993).",
)
def voiced_fraction(tokens: "Tokens", query: Query) -> Floats:
    """The percentage of the segment that is voiced.

    cuelang tests ten evenly spaced frames for periodicity, so the value goes in steps of 10%.
    """
    return tokens.analysed(*_voicing_needs(query))
