"""The catalogue's values for the tokens that the search looks at, and the cues that can be made of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler.rules import Cue, RuleSet, equalizing_weights
from cuelang.compiler.terms import ALWAYS, Graded
from cuelang.compiler.words import SPEAKER
from cuelang.corpus.columns import Words
from cuelang.language.edits import write_number
from cuelang.language.syntax import Polarity, Strength
from cuelang.learn.contexts import corpus_of
from cuelang.learn.menus import round_cuts
from cuelang.learn.search.catalogue import Catalogue, Feature
from cuelang.learn.vote.ramps import round_ends, with_ends
from cuelang.runtime.selection import Sample
from cuelang.runtime.values import Values

# Round numbers. The first three bound the search's time and memory; the cues that it finds are then tuned on all.
MOST_TOKENS, _MOST_SPEAKERS = 8000, 300
_INTERVALS = 12  # into which a feature's thresholds cut it
_LEAST_KNOWN = 0.25  # of the tokens, for a feature to take part
_LEAST_IN_CONTEXT = 0.05  # of the tokens must be in a context, and as many outside it


@dataclass(frozen=True)
class Idea:
    """One feature that is high or low, perhaps only in one context. If its ends are equal, it is a yes or no."""

    feature: int
    rising: bool
    low: float  # in base units
    high: float
    context: int | None = None

    @property
    def graded(self) -> bool:
        return self.low < self.high


class Candidates:
    """Arrays have an entry for each of `rows`. The classes are read only to leave out what copies them."""

    def __init__(self, rules: RuleSet, sample: Sample) -> None:
        """It starts without any feature."""
        self.rows, values, at = _looked_at(sample)
        self.catalogue = Catalogue(rules, values, at, sample.target.take(self.rows))
        self.corpus = np.unique(corpus_of(sample).codes[self.rows], return_inverse=True)[1]
        self.speaker = values.words(SPEAKER).codes[at]
        self.features: list[Feature] = []
        self._values: list[Floats] = []
        answers = [(context, values.fires(context.term)[at]) for context in self.catalogue.contexts()]
        usable = [
            (context, holds) for context, holds in answers if _LEAST_IN_CONTEXT < holds.mean() < 1 - _LEAST_IN_CONTEXT
        ]
        self.contexts = [context for context, _ in usable]
        self.holds: list[Mask] = [holds for _, holds in usable]
        self.vowel_classes = [values.fires(term)[at] for term in self.catalogue.vowel_classes()]
        self.cuts, self.ends = cache(self._cuts), cache(self._ends)
        self.cue = cache(self._cue)

    @classmethod
    def of_whole_catalogue(cls, rules: RuleSet, sample: Sample) -> "Candidates":
        candidates = cls(rules, sample)
        catalogue = candidates.catalogue
        for feature in catalogue.features():
            candidates.add(feature, catalogue.values.of(feature.term)[catalogue.rows])
        del catalogue.values  # its spectra take more memory than all else
        return candidates

    def add(self, feature: Feature, x: Floats) -> int | None:
        """Give a feature with these values its number, unless it is mostly unknown or always the same."""
        if np.isfinite(x).mean() <= _LEAST_KNOWN or np.nanmin(x) == np.nanmax(x):
            return None
        self.features.append(feature)
        self._values.append(x.astype(np.float32))
        return len(self.features) - 1

    def values_of(self, feature: int) -> Floats:
        return self._values[feature]

    @cached_property
    def terms(self) -> Ints:
        """How many things a reader must follow in each feature."""
        return np.array([feature.terms for feature in self.features])

    @cached_property
    def standard(self) -> Floats:
        """(features, tokens): each feature, standardized."""
        standard = np.empty((len(self.features), len(self.rows)), np.float32)
        for row, x in zip(standard, self._values, strict=True):
            row[:] = standardized(x)
        return standard

    @contextmanager
    def searched(self) -> Iterator[Floats]:
        """Hold `standard` only for a while. It is large, and is made before the threads that share it start."""
        yield self.standard
        del self.standard

    def _cuts(self, feature: int) -> list[float]:
        """Round thresholds, in base units."""
        unit = self.features[feature].unit
        scaled = self._values[feature].astype(float) / float(unit.scale)
        return [unit.to_base(cut) for cut in round_cuts(scaled, _INTERVALS)]

    def _ends(self, feature: int) -> list[tuple[float, float]]:
        """The pairs of round ends that a graded cue may have."""
        if self.features[feature].is_condition:
            return []
        ends, allowed = round_ends(self._values[feature].astype(float))
        return [(float(ends[low]), float(ends[high])) for low, high in np.argwhere(allowed)]

    def strength(self, idea: Idea, at: Ints) -> Floats:
        """As the cue would have it, from 0 to 1."""
        both = self.strengths(idea.feature, idea.context, [(idea.low, idea.high)], at)
        return np.asarray(both[0 if idea.rising else 1])

    def strengths(self, feature: int, context: int | None, shapes: Sequence[tuple[float, float]], at: Ints) -> Floats:
        """Two rows for each pair of ends: the rising cue, then the falling one."""
        x = self._values[feature].take(at)
        applies = np.ones(len(at), bool) if context is None else self.holds[context].take(at)
        found = np.empty((len(shapes), 2, len(at)), np.float32)
        low, high = np.array(shapes, np.float32).reshape(-1, 2, 1).transpose(1, 0, 2)
        graded = (low < high)[:, 0]
        found[~graded, 0], found[~graded, 1] = x >= low[~graded], x < low[~graded]
        if graded.any():
            rising = np.clip((x - low[graded]) / (high - low)[graded], 0, 1)
            known = np.flatnonzero(applies & ~np.isnan(x))
            usual = rising.take(known, 1).mean(1, keepdims=True) if len(known) else 0.5
            rising[:, np.isnan(x)] = usual
            found[graded, 0], found[graded, 1] = rising, 1 - rising
        if context is not None:
            found *= applies.astype(np.float32)
        return found.reshape(-1, len(at))

    def _cue(self, ideas: tuple[Idea, ...], strength: Strength, sign: int, target: str) -> Cue:
        """One graded idea, or the conjunction of some that are not, as a cue with its source text."""
        first = ideas[0]
        polarity = Polarity.PREFERENCE if sign > 0 else Polarity.EXCLUSION
        context = None if first.context is None else self.contexts[first.context]
        features = [self.features[idea.feature] for idea in ideas]
        name = ", ".join(dict.fromkeys(map(self._name, ideas))) + (f" {context.name}" if context else "")
        name = name.replace('"', "'")
        if not first.graded:
            text = " and ".join([*([context.text] if context else []), *map(self.comparison, ideas)])
            return Cue(name, strength, polarity, target, self.catalogue.compile(text), text=text)
        text = f"{'higher' if first.rising else 'lower'} {features[0].text}"
        value, where = self.catalogue.compile(features[0].text), context.term if context else ALWAYS
        body = with_ends(Graded(first.rising, value, None, None, where), (first.low, first.high))
        return Cue(name, strength, polarity, target, body, text=text + (f" where {context.text}" if context else ""))

    def _name(self, idea: Idea) -> str:
        feature = self.features[idea.feature]
        return feature.high if idea.rising else feature.low

    def comparison(self, idea: Idea) -> str:
        """An idea that is a yes or no, as source."""
        feature = self.features[idea.feature]
        if feature.is_condition:
            return feature.text if idea.rising else f"(always unless {feature.text})"
        # Where values fall on the threshold, as whole numbers do, those belong above.
        sign = "<"
        if idea.rising:
            sign = ">=" if (self._values[idea.feature] == np.float32(idea.low)).any() else ">"
        number = round(idea.low / float(feature.unit.scale), 9)
        return f"{feature.text} {sign} {write_number(number, feature.unit.name)}"


def corpus_weights(sample: Sample) -> Floats | None:
    """What each token counts as, so that each corpus counts as much in all. None for one corpus."""
    codes = corpus_of(sample).codes + 1
    sizes = np.bincount(codes[sample.rows], minlength=codes.max() + 1)
    return equalizing_weights(sizes)[codes] if np.count_nonzero(sizes) > 1 else None


def _looked_at(sample: Sample) -> tuple[Ints, Values, Ints]:
    """The sample's rows to search on, values that hold them, and their positions there."""
    rows, tokens = sample.rows, sample.values.tokens
    if len(rows) <= MOST_TOKENS:
        return rows, sample.values, rows
    random, corpus, weights = np.random.default_rng(0), tokens.corpus, corpus_weights(sample)
    weights = np.ones(len(tokens)) if weights is None else weights

    def draw(chances: Floats, most: int) -> Ints:
        size = min(most, int(np.count_nonzero(chances)))
        return np.sort(random.choice(len(chances), size, replace=False, p=chances / chances.sum()))

    # `relative` measures the vowels of every speaker, so the other speakers are left out whole.
    speaker = corpus.speaker.codes + 1
    spoken = np.bincount(speaker[tokens.rows[rows]], weights[rows]).astype(float)
    is_drawn = np.isin(speaker, draw(spoken, _MOST_SPEAKERS))
    rows = rows[draw(weights[rows] * is_drawn[tokens.rows[rows]], MOST_TOKENS)]
    part = replace(corpus, skipped=Words(np.where(is_drawn & corpus.usable, -1, 0), ("not searched",)))
    values = Values(tokens.others(part, tokens.rows[rows]), classifying=True)
    return rows, values, np.arange(len(rows))


def standardized(x: Floats) -> Floats:
    """Held between its 5th and 95th percentiles, with mean 0 and SD 1. An unknown value is 0."""
    unknown = np.isnan(x)
    known = np.sort(x[~unknown])
    low, high = known[len(known) // 20], known[-1 - len(known) // 20]
    x = np.clip(x, low, high) if low < high else x
    centred = np.where(unknown, 0, x - x[~unknown].mean())
    return np.asarray(centred / (centred.std() + 1e-30))
