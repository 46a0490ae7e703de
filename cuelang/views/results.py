"""The result of any kind of study in the terminal."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree as Drawing

from cuelang.compiler.rules import Fork, Path, Tree, Weighting, leaves, nodes
from cuelang.learn.regions import ValueGroup
from cuelang.learn.scores import Scores
from cuelang.learn.vary import FEWEST
from cuelang.learn.weights import GroupWeight, Pooling
from cuelang.studies.classify.group_tables import NoBoundary
from cuelang.studies.classify.refine import Refined
from cuelang.studies.classify.results import Evaluation, Optimized, Overall, accuracy_table
from cuelang.studies.classify.suggest import Suggested
from cuelang.studies.cluster.results import Clustered, ClusterEvaluation
from cuelang.studies.cluster.study import describe
from cuelang.studies.results import Result
from cuelang.studies.tables import ResultTable
from cuelang.tools.predictions import Classified
from cuelang.tools.recognize.results import Recognized
from cuelang.views.across import MOST_GROUPS, across_sections
from cuelang.views.refine import refine_sections
from cuelang.views.tables import figure_lines, left_out, notes_view, percent, table, table_view, tree_view
from cuelang.wording import counted, tallied

# How the values of a clustered column were merged.

_DEEPEST = 8  # below it, a group's values are listed on its own line


def dendrograms_view(dendrograms: Mapping[str, ValueGroup]) -> Iterator[Drawing]:
    for topic, top in dendrograms.items():
        drawing = Drawing(
            Text(f"{topic} clustered (the larger the number, the more its two branches differ)", "bold"),
            guide_style="dim",
        )
        _add(drawing, top, 0)
        yield drawing


def _add(parent: Drawing, region: ValueGroup, depth: int) -> None:
    if not region.parts:
        parent.add(Text.assemble((region.name or "no value", "cyan"), (f"  {counted(region.tokens, 'token')}", "dim")))
        return
    label = Text.assemble(region.name or "all", (f"  {region.distance:,.1f}", "dim"))
    if depth >= _DEEPEST:
        parent.add(Text.assemble(label, "  ", (", ".join(region.values), "cyan")))
        return
    branch = parent.add(label)
    for part in region.parts:
        _add(branch, part, depth + 1)


# How much each cue counts, and each speaker's own weights and thresholds, in the terminal.


def weight_sections(result: Optimized) -> Iterator[RenderableType]:
    yield table_view(result.table("weights"))
    pooled = result.table("group_weights").where(lambda row: row.pooling is Pooling.PARTIAL)
    if pooled.rows:
        by = pooled.rows[0].by
        yield _speakers(by, pooled.rows)
        if len({row.group for row in pooled.rows}) <= MOST_GROUPS:
            yield table_view(replace(pooled, title=f"Weights by {by}, each"))


def speakers_thresholds_view(result: Optimized) -> RenderableType:
    """Those of `vary by speaker`. The groups of any other topic are compared."""
    own = result.table("group_thresholds").where(lambda row: row.by not in result.across.topics)
    if own.rows and all(row.lacking is NoBoundary.TOO_FEW for row in own.rows):
        need = f"a group needs {FEWEST} tokens of the cue's class, and {FEWEST} of another"
        return Text(f"No threshold varies by {own.rows[0].by}: {need}.")
    return table_view(_largest(own))


def _largest(whole: ResultTable[Any]) -> ResultTable[Any]:
    """The rows of each topic's largest groups, with a note if others are left out."""
    kept, notes = set[tuple[str, str]](), list(whole.notes)
    for by in dict.fromkeys(row.by for row in whole.rows):
        sizes = {row.group: row.tokens for row in whole.rows if row.by == by}
        kept.update((by, group) for group in sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_GROUPS])
        if len(sizes) > MOST_GROUPS:
            cut = f"Of {len(sizes):,} groups by {by}, these are the {MOST_GROUPS} largest"
            notes.append(f"{cut}; --csv writes all to {whole.name}.csv.")
    return replace(whole.where(lambda row: (row.by, row.group) in kept), notes=notes)


def _speakers(by: str, found: Sequence[GroupWeight]) -> RenderableType:
    """For each cue, how the speakers' weights are spread."""
    rows = []
    for cue, members in groupby(found, lambda group: group.weight.cue):
        groups = list(members)
        weights = sorted((group.weight.weight, group.group) for group in groups if group.weight.weight is not None)
        if weights:
            median = statistics.median(weight for weight, _ in weights)
            intervals = filter(None, (group.weight.interval for group in groups))
            standing_out = sum(not low <= median <= high for low, high in intervals)
            lowest, highest = (f"{weight:z.2f} ({name})" for weight, name in (weights[0], weights[-1]))
            rows.append((cue, f"{len(weights):,}", f"{median:z.2f}", lowest, highest, f"{standing_out:,}"))
    headers = ("cue", ">speakers", ">median", "lowest", "highest", ">stand out")
    note = (
        "Stand out: how many speakers have a 95% interval that does not include the median. --csv writes "
        "every speaker's weights to group_weights.csv."
    )
    return Group(table(headers, rows, f"Weights by {by}, partly pooled"), Text(note, "dim"))


# Tuned and evaluated rules in the terminal: the cues, the tree, then the accuracy.

_MOST_CLASSES = 12  # a wider confusion matrix does not fit a terminal
_MOST_LISTED = 4  # classes at a leaf

_ABOUT_VERSIONS = "Versions: how many combinations of thresholds were tried."
_ABOUT_FIRINGS = "Fired: the number of tokens for which the cue is true."
_ABOUT_COVERAGE = "Coverage: the share of its class that the cue finds (for 'not', of the others)."
_ABOUT_PRECISION = "Precision: how often the cue is right about the class when it is true."
_ABOUT_STRENGTH = "A graded cue's strength goes from 0 at one end of its range to 1 at the other."
_ABOUT_HELD_OUT = "Held out: tuned on part of the corpus and tested on the rest, each part in turn."


def classify_sections(result: Evaluation) -> Iterator[RenderableType]:
    tuned = result if isinstance(result, Optimized) else None
    yield from _cues(result, tuned)
    if tuned:
        yield _remarks(tuned)
        if tuned.intervals:
            yield table_view(tuned.table("thresholds"))
        yield from dendrograms_view(tuned.dendrograms)
        yield speakers_thresholds_view(tuned)
    if tree := result.rule.tree:
        yield tree_view(dict(_nodes(result, tree, ())), "Tree")
    if tuned:
        yield from weight_sections(tuned)
    yield Text("\n").join(_accuracy(result, tuned))
    if result.scores.confusion:
        yield confusion_view(result.scores)
    yield groups_view(result.scores)
    yield from across_sections(result)


def suggest_sections(result: Suggested) -> Iterator[RenderableType]:
    """Beyond tuned rules: how many cues are needed, and how they travel between corpora."""
    yield from classify_sections(result)
    if len(result.by_size) > 1:
        yield table_view(result.table("accuracy_by_cues"))
    yield table_view(result.table("held_out_corpora"))


def groups_view(scores: Scores) -> RenderableType:
    return table_view(accuracy_table(scores).where(lambda row: not isinstance(row, Overall)))


def _cues(result: Evaluation, tuned: Optimized | None) -> Iterator[RenderableType]:
    """The two kinds of cue have few columns in common, so each gets a table that fits the screen."""
    cues = result.table("cues").where(lambda row: not row.cue.is_prior)
    title = "Cues"
    if tuned:
        title += " (precision on the training tokens)" if tuned.tuning.was_search else " (precision held out)"
    yes_or_no = cues.where(lambda row: not row.grade, title)
    graded = cues.where(lambda row: row.grade, "Graded cues, with their mean strength")
    legend = [_ABOUT_VERSIONS if tuned else _ABOUT_FIRINGS, _ABOUT_COVERAGE, _ABOUT_PRECISION]
    yield table_view(replace(yes_or_no, notes=legend))
    yield table_view(replace(graded, notes=[_ABOUT_STRENGTH]))


def _remarks(result: Optimized) -> RenderableType:
    lines = [f"{name}: {remark}" for name, cue in result.cues.items() for remark in cue.remarks]
    if any(threshold.edge for threshold in result.thresholds):
        lines.insert(0, "* marks a value at one end of those tried; a value beyond it may do better")
    if result.tuning.made_weak:
        lines.append(
            "a strong cue is made weak unless some version of it is nearly always right (its 'promise', set by "
            "--strong-precision); `cuelang refine` looks for a context or a second condition that makes it so"
        )
    return notes_view([*lines, *result.remarks])


def _nodes(result: Evaluation, node: Tree, path: Path) -> Iterator[tuple[Path, Text]]:
    """A split whose leaves all name one class is folded into one line."""
    counts, named = result.reached[path], leaves(node)
    if isinstance(node, Fork) and len(set(named)) > 1:
        body = "" if node.question.condition else f" {result.bodies[node.question.text]}"
        yield path, Text.assemble(f"{node.question.text}?", (body, "green"), (f"  {sum(counts.values()):,}", "dim"))
        yield from _nodes(result, node.yes, (*path, True))
        yield from _nodes(result, node.no, (*path, False))
        return
    label = Text.assemble((named[0], "bold cyan"), (f"  {tallied(counts, _MOST_LISTED) or 'no token'}", "dim"))
    if len(named) > 1:
        label.append(
            f" ({counted(len(named) - 1, 'more question')} not shown: every answer gives {named[0]})", "yellow"
        )
    yield path, label


def _accuracy(result: Evaluation, tuned: Optimized | None) -> Iterator[Text]:
    scores = result.scores
    if scores.accuracy is None:
        yield Text("These rules have no tree yet, so they have no accuracy; `cuelang optimize` writes one.")
    yield from figure_lines(result)
    yield Text(f"{result.size}.")
    if tuned:
        yield Text(_ABOUT_HELD_OUT, "dim")
    if tuned and result.rules.weighting is Weighting.TOKENS and (neglected := _neglected(scores)):
        yield Text(
            f"These classes are rare and mostly missed: {', '.join(neglected)}. "
            "To make every class count equally, add the line `balance classes` to your cues."
        )
    if not tuned and scores.accuracy is not None and (sentences := result.verdict.sentences()):
        yield Text(" ".join(sentences))
    if result.dropped:
        yield Text(left_out(result.dropped))
    if scores.conflicts:
        yield Text(
            f"Strong cues contradicted each other on {counted(scores.conflicts, 'token')}, and were ignored there."
        )


def _neglected(scores: Scores) -> list[str]:
    """The classes that are under half the size of the largest, and are found less often than by chance."""
    chance, largest = 1 / len(scores.classes), max(scores.counts)
    each = zip(scores.classes, scores.counts, scores.recall, strict=True)
    return [name for name, size, recall in each if recall is not None and size < largest / 2 and recall < chance]


def confusion_view(scores: Scores) -> RenderableType:
    classes, rows = scores.classes, []
    is_too_wide = len(classes) > _MOST_CLASSES
    for true, counts, total, recall in zip(classes, scores.confusion, scores.counts, scores.recall, strict=True):
        taken_for = list(zip(counts, classes, strict=True))
        if is_too_wide:
            count, rival = max((count, name) for count, name in taken_for if name != true)
            cells = [Text(f"{total:,}"), Text(f"{rival} ({count})" if count else "")]
        else:
            cells = [Text(f"{count:,}", "bold" if name == true else "") for count, name in taken_for]
        rows.append([Text(true), *cells, Text(percent(recall))])
    if is_too_wide:
        return table(("true class", ">tokens", "most often taken for", ">right"), rows)
    return table(("true \\ predicted", *(f"> {name}" for name in classes), ">  right"), rows)


def classified_view(result: Classified) -> Group:
    counts = table(("predicted", ">tokens"), ((name, f"{count:,}") for name, count in result.counts.items()))
    return Group(counts, left_out(result.dropped)) if result.dropped else Group(counts)


# A cluster study in the terminal: what was asked, the tree, then the fit.

_MOST_LEAVES, _TOP_LEVELS = 40, 4  # of a tree with more leaves than fit a screen, only the top levels are shown


def cluster_sections(result: ClusterEvaluation) -> Iterator[RenderableType]:
    if isinstance(result, Clustered):
        yield from dendrograms_view(result.dendrograms)
        yield table_view(result.table("topics"))
        yield notes_view(result.remarks)
    if result.phones:
        yield confusion_view(result.phones.scores)
        yield groups_view(result.phones.scores)
    else:
        yield tree_view(dict(_labels(result)), "Tree (mean ± standard deviation)")
    yield Text("\n").join(_fit(result))


def _labels(result: ClusterEvaluation) -> Iterator[tuple[Path, Text]]:
    deepest = _TOP_LEVELS if result.models > _MOST_LEAVES else math.inf
    for path, node in nodes(result.rules.trees[None]):
        reached = result.reached[path]
        if isinstance(node, Fork) and len(path) < deepest:
            yield path, Text.assemble(f"{node.question.text}?", (f"  {reached.tokens:,}", "dim"))
        elif len(path) <= deepest:
            further = " (split further in the file)" if isinstance(node, Fork) else ""
            yield path, Text.assemble((describe(reached), "cyan"), (further, "dim"))


def _fit(result: ClusterEvaluation) -> Iterator[Text]:
    yield from figure_lines(result)
    if result.phones:
        yield Text("This is the accuracy on phones whose neighbours and boundaries are known. It is not a word score.")
    yield Text(f"{counted(result.models, 'model')} in {counted(len(result.rules.trees), 'tree')}. {result.size}.")
    if sentences := result.verdict.sentences():
        yield Text(" ".join(sentences))
    if result.dropped:
        yield Text(left_out(result.dropped))


# Recognized words in the terminal.

_RECORDINGS, _WORDS = 3, 20  # that are shown as a taste of the result


def recognized_sections(result: Recognized) -> Iterator[RenderableType]:
    first = islice(result.found.items(), _RECORDINGS)
    yield table(["recording", "recognized"], ((recording.name, _opening(words)) for recording, words in first))
    yield table_view(result.table("word_error_by"))
    heard = f"{counted(len(result.found), 'recording')}, {result.seconds:,.0f} s"
    lines = [Text(f"{heard}; {counted(result.lexicon, 'word')} in the lexicon"), Text(left_out(result.dropped))]
    if errors := result.errors:
        edits = f"{errors.substitutions:,} substituted, {errors.deletions:,} deleted, {errors.insertions:,} inserted"
        outside = f"{percent(result.outside_lexicon, 1)} of them are outside the lexicon"
        lines += [*figure_lines(result), Text(f"Of {counted(errors.words, 'word')} said, {edits}; {outside}")]
        lines.append(Text(result.verdict.caution))
    yield Text("\n").join(line for line in lines if line)


def _opening(words: Sequence[tuple[str, float, float]]) -> str:
    text = " ".join(word for word, _, _ in words[:_WORDS])
    return f"{text} ..." if len(words) > _WORDS else text


# The result of any kind of study in the terminal.

SECTIONS: dict[type[Result], Callable[[Any], Iterable[RenderableType]]] = {
    Refined: refine_sections,
    Suggested: suggest_sections,
    Evaluation: classify_sections,
    ClusterEvaluation: cluster_sections,
    Recognized: recognized_sections,
}


def result_view(result: Result) -> RenderableType:
    """A kind of result that has no view of its own shows its headline."""
    for kind, sections in SECTIONS.items():
        if isinstance(result, kind):
            return Group(*(part for section in sections(result) if section for part in (section, "")))
    return result.headline()
