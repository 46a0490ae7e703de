"""`relative` and `zscore`: a value against what is usual for its speaker, whatever else the study selects.

A vowel's measure stands against the same measure of all the speaker's vowels, as in Lobanov's method. A consonant's
cannot stand against the speaker's consonants, whose mean moves with the mix of classes. Its reference is the mean
of all speakers, moved by as much as the speaker's vowels differ from all speakers' vowels, times a slope.
A table has no other vowels to measure, so a column stands against the speaker's own rows, phone by phone.
`nearey` takes from here the speaker's mean of each formant's logarithm.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from cuelang.arrays import Floats, Ints, evenly
from cuelang.compiler import terms as t
from cuelang.compiler.lowering import lower
from cuelang.compiler.names import column_name
from cuelang.compiler.rules import Reference
from cuelang.compiler.words import is_writable
from cuelang.corpus import ipa
from cuelang.corpus.columns import Words, column_key
from cuelang.corpus.model import Corpus
from cuelang.measures.batch import Manner, manners
from cuelang.measures.tokens import Tokens
from cuelang.runtime.places import (
    follows_the_voice,
    is_of_one_vowel,
    measured_in_vowels,
    on_own_phone,
    reads_audio,
    vowel_columns,
)
from cuelang.runtime.pools import ENOUGH, Norms, Pool, anchor, family, rounded, spread
from cuelang.runtime.tabled import Tabled
from cuelang.units import HZ, MS

# These bound how much more has to be measured. The mean of 40 values is sure to a sixth of their standard deviation.
_MOST_VOWELS = 40  # of each speaker, for a consonant's reference
_MOST_CONSONANTS = 2000  # of a corpus, for the mean and the slope
# A slope fitted to a few speakers is unreliable. For levels and frequencies it is drawn towards
# the slope that large corpora have, which counts as this many more speakers.
_USUAL_SLOPE, _USUAL_SLOPE_SPEAKERS = 0.75, 3
_AT_ONCE = 20_000  # tokens that are left out of their own means in one step, which bounds the memory


class Evaluator(Protocol):
    tokens: Tokens

    def of(self, term: t.Term) -> Floats: ...


class Against(StrEnum):
    """What a value is set against."""

    VOWELS = "the speaker's vowels"
    ROWS = "the speaker's rows"
    PREDICTION = "all speakers, moved as the speaker's vowels predict"
    EVERYONE = "all speakers"


@dataclass(frozen=True)
class Normalization:
    """What `relative` and `zscore` do to one value."""

    anchor: t.Term  # the value whose mean is taken, such as F1 for `F1 at 10%`
    against: Against
    reference: Reference  # if it lists phones, each of them weighs alike
    is_recorded: bool  # whether the rules give the reference; if not, it is from the corpus at hand


class References:
    """The speakers' references for one set of tokens. Those that are not `recorded` are fitted to the corpus."""

    def __init__(
        self,
        own: Evaluator,
        evaluator: Callable[[Tokens], Evaluator],
        recorded: Mapping[t.Term, Reference],
        peers: Ints | None = None,
        classifying: bool = False,
    ) -> None:
        """`peers` are the rows that give a consonant's mean, if not all those of the tokens' manners.

        If `classifying`, a token's label may be the answer that is sought.
        """
        self._own, self._evaluator, self._recorded = own, evaluator, recorded
        self._given_peers, self._classifying = peers, classifying
        self._table = Tabled(own.tokens.corpus, own.tokens.rows)
        self._found: dict[t.Term, Reference] = {}  # by the lowered anchor
        self._is_of_one_vowel = cache(is_of_one_vowel)  # a search asks this of each value many times
        self._evaluators: dict[bytes, Evaluator] = {}

    @property
    def _corpus(self) -> Corpus:
        return self._own.tokens.corpus

    def needs(self, operands: Iterable[t.Term]) -> dict[Evaluator, list[t.Term]]:
        """The phones behind these values' references, and what is to be measured of them."""
        wanted: dict[Evaluator, list[t.Term]] = {}
        for term in (lower(self._anchor(operand)) for operand in operands):
            if not self._is_predicted(term):
                wanted.setdefault(self._compared_phones(term), []).append(on_own_phone(term))
                continue
            if term not in self._recorded and term not in self._found:
                wanted.setdefault(self._some_peers, []).append(term)
            wanted.setdefault(self._some_vowels, []).append(measured_in_vowels(term))
        return wanted

    def of(self, operand: t.Term) -> Normalization:
        """Its reference is what tuned rules must record to give the same values on any corpus."""
        written = self._anchor(operand)
        term = lower(written)
        if term not in self._found:
            self._found[term] = self._recorded.get(term) or self._table.reference(term) or self._fit(term)
        reference = self._found[term]
        if reference.slope is None:
            # A table from `measure --cues` gives the reference that it had from the recordings' vowels.
            lists_vowels = any("vowel" in ipa.features(phone) for phone, _ in reference.phones[:1])
            is_from_audio = lists_vowels and self._table.reference(term) is not None
            against = Against.VOWELS if is_from_audio or self._is_of_vowels(term) else Against.ROWS
        elif reference.slope and reference.vowel_sd and (self._can_measure(term) or self._table.reference(term)):
            against = Against.PREDICTION
        else:
            against = Against.EVERYONE
        return Normalization(written, against, reference, term in self._recorded)

    def at_tokens(self, operand: t.Term) -> tuple[Floats, Floats]:
        """The mean and the standard deviation for each token's speaker."""
        found = self.of(operand)
        usual, term = found.reference, lower(found.anchor)
        speaker = self._speaker[self._own.tokens.rows]
        if usual.slope is None:
            return self._own_norms(found)
        if not (found.against is Against.PREDICTION and self._can_measure(term)):
            return np.full(len(speaker), usual.mean), np.full(len(speaker), usual.sd)
        in_vowels = Reference(usual.vowel_mean, usual.vowel_sd, phones=usual.phones)
        vowels = Norms(in_vowels, self._pool(self._some_vowels, measured_in_vowels(term)).tally(in_vowels))
        wider = vowels.sds() / usual.vowel_sd - 1  # by what share her vowels spread more than most people's
        shift = usual.slope * vowels.departures()
        return usual.mean + shift[speaker], usual.sd * (1 + usual.slope * wider[speaker])

    def own_values(self, call: t.Apply, tokens: Ints) -> Floats | None:
        """For each speaker of some tokens, how many values give the speaker's own mean. None if a table gave it."""
        if self._table.holds(call):
            return None
        found = self.of(call.args[0])
        term = lower(found.anchor)
        sizes = self._pool(self._compared_phones(term), on_own_phone(term)).tally(found.reference).trimmed().sizes
        return sizes[np.unique(self._speaker[self._own.tokens.rows[tokens]])]

    def table_differs(self, operand: t.Term) -> bool:
        """Whether a table's values for the operand have another anchor or method than the recorded reference."""
        found, own = self.of(operand), self._table.reference(operand)
        used = own or self._table.reference(anchor(operand, self._corpus.columns))
        if used is None or not found.is_recorded:
            return False
        return self._table.reference(found.anchor) != used or (used.slope is None) != (found.reference.slope is None)

    @property
    def speaker_of_tokens(self) -> Words:
        return self._corpus.speaker.take(self._own.tokens.rows)

    @property
    def speaker_of_peers(self) -> Words:
        """For all the rows that a column's means are taken from."""
        return self._corpus.speaker.take(self._peers.tokens.rows)

    def reads_own_rows(self, call: t.Apply) -> bool:
        """Whether the call's means are taken from what a table says of the tokens themselves, and their like."""
        if self._corpus.recordings or self._table.holds(call):
            return False
        found = self.of(call.args[0])
        return found.reference.slope is None and self._side_of_vowel(lower(found.anchor)) is None

    @property
    def phone_of_tokens(self) -> Words:
        """As the references list them."""
        return self._labels.take(self._own.tokens.rows)

    def from_table(self, call: t.Apply) -> Floats:
        """A table's own column for the call. A consonant's is moved from that corpus's mean to the recorded one."""
        values, found = self._table.values(call), self.of(call.args[0])
        wanted, used = found.reference, self._table.reference(found.anchor)
        if used is None or used == wanted or used.slope is None or wanted.slope is None:
            return values
        moved = used.mean - wanted.mean
        if used.slope:
            moved -= wanted.slope * (used.vowel_mean - wanted.vowel_mean)
        if call.operator == "zscore":
            return (values * used.sd + moved) / wanted.sd
        return values + moved

    def _own_norms(self, found: Normalization) -> tuple[Floats, Floats]:
        """For each token, from the speaker's own phones."""
        rows, usual, term = self._own.tokens.rows, found.reference, lower(found.anchor)
        pool = self._pool(self._compared_phones(term), on_own_phone(term))
        proportional = term.unit is not None and term.unit.dimension in (HZ.dimension, MS.dimension)
        tally = pool.tally(usual)
        norms, speaker = Norms(usual, tally, proportional), self._speaker[rows]
        means, sds = norms.means()[speaker], norms.sds()[speaker]
        if not (self._classifying and usual.phones):
            return means, sds
        # A token that is in its own mean is drawn towards what is usual for its label, which may be the answer.
        # So it is left out, unless it is one of enough vowels, which share one mean as in Lobanov's method.
        _, tokens, places = np.intersect1d(rows, pool.rows, assume_unique=True, return_indices=True)
        if found.against is Against.VOWELS:
            few = tally.sizes[speaker[tokens]] < ENOUGH
            tokens, places = tokens[few], places[few]
        columns = pool.columns(usual)
        for first in range(0, len(tokens), _AT_ONCE):
            these, at = tokens[first : first + _AT_ONCE], places[first : first + _AT_ONCE]
            others = tally.take(speaker[these]).without(columns[at], pool.values[at] - usual.mean)
            norms = Norms(usual, others, proportional)
            means[these], sds[these] = norms.means(), norms.sds()
        return means, sds

    def _anchor(self, operand: t.Term) -> t.Term:
        """The value whose mean is taken. Rules and tables that give the operand a mean of its own keep that."""
        if lower(operand) in self._recorded:
            return operand
        moved = anchor(operand, self._corpus.columns)
        if self._recorded and not operand.parameters:
            by_name, by_family = self._recorded_names
            if recorded := by_name.get(column_key(column_name(operand))) or by_family.get(family(operand)):
                return moved if lower(moved) == recorded else recorded
        if self._corpus.recordings:
            return operand if self._is_predicted(lower(moved)) else moved
        if self._table.reference(operand):
            return operand
        is_held = all(self._table.holds(part) for part in moved.walk() if isinstance(part, t.Measured))
        return moved if is_held or self._table.reference(moved) else operand

    @cached_property
    def _recorded_names(self) -> tuple[dict[str, t.Term], dict[str, t.Term]]:
        """The recorded values by name, which a measure shares with its column in a table, and by family."""
        by_name = {column_key(column_name(term)): term for term in self._recorded}
        return by_name, {family(term): term for term, found in self._recorded.items() if found.slope is None}

    def _fit(self, term: t.Term) -> Reference:
        """The reference of a value, from this corpus."""
        if not self._is_predicted(term):
            return self._pool(self._compared_phones(term), on_own_phone(term)).usual()
        peers, vowels = self._pool(self._some_peers, term), self._pool(self._some_vowels, measured_in_vowels(term))
        in_vowels = vowels.usual()
        if not (len(peers.values) and in_vowels.sd > 0):
            return replace(peers.plain(), slope=0)
        # Each consonant's value is regressed on how far its speaker's vowels lie from the usual.
        shift = Norms(in_vowels, vowels.tally(in_vowels)).departures()[peers.speaker]
        centred = shift - shift.mean()
        fitted = np.clip(centred @ peers.values / (centred @ centred + 1e-12), 0, 1)
        expected = _USUAL_SLOPE if follows_the_voice(term) else 0
        freedom = np.count_nonzero(np.bincount(peers.speaker)) - 1  # One speaker alone tells nothing of a slope.
        weighted = float(freedom * fitted + _USUAL_SLOPE_SPEAKERS * expected)
        slope = round(weighted / (freedom + _USUAL_SLOPE_SPEAKERS), 2)
        rest = peers.values - slope * shift
        sd = spread(rest - rest.mean())
        return Reference(
            mean=rounded(float(rest.mean()), sd),
            sd=rounded(sd, sd),
            slope=slope,
            vowel_mean=in_vowels.mean,
            vowel_sd=in_vowels.sd,
            phones=in_vowels.phones if slope else (),
        )

    def _can_measure(self, term: t.Term) -> bool:
        """Whether it can be measured in phones other than the tokens."""
        return bool(self._corpus.recordings) and reads_audio(term)

    def _is_predicted(self, term: t.Term) -> bool:
        """Whether its mean is predicted from the speaker's vowels. If not, it is set against itself."""
        if not self._can_measure(term):
            return False
        if term in self._recorded:
            return self._recorded[term].slope is not None
        return self._manners_of_tokens != {Manner.VOWEL} and not self._is_of_one_vowel(term)

    def _is_of_vowels(self, term: t.Term) -> bool:
        """Whether a value that is set against itself is a measure of vowels."""
        if self._manners_of_tokens == {Manner.VOWEL}:
            return True
        if self._can_measure(term):
            return self._is_of_one_vowel(term)
        # Where no label is a consonant, as with lexical sets, a formant shows that the rows are vowels.
        if self._manners_of_tokens <= {Manner.VOWEL, Manner.UNKNOWN}:
            return any(vowel_columns(term))
        return self._side_of_vowel(term) is not None

    def _side_of_vowel(self, term: t.Term) -> int | None:
        """Where the vowel lies, if a column of obstruents is of a vowel's middle. A nasal has formants of its own."""
        if self._can_measure(term) or not self._manners_of_tokens <= {Manner.STOP, Manner.OTHER}:
            return None
        columns = vowel_columns(term)
        # A column that names no side is of the next vowel.
        sides = {(column.side or 1) if column and column.is_at_middle else None for column in columns}
        side = sides.pop() if len(sides) == 1 else None
        return side if self._corpus.recordings or side in self._corpus.neighbours else None

    def _compared_phones(self, term: t.Term) -> Evaluator:
        """The phones on which a value that is set against itself is measured."""
        return self._vowels if self._can_measure(term) and self._is_of_one_vowel(term) else self._peers

    def _pool(self, evaluator: Evaluator, term: t.Term) -> Pool:
        values = evaluator.of(term)
        known = ~np.isnan(values)
        if reads_audio(term):
            known &= evaluator.tokens.set_aside.codes < 0
        rows = evaluator.tokens.rows[known]
        return Pool(values[known], rows, self._phones(rows, term), self._speaker[rows], int(self._speaker.max()) + 1)

    def _phones(self, rows: Ints, term: t.Term) -> Words:
        """The phone that each row's value is of. In a table of consonants, a formant is of the vowel beside it."""
        if (side := self._side_of_vowel(term)) is None:
            return self._labels.take(rows)
        beside = self._corpus.neighbour(rows, side)
        return beside.renamed(_group(name) if "vowel" in ipa.features(name) else None for name in beside.names)

    @cached_property
    def _labels(self) -> Words:
        """For each row of the corpus. A label that is no phone, such as the name of a lexical set, stands for one."""
        phone, label = self._corpus.phone, self._corpus.label
        names = [
            *map(_group, phone.names),
            *(name if is_writable(name) and '"' not in name else None for name in label.names),
        ]
        # The phones' names come first and then the labels'. Renaming joins those that are the same.
        codes = np.where(phone.known, phone.codes, np.where(label.known, len(phone.names) + label.codes, -1))
        return Words(codes, tuple(map(str, range(len(names))))).renamed(names)

    @cached_property
    def _speaker(self) -> Ints:
        """For each row of the corpus. Where nothing says who speaks, each recording stands alone."""
        corpus = self._corpus
        recording = corpus.recording_of(np.arange(len(corpus))) + 1
        return np.where(corpus.speaker.codes >= 0, corpus.speaker.codes, len(corpus.speaker.names) + recording)

    @cached_property
    def _manners(self) -> Ints:
        return manners(self._corpus.phone)

    @cached_property
    def _manners_of_tokens(self) -> set[int]:
        return set(np.unique(self._manners[self._own.tokens.rows]).tolist())

    def _rows(self, manners: Iterable[int]) -> Ints:
        return np.flatnonzero(np.isin(self._manners, list(manners)) & self._corpus.usable)

    @cached_property
    def _vowels(self) -> Evaluator:
        return self._on(self._rows([Manner.VOWEL]))

    @cached_property
    def _peers(self) -> Evaluator:
        return self._on(self._rows(self._manners_of_tokens))

    @cached_property
    def _some_vowels(self) -> Evaluator:
        rows = self._rows([Manner.VOWEL])
        rows = rows[np.argsort(self._speaker[rows], kind="stable")]
        each = np.split(rows, np.flatnonzero(np.diff(self._speaker[rows])) + 1)
        return self._on(np.sort(np.concatenate([evenly(own, _MOST_VOWELS) for own in each])))

    @cached_property
    def _some_peers(self) -> Evaluator:
        rows = self._rows(self._manners_of_tokens) if self._given_peers is None else self._given_peers
        return self._on(evenly(rows, _MOST_CONSONANTS))

    def _on(self, rows: Ints) -> Evaluator:
        """The values of those rows of the corpus."""
        tokens = self._own.tokens
        if np.array_equal(rows, tokens.rows):
            return self._own
        if rows.tobytes() not in self._evaluators:
            self._evaluators[rows.tobytes()] = self._evaluator(tokens.others(self._corpus, rows))
        return self._evaluators[rows.tobytes()]


def _group(phone: str) -> str | None:
    """A vowel is one phone whatever its length, nasality or voice. A consonant's diacritics set it apart."""
    if phone in (ipa.ANY_VOWEL, ipa.ANY_CONSONANT, ipa.ANY_STOP):
        return None
    return ipa.base(phone) if "vowel" in ipa.features(phone) else phone
