"""Any measure of a token's neighbours, of its word, or of the token in place of its vowel.

No measure knows of this. It is given other `Tokens`: those of the neighbours' rows, or those of a
corpus in which the phone or the word stands where the vowel would. Neighbours are found by manner
alone, so that they cannot give away a token's place or voicing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Floats, Ints
from cuelang.corpus.columns import column_key
from cuelang.corpus.model import NOT_LABELLED, Corpus
from cuelang.measures.batch import NEIGHBOURS, Focused, Manner, manners
from cuelang.measures.query import SIDES, WORD, Band, Query, Segment, SpectralPeaks
from cuelang.measures.screening import overlapped
from cuelang.measures.vocabulary import reads_vowel, vocabulary


class Measurer(Protocol):
    """What is needed here of `Tokens`."""

    corpus: Corpus
    rows: Ints

    def value(self, query: Query, band: Band | None = None) -> Floats: ...

    def peaks(self, query: Query, band: Band | None = None) -> SpectralPeaks: ...


Tokens = TypeVar("Tokens", bound=Measurer)


class NeighbourKind(Enum):
    PHONE = auto()  # the phone beside the token, as in `next phone duration`
    ADJACENT_VOWEL = auto()  # that phone, if it is a vowel, as in `previous F1`
    NEAREST_VOWEL = auto()  # within three phones, as in `next vowel F2`
    WORD = auto()  # the nearest phone of another word


@dataclass(frozen=True)
class Target:
    """Whose sound a query reads."""

    side: int = 0
    kind: NeighbourKind = NeighbourKind.PHONE
    focus: str | None = None  # `phone` or `word`, if that is read in place of the vowel


def target_of(query: Query) -> tuple[Target, Query]:
    """The target, and what to ask of its tokens."""
    first, _, rest = query.name.partition(" ")
    if first in SIDES and column_key(query.name) not in vocabulary():  # the side is in the name, as in "previous F2"
        query = replace(query, name=rest, side=SIDES[first])
    if query.name != "peak" and column_key(query.name) not in vocabulary():
        raise ValueError(f"no measure is called '{query.name}'; a segment is given apart: Query('centroid', 'burst')")
    of_vowel = reads_vowel(query.name)
    replaces_vowel = query.segment == WORD or (of_vowel and query.segment == Segment.PHONE)
    target = Target(query.side, _neighbour_kind(query, of_vowel), query.segment if replaces_vowel else None)
    if of_vowel:
        segment = None
    elif replaces_vowel:
        segment = Segment.VOWEL
    else:
        return target, replace(query, side=0)
    return target, replace(query, side=0, segment=segment)


def _neighbour_kind(query: Query, of_vowel: bool) -> NeighbourKind:
    if not query.side:
        return NeighbourKind.PHONE
    if query.segment == WORD:
        return NeighbourKind.WORD
    if query.segment == Segment.VOWEL:
        return NeighbourKind.NEAREST_VOWEL
    if query.segment is None and of_vowel:
        return NeighbourKind.ADJACENT_VOWEL
    return NeighbourKind.PHONE


def is_own(query: Query) -> bool:
    """Whether the query reads the token itself, or its own vowel."""
    return target_of(query)[0] == Target()


class Neighbours(Generic[Tokens]):
    """Answers the queries that are not the tokens' own. Where a token has no such neighbour, the answer is unknown."""

    def __init__(self, tokens: Tokens, others: Callable[[Corpus, Ints], Tokens], trusting: bool) -> None:
        """`others` makes tokens of other rows, with the same settings."""
        self._own, self._others, self._trusting = tokens, others, trusting
        self.find = cache(self._find)

    def assign(self, queries: Iterable[Query]) -> dict[Tokens, list[Query]]:
        """What to ask of whom."""
        wanted: dict[Tokens, list[Query]] = defaultdict(list)
        for target, plain in map(target_of, queries):
            tokens, _ = self.find(target)
            wanted[tokens].append(plain)
        return wanted

    def value(self, query: Query, band: Band | None = None) -> Floats:
        """A measure in its own unit, NaN where it is unknown."""
        target, plain = target_of(query)
        tokens, owners = self.find(target)
        return self._spread(tokens.value(plain, _part(band, owners)), owners)

    def peaks(self, query: Query, band: Band | None = None) -> SpectralPeaks:
        target, plain = target_of(query)
        tokens, owners = self.find(target)
        found = tokens.peaks(plain, _part(band, owners))
        return SpectralPeaks(
            frequency=self._spread(found.frequency, owners),
            emergence=self._spread(found.emergence, owners),
            prominence=self._spread(found.prominence, owners),
            width=self._spread(found.width, owners),
            known=self._spread(found.known, owners, unknown=False),
            top=self._spread(found.top, owners),
        )

    def _spread(self, values: NDArray[Any], owners: Ints, unknown: float = np.nan) -> NDArray[Any]:
        """Put the values of a target's tokens at the positions of the tokens that they belong to."""
        spread = np.full((*values.shape[:-1], len(self._own.rows)), unknown, values.dtype)
        spread[..., owners] = values
        return spread

    def _find(self, target: Target) -> tuple[Tokens, Ints]:
        """The target's tokens, and the position of the token that each belongs to."""
        own = self._own
        if target == Target():
            return own, np.arange(len(own.rows))
        corpus, rows = own.corpus, self._rows(target)
        if target.kind is NeighbourKind.NEAREST_VOWEL:
            adjacent = replace(target, kind=NeighbourKind.ADJACENT_VOWEL)
            if np.array_equal(rows, self._rows(adjacent)):  # the same vowels need not be measured twice
                return self.find(adjacent)
        if target.focus:
            spans = _word_spans(corpus) if target.focus == WORD else np.column_stack([corpus.start, corpus.end])
            corpus = Focused(**vars(corpus), focus=spans)
            rows = np.where(np.isnan(spans[rows, 0]), -1, rows)
        owners = np.flatnonzero(rows >= 0)
        if not self._trusting:  # a token's own screening does not cover a neighbour over which another speaks
            owners = owners[~overlapped(corpus, rows[owners])]
        return self._others(corpus, rows[owners]), owners

    @cached_property
    def _manners(self) -> Ints:
        return manners(self._own.corpus.phone)

    def _rows(self, target: Target) -> Ints:
        """Each token's neighbour, or -1. None lies beyond a pause or the end of the recording."""
        corpus, rows = self._own.corpus, self._own.rows
        if not target.side:
            return rows
        kind = target.kind
        if kind is NeighbourKind.NEAREST_VOWEL:
            most_steps = NEIGHBOURS  # as many phones as an analysis can see to each side
        elif kind is NeighbourKind.WORD:
            most_steps = len(corpus)  # the search goes on to the next word or pause
        else:
            most_steps = 1
        word_starts = _word_spans(corpus)[:, 0]
        unlabelled = corpus.skipped.among([NOT_LABELLED])
        found = np.full(len(rows), -1)
        seeking = np.arange(len(rows))  # the positions of the tokens whose search goes on
        for step in range(1, most_steps + 1):
            seeking = seeking[manners(corpus.neighbour(rows[seeking], target.side * step)) != Manner.PAUSE]
            there = rows[seeking] + target.side * step
            if kind is NeighbourKind.WORD:
                is_sought = word_starts[there] != word_starts[rows[seeking]]
            elif kind is NeighbourKind.PHONE:
                is_sought = self._manners[there] != Manner.PAUSE
            else:
                is_sought = self._manners[there] == Manner.VOWEL
            found[seeking[is_sought]] = np.where(corpus.usable[there[is_sought]], there[is_sought], -1)
            goes_on = ~is_sought
            if kind is NeighbourKind.NEAREST_VOWEL:
                goes_on &= ~unlabelled[there]  # unlabelled speech may hold the very vowel that is sought
            seeking = seeking[goes_on]
            if not len(seeking):
                break
        return found


def _word_spans(corpus: Corpus) -> Floats:
    return np.full((len(corpus), 2), np.nan) if corpus.word_spans is None else corpus.word_spans


def _part(band: Band | None, owners: Ints) -> Band | None:
    """The band of only some tokens."""
    if band is None:
        return None
    return replace(band, low=band.low[owners], high=band.high[owners])
