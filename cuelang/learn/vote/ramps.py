"""Choosing where a graded cue's strength starts to rise and where it levels off.

A cue without ends starts at round numbers near the 5th and 95th percentiles of the training tokens.
It moves to another pair of percentiles only if that raises the log likelihood by 2.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler.quantities import literal_values
from cuelang.compiler.terms import ALWAYS, HALF_STRENGTH, Constant, Graded, Parameter, Term, choose
from cuelang.learn.menus import roundest
from cuelang.learn.statistics import Summed
from cuelang.runtime.values import Values
from cuelang.units import usual_unit

# These are round numbers. Few possible ends leave chance little to choose from.
_SHARES = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])  # of the training values, below each possible end
LEEWAY = 0.04  # how far an end may move to be round, as a share of the values' spread
_LEAST_SPAN = 0.4  # of the training values between the ends, so that a cue stays graded


@dataclass(frozen=True)
class Ramp:
    """One version of a graded cue."""

    choices: dict[Parameter, int]
    ends: tuple[float, float] | None  # in base units, for a cue whose source gives none
    gain: float


class RampObjective(Summed):
    """What a graded cue's strength should follow to help the vote most: one Newton step, as weighted least squares.

    For each token it holds the curvature and the gradient of the log likelihood in the score that the cue adds.
    """

    @property
    def curvature(self) -> Floats:
        return np.asarray(self.quantities[0])

    @property
    def gradient(self) -> Floats:
        """Positive where a greater strength would help."""
        return np.asarray(self.quantities[1])

    def gain_of(self, strength: Floats) -> float:
        sums = [self.gradient @ strength, self.curvature @ strength, self.curvature @ strength**2]
        return float(self.gain(np.array(sums)))

    def gain(self, part: Floats) -> Floats:
        """From the sums of gradient * strength, curvature * strength and curvature * strength², with a free prior."""
        along_gradient, total, squares = part
        mean = total / (self.curvature.sum() + 1e-9)
        slope = along_gradient - mean * self.gradient.sum()
        # A ramp that points the wrong way gets a gain below zero.
        return np.asarray(slope * np.abs(slope) / (2 * (squares - mean * total) + 1e-6))


class Ramps:
    """The versions of one graded cue on some tokens. `term` has only the sets that are free to choose."""

    def __init__(self, term: Graded, values: Values, rows: Ints) -> None:
        self.term, self.values, self.rows = term, values, rows
        inner = {*term.value.parameters, *term.where.parameters}
        has_plain_ends = all(literal_values(end) for end in term.ends)
        # Ends that are plain sets are tried all at once. Every other set is looped over.
        self.swept = [end for end in term.ends if has_plain_ends and isinstance(end, Parameter) and end not in inner]
        self.looped = [parameter for parameter in term.parameters if parameter not in self.swept]
        self._first = self._layout_at(dict.fromkeys(self.looped, 0))  # Most cues have no other, so it is kept.

    @property
    def usual(self) -> tuple[float, float]:
        """The ends near the 5th and 95th percentiles, which leave wild values no say."""
        ends = self._first.lows
        if len(ends) == len(_SHARES):
            return float(ends[1]), float(ends[-2])
        return float(ends[0]), float(ends[-1])  # Some percentiles were rounded to the same number.

    def best(self, objective: RampObjective) -> Ramp:
        return max(self._bests(objective), key=lambda ramp: ramp.gain)

    def curve(self, objective: RampObjective) -> Floats:
        """The gain at each value of the term's only set."""
        return np.concatenate([self._gains(layout, objective).ravel() for _, layout in self._layouts()])

    def _gains(self, layout: "_Layout", objective: RampObjective) -> Floats:
        return layout.gains(objective, self.term.rising, self.term.unknown if self.term.keeps_unknown else None)

    def _bests(self, objective: RampObjective) -> Iterator[Ramp]:
        """The best ends at each step of the loop."""
        for choices, layout in self._layouts():
            gains = self._gains(layout, objective)
            low, high = map(int, np.unravel_index(gains.argmax(), gains.shape))
            for end, index in ((self.term.low, low), (self.term.high, high)):
                if isinstance(end, Parameter) and end in self.swept:
                    choices[end] = index
            ends = None if self.term.ends else (float(layout.lows[low]), float(layout.highs[high]))
            yield Ramp(choices, ends, float(gains[low, high]))

    def _layouts(self) -> Iterator[tuple[dict[Parameter, int], "_Layout"]]:
        for step in itertools.product(*(range(len(parameter)) for parameter in self.looped)):
            choices = dict(zip(self.looped, step, strict=True))
            yield choices, self._layout_at(choices) if any(step) else self._first

    def _layout_at(self, choices: dict[Parameter, int]) -> "_Layout":
        term = choose(self.term, choices)
        assert isinstance(term, Graded)
        x, applies = self.values.of(term.value)[self.rows], self.values.fires(term.where)[self.rows]
        if not term.ends:
            ends, wide = round_ends(x[applies])
            return _Layout(x, applies, ends, ends, wide)
        lows, highs = (np.array(literal_values(end)) for end in term.ends)
        if not (len(lows) and len(highs)):  # They differ between tokens or are computed, so x is scaled to them.
            low, high = (self.values.of(end)[self.rows] for end in term.ends)
            x, lows, highs = (x - low) / np.maximum(high - low, 1e-12), np.zeros(1), np.ones(1)
            return _Layout(x, applies, lows, highs, np.array([[not (low >= high).any()]]))
        return _Layout(x, applies, lows, highs, lows[:, None] < highs)


class _Sums(NamedTuple):
    """Sums of some weights over the tokens. The first two are (lows, highs), with an entry for each pair of ends."""

    strength: Floats  # of the weight times a rising strength
    squares: Floats  # of the weight times its square
    known: float  # of the weights of the tokens whose value is known
    unknown: float


class _Layout:
    """Tokens sorted into the stretches between all possible ends, so that one pass scores every pair of ends."""

    def __init__(self, x: Floats, applies: Mask, lows: Floats, highs: Floats, allowed: Mask) -> None:
        """`applies` is where the cue's `where` holds, and `allowed` is (lows, highs): the pairs that may be chosen."""
        self.lows, self.highs, self.allowed = lows, highs, allowed
        knots, known = np.union1d(lows, highs), applies & ~np.isnan(x)
        # There is a cell for each stretch, then one for unknown values, and one for where the cue does not apply.
        self.size = len(knots) + 3
        self.cells = np.where(known, np.searchsorted(knots, x), np.where(applies, self.size - 2, self.size - 1))
        # Values and ends are counted from the first knot, so that their squares lose no precision.
        self.x = np.where(known, np.clip(x, knots[0], knots[-1]) - knots[0], 0)
        self.low = lows[:, None] - knots[0]
        self.width = np.where(lows[:, None] < highs, highs - lows[:, None], 1)
        self.starts, self.stops = np.searchsorted(knots, lows)[:, None], np.searchsorted(knots, highs)[None]
        plain = self._sums(np.ones(len(x)))
        self.mean = plain.strength / plain.known if plain.known else np.full_like(plain.strength, HALF_STRENGTH)

    def _sums(self, weights: Floats) -> _Sums:
        by_cell = [np.bincount(self.cells, w, self.size) for w in (weights, weights * self.x, weights * self.x**2)]
        up_to = np.cumsum(by_cell, axis=1)[:, :-2]
        # Between its ends a strength is (x - low) / width, and above them it is 1.
        count, total, squares = up_to[:, self.stops] - up_to[:, self.starts]
        above = up_to[0, -1] - up_to[0, self.stops]
        return _Sums(
            strength=(total - self.low * count) / self.width + above,
            squares=(squares - 2 * self.low * total + self.low**2 * count) / self.width**2 + above,
            known=up_to[0, -1],
            unknown=by_cell[0][-2],
        )

    def gains(self, objective: RampObjective, rising: bool, unknown: float | None) -> Floats:
        """(lows, highs). An unknown value counts as `unknown`, or else as the mean strength."""
        gradient, curvature = self._sums(objective.gradient), self._sums(objective.curvature)
        mean = self.mean
        if not rising:
            gradient, curvature, mean = _falling(gradient), _falling(curvature), 1 - mean
        fill = mean if unknown is None else unknown
        sums = [
            gradient.strength + fill * gradient.unknown,
            curvature.strength + fill * curvature.unknown,
            curvature.squares + fill**2 * curvature.unknown,
        ]
        return np.where(self.allowed, objective.gain(np.array(sums)), -np.inf)


def _falling(sums: _Sums) -> _Sums:
    """The same sums for one minus the strength."""
    return sums._replace(strength=sums.known - sums.strength, squares=sums.known - 2 * sums.strength + sums.squares)


def round_ends(x: Floats) -> tuple[Floats, Mask]:
    """Round numbers near some percentiles of `x`, and which pairs of them (low, high) may be a cue's ends."""
    known = np.sort(x[~np.isnan(x)])
    if not len(known) or known[0] == known[-1]:
        ends = np.array([0.0, 1.0]) + (np.floor(known[0]) if len(known) else 0)
        return ends, ends[:, None] < ends
    near = known[(_SHARES * len(known)).astype(int)]
    if near[0] == near[-1]:  # nearly all values are one
        near = np.repeat(known[[0, -1]], (1, len(_SHARES) - 1))
    spread = (near[-2] - near[1]) or (near[-1] - near[0])  # from the 5th to the 95th percentile, unless those are equal
    leeway = LEEWAY * spread
    ends = np.unique([float(roundest(float(value - leeway), float(value + leeway))) + 0.0 for value in near])
    between = np.searchsorted(known, ends, "right") - np.searchsorted(known, ends)[:, None]
    allowed = (ends[:, None] < ends) & (between >= _LEAST_SPAN * len(known))
    allowed[0, -1] = True
    return ends, allowed


def with_ends(term: Term, ends: tuple[float, float]) -> Graded:
    """A graded cue between two numbers in its value's base unit."""
    assert isinstance(term, Graded)
    low, high = (Constant(end, unit=usual_unit(term.value.unit)) for end in ends)
    return replace(term, low=low, high=high)


def usual_strength(term: Graded, values: Values, rows: Ints) -> float:
    """The mean strength where the value is known. Counted as that, an unknown value speaks for no class."""
    applies = rows if term.where == ALWAYS else rows[values.fires(term.where)[rows]]
    strengths = values.known_strength(term)[applies]
    known = strengths[~np.isnan(strengths)]
    return round(float(known.mean()), 1) if len(known) else HALF_STRENGTH
