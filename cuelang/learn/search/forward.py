"""Adding the weak cues that best mend a vote's errors, and dropping those that earn least."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.learn.search.candidates import Candidates, Idea
from cuelang.learn.vote.logistic import PRIOR_RIDGE, VoteData, derivatives, with_priors
from cuelang.runtime.decide import softmax

# The weak cue that would most raise a vote's likelihood, among some hundred thousand.

# What a cue must earn, in nats, for each term that a reader has to follow, and for a context. These are round
# numbers that say how much a plainer cue is preferred.
_TERM, _CONTEXT = 1.0, 4.0
_SHARP_EDGE = 3.0  # and for being a yes or no where it could be graded, as a sharp edge seldom holds on other speech
# How many features of each class pass the rough screening, alone and in a context, and how many of those are then
# tried in every shape. These bound the time.
_SCREENED, _SCREENED_IN_CONTEXT, _SHAPED = 120, 30, 2
_SHAPES_KEPT = 32  # features whose strengths in every shape are kept at hand
_LEAST_TO_OBJECT = 10  # the tokens that a corpus needs in a cue's context, for it to count if it points the other way

SHAPES = 10  # A feature is tried at about so many thresholds.
_TAKEN = -1  # in place of the rough gain of a feature that the vote has already


@dataclass(frozen=True)
class Proposal:
    idea: Idea
    target: int
    sign: int
    gain: float  # in nats, less its charges


class Misfit:
    """What a fitted vote still gets wrong. A cue's gain is that of one Newton step in which all weights move."""

    def __init__(self, data: VoteData, votes: Floats, targets: Ints, weights: Floats) -> None:
        self.data, self.votes, self.targets, self.weights = data, votes, targets, weights
        classes = len(data.allowed)
        self.shares = softmax(data.scores(votes, targets, weights))
        self.features, self.owner = with_priors(votes, targets, classes)
        slope, curvature = derivatives(self.features, self.owner, self.shares, data.labels, data.token_weights)
        ridge = np.r_[data.ridges(votes), np.full(classes, PRIOR_RIDGE)]
        self.inverse = np.linalg.inv(curvature + np.diag(ridge))
        self.step = self.inverse @ (slope + ridge * weights)  # nothing, unless these are only some of the tokens
        self.misses = ((data.labels == np.arange(classes)[:, None]) - self.shares) * data.token_weights
        self.curvatures = self.shares * (1 - self.shares) * data.token_weights
        self._coupling = [self._coupling_of(target) for target in range(classes)]

    def _coupling_of(self, target: int) -> Floats:
        """(tokens, weights): the curvature between a new cue for that class and each weight that the vote has."""
        is_own = (self.owner == target)[:, None]
        token_weights = self.shares[target] * self.data.token_weights
        return np.asarray(self.features * (is_own - self.shares[self.owner]) * token_weights, np.float32).T

    def on(self, tokens: Mask) -> "Misfit":
        return Misfit(self.data.take(tokens), self.votes[:, tokens], self.targets, self.weights)

    def derivatives_for(self, strengths: Floats, target: int) -> tuple[Floats, Floats]:
        """For each row of `strengths`, the slope and the curvature of the likelihood in its weight.

        What the other weights can make up for is taken out of the curvature. A small share always stays, so that a
        copy of a cue that the vote has does not divide by zero.
        """
        shared = (strengths @ self._coupling[target]).astype(float)
        slope = strengths @ self.misses[target].astype(np.float32) + shared @ self.step
        own = np.square(strengths) @ self.curvatures[target].astype(np.float32)
        return slope, np.maximum(own - ((shared @ self.inverse) * shared).sum(axis=1), 1e-4 * own + 1e-9)


class Proposer:
    """Finds cues for the tokens `at` of the candidates."""

    def __init__(self, candidates: Candidates, at: Ints, graded: bool, habit: float) -> None:
        self.candidates, self.at, self.graded, self.habit = candidates, at, graded, habit
        # Where each context holds. Here context 0 is no context, so the candidates' own are counted from 1.
        self.holds = np.array([np.ones(len(at), bool), *(holds[at] for holds in candidates.holds)])
        self._standard = candidates.standard.take(at, axis=1)
        # A feature that was shortlisted and not chosen is mostly shortlisted again at the next step.
        self._shapes = lru_cache(_SHAPES_KEPT)(partial(_shapes_of, candidates, at, graded))
        corpus = candidates.corpus[at]
        self.corpora = [corpus == code for code in np.unique(corpus)] if np.ptp(corpus) else []

    def best(self, misfit: Misfit, taken: Sequence[Proposal]) -> Proposal | None:
        """The best cue that points the same way in every corpus, and is no other shape of one that is `taken`."""
        classes = len(misfit.shares)
        parts = [(tokens, misfit.on(tokens)) for tokens in self.corpora]  # one for each corpus, if there are several
        targets = range(classes) if classes > 2 else [1]  # of two classes, one mirrors the other
        found = [
            proposal
            for target, rough in zip(targets, self._rough_gains(misfit, targets), strict=True)
            for feature, context in self._shortlist(misfit, parts, target, _without(rough, taken, target))
            for proposal in self._shaped(misfit, parts, target, feature, context)
        ]
        return max(found, key=lambda proposal: proposal.gain, default=None)

    def _rough_gains(self, misfit: Misfit, targets: Sequence[int]) -> Floats:
        """(targets, contexts, features): as if the other weights stood still. One product scores them all."""
        misses = misfit.misses[list(targets), None] * self.holds
        curvatures = misfit.curvatures[list(targets), None] * self.holds
        total = curvatures.sum(axis=-1, keepdims=True) + 1
        # What a prior within the context would mend is taken out of the misses.
        centred = misses - curvatures * misses.sum(axis=-1, keepdims=True) / total
        probes = (centred / np.sqrt(2 * total)).astype(np.float32)
        slopes = self._standard @ probes.reshape(-1, len(self.at)).T
        return np.asarray(np.square(slopes.T, order="C").reshape(*probes.shape[:2], -1))

    def _shortlist(
        self, misfit: Misfit, parts: list[tuple[Mask, Misfit]], target: int, rough: Floats
    ) -> Iterator[tuple[int, int]]:
        """The features and contexts (0 for none) that are worth trying in every shape."""
        alone = _highest(rough[0], _SCREENED)
        in_context = _highest(rough[1:].max(axis=0, initial=0), _SCREENED_IN_CONTEXT)
        best_context = rough[1:, in_context].argmax(axis=0) + 1 if len(rough) > 1 else np.zeros_like(in_context)
        features = np.r_[alone, in_context]
        contexts = np.r_[np.zeros(len(alone), int), best_context]
        holds = self.holds[contexts]
        strengths = self._standard[features]
        strengths[len(alone) :] *= holds[len(alone) :]
        charges = _TERM * self.candidates.terms[features] + np.where(contexts > 0, _CONTEXT, 0)
        # A z-score has about ten times the variance of a strength, and so needs ten times its ridge.
        gains, _ = gains_of(misfit, parts, target, strengths, holds, 10 * misfit.data.graded_ridge)
        best_first = np.argsort(charges - gains, kind="stable")
        is_new = rough[contexts[best_first], features[best_first]] != _TAKEN
        for i in best_first[is_new][:_SHAPED]:
            yield int(features[i]), int(contexts[i])

    def _shaped(
        self, misfit: Misfit, parts: list[tuple[Mask, Misfit]], target: int, feature: int, context: int
    ) -> Iterator[Proposal]:
        """The feature with its best ends or threshold."""
        candidates, data = self.candidates, misfit.data
        ideas, graded, strengths = self._shapes(feature, context - 1 if context else None)
        if not ideas:
            return
        ridges = np.where(graded, data.graded_ridge, data.ridge)
        gains, signs = gains_of(misfit, parts, target, strengths, self.holds[[context]], ridges)
        charges = np.full(len(ideas), _TERM * candidates.terms[feature])
        if context:
            charges += _CONTEXT
        else:  # `higher` against a class then says no more than `lower` for it, which reads better.
            gains[graded & (signs < 0)] = -np.inf
        if self.graded:
            charges[~graded] += _SHARP_EDGE
        gains -= charges
        best = int((gains + 1e-3 * signs).argmax())  # Of two that tie, the preference is taken.
        if np.isfinite(gains[best]):
            yield Proposal(ideas[best], target, int(signs[best]), float(gains[best]))


def _shapes_of(
    candidates: Candidates, at: Ints, may_be_graded: bool, feature: int, context: int | None
) -> tuple[list[Idea], Mask, Floats]:
    """Each cue that can be made of a feature, whether it is graded, and its strengths."""
    shapes = [*(candidates.ends(feature) if may_be_graded else ()), *((cut, cut) for cut in candidates.cuts(feature))]
    ideas = [Idea(feature, rising, low, high, context) for low, high in shapes for rising in (True, False)]
    return ideas, np.array([idea.graded for idea in ideas]), candidates.strengths(feature, context, shapes, at)


def _highest(values: Floats, count: int) -> Ints:
    """The positions of so many of the highest values, from the highest down. Of equal ones, the first leads."""
    least = np.sort(values)[-min(count, len(values))]
    some = np.flatnonzero(values >= least)
    return some[np.argsort(-values[some], kind="stable")[:count]]


def _without(rough: Floats, taken: Sequence[Proposal], target: int) -> Floats:
    for idea in (proposal.idea for proposal in taken if proposal.target == target):
        rough[0 if idea.context is None else idea.context + 1, idea.feature] = _TAKEN
    return rough


def gains_of(
    misfit: Misfit, parts: list[tuple[Mask, Misfit]], target: int, strengths: Floats, holds: Mask, ridge: Floats | float
) -> tuple[Floats, Floats]:
    """The gain and the sign of each row. One that a corpus alone would give the other sign gains nothing."""
    slope, curvature = misfit.derivatives_for(strengths, target)
    gains = slope**2 / (2 * (curvature + ridge))
    for tokens, part in parts:
        against = part.derivatives_for(strengths[:, tokens], target)[0] * slope < 0
        gains[against & (holds[:, tokens].sum(axis=1) >= _LEAST_TO_OBJECT)] = -np.inf
    return gains, np.sign(slope)


# Adding the weak cues that best mend a vote's errors, and dropping those that earn least.

Member = Proposal | int  # a new cue, or the position of one of the user's own
_SPARE = 0.2  # The search runs this share past its size, and then drops the weakest. It is a round number.
# Where this many cues have beaten chance, the class is spread over many measures, and fainter cues still help.
_PROVEN = 8
_NEW_IDEA = 2.0  # in nats: a cue that nobody has thought of must beat chance by so much more
# In nats a token. Half of it was enough to keep one French and one English voice from adding to the library cues that
# failed on others. Past a round number of tokens, no more is asked, since a large table may not name its speakers.
_HABIT, _TOKENS_OF_A_VOICE = 0.02, 1000
_LEAST_WORTH = 0.5  # in nats: what a weight fitted to pure noise wins on average


class GrowingVote:
    """A vote that grows and shrinks, and remembers its best set of cues at each size."""

    def __init__(self, data: VoteData, votes: Floats, targets: Ints, needed: Collection[int] = ()) -> None:
        """The `votes` and `targets` are of the user's own cues. Those that are `needed` are dropped last."""
        self.data, self.votes, self.targets, self.needed = data, votes, targets, needed
        self.members: list[Member] = list(range(len(targets)))
        self.weights = data.fit(votes, targets)
        self._best: dict[int, Sequence[Member]] = {}  # by the number of cues
        self._least_loss: dict[int, float] = {}  # of each of those sets

    def at_most(self, size: int) -> Sequence[Member]:
        return self._best[max(known for known in self._best if known <= max(size, 0))]

    def run(self, proposer: Proposer | None, most: int, keeps_own: bool) -> None:
        """Add cues and drop them. Unless it `keeps_own`, the user's cues can be dropped like any other."""
        limit = most + max(2, round(most * _SPARE))
        while len(self.members) >= limit:
            self._remove(self._weakest())
        self._drop_idle(keeps_own)
        for _ in range(2 * limit):
            if not (proposer and self._grow(proposer)):
                break
            self._drop_idle(keeps_own)
            is_full = len(self.members) >= limit
            # An early cue is often a compromise between two that come later.
            if not self._shrink(keeps_own or not is_full) and is_full:
                break
        while self.members:  # Taking the vote apart gives a good set of every smaller size.
            self._remove(self._weakest())
            self._drop_idle(keeps_own)

    def _grow(self, proposer: Proposer) -> bool:
        """Add the best new cue, if it beats chance."""
        taken = [member for member in self.members if isinstance(member, Proposal)]
        found = proposer.best(Misfit(self.data, self.votes, self.targets, self.weights.values), taken)
        if not found or found.gain < _needed(proposer, len(taken) + 1):
            return False
        start = np.insert(self.weights.values, len(self.members), 0)
        self.members, self.targets = [*self.members, found], np.append(self.targets, found.target)
        self.votes = np.vstack([self.votes, found.sign * proposer.candidates.strength(found.idea, proposer.at)])
        self.weights = self.data.fit(self.votes, self.targets, start)
        return True

    def _shrink(self, keeps_own: bool) -> bool:
        """Drop the weakest cue, if that leaves a clearly better set than any of its size so far."""
        if len(self.members) < 2 or not self._may_go(weakest := self._weakest(), keeps_own):
            return False
        before = self.members, self.votes, self.targets, self.weights
        self._remove(weakest)
        if self.weights.loss < self._least_loss.get(len(self.members), math.inf) - _LEAST_WORTH:
            self._drop_idle(keeps_own)
            return True
        self.members, self.votes, self.targets, self.weights = before
        return False

    def _may_go(self, i: int, keeps_own: bool) -> bool:
        member = self.members[i]
        return isinstance(member, Proposal) or not (keeps_own or member in self.needed)

    def _weakest(self) -> int:
        return int(np.where([member in self.needed for member in self.members], np.inf, self.weights.worth).argmin())

    def _worthless(self) -> list[int]:
        return [i for i, worth in enumerate(self.weights.worth) if worth < _LEAST_WORTH]

    def _drop_idle(self, keeps_own: bool) -> None:
        """Drop the cues that earn nothing, and then remember the set if it is the best of its size."""
        while idle := [i for i in self._worthless() if self._may_go(i, keeps_own)]:
            self._remove(min(idle, key=self.weights.worth.__getitem__))
        size = len(self.members)
        if self.weights.loss < self._least_loss.get(size, math.inf):
            self._best[size], self._least_loss[size] = tuple(self.members), self.weights.loss

    def _remove(self, i: int) -> None:
        self.members = [*self.members[:i], *self.members[i + 1 :]]
        self.targets, self.votes = np.delete(self.targets, i), np.delete(self.votes, i, axis=0)
        self.weights = self.data.fit(self.votes, self.targets, np.delete(self.weights.values, i))


def chance(versions: float) -> float:
    """The nats that the best of so many versions would gain from noise, once in some twenty searches."""
    return math.log(max(versions, 1))


def habit(speakers: Ints, data: VoteData, loss: float) -> float:
    """The nats that a cue may gain from what these speakers happen to do, and others do not.

    Noise gains the same on any number of tokens, but one voice's habit gains more with each token of that voice.
    Among many speakers, habits cancel. Tokens whose speaker is unknown may all be of one.

    `loss` is that of the user's own cues. The more they explain, the more of what is left is habit. With no cues
    to protect, even those of one voice help on other voices.
    """
    sizes = np.bincount(speakers + 1, data.token_weights)
    of_one_voice = float(sizes @ np.minimum(sizes, _TOKENS_OF_A_VOICE)) / max(float(sizes.sum()), 1)
    without_cues = data.fit(np.zeros((0, len(speakers))), np.zeros(0, int)).loss
    return _HABIT * of_one_voice * max(1 - loss / max(without_cues, 1), 0)


def _needed(proposer: Proposer, rank: int) -> float:
    """What the new cue of that rank must gain. As for false discoveries, it falls with the rank."""
    versions = SHAPES * len(proposer.candidates.features)
    return (chance(versions / rank) + _NEW_IDEA) * min(1, _PROVEN / rank) ** 2 + proposer.habit
