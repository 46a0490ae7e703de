"""The sums of a statistic for every version of a condition, without a matrix of tokens by versions.

Each token falls in one cell of the grid of swept thresholds: the first at which the condition fires for it. Summing
by cell and then cumulatively along each axis gives all versions in O(tokens + versions). The other parameters are
looped over, a block at a time.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler import terms as t
from cuelang.compiler.parameters import Sweep, plan
from cuelang.compiler.terms import Given, Parameter, Term, choose
from cuelang.learn.statistics import Statistic, Sums
from cuelang.runtime.values import Values

# Which versions of a condition leave none of its ranges empty, such as `<1,2,3> kHz to <2,3,4> kHz`.

_ANY_VALUE = t.Constant(1000.0)  # stands for a measure that both ends share, as in `F2 - a to F2 + b`


def allowed_versions(condition: t.Term, values: Values, indexes: Callable[[], Ints]) -> Mask | None:
    """Which versions may be chosen, or None if all may. `indexes` gives them as (parameters, versions)."""
    own = [part for part in condition.walk() if isinstance(part, t.Between) and part.parameters]
    # A set from a `let` may bound a range in another cue too.
    own_spans = {part.span for part in own}
    elsewhere = {id(ends): ends for p in condition.parameters for ends in p.ranges if ends.span not in own_spans}
    ranges = [(ends, _widths(ends, values)) for ends in (*own, *elsewhere.values()) if _is_fixed(ends)]
    if all((widths > 0).all() for _, widths in ranges):
        return None
    versions = indexes()
    index_of = dict(zip(condition.parameters, versions, strict=True))
    allowed = np.ones(versions.shape[1], bool)
    for ends, widths in ranges:
        # An end that another cue tunes can become any of its values, so the range must hold with them all.
        tuned_elsewhere = tuple(axis for axis, p in enumerate(ends.parameters) if p not in index_of)
        narrowest = widths.min(axis=tuned_elsewhere)[tuple(index_of[p] for p in ends.parameters if p in index_of)]
        # `2 to 2` is a valid range for a count, but an empty one for a measure with a unit.
        has_unit = ends.low.unit is not None and bool(ends.low.unit.dimension.powers)
        is_wide_enough = narrowest > 0 if has_unit else narrowest >= 0
        if (allowed & is_wide_enough).any():
            allowed &= is_wide_enough
        else:  # If every version is empty, the least backward ones are allowed.
            allowed &= narrowest == narrowest[allowed].max()
    return allowed


def _measures(term: t.Term) -> Iterator[t.Term]:
    if not t.is_threshold(term) and not t.operands(term):
        yield term
    for operand in t.operands(term):
        yield from _measures(operand)


def _is_fixed(ends: t.Between) -> bool:
    """Whether the order of its ends is the same for every token. `F2 to 2 kHz` is empty for some tokens only."""
    low, high = set(_measures(ends.low)), set(_measures(ends.high))
    return low == high and not any(measure.parameters for measure in low) and ends.high != t.OPEN_ABOVE


def _widths(ends: t.Between, values: Values) -> Floats:
    """The high end less the low one, with an axis for each parameter. Of ends that vary by group, the nearest."""

    def extreme(end: t.Term, pick: Callable[[Floats], float]) -> Floats:
        shape = [len(p) if p in end.parameters else 1 for p in ends.parameters]
        end = _without_measures(end)
        own = [p for p in ends.parameters if p in end.parameters]
        versions = (dict(zip(own, each, strict=True)) for each in itertools.product(*map(range, map(len, own))))
        return np.reshape([pick(values.of(t.choose(end, choices))) for choices in versions], shape)

    return np.nan_to_num(extreme(ends.high, np.min) - extreme(ends.low, np.max), nan=np.inf)


def _without_measures(term: t.Term) -> t.Term:
    if t.is_threshold(term):
        return term
    parts = t.operands(term)
    return term.map(lambda child: _without_measures(child) if child in parts else child) if parts else _ANY_VALUE


# The sums of a statistic for every version of a condition, without a matrix of tokens by versions.

TIE = 1e-9  # Gains that differ by less than this differ only by rounding.
LEAST_GAIN = 10 * TIE  # A split that gains less parts nothing.
# Round numbers that bound the memory. They change no result.
_BLOCK = 2_000_000  # cells in a block
_KEPT = 200_000_000  # Past this many cells, blocks are computed afresh each time.


@dataclass(frozen=True, eq=False)
class Version:
    choices: dict[Parameter, int]
    gain: float
    tied: Ints  # (parameters, versions): all that are as good, as indexes into each set


class Grid:
    def __init__(self, condition: Term, values: Values) -> None:
        self.condition, self.values, self.plan = condition, values, plan(condition)
        self.shape = tuple(len(sweep.parameter) for sweep in self.plan.sweeps)
        self.swept = math.prod(self.shape)  # the cells of the grid; one more is for the tokens that never fire
        self.versions = self.swept * self.plan.loops
        self._allowed = allowed_versions(condition, values, lambda: self.indexes(np.arange(self.versions)))
        self._kept = list(self._blocks()) if self.plan.loops * len(values) <= _KEPT else None

    def sums(self, statistic: Statistic, rows: Ints) -> Sums:
        """(quantities, versions): the sums over those of `rows` that each version fires on."""
        parts = []
        for block in self._kept or self._blocks():
            by_cell = statistic.sums(block.take(rows, axis=1), self.swept + 1)[:, :, :-1]
            sums = by_cell.reshape(*by_cell.shape[:2], *self.shape)
            for axis in range(2, sums.ndim):
                sums = _accumulate(sums, axis)
            parts.append(sums.reshape(len(sums), -1))
        fired = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return statistic.total - fired if self.plan.inverted else fired

    def best(self, statistic: Statistic, rows: Ints, least: tuple[float, float] = (0, 0)) -> Version | None:
        """The version with the most gain that leaves `least` data on its two sides. `statistic` is that of `rows`."""
        return self.pick(gains(statistic, self.sums(statistic, rows), least))

    def curve(self, statistic: Statistic, rows: Ints) -> Floats:
        """The gain at each value of the condition's only set."""
        curve = np.empty(self.versions)
        curve[self.indexes(np.arange(self.versions))[0]] = self.rule_out_empty_ranges(
            statistic.gain(self.sums(statistic, rows))
        )
        return curve

    def pick(self, gains: Floats) -> Version | None:
        """The allowed version with the most gain, or None if there is none.

        Of tied versions, take the one in their middle: it has the most room on each side.
        """
        gains = self.rule_out_empty_ranges(gains)
        top = float(gains.max())
        if top == -math.inf:
            return None
        tied = self.indexes(np.flatnonzero(gains >= top - TIE))
        central = tied
        if tied.shape[1] > 1:
            distance = ((tied - tied.mean(axis=1, keepdims=True)) ** 2).sum(axis=0)
            central = tied[:, distance <= distance.min() + TIE]
        middle = min(central.T.tolist())
        # The gain is rounded to the size of TIE, as smaller differences are only rounding errors.
        return Version(dict(zip(self.condition.parameters, middle, strict=True)), round(top, 9), tied)

    def indexes(self, versions: Ints) -> Ints:
        """(parameters, versions): where in its set each parameter stands, in the given columns of `sums`."""
        looped, sweeps = self.plan.looped, self.plan.sweeps
        # The leading axis of length 1 lets this work for a condition without any set.
        axes = np.unravel_index(versions, (1, *map(len, looped), *self.shape))[1:]
        found = dict(zip(looped, axes, strict=False))
        for sweep, axis in zip(sweeps, axes[len(looped) :], strict=True):
            found[sweep.parameter] = axis if sweep.rising else len(sweep.parameter) - 1 - axis
        return np.array([found[p] for p in self.condition.parameters], int).reshape(-1, len(versions))

    def rule_out_empty_ranges(self, gains: Floats) -> Floats:
        """A version with an empty range is never chosen."""
        return gains if self._allowed is None else np.where(self._allowed, gains, -math.inf)

    def _blocks(self) -> Iterator[Ints]:
        """Arrays of (steps of the loop, tokens), with the cell that each token falls in at each step."""
        # A clause that the current step of the loop leaves alone is not worked out again.
        fires = functools.lru_cache(len(self.plan.others) + 64)(self.values.fires)
        first = functools.lru_cache(len(self.plan.sweeps) + 8)(self._first)
        steps = itertools.product(*(range(len(parameter)) for parameter in self.plan.looped))
        steps_in_a_block = max(1, _BLOCK // max(len(self.values), self.swept))
        while block := list(itertools.islice(steps, steps_in_a_block)):
            cells = np.empty((len(block), len(self.values)), np.min_scalar_type(self.swept))
            for row, step in zip(cells, block, strict=True):
                choices = dict(zip(self.plan.looped, step, strict=True))
                cell, can_fire = np.zeros(len(row), np.int32), np.ones(len(row), bool)
                for clause in self.plan.others:
                    can_fire &= fires(choose(clause, choices))
                for sweep, size in zip(self.plan.sweeps, self.shape, strict=True):
                    position = first(Sweep(sweep.parameter, choose(sweep.clause, choices), sweep.rising))
                    cell = cell * size + position
                    can_fire &= position < size
                row[:] = np.where(can_fire, cell, self.swept)
            yield cells

    def _first(self, sweep: Sweep) -> Ints:
        """How many thresholds, from the strictest on, each token fails. Found by bisection, for all tokens at once."""
        size = len(sweep.parameter)
        thresholds = np.array(sweep.parameter.values[:: 1 if sweep.rising else -1])
        failed = np.zeros(len(self.values), np.intp)
        for step in (1 << power for power in reversed(range(size.bit_length()))):
            trial = Given(thresholds.take(failed + (step - 1), mode="clip"))
            fails = ~self.values.fires(sweep.clause.bind({sweep.parameter: trial}))
            failed += fails * step
        return np.minimum(failed, size).astype(np.int32)


def gains(statistic: Statistic, sums: Sums, least: tuple[float, float]) -> Floats:
    """Each version's gain; minus infinity where it leaves less than `least` data on its yes or its no side."""
    gain = statistic.gain(sums)
    if any(least):
        count = statistic.count(sums)
        gain[(count < least[0]) | (count > statistic.count(statistic.total) - least[1])] = -math.inf
    return gain


def _accumulate(sums: Sums, axis: int) -> Sums:
    """A cumulative sum in place. Adding whole slices is several times faster than numpy's, except along rows."""
    if axis == sums.ndim - 1 or sums.size < 200 * sums.shape[axis]:
        return np.cumsum(sums, axis=axis, out=sums)
    slices = np.moveaxis(sums, axis, 0)
    for before, after in itertools.pairwise(slices):
        after += before
    return sums
