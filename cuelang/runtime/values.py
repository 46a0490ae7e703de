"""The value of a term for each token. Conditions are in Kleene's logic: 1 true, 0 unknown, -1 false."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Ints, Mask
from cuelang.compiler import terms as t
from cuelang.compiler.lowering import ends, lower
from cuelang.compiler.names import lifted
from cuelang.compiler.references import calls
from cuelang.compiler.rules import Reference
from cuelang.compiler.words import WordSource, read_words
from cuelang.corpus.columns import Numbers, Words
from cuelang.measures import query
from cuelang.measures.tokens import Tokens
from cuelang.runtime.reference import References
from cuelang.runtime.tabled import Tabled
from cuelang.units import PLAIN, SCALES

Array = NDArray[Any]
Place = t.Measured | t.Peaks
TRUE, UNKNOWN, FALSE = np.int8(1), np.int8(0), np.int8(-1)
# Round numbers that bound the memory. They change no result.
_MEMORY = 50_000_000  # how many values of measures are kept at hand
_MOST_RAMPS = 400  # and how many graded cues' strengths
_PART = 16_000  # how many phones' spectra are held at once, where the terms allow it


def _compare(holds: Callable[[Array, Array], Array], fails: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    # With NaN, a comparison and its opposite are both false.
    return lambda a, b: np.subtract(holds(a, b), fails(a, b), dtype=np.int8)


def _fold(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda *args: functools.reduce(function, args)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _tidy(values: Array) -> Array:
    """Round away the error of floating point, so that 0.3 s - 0.1 s is neither more nor less than 200 ms."""
    return np.round(values, 9)


def _choose(then: Array, question: Array, otherwise: Array) -> Array:
    """An unknown answer takes the `else`."""
    return np.where(question == TRUE, then, otherwise)


def _past_half(sign: int) -> Callable[..., Array]:
    """Whether a graded cue is at more than half its strength. `sign` is 1 for `higher` and -1 for `lower`."""
    beyond = _compare(np.greater, np.less_equal)

    def answer(x: Array, low: Array | float = np.nan, high: Array | float = np.nan) -> Array:
        """Whether the value lies beyond the middle of the two ends. Without ends, that is unknown."""
        return beyond(sign * x, sign * _tidy(np.add(low, high) / 2))

    return answer


_OPERATORS: dict[str, Callable[..., Array]] = {
    "+": lambda a, b: _tidy(a + b),
    "-": lambda a, b: _tidy(a - b),
    "*": lambda a, b: _tidy(a * b),
    "/": lambda a, b: _finite(np.divide(a, b)),
    # numpy takes NaN to the power 0, and 1 to the power NaN, for 1. Here they stay unknown.
    "^": lambda a, b: _tidy(_finite(np.where(np.isnan(a + b), np.nan, np.float_power(a, b)))),
    "sqrt": np.sqrt,
    "log": lambda a: _finite(np.log(a)),
    "nearey": lambda a, *mean_logs: _tidy(_finite(a / np.exp(sum(mean_logs) / len(mean_logs)))),
    "negative": np.negative,
    "abs": np.abs,
    "min": _fold(np.minimum),
    "max": _fold(np.maximum),
    "<": _compare(np.less, np.greater_equal),
    "<=": _compare(np.less_equal, np.greater),
    ">": _compare(np.greater, np.less_equal),
    ">=": _compare(np.greater_equal, np.less),
    "and": _fold(np.minimum),
    "or": _fold(np.maximum),
    "higher": _past_half(1),
    "lower": _past_half(-1),
    "not": np.negative,
    "known": lambda a: np.where(a == TRUE, TRUE, FALSE),
    "if": _choose,
    "always": lambda: np.asarray(TRUE),
    **{f"to {name}": lambda f, scale=scale: _finite(scale.from_hz(f)) for name, scale in SCALES.items()},
    **{f"from {name}": scale.to_hz for name, scale in SCALES.items()},
}


def _queries(places: Iterable[Place]) -> list[query.Query]:
    """Those of every version of the places."""
    queries = []
    for place in places:
        for at, over in itertools.product(_versions(place.at), _versions(place.over)):
            queries.append(query_of(place, at, over))
            # A query does not tell its region, but a level needs the spectrum if it has one, just as a peak does.
            if isinstance(place, t.Measured) and place.band and place.name == "level":
                queries.append(replace(queries[-1], name="peak"))
    return queries


def _is_one_column(place: Place) -> bool:
    """Whether it can be read once and for all, from each token alone."""
    return isinstance(place, t.Measured) and not place.parameters and not any(calls([place]))


class Values:
    """Evaluates terms whose parameters are all bound, on one set of tokens."""

    def __init__(
        self,
        tokens: Tokens,
        recorded: Mapping[t.Term, Reference] | None = None,
        peers: Ints | None = None,
        classifying: bool = False,
    ) -> None:
        """`recorded`, `peers` and `classifying` are as for `References`."""
        self.tokens = tokens
        self._table = Tabled(tokens.corpus, tokens.rows)
        self.references = References(self, Values, recorded or {}, peers, classifying)
        at_hand = max(8, _MEMORY // max(1, len(tokens)))
        self._column = functools.lru_cache(at_hand)(self._read)
        # Each fold, and each step of a fit, asks again for the strengths of the same cues.
        self._risen = functools.lru_cache(min(at_hand // 4, _MOST_RAMPS))(self._rise)
        self._kept: dict[t.Term, Array] = {}  # measures whose spectra are gone
        self.words = functools.cache(self._words)

    def __len__(self) -> int:
        return len(self.tokens)

    def prepare(self, terms: Iterable[t.Term], more: Iterable[query.Query] = ()) -> None:
        """Measure all that any version of the terms needs, and `more`, in one pass over the audio."""
        if not self.tokens.corpus.recordings:
            return
        terms, more = list(terms), list(more)
        # What is to be measured in these tokens, and in the other phones that the speakers' means need.
        places = {self: self._unread(terms)}
        for other, behind in self.references.needs(call.args[0] for call in calls(terms)).items():
            assert isinstance(other, Values)
            places.setdefault(other, []).extend(other._unread(behind))
        places = {values: own for values, own in places.items() if own or values is self}
        wanted = {values.tokens: dict.fromkeys(_queries(own)) for values, own in places.items()}
        wanted[self.tokens] |= dict.fromkeys(more)
        if not any(wanted.values()):
            return
        parts = math.ceil(sum(map(len, wanted)) / _PART)
        if parts < 2 or more or not all(_is_one_column(place) for own in places.values() for place in own):
            self.tokens.prepare_with(wanted)
            return
        # The spectra of so many phones would fill the memory, so only the measures' values are kept of each part.
        columns = {values.tokens: {place: np.empty(len(values)) for place in own} for values, own in places.items()}
        for tokens, at, part in self.tokens.in_parts(wanted, parts):
            Values(part)._fill(columns[tokens], at)
        for values in places:
            values._kept.update(columns[values.tokens].items())

    def _unread(self, terms: Iterable[t.Term]) -> list[Place]:
        found = (part for term in terms for part in lower(term).walk() if isinstance(part, Place))
        return [place for place in dict.fromkeys(found) if place not in self._kept]

    def _fill(self, columns: Mapping[Place, Array], at: Ints) -> None:
        """Put these tokens' values at their positions in longer columns, one spectrum after another."""
        alike = defaultdict(list)
        for place in columns:
            alike[place.segment, place.at, place.over].append(place)
        for places in alike.values():
            for place in places:
                columns[place][at] = self.of(place)
            self.tokens.forget_spectra()
        self._column.cache_clear()

    def of(self, term: t.Term) -> Array:
        with np.errstate(all="ignore"):
            values = self._evaluate(lower(term), None)
        if np.shape(values) != (len(self),):
            return np.broadcast_to(values, len(self))
        values = values.view()
        values.flags.writeable = False  # It may be kept for others.
        return values

    def fires(self, condition: t.Term) -> Mask:
        """Where the condition is known to be true."""
        return np.equal(self.of(condition), TRUE)

    def unknown(self, body: t.Term) -> Mask:
        """Where a cue could not be judged. For a graded cue, that is also where its `where` is unknown."""
        unknown = np.equal(self.of(body), UNKNOWN)
        return unknown | self.unknown(body.where) if isinstance(body, t.Graded) else unknown

    def strength(self, body: t.Term) -> Array:
        """How strongly a cue speaks, from 0 to 1. A cue that is not graded has only those two values."""
        if not isinstance(body, t.Graded):
            return self.fires(body).astype(float)
        known = self.known_strength(body)
        strength = np.where(np.isnan(known), body.unknown, known)
        return strength if body.where == t.ALWAYS else strength * self.fires(body.where)

    def known_strength(self, body: t.Graded) -> Array:
        """A graded cue's strength as if it applied to every token, and NaN where its value is unknown."""
        risen = self._risen(body.value, *body.ends)
        return risen if body.rising else 1 - risen

    def _rise(self, value: t.Term, low_end: t.Term, high_end: t.Term) -> Array:
        low, high = self.of(low_end), self.of(high_end)
        risen: Array = np.clip((self.of(value) - low) / np.maximum(high - low, 1e-12), 0, 1)
        risen.flags.writeable = False
        return risen

    def _words(self, source: WordSource) -> Words:
        return read_words(self.tokens.corpus, source, self.tokens.rows)

    def _evaluate(self, term: t.Term, peaks: query.SpectralPeaks | None) -> Array:
        """After `with`, arrays have a row for each of `peaks`."""
        match term:
            case t.Apply(operator=operator) if operator in _OPERATORS:
                return _OPERATORS[operator](*(self._evaluate(arg, peaks) for arg in term.args))
            case t.Constant():
                return np.asarray(term.value)
            case t.Given():
                return term.values
            case t.PeakField():
                return np.asarray(getattr(peaks, term.name))
            case t.Peaks():
                return self._find_peaks(term)
        return self._kept[term] if self._kept and term in self._kept else self._column(term)

    def _read(self, term: t.Term) -> Array:
        match term:
            case t.Measured() if self._table.holds(term):
                return self._table.values(term)
            case t.Measured() if not self.tokens.corpus.recordings:
                choice = lifted(term)
                return self._table.values(term) if choice is term else self.of(choice)
            case t.Measured():
                band = self._band(term.band) if term.band else None
                return _tidy(_finite(self.tokens.value(query_of(term, term.at, term.over), band)))
            case t.ColumnValue():
                column = self.tokens.corpus.columns[term.name]
                assert isinstance(column, Numbers)
                values, scale = column.values[self.tokens.rows], (term.unit or PLAIN).scale
                return values if scale == 1 else _tidy(values * float(scale))
            case t.Is():
                words = self.words(term.source)
                others = dict.fromkeys(term.undecided, UNKNOWN)
                answers = [TRUE if name in term.names else others.get(name, FALSE) for name in words.names]
                return np.array([*answers, UNKNOWN])[words.codes]
        assert isinstance(term, t.Apply), f"{term} is not bound"
        return self._normalized(term)

    def _normalized(self, term: t.Apply) -> Array:
        self._table.require_whole(term)
        if self._table.holds(term):
            return _tidy(self.references.from_table(term))
        mean, sd = self.references.at_tokens(term.args[0])
        if term.operator == t.SPEAKER_MEAN:
            return _tidy(mean)
        return _tidy(_finite((self.of(term.args[0]) - mean) / (sd if term.operator == "zscore" else 1)))

    def _band(self, region: t.Region) -> query.Band:
        band = ends(region)
        return query.Band(self.of(band.low), self.of(band.high), band.outside)

    def peaks_in(self, term: t.Peaks) -> tuple[query.SpectralPeaks, Mask]:
        """The peaks of the term's segment, and which of them lie in its region."""
        band = self._band(term.band)
        if self.tokens.corpus.recordings:
            peaks = self.tokens.peaks(query_of(term, term.at, term.over), band)
        else:
            peaks = self._table.peaks(term, band)
        inside = (peaks.frequency >= band.low) & (peaks.frequency <= band.high)
        return peaks, ~inside & ~np.isnan(peaks.frequency) if band.outside else inside

    def of_peaks(self, value: t.Term, term: t.Peaks) -> Array:
        """(peaks, tokens): a value that stands after `with`, for the peaks in the term's region."""
        peaks, inside = self.peaks_in(term)
        with np.errstate(all="ignore"):
            return np.where(inside, self._evaluate(lower(value), peaks), np.nan)

    def _find_peaks(self, term: t.Peaks) -> Array:
        peaks, inside = self.peaks_in(term)
        band = self._band(term.band)
        answers = np.where(inside, self._evaluate(term.condition, peaks), FALSE)
        # Of a band that lies wholly above the spectrum's top, nothing is known.
        known = peaks.known & ~np.isnan(band.low) & ~np.isnan(band.high) & (band.outside | (band.low < peaks.top))
        if term.counted:
            return np.where(known & (answers != UNKNOWN).all(axis=0), (answers == TRUE).sum(axis=0), np.nan)
        return np.where(known, answers.max(axis=0, initial=FALSE), UNKNOWN)


def _versions(term: t.Term | None) -> list[t.Term | None]:
    return [term.at(i) for i in range(len(term))] if isinstance(term, t.Parameter) else [term]


def query_of(term: t.Measured | t.Peaks, at: t.Term | None, over: t.Term | None) -> query.Query:
    moment, window = (part.value if isinstance(part, t.Constant) else None for part in (at, over))
    when = query.When(moment, window, term.in_ms and moment != 0)
    return query.Query(term.name if isinstance(term, t.Measured) else "peak", term.segment, when, term.side)
