"""Searching for the cues that best mend a rule set's errors."""

import gc
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from cuelang.arrays import Ints, Mask
from cuelang.compiler.rules import Method, RuleSet
from cuelang.corpus.model import Corpus
from cuelang.errors import CuelangError
from cuelang.language import syntax
from cuelang.language.syntax import Strength, stated
from cuelang.learn.contexts import corpus_of
from cuelang.learn.intervals import Interval, ShareIntervals
from cuelang.learn.search.candidates import Candidates, corpus_weights
from cuelang.learn.search.copies import Copy
from cuelang.learn.search.search import Search, room
from cuelang.learn.tuning import Tuning
from cuelang.runtime.decide import decide, rule_of
from cuelang.studies.classify.results import Optimized
from cuelang.studies.classify.study import ClassifyStudy, Tested
from cuelang.studies.study import HeldOut, Options, cross_validate
from cuelang.studies.tables import (
    COUNT,
    FIGURES,
    WORDS,
    Format,
    ResultColumn,
    ResultTable,
    percentage,
    percentage_range,
)

# The smaller numbers of cues whose accuracy is shown too. They are round numbers, and nothing else depends on them.
_SIZES = (5, 10, 15, 20, 30, 50, 75, 100, 150)
_USUAL_SIZE = 40  # cues in all, unless the user asks for another number
_LEAST_NEW = 10  # A rule set that is nearly as large already gets room for so many more.


@dataclass(frozen=True)
class Trial:
    """The accuracy on tokens that the search never saw, with its 95% interval."""

    tokens: int
    accuracy: float
    interval: Interval


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Suggested(Optimized):
    """Tuned rules with new cues. Each figure is of a search that was redone without the tokens that it is tested on."""

    by_size: dict[int, Trial]  # for each limit on the number of cues
    by_corpus: dict[str, Trial]  # for each of several corpora, held out in turn
    left_out: dict[str, Copy]  # the columns and contexts that copy the answer

    def result_tables(self) -> list[ResultTable[Any]]:
        by_size = _trials("max_cues", "--max-cues", FIGURES)
        by_corpus = _trials("corpus", "corpus", WORDS)
        reasons: list[ResultColumn[tuple[str, Copy]]] = [
            ResultColumn("column", read=lambda row: row[0]),
            ResultColumn("why", read=lambda row: str(row[1])),
        ]
        return [
            *super().result_tables(),
            ResultTable("accuracy_by_cues", by_size, list(self.by_size.items()), "Held-out accuracy with fewer cues"),
            ResultTable(
                "held_out_corpora",
                by_corpus,
                list(self.by_corpus.items()),
                "Accuracy on each corpus, with cues found and tuned on the other corpora",
            ),
            ResultTable("left_out", reasons, list(self.left_out.items())),
        ]


def _trials(key: str, heading: str, name_format: Format) -> list[ResultColumn[tuple[Any, Trial]]]:
    """The columns of rows that hold a name and its trial."""
    return [
        ResultColumn(key, heading, name_format, lambda row: row[0]),
        ResultColumn("tokens", "tokens", COUNT, lambda row: row[1].tokens),
        ResultColumn("accuracy", "accuracy", percentage(1), lambda row: row[1].accuracy),
        ResultColumn("interval", "95% interval", percentage_range(1), lambda row: row[1].interval),
    ]


class SearchStudy(ClassifyStudy):
    """A classify study that finds its own cues, so the search is redone in each fold."""

    searches_for_cues = True

    def __init__(
        self, rules: RuleSet, corpus: Corpus, options: Options, max_cues: int | None, prune: bool = False
    ) -> None:
        super().__init__(rules, corpus, options)
        rules = self.tuner.rules
        own = -room(rules.cues, self.tuner.classes, rule_of(rules), 0)  # with the priors that they will get
        if max_cues is None:
            max_cues = max(_USUAL_SIZE, own + _LEAST_NEW)
        self._prunes = prune or max_cues < own  # To ask for fewer cues than one has is to ask for pruning.
        steered = rules.steering.values()
        self._needed = [
            cue
            for cue in rules.cues
            if not self._prunes or cue.strength == Strength.STRONG or cue.is_prior or cue.name in steered
        ]
        spare = self._room(max_cues)
        wanted = 0 if any(not cue.is_prior for cue in self._needed) else 1  # The priors alone would tell nothing.
        if spare < wanted:
            least = max_cues - spare + wanted
            raise CuelangError(
                f"--max-cues must be at least {least}, since strong cues and priors (the 'always' cues) count too"
            )
        self.candidates, self.max_cues = Candidates.of_whole_catalogue(rules, self.sample), max_cues
        if len(self.candidates.rows) < len(self.sample.rows):
            gc.collect()  # the searched part's spectra refer to each other, and would stay in memory
        self.tuner.token_weights = corpus_weights(self.sample)
        self._searches: dict[bytes, Search] = {}  # by their training rows

    def _room(self, most: int) -> int:
        """How many cues a search may choose freely, if there are to be `most` in all."""
        return room(self._needed, self.tuner.classes, rule_of(self.tuner.rules), most)

    def prepared(self, rules: RuleSet, options: Options) -> RuleSet:
        """Rules that do not say how they decide become a vote."""
        implies_a_method = stated(rules.files, syntax.Decide, syntax.Ask, syntax.Steer)
        return rules if implies_a_method else replace(rules, method=Method.VOTE)

    def fit(self, rows: Ints) -> Tuning:
        search = self._search(rows)
        return search.tuned(search.cues(self.max_cues), rows)

    def _search(self, rows: Ints) -> Search:
        if rows.tobytes() not in self._searches:
            self._searches[rows.tobytes()] = Search(self.tuner, self.candidates, rows, self.max_cues, self._prunes)
        return self._searches[rows.tobytes()]

    def _search_each(self, trainings: list[Ints]) -> None:
        """Search on each set of rows apart. What they all found is then measured in one pass over the corpus."""
        task = "Searching for cues, and again in each fold"
        self.tell(task, 0, len(trainings))
        self._searches.clear()
        with self.candidates.searched():
            for done, _ in enumerate(self.each(self._search, trainings), 1):
                self.tell(task, done, len(trainings))
        if len(self.candidates.rows) < len(self.sample.rows):
            sizes = [*self._sizes(self.max_cues), self.max_cues]
            found = (cue for search in self._searches.values() for size in sizes for cue in search.cues(size))
            self.sample.values.prepare(cue.condition for cue in found if not cue.node)

    def _sizes(self, below: int) -> list[int]:
        return [size for size in _SIZES if size < below and self._room(size) > 0]

    def firings(self, rules: RuleSet, held_out: HeldOut[Tested]) -> Mask:
        """Each fold found other cues, so none of these has held-out firings."""
        return decide(rules, self.sample.values, self.sample.rows).fired

    def tune(self) -> Suggested:
        rows, corpora = self.sample.rows, self._rows_by_corpus()
        folds = list(self.groups.folds(rows))
        # Each of several corpora is held out like one more fold.
        splits = [*folds, *((np.setdiff1d(rows, own), own) for own in corpora.values())]
        self._search_each([rows, *(trained for trained, _ in splits)])
        model, tested = cross_validate(self, splits)
        held_out = HeldOut(tested.rows[: len(folds)], tested.predictions[: len(folds)])
        result = self.conclude(model, held_out)
        by_size = dict(self._smaller(folds, len(result.rules.cues))) | {self.max_cues: self._trial(held_out)}
        by_corpus = {}
        for (name, own), prediction in zip(corpora.items(), tested.predictions[len(folds) :], strict=True):
            by_corpus[name] = self._trial(HeldOut([own], [prediction]))
        found = {field.name: getattr(result, field.name) for field in fields(result)}
        left_out = self.candidates.catalogue.left_out
        found["remarks"] += tuple(f"'{name}' was left out of the search, as it {why}" for name, why in left_out.items())
        return Suggested(**found, by_size=by_size, by_corpus=by_corpus, left_out=left_out)

    def _rows_by_corpus(self) -> Mapping[str, Ints]:
        """It is empty unless the tokens are from several corpora."""
        rows = self.sample.rows
        origin = corpus_of(self.sample).take(rows)
        names = origin.counts()
        return {name: rows[origin.among([name])] for name in names} if len(names) > 1 else {}

    def _smaller(self, folds: list[tuple[Ints, Ints]], found: int) -> Iterator[tuple[int, Trial]]:
        """Each fold's search has also passed through smaller sets of cues."""
        for size in self._sizes(found):
            predictions = []
            for trained, tested in folds:
                search = self._search(trained)
                predictions.append(self.predict(search.tuned(search.cues(size), search.rows), tested))
            yield size, self._trial(HeldOut([tested for _, tested in folds], predictions))

    def _trial(self, held_out: HeldOut[Tested]) -> Trial:
        rows = np.sort(np.concatenate(held_out.rows))
        right = self.predicted(held_out) == self.tuner.labels[rows]
        interval = ShareIntervals(self.groups.codes[rows]).of(np.flatnonzero(right), np.arange(len(rows)))
        return Trial(len(rows), float(right.mean()), interval)
