"""What is summed over tokens, and how a split is scored from the sums."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Floats, Ints, Mask

Sums = NDArray[Any]  # the first axis runs over the summed quantities
# Round numbers that choose the quicker of two ways to the same sums.
_MANY_LAYOUTS, _BLOCK = 50, 250_000
SomeStatistic = TypeVar("SomeStatistic", bound="Statistic")


class Statistic(ABC):
    """A few numbers for each token. The optimizer sees them only through their sums."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """The same statistic on some of its tokens."""

    @abstractmethod
    def sums(self, cells: Ints, size: int) -> Sums:
        """(quantities, layouts, size): the sums in each cell.

        `cells` is (layouts, tokens). Each layout is one way of putting the tokens into `size` cells.
        """

    @abstractmethod
    def count(self, sums: Sums) -> Sums:
        """How much data the sums stand for."""

    @abstractmethod
    def gain(self, part: Sums) -> Floats:
        """The worth of parting each column of `part`, (quantities, versions), from the rest of the tokens."""

    def gain_among(self, part: Sums, totals: Sums) -> Floats:
        """The same, where each column is a part of other tokens, whose sums are that column of `totals`.

        Unless a subclass knows better, the total of its own tokens stands in for them all.
        """
        return self.gain(part)

    @cached_property
    def total(self) -> Sums:
        """(quantities, 1)"""
        return self.sums(np.zeros((1, len(self)), np.uint8), 1)[:, 0]


def xlogx(x: Sums) -> Floats:
    return np.asarray(x * np.log(np.maximum(x, 1e-300)))


class ClassCounts(Statistic):
    """Tokens by class, scored by the entropy that a split removes, in nats over all its tokens."""

    def __init__(self, labels: Ints, classes: int) -> None:
        self.labels, self.classes = labels, classes

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> Self:
        return _fresh(self, labels=self.labels.take(rows))

    def sums(self, cells: Ints, size: int) -> Sums:
        cell_count = len(cells) * size
        kind = np.int16 if self.classes * cell_count < 2**15 else np.intp  # The smaller is much quicker.
        index = np.add(np.multiply(self.labels, cell_count, dtype=kind), cells, dtype=kind)
        if len(cells) > 1:
            index += np.arange(len(cells), dtype=kind)[:, None] * size
        return np.bincount(index.ravel("K"), minlength=self.classes * cell_count).reshape(self.classes, -1, size)

    def count(self, sums: Sums) -> Sums:
        return np.asarray(sums.sum(axis=0))

    def gain(self, part: Sums) -> Floats:
        if part.shape[1] < len(self):  # for few versions, one pass over all classes is quickest
            return np.asarray(
                _entropy_of_split(part, self.total).sum(axis=0) - _entropy_of_split(self.count(part), len(self))
            )
        gain = -_entropy_of_counts(self.count(part), len(self))
        for counts, total in zip(part, self.total[:, 0], strict=True):
            if total:
                gain += _entropy_of_counts(counts, total)
        return gain


class WeightedCounts(ClassCounts):
    """The same, where a token of each class counts as that class's weight."""

    def __init__(self, labels: Ints, weights: Floats) -> None:
        super().__init__(labels, len(weights))
        self.weights = weights[:, None]

    def gain(self, part: Sums) -> Floats:
        return self.gain_among(part, self.total)

    def gain_among(self, part: Sums, totals: Sums) -> Floats:
        part, totals = part * self.weights, totals * self.weights
        of_all = _entropy_of_split(part.sum(axis=0), totals.sum(axis=0))
        return np.asarray(_entropy_of_split(part, totals).sum(axis=0) - of_all)


def _entropy_of_counts(counts: Ints, total: int) -> Floats:
    """The same as `_entropy_of_split`, for whole numbers."""
    if len(counts) > total:  # many versions share few counts, so look them up
        return _entropy_of_split(np.arange(total + 1), total)[counts]
    return _entropy_of_split(counts, total)


def _entropy_of_split(counts: Sums, total: Any) -> Floats:
    """The entropy, negated and summed over the tokens, of parting `total` tokens into `counts` and the rest."""
    return xlogx(counts) + xlogx(total - counts) - xlogx(total)


class Summed(Statistic):
    """Any real quantities, as (quantities, tokens). The first is each token's count."""

    def __init__(self, quantities: Floats) -> None:
        self.quantities = quantities

    def __len__(self) -> int:
        return int(self.quantities.shape[1])

    def take(self, rows: Ints) -> Self:
        return _fresh(self, quantities=self.quantities[:, rows])

    def sums(self, cells: Ints, size: int) -> Sums:
        layouts, tokens = cells.shape
        if layouts < _MANY_LAYOUTS:
            return np.array([[np.bincount(cell, row, size) for cell in cells] for row in self.quantities])
        from scipy.sparse import csc_array

        # One pass over the cells serves all the quantities, in blocks that stay in the processor's cache.
        step, parts = max(1, _BLOCK // max(tokens, 1)), []
        ones, quantities = np.ones(step * tokens), np.ascontiguousarray(self.quantities.T)
        for block in np.split(cells, range(step, layouts, step)):
            index: Ints = np.add(block.T, np.arange(0, len(block) * size, size, dtype=np.int32)).ravel()
            starts = np.arange(0, len(index) + 1, len(block), dtype=np.int32)
            parts.append(csc_array((ones[: len(index)], index, starts), (len(block) * size, tokens)) @ quantities)
        return np.ascontiguousarray(np.concatenate(parts).T).reshape(-1, layouts, size)

    def count(self, sums: Sums) -> Sums:
        return np.asarray(sums[0])

    def gain_among(self, part: Sums, totals: Sums) -> Floats:
        return _fresh(self, total=totals).gain(part)


class BalancedCounts(Summed):
    """The entropy of the two sides of a boundary, where class proportions cannot move that boundary.

    The sides weigh alike, and so do the classes of one side. `above` says which `classes` form the first.
    """

    def __init__(self, labels: Ints, classes: Ints, above: Mask) -> None:
        members = labels == classes[:, None]
        shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
        weights = np.array([shares[side].mean(axis=0) for side in (above, ~above)])
        # Scaled so that the weighted tokens vary as that many real ones would.
        weights /= np.square(weights).sum(axis=1).mean() or 1
        super().__init__(np.vstack([weights.sum(axis=0), weights]))

    def gain(self, part: Sums) -> Floats:
        parted = _entropy_of_split(part, self.total)
        return np.asarray(parted[1:].sum(axis=0) - parted[0])


def _fresh(statistic: SomeStatistic, **fields: object) -> SomeStatistic:
    """A copy with other tokens, and without the total of the old ones."""
    taken = copy.copy(statistic)
    vars(taken).pop("total", None)
    vars(taken).update(fields)
    return taken
