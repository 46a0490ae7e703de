"""Making the user's own cues better, and finding out on unseen tokens whether that worked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cuelang.arrays import Ints, Mask
from cuelang.compiler.compile import compile_rules
from cuelang.compiler.rules import Method, RuleSet
from cuelang.corpus.model import Corpus
from cuelang.errors import Notice, Span
from cuelang.language import syntax
from cuelang.language.edits import Edit, edited, evidence_above, one_line
from cuelang.language.parse import parse_file
from cuelang.language.syntax import Strength, stated
from cuelang.learn.intervals import PairedTest, paired_test
from cuelang.learn.scores import CueScore
from cuelang.learn.search.family import Family
from cuelang.learn.search.forms import CueForm
from cuelang.learn.search.refining import as_written, refined
from cuelang.learn.tuner import Tuner
from cuelang.learn.tuning import Tuning
from cuelang.output.writer import write_folder
from cuelang.runtime.decide import decide
from cuelang.studies.classify.refined_source import body_of, edits_for
from cuelang.studies.classify.results import Optimized
from cuelang.studies.classify.study import ClassifyStudy, Tested
from cuelang.studies.results import Result
from cuelang.studies.source import refined_files, standalone_files
from cuelang.studies.study import HeldOut, Options, cross_validate
from cuelang.studies.tables import RANGE, Figure, Record, ResultColumn, ResultTable, decimal, share_figure

TUNED = "tuned"  # the subfolder that holds the refined cues once they are tuned


@dataclass(frozen=True)
class Refinement:
    """One cue before and after. If it stays as it was written, it has no reasons."""

    cue: str
    before: str  # what follows its colon
    after: str
    reasons: tuple[str, ...]  # each ends a sentence that begins with "it"
    edits: tuple[Edit, ...]  # of the user's files
    folds: int  # in how many folds this cue was changed, in whatever way
    gain: PairedTest  # in held-out accuracy, over the same rules with this cue alone as it was written
    promise: CueScore | None  # of a strong cue: its held-out firings, in the folds where it was strong
    fired_before: int  # the same count of firings, as it was written
    remarks: tuple[str, ...]  # what seems to be wrong with it still


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Refined(Result):
    """The user's cues, some of them changed. All figures are held out: the refining was redone in each fold."""

    files: Mapping[str, str]  # the refined source, with its threshold sets, by file name
    tuned: Optimized  # the same cues, tuned
    refinements: Sequence[Refinement]
    accuracy_before: float  # of the cues as they were written, in the same folds
    test: PairedTest  # of the change in accuracy
    given_up: float | None  # the change in accuracy from relatives that were found, and dropped as they gained nothing
    folds: int

    @property
    def changed(self) -> list[Refinement]:
        return [refinement for refinement in self.refinements if refinement.reasons]

    @property
    def became_a_vote(self) -> bool:
        return self.rules.method != self.tuned.rules.method

    def headline(self) -> str:
        changed = f"{len(self.changed)} of {len(self.refinements)} cues changed"
        return f"{changed}; {self.tuned.headline()}, from {self.accuracy_before:.1%}"

    def figures(self) -> list[Figure]:
        accuracy, *others = self.tuned.figures()
        test = self.test
        return [
            accuracy,
            share_figure("accuracy_before", self.accuracy_before, "before refining, the cues got", None, ""),
            Figure("gain", test.change, interval=test.interval, interval_format=RANGE),
            Figure("gain_p", test.p),
            Figure("gain_given_up", self.given_up),
            *others,
        ]

    def result_tables(self) -> list[ResultTable[Any]]:
        columns: list[ResultColumn[Refinement]] = [
            ResultColumn("cue", "cue"),
            ResultColumn("changed", read=lambda row: bool(row.reasons)),
            ResultColumn("before", "before"),
            ResultColumn("after", "after", applies=lambda row: row.reasons),
            ResultColumn("reasons"),
            ResultColumn(None, "why", read=lambda row: "; ".join(row.reasons)),
            ResultColumn("gain", "points gained", decimal(1, 100), lambda row: row.gain.change),
            ResultColumn("gain_interval", format=RANGE, read=lambda row: row.gain.interval),
            ResultColumn("folds_changed", read=lambda row: row.folds),
        ]
        return [ResultTable("refinements", columns, self.refinements), *self.tuned.result_tables()]

    def as_json(self) -> Record:
        return self.tuned.as_json() | super().as_json()

    def save(self, folder: Path | str) -> list[Notice]:
        """Write the refined files to `folder`, and the tuned ones to its subfolder `tuned`."""
        tuned = {f"{TUNED}/{name}": text for name, text in self.tuned.saved_files().items()}
        sources = [Path(file.source.name) for file in self.rules.files]
        return write_folder(Path(folder), {**self.files, **tuned}, sources)


class _Found(NamedTuple):
    """What one search has made of the cues."""

    forms: list[CueForm]
    rules: RuleSet  # compiled from the refined source


class RefineStudy(ClassifyStudy):
    """A classify study that may change each cue, so the refining is redone in each fold."""

    task = "Tuning the refined cues, and again in each fold"

    def __init__(self, rules: RuleSet, corpus: Corpus, options: Options) -> None:
        super().__init__(rules, corpus, options)
        self.corpus, self.family = corpus, Family(self.tuner.rules, self.sample)
        self._found: dict[bytes, _Found] = {}  # by their training rows
        # A graded cue makes a vote of the rules, which those that state or steer a tree must not become.
        self._may_grade = rules.method == Method.VOTE or not stated(
            rules.files, syntax.Decide, syntax.Ask, syntax.Steer
        )

    def search_each(self, trainings: Sequence[Ints]) -> None:
        """Refine on each set of rows apart. What they all found is then measured in one pass over the corpus."""
        task = "Trying each cue's relatives"
        _, forms = as_written(self.tuner, np.intersect1d(trainings[0], self.family.candidates.rows))
        self.family.relatives.measure_ahead(form.bound(test.value) for form in forms for test in form.tests)
        for done, rows in enumerate(trainings):
            go_on = partial(self.tell, task, done, len(trainings))
            forms = refined(self.tuner, self.family, rows, self._may_grade, go_on)
            self._found[rows.tobytes()] = _Found(forms, self._compiled(forms))
        self.sample.values.prepare(term for found in self._found.values() for term in found.rules.terms())

    def found(self, rows: Ints) -> _Found:
        if rows.tobytes() not in self._found:
            self.search_each([rows])
        return self._found[rows.tobytes()]

    def _compiled(self, forms: Sequence[CueForm]) -> RuleSet:
        """Every fold is tuned from source, as the user's own run of `optimize` will be."""
        edits = [edit for form in forms for edit in edits_for(form, self.given)]
        return compile_rules([_edited_file(file, edits) for file in self.given.files], self.corpus)

    def fit(self, rows: Ints) -> Tuning:
        return Tuner(self.found(rows).rules, self.sample, self.options.strategy).tune(rows)

    def _tested(self, folds: Sequence[tuple[Ints, Ints]]) -> tuple[Tuning, HeldOut[Tested]]:
        final = self.found(self.sample.rows)
        if not any(form.all_reasons() for form in final.forms):
            # The cues stay the user's own, so their figures are those of `optimize`, whatever a fold has found.
            self._found = dict.fromkeys(self._found, final)
        return cross_validate(self, folds)

    def _keep_only_promises(self) -> None:
        """Take back every change but those that mend a strong cue, whose aim is not accuracy."""
        for key, found in self._found.items():
            forms = [form if form.promise else form.as_written() for form in found.forms]
            self._found[key] = _Found(forms, self._compiled(forms))

    def refine(self) -> Refined:
        rows, written = self.sample.rows, self.given
        folds, true = list(self.groups.folds(rows)), self.tuner.labels[rows]
        before = HeldOut([b for _, b in folds], [self.predict(self.tuner.tune(a), b) for a, b in folds])
        was_right = self.predicted(before) == true
        self.search_each([rows, *(trained for trained, _ in folds)])
        model, held_out = self._tested(folds)
        given_up = None
        if any(form.all_reasons() and not form.promise for form in self.found(rows).forms):
            weights = written.weighting.of_tokens(true)
            gain = np.average((self.predicted(held_out) == true) - was_right.astype(int), weights=weights)
            if gain <= 0:
                given_up = float(gain)
                self._keep_only_promises()
                model, held_out = self._tested(folds)
        predicted = self.predicted(held_out)

        def gain_over(others: Mask) -> PairedTest:
            return paired_test(others, predicted == true, self.groups.codes[rows], self.groups.by, in_folds=True)

        put_back = {cue.name: self._with_cue_put_back(cue.name, folds, held_out) for cue in written.cues}
        gains = {name: gain_over(classes == true) for name, classes in put_back.items()}
        found = self.found(rows)
        self.given = found.rules  # It is these that the tuned result tells of.
        tuned = self.conclude(model, held_out)
        self.given = written
        fired_before = dict(zip((cue.name for cue in written.cues), self.firings(written, before), strict=True))
        refinements = [
            self._refinement(form, folds, gains[form.cue.name], int(fired_before[form.cue.name].sum()), tuned)
            for form in found.forms
        ]
        edits = list(_source_edits(refinements, written))
        return Refined(
            rules=written,
            **{name: getattr(tuned, name) for name in ("tokens", "speakers", "who", "dropped", "notices", "verdict")},
            files=refined_files(written, edits, tuned, self.sample) if edits else standalone_files(written),
            tuned=tuned,
            refinements=refinements,
            accuracy_before=float(was_right.mean()),
            test=gain_over(was_right),
            given_up=given_up,
            folds=len(folds),
        )

    def _was_changed(self, name: str, rows: Ints) -> bool:
        return any(form.cue.name == name and form.all_reasons() for form in self.found(rows).forms)

    def _with_cue_put_back(self, name: str, folds: Sequence[tuple[Ints, Ints]], held_out: HeldOut[Tested]) -> Ints:
        """Each token's class if its fold had left this one cue as it was written. The others keep their thresholds."""
        classes = []
        for (trained, tested), (rules, decisions) in zip(folds, held_out.predictions, strict=True):
            if self._was_changed(name, trained):
                cues = tuple(self.tuner.rules.cue(name) if cue.name == name else cue for cue in rules.cues)
                put_back = self.tuner.tune(trained, replace(rules, cues=cues)).model()
                classes.append(decide(put_back, self.sample.values, tested).predicted.recoded(self.tuner.classes))
            else:
                classes.append(decisions.predicted.recoded(self.tuner.classes))
        return HeldOut(held_out.rows, classes).joined(np.asarray)

    def _refinement(
        self, form: CueForm, folds: Sequence[tuple[Ints, Ints]], gain: PairedTest, fired_before: int, tuned: Optimized
    ) -> Refinement:
        cue = form.cue
        assert cue.node
        edits = tuple(edits_for(form, self.given))
        in_lets = [edit for edit in edits if not cue.node.span.holds(edit.span.source.name, edit.span.start)]
        is_strong = tuned.rules.cue(cue.name).strength == Strength.STRONG
        return Refinement(
            cue=cue.name,
            before=one_line(cue.node.condition.span) + "".join(f", with {edit.span.text}" for edit in in_lets),
            after=body_of(form, self.given) + "".join(f", with {edit.text}" for edit in in_lets),
            reasons=tuple(form.all_reasons()),
            edits=edits,
            folds=sum(self._was_changed(cue.name, trained) for trained, _ in folds),
            gain=gain,
            promise=next(score for score in tuned.scores.cues if score.name == cue.name) if is_strong else None,
            fired_before=fired_before,
            remarks=tuple(tuned.cues[cue.name].remarks),
        )


def _edited_file(file: syntax.CueFile, edits: Sequence[Edit]) -> syntax.CueFile:
    """The file with those of the edits that lie in it. Its `use` lines still lead to the files that were found."""
    source = file.source
    if not any(edit.span.source == source for edit in edits):
        return file
    new, _ = parse_file(source.name, edited(Span(source, 0, len(source.text)), edits).text)
    pairs = zip(file.statements, new.statements, strict=True)
    statements = tuple(
        replace(now, file=old.file) if isinstance(old, syntax.Use) and isinstance(now, syntax.Use) else now
        for old, now in pairs
    )
    return replace(file, source=new.source, statements=statements)


def _source_edits(refinements: Sequence[Refinement], rules: RuleSet) -> Iterator[Edit]:
    """The changes, and notes on them that the next tuning replaces."""
    for refinement in refinements:
        node = rules.cue(refinement.cue).node
        if node and refinement.reasons:
            yield evidence_above(
                node.span,
                [f"before refining: {refinement.before}", *(f"why it changed: it {why}" for why in refinement.reasons)],
            )
            yield from refinement.edits
