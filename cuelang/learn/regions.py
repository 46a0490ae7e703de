"""`dialect clustered`: the values of a column merged bottom-up, so that each merger becomes a question.

Each value, or region, is a Gaussian mixture. The Gaussians are shared and the weights are its own, for each class of
token apart, so that what was said cannot pass for how it was said. The entropy distance between two regions is how
much the entropy of those weights rises, over all their tokens, when the two share them. A speaker's tokens
are alike, so each counts for less the more there are, and no talkative speaker stands for a region.

What is compared is a cluster study's measures, or the numbers that a classify study reads; failing
those, each token's mean cepstra. They are z-scored within each phone or class. The dendrogram
always merges to one root, even if nothing differs, and tends to merge small groups first.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuelang.acoustics.cepstra import CEPSTRA
from cuelang.arrays import Floats, Ints
from cuelang.compiler.rules import Clustering, RuleSet, Topic
from cuelang.compiler.terms import ColumnValue, Measured
from cuelang.compiler.words import PHONE, SPEAKER, WordKind, folded, is_writable
from cuelang.errors import mistake
from cuelang.language import syntax
from cuelang.language.syntax import stated
from cuelang.learn.cluster.gaussians import Gaussian
from cuelang.learn.menus import TopicMenu, WordMenu
from cuelang.learn.statistics import xlogx
from cuelang.runtime.decide import softmax
from cuelang.runtime.selection import Sample

MOST_VALUES = 200  # of a column; the work grows with their square, and nobody could read a larger dendrogram
# The mixture only has to cut the tokens into regions of their space, so these are round numbers.
_COMPONENTS, _PASSES, _FITTED_ON = 12, 15, 5000
_LEAST_VARIANCE = 0.05  # of a component, in z-scores, so that none shrinks onto a few equal values
_ALIKE = 0.1  # the correlation taken to hold among one speaker's tokens of a class


@dataclass(frozen=True)
class ValueGroup:
    """One value of the column, or two regions merged."""

    name: str  # the value, or the name of the let that asks for the merger; none at the top
    values: tuple[str, ...]
    tokens: int
    distance: float = 0.0  # in nats, between its parts
    parts: tuple["ValueGroup", ...] = ()

    def mergers(self) -> Iterator["ValueGroup"]:
        """Each before the larger ones that hold it."""
        for part in self.parts:
            yield from part.mergers()
        if self.parts:
            yield self

    def groups(self) -> list["ValueGroup"]:
        """The mergers that are questions, in the order of their numbers."""
        return sorted((merger for merger in self.mergers() if merger.name), key=lambda m: (len(m.name), m.name))


class Regions:
    """The clustered topics of one study, on any choice of training tokens."""

    def __init__(self, rules: RuleSet, sample: Sample) -> None:
        self.rules, self.sample = rules, sample
        self.topics = {topic.text: topic for topic in (*rules.asks, *rules.varies) if topic.clustered}
        self._latest: tuple[Ints, dict[str, ValueGroup]] | None = None

    def dendrograms(self, rows: Ints) -> dict[str, ValueGroup]:
        """By the topic's text."""
        if not self.topics:
            return {}
        latest = self._latest  # read once, as the folds of a search run in threads
        if latest is not None and latest[0] is rows:
            return latest[1]
        strata = np.unique(self._strata[rows], return_inverse=True)[1]
        weights = _posteriors(self._points[rows], strata)
        lets, replaced = stated(self.rules.files, syntax.Let), written_groups(self.rules)
        taken = {node.name.text.lower() for node in lets if node not in replaced}
        found = {text: self._merge(topic, rows, strata, weights, taken) for text, topic in self.topics.items()}
        self._latest = rows, found
        return found

    def extend(self, topics: Sequence[Topic], menus: Sequence[TopicMenu], rows: Ints) -> list[TopicMenu]:
        """The topics' menus, with the groups that `rows` show."""
        extended = list(menus)
        for i, topic in enumerate(topics):
            if topic.clustered:
                found = self.dendrograms(rows)[topic.text].groups()
                groups = [(group.name, self._matched(topic, group.values)) for group in found]
                extended[i] = WordMenu(topic, self.sample.values, self.rules.classes, groups)
        return extended

    def _matched(self, topic: Topic, values: Sequence[str]) -> frozenset[str]:
        """What the written question will be true of: `is t` holds for tʰ too, and `is the` for The."""
        assert topic.source
        names = self.sample.values.words(topic.source).names
        if topic.source.kind == WordKind.PHONE:
            return frozenset(name for name in names if any(self.rules.classes.holds(name, value) for value in values))
        spell = folded if topic.source.kind == WordKind.WORD else str
        wanted = set(map(spell, values))
        return frozenset(name for name in names if spell(name) in wanted)

    @cached_property
    def _strata(self) -> Ints:
        """The class of each token, or its phone in a cluster study. Tokens are compared only within these."""
        sample = self.sample
        if not isinstance(self.rules.study, Clustering):
            return sample.target.codes
        phones = sample.values.words(PHONE).codes
        if any(topic.source == PHONE for topic in self.topics.values()):  # Then the phones are what is compared.
            return np.zeros_like(phones)
        return phones

    @cached_property
    def _points(self) -> Floats:
        """The numbers that the study models or its cues read; failing those, each token's mean cepstra."""
        study, values = self.rules.study, self.sample.values
        if isinstance(study, Clustering):
            terms = [topic.term for topic in study.measures if topic.term]
        else:
            read = [*(cue.condition for cue in self.rules.cues), *(t.term for t in self.rules.asks if t.term)]
            parts = (part for term in read for part in term.walk() if isinstance(part, Measured | ColumnValue))
            terms = list(dict.fromkeys(part for part in parts if not part.parameters))
        if terms:
            return np.column_stack([values.of(term) for term in terms])
        if not values.tokens.corpus.recordings:
            span = next(iter(self.topics.values())).span
            raise mistake(
                span,
                "its values are grouped by how alike their measurements are, but there is no number to compare",
                "ask about a column of numbers as well",
            )
        from cuelang.measures.cepstra import state_frames

        states = study.states if isinstance(study, Clustering) else None
        return np.asarray(state_frames(values.tokens, states or 1)[..., :CEPSTRA].mean(axis=(1, 2), dtype=float))

    def _merge(self, topic: Topic, rows: Ints, strata: Ints, weights: Floats, taken: set[str]) -> ValueGroup:
        assert topic.source
        words = self.sample.values.words(topic.source).take(rows)
        sizes = {name: size for name, size in words.counts().items() if is_writable(name)}
        if len(sizes) > MOST_VALUES:
            message = f"{topic.text} has {len(sizes):,} values; the limit for 'clustered' is {MOST_VALUES}"
            raise mistake(topic.span, message)
        regions = [ValueGroup(name, (name,), sizes[name]) for name in sorted(sizes)]
        counts = np.zeros((len(regions), strata.max() + 1, weights.shape[1]))
        speakers = self.sample.values.words(SPEAKER).codes[rows]
        for table, region in zip(counts, regions, strict=True):
            inside = words.among(region.values)
            worth = _worth(speakers[inside], strata[inside])
            np.add.at(table, strata[inside], weights[inside] * worth[:, None])
        numbered = (f"{_stem(topic)}{i}" for i in itertools.count(1))
        top = _agglomerate(regions, counts, (name for name in numbered if name not in taken))
        taken.update(group.name for group in top.groups())
        return top


def _worth(speakers: Ints, strata: Ints) -> Floats:
    """How much of an independent token each one is."""
    _, cell, sizes = np.unique(speakers * (strata.max() + 1) + strata, return_inverse=True, return_counts=True)
    return np.where(speakers < 0, 1, 1 / (1 + _ALIKE * (sizes[cell] - 1)))


def _agglomerate(regions: list[ValueGroup], counts: Floats, names: Iterator[str]) -> ValueGroup:
    """Merge the two nearest regions until one is left. `counts` is (regions, strata, components)."""

    def entropy(tables: Floats) -> Floats:
        return np.asarray(xlogx(tables.sum(axis=-1)).sum(axis=-1) - xlogx(tables).sum(axis=(-1, -2)))

    def distances(i: int) -> Floats:
        return np.asarray(entropy(counts[i] + counts) - entropies[i] - entropies).round(6)

    entropies, is_left = entropy(counts), np.ones(len(regions), bool)
    distance = np.array([distances(i) for i in range(len(regions))])
    top = regions[0] if regions else ValueGroup("", (), 0)
    while is_left.sum() > 1:
        pairs = np.where(np.triu(np.outer(is_left, is_left), 1), distance, np.inf)
        i, j = divmod(int(pairs.argmin()), len(regions))
        one, other = regions[i], regions[j]
        is_left[j] = False
        name = next(names) if is_left.sum() > 1 else ""
        values = tuple(sorted(one.values + other.values))
        top = regions[i] = ValueGroup(name, values, one.tokens + other.tokens, float(distance[i, j]), (one, other))
        counts[i] += counts[j]
        entropies[i] = entropy(counts[i])
        distance[i] = distance[:, i] = distances(i)
    return top


def _posteriors(points: Floats, strata: Ints) -> Floats:
    """(tokens, components) of one mixture, fitted by EM to the tokens' z-scores within their class.

    Unlike the mixtures of cepstra in `learn.cluster`, it leaves out each value that is unknown.
    """
    scores = np.empty(points.shape)
    for stratum in range(strata.max() + 1):
        inside = strata == stratum
        own = Gaussian.of(points[inside])
        scores[inside] = (points[inside] - own.mean) / np.sqrt(own.variance)
    known, scaled = ~np.isnan(scores), np.nan_to_num(scores)
    # A log density is a weighted sum of these, and the M step needs only their sums.
    powers = np.hstack([known, scaled, scaled**2]).T
    fitted = np.random.default_rng(0).permutation(len(points))[:_FITTED_ON]
    fitted_powers = powers[:, fitted]
    mean = scaled[fitted[:_COMPONENTS]]
    variance, share = np.ones_like(mean), np.ones(len(mean))

    def expect(powers: Floats) -> Floats:
        factors = np.hstack([np.log(variance) + mean**2 / variance, -2 * mean / variance, 1 / variance])
        return softmax(np.log(share)[:, None] - factors @ powers / 2)

    for _ in range(_PASSES):
        posterior = expect(fitted_powers)
        count, total, squares = np.split(posterior @ fitted_powers.T, 3, axis=1)
        # Each component counts one more token, of mean 0 and variance 1, so that none is left empty.
        share, mean = posterior.sum(axis=1) + 1, total / (count + 1)
        variance = np.maximum((squares + 1) / (count + 1) - mean**2, _LEAST_VARIANCE)
    return np.asarray(expect(powers).T * known.any(axis=1, keepdims=True))


def _stem(topic: Topic) -> str:
    """How the names of the topic's groups begin, such as `dialect_group_`."""
    return re.sub(r"^(?=\d)", "_", "_".join([*re.findall(r"\w+", topic.text.lower()), "group_"]))


def written_groups(rules: RuleSet) -> list[syntax.Let]:
    """The groups that an earlier run wrote and only its trees use, which this run replaces."""
    stems = tuple(_stem(topic) for topic in (*rules.asks, *rules.varies) if topic.clustered)
    if not stems:
        return []
    kept = " ".join(n.span.text for n in stated(rules.files, syntax.Statement) if not isinstance(n, syntax.Decide))
    mentions = Counter(re.findall(r"\w+_group_\d+|group_\d+", kept.lower()))
    lets = ((node.name.text.lower(), node) for node in stated(rules.files, syntax.Let))
    return [node for name, node in lets if name.startswith(stems) and mentions[name] == 1]
