"""The measures of a token's vowel: formants, their bandwidths and their transitions.

Each function's docstring serves F1 to F4 alike.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelang.acoustics.formants import FORMANTS
from cuelang.arrays import Floats
from cuelang.measures.cache import Analysis
from cuelang.measures.landmarks import landmarks, span
from cuelang.measures.query import Query, Segment, When
from cuelang.measures.tracks import INSET_S, TRANSITION_MS, fine_formants, formants, is_fine, line_slope, moment
from cuelang.measures.vocabulary import TablePlace, measure

if TYPE_CHECKING:
    from cuelang.measures.tokens import Tokens

POINTS = np.linspace(0, 1, 13)  # at which a transition is read, to fit a line to it
LOCUS_REACH_MS = 20  # formants do not move in a straight line for long, and aspiration may last 100 ms

# The measures that have a column in the table of `cuelang measure`.
_TABLED = {
    "F1": (TablePlace.MIDDLE, TablePlace.ONSET),
    "F2": (TablePlace.MIDDLE, TablePlace.ONSET, TablePlace.PREVIOUS),
    "F3": (TablePlace.MIDDLE, TablePlace.ONSET),
    "F2 rise": (TablePlace.CONTOUR,),
    "F2 fall": (TablePlace.CONTOUR,),
    "F2 slope": (TablePlace.CONTOUR,),
    "F2 locus": (TablePlace.CONTOUR,),
    "F3 rise": (TablePlace.CONTOUR,),
}

# A report says how formants were tracked (`acoustics.formants.METHOD`) before it gives these measures' methods.
TRACKS_METHOD = f"Formant tracks began and ended up to {1000 * INSET_S:g} ms inside the vowel."


def _needs(query: Query) -> list[Analysis]:
    return [landmarks, fine_formants if is_fine(query.when) else formants]


def _slope_needs(query: Query) -> list[Analysis]:
    return [landmarks, formants if query.when == When() else fine_formants]


def _value(tokens: "Tokens", column: int, when: When) -> Floats:
    track = tokens.fine_formant_tracks if is_fine(when) else tokens.formant_tracks
    return track.mean(column, *moment(tokens.landmarks, Segment.VOWEL, when, tokens.in_force))


def _transition(tokens: "Tokens", column: int) -> tuple[Floats, Floats]:
    """The least-squares line through the start of a formant's track: its value at the first frame, and its slope."""
    wanted_ms = tokens.in_force["transition"]
    track = tokens.fine_formant_tracks if wanted_ms > TRANSITION_MS else tokens.formant_tracks
    first, last = track.times[:, 0], np.fmax.reduce(track.times, 1)
    length_ms = np.minimum(wanted_ms, 1000 * (last - first) * 2 / 3)
    values = track.read(column, first[:, None] + length_ms[:, None] / 1000 * POINTS)
    total_change = (values * (POINTS - 0.5)).sum(-1) / np.square(POINTS - 0.5).sum()
    return values.mean(-1) - total_change / 2, total_change / length_ms


def _add_formant(name: str, column: int) -> None:
    def frequency(tokens: "Tokens", query: Query) -> Floats:
        """The formant's frequency in Hz, by default at the vowel's middle.

        It is a peak of the LPC spectrum below the speaker's formant ceiling (Makhoul 1975).
        """
        return _value(tokens, column, query.when)

    def bandwidth(tokens: "Tokens", query: Query) -> Floats:
        """The formant's width 3 dB below its peak, in Hz, by default at the vowel's middle.

        In a high voice it comes out too narrow where a harmonic lies on the formant, and too wide where none does.
        For an LPC pole of radius r, it is -ln(r) × sampling rate / π (Markel and Gray 1976).
        """
        return _value(tokens, FORMANTS + column, query.when)

    def rise(tokens: "Tokens", query: Query) -> Floats:
        """How far the formant rises, in Hz: its value at the vowel's middle minus its value at the onset."""
        return tokens.value(Query(name)) - tokens.value(Query(name, when=When(at=0)))

    def fall(tokens: "Tokens", query: Query) -> Floats:
        """How far the formant falls, in Hz: its value at the vowel's onset minus its value at the middle."""
        return -rise(tokens, query)

    def slope(tokens: "Tokens", query: Query) -> Floats:
        """How fast the formant moves at the start of the vowel, in Hz/ms. It is positive if the formant rises.

        It is the slope of a least-squares line through the first 30 ms of the formant's track. The setting
        `transition` changes that length. In a short vowel the line covers only the first two thirds of the track.
        For another part of the vowel, name it, as in `F2 slope offset over 40 ms`.
        """
        if query.when == When():
            return _transition(tokens, column)[1]
        part = span(tokens.landmarks, Segment.VOWEL, query.when, tokens.in_force)
        return line_slope(*tokens.fine_formant_tracks.part(column, *part))

    def locus(tokens: "Tokens", query: Query) -> Floats:
        """An estimate of the formant's frequency at the release of the stop (after Delattre, Liberman and Cooper 1955).

        The line that gives the formant's slope is extended back toward the release, but by 20 ms at most. The locus
        is unknown if there is no burst.
        """
        onset, slope = _transition(tokens, column)
        gap = 1000 * (tokens.formant_tracks.times[:, 0] - tokens.landmarks.burst)
        return onset - slope * np.minimum(gap, LOCUS_REACH_MS)

    def add(function: Callable[..., Floats], full_name: str, unit: str, method: str, **traits: Any) -> None:
        traits.setdefault("needs", _needs)
        traits.setdefault("suggested", name != "F4")  # F4 is often faint, and tells more of the speaker than the phone
        groups = ((name, f"{name} locus"), (f"{name} rise", f"{name} fall", f"{name} slope"))
        traits.setdefault("sisters", next((group for group in groups if full_name in group), ()))
        tabled = _TABLED.get(full_name, ())
        measure(full_name, unit, tabled=tabled, method=f"{TRACKS_METHOD} {method}", **traits)(function)

    add(
        frequency,
        name,
        "Hz",
        "A formant's frequency was read at the vowel's midpoint, unless a cue stated otherwise.",
        timed=True,
    )
    add(
        bandwidth,
        f"{name} bandwidth",
        "Hz",
        "A formant's bandwidth was computed from the radius of its pole (Markel and Gray 1976), at the vowel's "
        "midpoint unless a cue stated otherwise.",
        timed=True,
        interval=True,
        suggested=False,
    )
    add(
        rise,
        f"{name} rise",
        "Hz",
        "A formant's rise was its frequency at the vowel's midpoint minus that at the onset.",
        interval=True,
        steady="",
    )
    add(
        fall,
        f"{name} fall",
        "Hz",
        "A formant's fall was its frequency at the vowel's onset minus that at the midpoint.",
        interval=True,
        steady="",
    )
    add(
        slope,
        f"{name} slope",
        "Hz/ms",
        "A formant's slope was that of the least-squares line through its transition (at most two thirds of the "
        "track), or through the part of the vowel that a cue named.",
        timed=True,
        steady="",
        needs=_slope_needs,
        settings=("transition",),
    )
    add(
        locus,
        f"{name} locus",
        "Hz",
        "A formant's locus was found by extending the least-squares line through its transition back toward the "
        f"burst, by at most {LOCUS_REACH_MS} ms (after Delattre, Liberman and Cooper 1955).",
        steady=name,
        settings=("transition",),
    )


for _column in range(FORMANTS):
    _add_formant(f"F{_column + 1}", _column)
