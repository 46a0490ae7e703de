"""What tuning and evaluating return, with their figures and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cuelang.compiler.rules import Cue, nodes
from cuelang.compiler.rules import Path as TreePath
from cuelang.learn.importance import Loss
from cuelang.learn.intervals import Interval
from cuelang.learn.scores import GroupScore, Scores
from cuelang.learn.tuning import Threshold
from cuelang.learn.vary import FEWEST
from cuelang.learn.weights import GroupWeight, Weight
from cuelang.runtime.decide import DecisionRule, rule_of
from cuelang.studies.classify.cue_table import CueRow, cue_table
from cuelang.studies.classify.evidence import CueEvidence
from cuelang.studies.classify.gains import thresholds_as_written, written_threshold
from cuelang.studies.classify.group_tables import Across, GroupThreshold, weight_columns
from cuelang.studies.procedure import CueTuning
from cuelang.studies.results import StudyResult, TreeRow, Tuned, tree_columns
from cuelang.studies.tables import (
    COUNT,
    RANGE,
    Figure,
    ResultColumn,
    ResultTable,
    decimal,
    decimal_range,
    percentage,
    percentage_range,
    share_figure,
)
from cuelang.studies.verdict import MainScore, Standing

_SHRUNK = 0.05  # a weight in the rules that is this much off the plain estimate is worth a note


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(StudyResult):
    """Tuned rules, scored on a corpus."""

    scores: Scores
    reached: Mapping[TreePath, Mapping[str, int]]  # the tokens of each class at each node of the tree
    cues: Mapping[str, CueEvidence] = field(default_factory=dict)  # by name
    bodies: Mapping[str, str] = field(default_factory=dict)  # what each cue asks, with its thresholds
    across: Across = field(default_factory=Across)  # the cues in each corpus, and in each group of `vary by`

    @property
    def group_thresholds(self) -> tuple[GroupThreshold, ...]:
        return tuple(self.across.thresholds)

    @property
    def group_weights(self) -> tuple[GroupWeight, ...]:
        return tuple(self.across.weights)

    @property
    def rule(self) -> DecisionRule:
        return rule_of(self.rules)

    def headline(self) -> str:
        accuracy = "no tree yet" if self.scores.accuracy is None else f"accuracy {self.scores.accuracy:.1%}"
        if self.scores.unequal and self.scores.balanced is not None:
            accuracy += f" (balanced {self.scores.balanced:.1%})"
        return f"{accuracy} on {self.scores.tokens:,} tokens"

    def main_score(self) -> MainScore | None:
        scores, verdict = self.scores, self.verdict
        if scores.accuracy is None:
            return None
        accuracy = share_figure("accuracy", scores.accuracy, "accuracy", scores.interval, "")
        return MainScore(accuracy, self.tokens, scores.majority, verdict.standing, verdict.tested_on)

    def figures(self) -> list[Figure]:
        scores, main = self.scores, self.main_score()
        commonest, its_share = scores.majority
        chance = f"chance {1 / sum(count > 0 for count in scores.counts):.0%}"
        balanced = "balanced accuracy" if scores.unequal else None  # otherwise it equals the accuracy
        baseline = f"always guessing {commonest} gets" if main else None
        return [
            main.in_full() if main else share_figure("accuracy", None, None, None, ""),
            share_figure("balanced_accuracy", scores.balanced, balanced, scores.balanced_interval, chance),
            Figure("kappa", scores.kappa, "Cohen's kappa", decimal(2)),
            Figure("majority", its_share, baseline, percentage(1), of_class=commonest),
            Figure("conflicts", scores.conflicts),
        ]

    def result_tables(self) -> list[ResultTable[Any]]:
        return [
            self.cue_table(self.cue_rows()),
            accuracy_table(self.scores),
            confusion_table(self.scores),
            self._tree(),
            *self.across.stored_tables(),
        ]

    def ranked_cues(self) -> list[str]:
        """The names of the cues, with those that matter most first."""
        return sorted((name for name, each in self.cues.items() if not each.cue.is_prior), key=self._idleness)

    def _idleness(self, cue: str) -> tuple[bool, float]:
        return not self.cues[cue].used, 0

    def across_notes(self, by: str) -> list[str]:
        """What the figures of the cues in each group of one topic mean."""
        boundary = (
            "Boundary: the value that best separates the cue's class from the other classes in that group. It "
            "does not depend on the threshold in the rules."
        )
        if any(row.lacking for row in self.across.thresholds if row.by == by):
            boundary += (
                f" A group has none if it lacks {FEWEST} tokens of that class and {FEWEST} of another, or if the "
                "classes do not differ in the direction that the cue expects."
            )
        adds = "would add if the cues voted" if self.rule.grows_tree else "adds"
        as_written = (
            f"Coverage and weight do depend on the threshold in the rules. Weight: the log odds that the cue {adds}."
        )
        return [boundary, as_written]

    def cue_rows(self) -> list[CueRow]:
        rows = []
        for score in self.scores.cues:
            evidence = self.cues[score.name]
            thresholds = tuple(map(written_threshold, evidence.thresholds)) or tuple(
                thresholds_as_written(evidence.cue)
            )
            rows.append(CueRow(evidence, score, thresholds))
        return rows

    def cue_table(self, rows: Sequence[CueRow]) -> ResultTable[CueRow]:
        return cue_table(self.rules, rows, self.verdict, self.verdict.standing, intervals=True)

    def _tree(self) -> ResultTable[TreeRow]:
        tree = self.rule.tree
        rows = [TreeRow(path, node, sum(self.reached[path].values())) for path, node in nodes(tree)] if tree else []
        return ResultTable("tree", [*tree_columns("class"), ResultColumn("tokens")], rows)


class Overall(NamedTuple):
    """All tokens, as one more group."""

    tokens: int
    accuracy: float | None
    interval: Interval | None
    by: str = "all"
    group: str = "all"


def accuracy_table(scores: Scores) -> ResultTable[GroupScore | Overall]:
    """Its first row is of all tokens, and the others of the groups that `--by` asked for."""
    columns: list[ResultColumn[GroupScore | Overall]] = [
        ResultColumn("by", "by"),
        ResultColumn("group", "group"),
        ResultColumn("tokens", "tokens", COUNT),
        ResultColumn("accuracy", "accuracy", percentage(1)),
        ResultColumn("interval", "95% interval", percentage_range(1)),
    ]
    rows: list[GroupScore | Overall] = [Overall(scores.tokens, scores.accuracy, scores.interval), *scores.groups]
    return ResultTable("accuracy_by", columns, rows, "Accuracy by group")


class Confusion(NamedTuple):
    true: str
    predicted: str
    tokens: int


def confusion_table(scores: Scores) -> ResultTable[Confusion]:
    """A row for each cell of the matrix. The terminal and a page draw the matrix itself."""
    rows = [
        Confusion(true=true, predicted=predicted, tokens=count)
        for true, counts in zip(scores.classes, scores.confusion, strict=False)  # rules without a tree have no matrix
        for predicted, count in zip(scores.classes, counts, strict=True)
    ]
    return ResultTable("confusion", [ResultColumn(key) for key in Confusion._fields], rows)


class Ranked(NamedTuple):
    """A cue, by how much it counts."""

    rank: int
    cue: Cue
    loss: Loss
    weight: Weight
    remark: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Optimized(Tuned, Evaluation):
    """Rules tuned on all tokens. `scores` are held out: the whole tuning was redone for each fold."""

    thresholds: tuple[Threshold, ...]
    intervals: bool  # whether the thresholds were given intervals
    losses: Mapping[str, Loss]  # of held-out accuracy without each cue, the largest first
    weights: Mapping[str, Weight]  # of the weak cues of a vote

    @property
    def tuning(self) -> CueTuning:
        assert isinstance(self.procedure.tuning, CueTuning)
        return self.procedure.tuning

    @property
    def standing_of_cues(self) -> Standing:
        """A search finds other cues in each fold, so the cues that it writes have no held-out figures of their own."""
        return Standing.TRAINING if self.tuning.was_search else self.verdict.standing

    def result_tables(self) -> list[ResultTable[Any]]:
        return [*super().result_tables(), self._thresholds(), self.merger_table(), self._ranking()]

    def _idleness(self, cue: str) -> tuple[bool, float]:
        return not self.cues[cue].used, -self.losses[cue].lost

    def cue_rows(self) -> list[CueRow]:
        return [replace(row, loss=self.losses.get(row.cue.name)) for row in super().cue_rows()]

    def cue_table(self, rows: Sequence[CueRow]) -> ResultTable[CueRow]:
        return cue_table(self.rules, rows, self.verdict, self.standing_of_cues, self.intervals)

    def _thresholds(self) -> ResultTable[Threshold]:
        columns: list[ResultColumn[Threshold]] = [
            ResultColumn("cue", "cue"),
            ResultColumn("set", "set"),
            ResultColumn("unit"),
            ResultColumn("text", "chosen"),
            ResultColumn("value"),
            ResultColumn("edge"),
            ResultColumn("equally_good", "equally good", RANGE),
            ResultColumn("interval", "95% interval", RANGE),
        ]
        return ResultTable("thresholds", columns, self.thresholds, "Thresholds")

    def _ranking(self) -> ResultTable[Ranked]:
        rows = []
        for rank, (name, loss) in enumerate(self.losses.items(), 1):
            remark = "used only in the held-out test" if loss.lost and not self.cues[name].used else ""
            if self.weights and name not in self.weights:
                remark = "strong"
            rows.append(Ranked(rank, self.rules.cue(name), loss, self.weights.get(name, Weight(name)), remark))
        columns: list[ResultColumn[Ranked]] = [
            ResultColumn("rank"),
            ResultColumn("cue", "cue", read=lambda row: row.cue.name),
            ResultColumn(None, "", read=lambda row: row.remark, is_aside=True),
            ResultColumn("class", read=lambda row: row.cue.target),
            ResultColumn("polarity", read=lambda row: row.cue.polarity),
            ResultColumn("accuracy_lost", "points\nlost", decimal(1, 100), lambda row: row.loss.lost),
            ResultColumn(
                "accuracy_lost_interval", "95%\ninterval", decimal_range(1, 100), lambda row: row.loss.interval
            ),
        ]
        if self.weights:
            columns += weight_columns()
        return ResultTable("weights", columns, rows, "How much each cue counts", self._ranking_notes())

    def _ranking_notes(self) -> list[str]:
        measure = self.rules.weighting.accuracy_name
        notes = [
            f"Points lost: how many percentage points of held-out {measure} are lost when this cue is removed "
            "and the other cues are combined again. Below 0, the rules did better without it."
        ]
        if self.standing_of_cues is not Standing.HELD_OUT:
            notes.append("These losses may be too large, because the test tokens helped to choose the cues.")
        if self.weights:
            notes.append(
                "Weight: the log odds that the cue adds when it is fully true. To compare cues, use the weight "
                "per SD (standard deviation), which allows for how much each cue varies."
            )
            if any(cue.varied for cue in self.rules.cues):
                notes.append("These weights are for all tokens together. The tuned rules have weights for each group.")
            elif any(map(self._is_shrunk, self.weights.values())):
                notes.append(
                    "The weights in the tuned rules differ from these: to do better on new speech, they are made less "
                    "extreme and are never below 0."
                )
        return notes

    def _is_shrunk(self, estimate: Weight) -> bool:
        written = self.rules.cue(estimate.cue).weight or 0
        return estimate.weight is not None and abs(estimate.weight - written) > _SHRUNK * max(1, written)
