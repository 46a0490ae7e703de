"""How f0, a formant or the level moves through a segment, from tracks with a frame every 5 ms."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelang.acoustics import loudness
from cuelang.acoustics.formants import FORMANTS
from cuelang.acoustics.sound import RATE
from cuelang.acoustics.spectra import COSINE_ORDERS, cosine_coefficient, describe_cosine
from cuelang.arrays import Floats, Ints
from cuelang.measures.batch import Batch, Manner
from cuelang.measures.cache import Analysis, analysis
from cuelang.measures.landmarks import bounds, landmarks, landmarks_of, span
from cuelang.measures.of_pitch import F0, F0_METHOD, pitch_needs, pitch_of
from cuelang.measures.of_vowels import TRACKS_METHOD
from cuelang.measures.quality import is_clipped
from cuelang.measures.query import Query, Segment, When
from cuelang.measures.tracks import (
    INSET_S,
    POINTS,
    FrameTrack,
    even_frames,
    fine_formants,
    follow,
    known_mean,
    line_slope,
)
from cuelang.measures.vocabulary import measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens

Curve = tuple[Floats, Floats]  # the times and values of evenly spaced points, as (tokens, points)

# These four are round numbers.
LEAST_KNOWN = 0.5  # of a curve; with less, its shape is unknown
NEIGHBOUR_S = 0.15  # how far into a neighbour its peak is sought
FRICATION_HZ = 2000  # a consonant's rise is timed above this, where the voice beside it is weak
_RUN_UP_S = 0.015  # a rise may begin this long before its segment, as the window hears it early


def _bridged(values: Floats) -> Floats:
    """Each row with its gaps filled by straight lines, and level beyond its known ends."""
    filled, places = values.copy(), np.arange(values.shape[1])
    for row in np.flatnonzero(np.isnan(values).any(1) & ~np.isnan(values).all(1)):
        known = ~np.isnan(values[row])
        filled[row] = np.interp(places, places[known], values[row, known])
    return filled


@dataclass(frozen=True)
class _Moving:
    """Something whose movement is measured: f0, the level or a formant."""

    name: str  # as cues write it
    unit: str
    curve: Callable[["Tokens", Query], Curve]
    needs: Callable[[Query], Iterable[Analysis]]
    suggested: Mapping[str, bool | tuple[str, ...]]  # that trait, for the shapes that `suggest` tries
    suits: tuple[str, ...]
    tracking: str  # the sentence of the Methods on how its curve was taken
    subject: str  # what the Methods call it. It is the same for all formants, which so share their sentences.
    of_segment: bool = False


def _add_shape(
    moving: _Moving, word: str, shape: Callable[[Floats, Floats], Floats], doc: str, method: str, **traits: Any
) -> None:
    """Add a measure such as `f0 range`. `shape` gives it from the times and values of a curve."""

    def movement(tokens: "Tokens", query: Query) -> Floats:
        times, values = moving.curve(tokens, query)
        known_share = np.mean(~np.isnan(values), 1)
        return np.where(known_share >= LEAST_KNOWN, shape(times, values), np.nan)

    movement.__doc__ = doc
    traits.setdefault("unit", moving.unit)
    register = measure(
        f"{moving.name} {word}",
        timed=True,
        of_segment=moving.of_segment,
        needs=moving.needs,
        suggested=moving.suggested.get(word, False),
        suits=moving.suits,
        method=f"{moving.tracking} {method}",
        **traits,
    )
    register(movement)


def _add_shapes(moving: _Moving, with_slope: bool) -> None:
    unit, subject = moving.unit, moving.subject
    name = "the level" if moving.name == "level" else moving.name
    extent = "by default in the whole segment"
    stretch = "the segment, or the part of it that a cue named"
    _add_shape(
        moving,
        "minimum",
        _lowest,
        doc=f"The lowest value of {name} in {unit}, {extent}.",
        method=f"The minimum of {subject} was its lowest value in {stretch}.",
    )
    _add_shape(
        moving,
        "maximum",
        _highest,
        doc=f"The highest value of {name} in {unit}, {extent}.",
        method=f"The maximum of {subject} was its highest value in {stretch}.",
    )
    _add_shape(
        moving,
        "range",
        _range,
        doc=f"The maximum of {name} minus its minimum, in {unit}, {extent}.",
        method=f"The range of {subject} was its highest value minus its lowest in {stretch}.",
        interval=True,
    )
    if with_slope:
        _add_shape(
            moving,
            "slope",
            line_slope,
            doc=f"The slope in {unit}/ms of the least-squares line through {name}, {extent}.",
            method=f"The slope of {subject} was that of the least-squares line through its values in {stretch}.",
            unit=f"{unit}/ms",
            steady="",
        )
    for order in COSINE_ORDERS:
        is_mean = order == 0
        _add_shape(
            moving,
            f"DCT{order}",
            partial(_cosine, order),
            doc=describe_cosine(order, f"{name} over time", unit),
            method=f"The DCT coefficients of {subject} were those of the discrete cosine transform of its track at "
            f"{len(POINTS)} evenly spaced points (after Watson and Harrington 1999), with gaps interpolated and DCT0 "
            "scaled to equal the mean.",
            interval=not is_mean,
            steady=None if is_mean else "",
        )


def _lowest(times: Floats, values: Floats) -> Floats:
    return np.asarray(np.fmin.reduce(values, axis=1))


def _highest(times: Floats, values: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(values, axis=1))


def _range(times: Floats, values: Floats) -> Floats:
    return _highest(times, values) - _lowest(times, values)


def _cosine(order: int, times: Floats, values: Floats) -> Floats:
    return cosine_coefficient(_bridged(values), order)


def _part(tokens: "Tokens", track: FrameTrack, column: int, segment: str, when: When) -> Curve:
    if when == When():  # the whole of a burst too, and not just the part that its spectrum covers
        return track.part(column, *bounds(tokens.landmarks, segment, tokens.in_force))
    return track.part(column, *span(tokens.landmarks, segment, when, tokens.in_force))


def _pitch_curve(tokens: "Tokens", query: Query) -> Curve:
    return _part(tokens, pitch_of(tokens, query), F0, query.segment or Segment.VOWEL, query.when)


def _formant_curve(column: int, tokens: "Tokens", query: Query) -> Curve:
    return _part(tokens, tokens.fine_formant_tracks, column, Segment.VOWEL, query.when)


def _levels(batch: Batch, times: Floats, above: float = 0) -> Floats:
    """The level above a frequency at (tokens, frames) times, as a track of one column. Unknown in a clipped token."""

    def analyse(rows: Ints, at: Floats) -> Floats:
        return loudness.levels(batch.sound().take(rows), at, above)[..., None]

    clipped = is_clipped(batch, times[:, 0], np.fmax.reduce(times, 1))
    return follow(np.where(clipped[:, None], np.nan, times), 1, analyse)


@analysis("burst window", pooled=True)
def level_track(batch: Batch, segment: str) -> Floats:
    start, end = bounds(landmarks_of(batch), segment, batch.settings)
    return _levels(batch, even_frames(start, end, fine=True))


def _level_needs(query: Query) -> list[Analysis]:
    return [landmarks, level_track.given(query.segment or Segment.PHONE)]


def _level_curve(tokens: "Tokens", query: Query) -> Curve:
    segment = query.segment or Segment.PHONE
    times = even_frames(*bounds(tokens.landmarks, segment, tokens.in_force), fine=True)
    return _part(tokens, FrameTrack(times, tokens.analysed(level_track.given(segment))), 0, segment, query.when)


_LEVEL_METHOD = f"The level was tracked over time with a Hann window of {1000 * loudness.LENGTH / RATE:g} ms."
_PITCH = _Moving(
    name="f0",
    unit="Hz",
    curve=_pitch_curve,
    needs=pitch_needs,
    suggested={"slope": True, "range": True, "DCT2": True},
    suits=("vowel",),
    tracking=F0_METHOD,
    subject="f0",
)
_LEVEL = _Moving(
    name="level",
    unit="dB",
    curve=_level_curve,
    needs=_level_needs,
    suggested={"slope": (Segment.PHONE,), "range": (Segment.PHONE,)},
    suits=("fricative", "approximant", "nasal"),
    tracking=_LEVEL_METHOD,
    subject="the level",
    of_segment=True,
)


def _formant(column: int) -> _Moving:
    name = f"F{column + 1}"
    return _Moving(
        name=name,
        unit="Hz",
        curve=partial(_formant_curve, column),
        needs=lambda _: [landmarks, fine_formants],
        suggested={"DCT1": True, "DCT2": True} if name in ("F1", "F2") else {},
        suits=("vowel",),
        tracking=TRACKS_METHOD,
        subject="a formant",
    )


_add_shapes(_PITCH, with_slope=True)
_add_shapes(_LEVEL, with_slope=True)
for _column in range(FORMANTS):
    # A formant's slope is in of_vowels.py, as by default it covers only the transition.
    _add_shapes(_formant(_column), with_slope=False)


@analysis("burst window", pooled=True)
def rise_times(batch: Batch, segment: str) -> Floats:
    start, end = bounds(landmarks_of(batch), segment, batch.settings)
    # Frames keep INSET_S from the edge, so this puts the first of them _RUN_UP_S before the segment.
    early_start = np.where(end > start, start - INSET_S - _RUN_UP_S, np.nan)
    times = even_frames(early_start, end, fine=True)
    above = 0 if segment == Segment.VOWEL else FRICATION_HZ
    return loudness.rise_time(times, _levels(batch, times, above)[..., 0])


def _rise_needs(query: Query) -> list[Analysis]:
    return [rise_times.given(query.segment or Segment.PHONE)]


@measure(
    "rise time",
    "ms",
    of_segment=True,
    steady="",
    suggested=(Segment.PHONE,),
    suits=("fricative", "affricate"),
    needs=_rise_needs,
    method=f"{_LEVEL_METHOD} Rise time was the time that the amplitude took to go from 10% to 90% of its greatest "
    f"climb in the segment, counting only the sound above {FRICATION_HZ / 1000:g} kHz unless a cue named the vowel.",
)
def rise_time(tokens: "Tokens", query: Query) -> Floats:
    """How long the sound takes to build up: the time in which its amplitude goes from 10% to 90% of its largest rise.

    It is short in an affricate and long in a fricative. Only the sound above 2 kHz counts, except in `vowel rise
    time`. The amplitude is taken in a Hann window of 25 ms, so even an instant onset gives about 14 ms.
    """
    return np.where(
        tokens.holds_band(query.segment or Segment.PHONE), 1000 * tokens.analysed(*_rise_needs(query)), np.nan
    )


@analysis(pooled=True)
def dips(batch: Batch) -> Floats:
    own = batch.phones()
    peaks = []
    for other in (batch.phones(-1), batch.phones(1)):
        start = np.maximum(other["start"], own["start"] - NEIGHBOUR_S)
        end = np.minimum(other["end"], own["end"] + NEIGHBOUR_S)
        spoken = ~np.isin(other["manner"], (Manner.PAUSE, Manner.UNKNOWN))
        times = even_frames(np.where(spoken, start, np.nan), end, fine=True)
        peaks.append(np.fmax.reduce(_levels(batch, times)[..., 0], 1))
    own_times = even_frames(own["start"], own["end"], fine=True)
    lowest = np.fmin.reduce(_levels(batch, own_times)[..., 0], 1)
    return np.asarray(known_mean(np.column_stack(peaks)) - lowest)


@measure(
    "dip",
    "dB",
    of_vowel=False,
    steady="",
    suits=("fricative", "approximant", "nasal"),
    needs=[dips],
    method=f"{_LEVEL_METHOD} The dip was the mean of the highest levels in the neighbouring phones, within "
    f"{1000 * NEIGHBOUR_S:g} ms of the token, minus the token's lowest level "
    "(adapted from Hualde, Simonet and Nadeu 2011).",
)
def dip(tokens: "Tokens", query: Query) -> Floats:
    """How far the level sinks in the token, in dB. A more lenited consonant has a smaller dip.

    cuelang takes the highest level in each of the two neighbouring phones, within 150 ms of the token. The dip is
    the mean of those two levels minus the token's lowest level. If one neighbour is a pause, only the other counts.
    The measure is like the IntDiff of Hualde, Simonet and Nadeu (2011), which uses only the next vowel.
    """
    return tokens.analysed(dips)
