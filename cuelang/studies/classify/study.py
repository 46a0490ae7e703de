"""A `classify` study: cues and a corpus in, tuned rules and held-out figures out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from cuelang.arrays import Ints, Mask
from cuelang.compiler.rules import Classification, Cue, Path, RuleSet
from cuelang.corpus.columns import Words
from cuelang.corpus.model import Corpus
from cuelang.errors import CuelangError, mistake, suggestion
from cuelang.learn.estimates import Estimator
from cuelang.learn.importance import Ablation, Loss, ablate, losses
from cuelang.learn.tuner import Tuner
from cuelang.learn.tuning import Tuning, describe
from cuelang.learn.weights import Weighing
from cuelang.runtime.decide import Decisions, decide, rule_of
from cuelang.runtime.selection import Sample, draw_sample
from cuelang.studies.classify.across import across_rules, across_tuning
from cuelang.studies.classify.evidence import evidence_of, tuned_evidence
from cuelang.studies.classify.results import Evaluation, Optimized
from cuelang.studies.classify.rewrite import body_text, tuned_files
from cuelang.studies.procedure import CueTuning, procedure_of
from cuelang.studies.results import Breakdown, breakdown, result_fields, scores_of
from cuelang.studies.study import HeldOut, OptionError, Options, Study
from cuelang.studies.tables import Record
from cuelang.studies.verdict import Hindsight, Verdict, hindsight_of, verdict_of_folds
from cuelang.wording import counted

# Scoring tuned rules on a corpus.


def score_cues(rules: RuleSet, corpus: Corpus, options: Options) -> Evaluation:
    require_tuned(rules)
    topics = breakdown(rules, corpus, options.by)
    sample = draw_sample(rules, corpus, options.run)
    fields = assess(rules, sample, decide(rules, sample.values, sample.rows), topics)
    return Evaluation(**fields, across=across_rules(rules, sample))


def assess(rules: RuleSet, sample: Sample, decisions: Decisions, by: Breakdown) -> Record:
    """The fields of an Evaluation of rules that are applied as they stand."""
    return {
        **result_fields(rules, sample),
        **decision_fields(rules, sample, decisions, by),
        "cues": {cue.name: evidence_of(cue, rule_of(rules), sample) for cue in rules.cues},
        "bodies": {cue.name: body_text(cue, {}) for cue in rules.cues},
    }


def decision_fields(rules: RuleSet, sample: Sample, decisions: Decisions, by: Breakdown) -> Record:
    """The `scores` of the decisions, and the tokens that `reached` each node of the rules' tree."""
    visited = rule_of(rules).reached(sample.values, sample.rows)
    return {
        "scores": scores_of(rules.cues, decisions, sample.target.take(sample.rows), sample, by),
        "reached": {path: sample.target.take(here).counts() for path, _, here in visited},
    }


def require_classification(rules: RuleSet) -> Classification:
    if not isinstance(rules.study, Classification):
        raise CuelangError(f"{rules.name}: this needs a 'classify' study, and these rules cluster")
    return rules.study


def is_tuned(rules: RuleSet) -> bool:
    """Whether the rules can classify as they stand."""
    lacks_tree = rule_of(rules).grows_tree and not rules.trees
    undecided = any(cue.condition.parameters or _lacks_ends(cue) for cue in rules.cues)
    return not (lacks_tree or undecided or _unweighted_ramps(rules))


def needs_tuning(rules: RuleSet) -> bool:
    """Whether they are still cues: a vote that states no weight can classify, but only with every weight at 1."""
    weak = [cue for cue in rules.cues if cue.strength == "weak"] if rule_of(rules).weighs_cues else []
    return not is_tuned(rules) or (bool(weak) and all(cue.weight is None for cue in weak))


def _unweighted_ramps(rules: RuleSet) -> list[Cue]:
    """The graded cues of a vote that states no weight. At a weight of 1 each, they would only seem to work."""
    if any(cue.weight is not None for cue in rules.cues):
        return []
    return [cue for cue in rules.cues if cue.graded]


def _lacks_ends(cue: Cue) -> bool:
    return cue.graded is not None and not cue.graded.ends


def require_tuned(rules: RuleSet) -> None:
    """Point at the first thing that tuning has yet to choose."""
    require_classification(rules)
    faults = [
        *((cue.condition.span, "this graded cue has no 'from A to B' yet") for cue in rules.cues if _lacks_ends(cue)),
        *((each.span, "this is still a set of thresholds") for cue in rules.cues for each in cue.condition.parameters),
        *((cue.condition.span, "no cue has a weight yet") for cue in _unweighted_ramps(rules)),
    ]
    if faults:
        span, fault = faults[0]
        assert span
        hint = "run `cuelang optimize` first, and give this command the folder that it writes"
        if rules.provenance.was_refined:
            hint = "give this command the folder `tuned` beside them, which `cuelang refine` wrote too"
        raise mistake(span, f"these rules are not tuned: {fault}", hint)


# A `classify` study: cues and a corpus in, tuned rules and held-out figures out.

_MANY_TOKENS = 100_000  # from which tuning spends its time in numpy, so that folds gain from threads


class Tested(NamedTuple):
    """One fold's rules, and what they decide of its test tokens."""

    rules: RuleSet
    decisions: Decisions


class ClassifyStudy(Study[Tuning, Tested, Optimized]):
    task = "Tuning, and again in each fold"
    searches_for_cues: ClassVar[bool] = False

    def __init__(self, rules: RuleSet, corpus: Corpus, options: Options, sample: Sample | None = None) -> None:
        """Check the request, then measure the tokens unless their `sample` is given."""
        require_classification(rules)
        if options.models or options.min_tokens:
            raise OptionError("--models and --min-tokens are for a cluster study; here, use --max-leaves")
        rules = self.given = self.prepared(rules, options)
        self.options, self.by = options, breakdown(rules, corpus, options.by)
        self.sample = sample or draw_sample(rules, corpus, options.run, tuning=True)
        self.tuner = Tuner(rules, self.sample, options.strategy)
        self.groups = self.tuner.groups
        # Recordings may still be measured during a fit, which only one thread may do.
        is_long_table = not corpus.recordings and len(self.sample.rows) >= _MANY_TOKENS
        self.threaded = self.searches_for_cues or is_long_table
        self._folds: dict[int, Tuning] = {}  # each fold's tuning, by its first test token

    def prepared(self, rules: RuleSet, options: Options) -> RuleSet:
        """The rules as they will be tuned."""
        if not rules.cues and not rules.asks:
            raise CuelangError(f"{rules.name}: there is no cue to tune, and nothing to ask")
        # Each of the first cues is asked where all those before it said no.
        first = {(False,) * depth: name for depth, name in enumerate(options.first)}
        return steered(rules, first) if first else rules

    def fit(self, rows: Ints) -> Tuning:
        return self.tuner.tune(rows)

    def predict(self, model: Tuning, rows: Ints) -> Tested:
        rules = model.model()
        self._folds[int(rows[0])] = model
        return Tested(rules, decide(rules, self.sample.values, rows))

    def cue_losses(self, model: Tuning, held_out: HeldOut[Tested]) -> dict[str, Loss]:
        """What each fold's own rules lose without each cue. Where a search chose the cues, these rules stand in."""
        rows = self.sample.rows

        def in_fold(tested: Ints) -> Ablation:
            if self.searches_for_cues:
                return ablate(replace(model, rows=np.setdiff1d(rows, tested)), tested)
            return ablate(self._folds[int(tested[0])], tested)

        found = HeldOut(held_out.rows, list(self.each(in_fold, held_out.rows)))
        names = [cue.name for cue in model.rules.cues if not cue.is_prior]
        without = {name: found.joined(partial(Ablation.lacking, cue=name)) for name in names}
        whole = found.joined(lambda ablation: ablation.whole)
        return losses(whole, without, model.labels[rows], model.groups[rows], model.rules.weighting)

    def firings(self, rules: RuleSet, held_out: HeldOut[Tested]) -> Mask:
        """(cues, tokens): where each cue fires in the version that the token's fold chose."""

        def in_fold(tested: Tested) -> Mask:
            own, decisions = tested
            found = dict(zip([cue.name for cue in own.cues], decisions.fired, strict=True))
            fired = np.zeros((len(rules.cues), len(decisions.predicted.codes)), bool)
            for row, cue in zip(fired, rules.cues, strict=True):
                # A fold in which a strong cue was made weak says nothing of it as a strong one.
                if cue.name in found and (cue.strength == "weak" or own.cue(cue.name).strength == "strong"):
                    row[:] = found[cue.name]
            return fired.T

        return held_out.joined(in_fold).T

    def predicted(self, held_out: HeldOut[Tested]) -> Ints:
        """Each token's class by the rules of its fold, as a position among the tuner's classes."""
        return held_out.joined(lambda tested: tested.decisions.predicted.recoded(self.tuner.classes))

    def conclude(self, model: Tuning, held_out: HeldOut[Tested]) -> Optimized:
        tuning, tuner, sample, rules = model, self.tuner, self.sample, model.model()
        thresholds = dict(describe(tuning, self.options.intervals))
        chosen = {parameter.span: found.text for parameter, found in thresholds.items() if parameter.span}
        predicted = Words(self.predicted(held_out), tuner.classes)
        conflict = held_out.joined(lambda tested: tested.decisions.conflicted)
        decisions = Decisions(predicted, self.firings(rules, held_out), conflict=conflict)
        verdict = verdict_of_folds(rules, self.groups.label, hindsight_of(rules, sample))
        procedure = replace(
            procedure_of(rules, sample, self.groups), folds=len(held_out.rows), tuning=self._done(tuning)
        )
        cues = tuned_evidence(tuning, sample, thresholds)
        weighing = Weighing(tuning) if tuning.rule.weighs_cues else None
        result = Optimized(
            **result_fields(rules, sample, verdict, procedure),
            **decision_fields(rules, sample, decisions, self.by),
            cues=cues,
            bodies={cue.name: body_text(cue, chosen) for cue in rules.cues},
            losses=self.cue_losses(tuning, held_out),
            weights={weight.cue: weight for weight in weighing.overall()} if weighing else {},
            versions=sum(cue.versions for cue in cues.values()),
            thresholds=tuple(thresholds.values()),
            intervals=self.options.intervals,
            across=across_tuning(tuning, sample, tuner.vary_menus(tuning.rows), weighing),
            dendrograms=tuner.regions.dendrograms(tuning.rows),
            remarks=tuple(_remarks(tuning, verdict)),
        )
        folds = [self._folds[int(tested[0])] for tested in held_out.rows]
        estimates = Estimator(tuning, folds, self.groups.by).estimates(tuner.ask_menus(tuning.rows))
        return replace(result, files=tuned_files(tuning, result, sample, list(estimates)))

    def _done(self, tuning: Tuning) -> CueTuning:
        automatic = sum(parameter.automatic for parameter in self.given.parameters if parameter in tuning.choices)
        return CueTuning(
            strategy=tuning.strategy,
            promise=tuning.promise,
            made_weak=tuple(tuning.demoted),
            given_sets=len(tuning.choices) - automatic,
            automatic_sets=automatic,
            tuned_ramps=sum(not cue.graded.ends for cue in self.given.cues if cue.graded),
            varied=len(tuning.varied) + sum(cue.varied is not None for cue in tuning.rules.cues if not cue.is_prior),
            steered=len(tuning.rules.steering),
            pooled=tuning.pooling > 0,
            was_search=self.searches_for_cues,
        )


def steered(rules: RuleSet, steering: Mapping[Path, str]) -> RuleSet:
    """The rules with `steering` in place of their own."""
    if not rule_of(rules).grows_tree:
        raise CuelangError(f"steering shapes a tree, but these rules decide by {rules.method}")
    names = [cue.name for cue in rules.cues]
    for name in steering.values():
        if name and name not in names:
            raise CuelangError(f"there is no cue called '{name}'; {suggestion(name, names)}")
    return replace(rules, steering=steering)


def _remarks(tuning: Tuning, verdict: Verdict) -> Iterator[str]:
    rules = tuning.rules
    yield from tuning.remarks
    if rules.steering:
        yield "the top of the tree was chosen by hand with all tokens in view, so the held-out figures are optimistic"
    if verdict.hindsight is Hindsight.REFINED:
        yield (
            "these cues were refined on these same tokens, so the held-out figures are optimistic; quote the "
            "figures that `cuelang refine` printed"
        )
    elif verdict.earlier and not rules.provenance.was_refined:
        yield "these rules were tuned before; if that was on these speakers, the held-out figures are optimistic"
    for cue in tuning.dropped:
        yield f"{cue.name}: commented out, as it adds too little to the other cues"
    asks_nothing = tuning.rule.grows_tree and all(isinstance(tree, str) for tree in rules.trees.values())
    if asks_nothing and not rules.steering and tuning.strategy.name != "paper":
        tokens = counted(len(tuning.rows), "token")
        yield f"the tree asks nothing, as no cue separates the classes in these {tokens}; add tokens or other cues"
