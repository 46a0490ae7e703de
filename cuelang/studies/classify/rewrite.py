"""Turning the optimizer's choices into edits of the user's own files."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, takewhile

import numpy as np

from cuelang.compiler.rules import Cue, Fork, Question, RuleSet, Tree
from cuelang.compiler.terms import HALF_STRENGTH, Constant, Graded
from cuelang.compiler.writing import write_amount
from cuelang.errors import Span
from cuelang.language import syntax
from cuelang.language.edits import Edit, edited, evidence, evidence_above, insert_at, one_line, write_number, write_word
from cuelang.language.lexer import lex
from cuelang.language.printer import INDENT, WIDTH
from cuelang.language.syntax import stated
from cuelang.learn.tuning import Tuning, chosen_text
from cuelang.output.record import AnswerCounts, NumberEstimate, NumberKind, TuningRecord
from cuelang.runtime.decide import questions_in
from cuelang.runtime.selection import Sample
from cuelang.studies.classify.comments import cue_comments, summary, tree_comments
from cuelang.studies.classify.results import Optimized
from cuelang.studies.source import (
    restate,
    restate_groups,
    rewrite_files,
    with_evidence,
    write_answers,
    write_steering,
    write_tree,
)
from cuelang.units import PLAIN

# A tuned cue's body in one line, with every threshold in sight.


def body_text(cue: Cue, chosen: Mapping[Span, str]) -> str:
    """`chosen` has the text that tuning puts in each set's place. Numbers from a `let` follow in brackets."""
    if cue.node is None:
        return cue.text
    body = cue.node.condition.span
    numbers = dict.fromkeys(part.span for part in cue.condition.walk() if isinstance(part, Constant) and part.span)
    inside = [span for span in numbers if span.source == body.source and body.start <= span.start < body.end]
    text = one_line(edited(body, [Edit(span, chosen[span]) for span in inside if span in chosen]))
    from_lets = [chosen.get(span) or one_line(span) for span in numbers if span not in inside]
    return f"{text} [{', '.join(from_lets)}]" if from_lets else text


# Turning the optimizer's choices into edits of the user's own files.

_MOST_QUESTIONS = 62  # whose answers fit in one whole number
_MOST_WAYS = 5000  # of answering them; a round number that keeps the record under 400 kB


def tuned_files(
    tuning: Tuning, result: Optimized, sample: Sample, estimates: Sequence[NumberEstimate]
) -> dict[str, str]:
    rules, edits = tuning.rules, list(_threshold_edits(tuning))
    names = written_names(rules.cues, tuning.demoted)
    added = ""  # the source of the cues that tuning adds
    for cue, score in zip(rules.cues, result.scores.cues, strict=True):
        comments = [] if cue.is_prior else list(cue_comments(score, result, _chosen_under(cue, estimates, names)))
        if cue.node:
            edits.append(evidence_above(cue.node.span, comments))
            edits += _header_edits(cue, cue.node, cue.name in tuning.demoted, names[cue.name])
            edits += _graded_edits(cue, cue.node.condition)
        elif comments:
            added += f"{evidence(comments)}{_write_cue(cue)}\n\n"
        else:
            added += f"{_write_cue(cue)}\n"
    for span in (cue.node.span for cue in tuning.dropped if cue.node):
        edits.append(
            Edit(span, "# Dropped, as it adds too little to the other cues:\n# " + span.text.replace("\n", "\n# "))
        )
    endings = ["\n".join(tuning.lets), added.rstrip(), *restate_groups(rules, result.dendrograms, edits)]
    if rules.steering:
        steering = {path: names.get(name, name) for path, name in rules.steering.items()}
        endings += restate(rules, syntax.Steer, write_steering(steering), edits)
    if tree := tuning.rule.tree:
        text = write_tree("decide by tree", tree, lambda question: _write_question(rules, question, names))
        endings += restate(rules, syntax.Decide, with_evidence(text, tree, tree_comments(tree, result)), edits)
    elif not stated(rules.files, syntax.Decide):
        endings.append(f"decide by {rules.method}")
    scores = result.scores
    record = TuningRecord(scores.tokens, result.held_out, scores.accuracy, scores.interval, baseline=scores.majority)
    recorded = (_renamed_estimate(each, names) for each in (*estimates, *_still_valid(result, estimates)))
    record = replace(record, estimates=tuple(recorded), answers=_answer_counts(result.rules, sample, names))
    return rewrite_files(result, edits, list(summary(result)), endings, record, sample)


def _answer_counts(rules: RuleSet, sample: Sample, names: Mapping[str, str]) -> AnswerCounts | None:
    """Only a tree has them, and only while they are few enough for a small file."""
    if None not in rules.trees:
        return None
    conditions = {names[cue.name]: cue.condition for cue in rules.cues}
    conditions |= {each.text: each.condition for each in questions_in(rules.trees[None]) if each.condition}
    if not 0 < len(conditions) <= _MOST_QUESTIONS:
        return None
    codes = np.zeros(len(sample.rows), np.int64)
    for condition in conditions.values():  # Each adds one binary digit.
        codes = 2 * codes + sample.values.fires(condition)[sample.rows]
    distinct, counts = np.unique(codes, return_counts=True)
    if len(distinct) > _MOST_WAYS:
        return None
    tokens = {f"{code:0{len(conditions)}b}": int(count) for code, count in zip(distinct, counts, strict=True)}
    return AnswerCounts(tuple(conditions), tokens)


def written_names(cues: Sequence[Cue], made_weak: Collection[str]) -> dict[str, str]:
    """What the tuned files call each cue, by the name that it was given with.

    A cue without a name is called by its header, so `strong velar` becomes `weak velar` when it is made weak. If
    another cue has that name, it is numbered.
    """
    names = {cue.name: cue.name for cue in cues}
    for cue in cues:
        if cue.name in made_weak and cue.node and not cue.node.name:
            header = _weak_header(cue.node)
            candidates = chain([header], (f"{header} {number}" for number in count(2)))
            names[cue.name] = next(name for name in candidates if name not in names.values())
    return names


def _weak_header(node: syntax.CueStatement) -> str:
    return " ".join(filter(None, (syntax.Strength.WEAK, node.header.polarity, node.header.target.text)))


def with_given_names(written: RuleSet, result: Optimized) -> RuleSet:
    """The rules of a result's files, with their cues called as the result calls them."""
    given = {new: old for old, new in written_names(result.rules.cues, result.tuning.made_weak).items()}

    def renamed(tree: Tree) -> Tree:
        if not isinstance(tree, Fork):
            return tree
        question = tree.question if tree.question.condition else Question(given[tree.question.text])
        return Fork(question, renamed(tree.yes), renamed(tree.no))

    cues = tuple(replace(cue, name=given[cue.name]) for cue in written.cues)
    return replace(written, cues=cues, trees={key: renamed(tree) for key, tree in written.trees.items()})


def _renamed_estimate(estimate: NumberEstimate, names: Mapping[str, str]) -> NumberEstimate:
    under = tuple((names.get(question, question), answer) for question, answer in estimate.under)
    return replace(estimate, owner=names.get(estimate.owner, estimate.owner), under=under)


def _still_valid(result: Optimized, fresh: Sequence[NumberEstimate]) -> Iterator[NumberEstimate]:
    """What an earlier tuning recorded of numbers that this one took as given. Weights are always fitted afresh."""
    given: set[tuple[str, NumberKind, float]] = set()
    for cue in result.rules.cues:
        numbers = (part.value for part in cue.condition.walk() if isinstance(part, Constant))
        given |= {(cue.name, NumberKind.THRESHOLD, float(f"{number:.9g}")) for number in numbers}  # as it is recorded
        if cue.graded:
            given.add((cue.name, NumberKind.UNKNOWN, cue.graded.unknown))
    given -= {(each.owner, each.kind, each.value) for each in fresh}
    earlier = result.verdict.earlier.estimates if result.verdict.earlier else ()
    return (each for each in earlier if (each.owner, each.kind, each.value) in given)


def _chosen_under(cue: Cue, estimates: Sequence[NumberEstimate], names: Mapping[str, str]) -> str:
    """The questions and answers under which the tree chose the cue's thresholds, if it did so below its top."""
    own = (each for each in estimates if each.owner == cue.name and each.under)
    return next((write_answers(_renamed_estimate(each, names).under) for each in own), "")


def _threshold_edits(tuning: Tuning) -> Iterator[Edit]:
    for parameter in tuning.rules.parameters:
        assert parameter.span and parameter.brackets
        if parameter in tuning.varied:
            yield Edit(parameter.span, chosen_text(parameter, tuning.varied[parameter]))
        elif not parameter.automatic:  # a set that no cue uses has nothing to tell its values apart
            index = tuning.choices.get(parameter, (len(parameter) - 1) // 2)
            yield Edit(parameter.brackets, write_number(parameter.numbers[index]))


def _header_edits(cue: Cue, node: syntax.CueStatement, is_made_weak: bool, name: str) -> Iterator[Edit]:
    """Write the cue's weight. One that is made weak gets its `name` in quotes only if its header will not do."""
    header, added = node.header.span, ""
    if is_made_weak:
        yield Edit(Span(header.source, header.start, header.start + len("strong")), "weak")
        if not node.name and name != _weak_header(node):
            added = f' "{name}"'
    if cue.weight is not None and node.weight:
        yield Edit(node.weight.span, cue.weight_text)
    elif cue.weight is not None:
        added += f" weight {cue.weight_text}"
    yield insert_at(header, (node.name.span if node.name else header).end, added)


def _graded_edits(cue: Cue, body: syntax.Expr) -> Iterator[Edit]:
    """The ends and the strength of an unknown value, where the user left them to tuning."""
    if cue.graded and isinstance(body, syntax.GradedBody):
        ends = "" if body.low else f" {write_ends(cue.graded)}"
        unknown = "" if body.unknown else _write_unknown(cue.graded)
        last = body.high or body.value
        yield insert_at(body.span, _end_with_parentheses(last.span, body.span), ends + unknown)


def _end_with_parentheses(part: Span, whole: Span) -> int:
    """Where a part ends in the source, after any parentheses that close around it."""
    after = (token for token in lex(whole.source.text[part.end : whole.end]) if token.kind != "COMMENT")
    return part.end + max((token.end for token in takewhile(lambda token: token.text == ")", after)), default=0)


def write_ends(term: Graded) -> str:
    """`from A to B`, for ends that tuning chose."""
    low, high = (write_amount(end.value, end.unit or PLAIN) for end in term.ends if isinstance(end, Constant))
    return f"from {low} to {high}"


def _write_unknown(term: Graded) -> str:
    return "" if term.unknown == HALF_STRENGTH else f" unknown {write_number(term.unknown)}"


def _write_cue(cue: Cue) -> str:
    polarity = " exclusion" if cue.sign < 0 else ""
    weight = "" if cue.weight is None else f" weight {cue.weight_text}"
    body = cue.text
    if cue.graded:  # its text is `higher X`, and then any `where`
        value, joint, where = body.partition(" where ")
        body = f"{value} {write_ends(cue.graded)}{_write_unknown(cue.graded)}{joint}{where}"
    return laid_out(f'{cue.strength}{polarity} {write_word(cue.target)} "{cue.name}"{weight}:', body)


def laid_out(header: str, body: str) -> str:
    """A cue on one line, or if that is too long, on several. The header ends with its colon."""
    if len(header) + len(body) < WIDTH:
        return f"{header} {body}"
    if len(INDENT + body) > WIDTH:
        # Break the line before each `and` and `where`, but not inside a column's name in backticks.
        body = re.sub(r"(`[^`]*`)| (?=and |where )", lambda found: found[1] or f"\n{INDENT}", body)
    return f"{header}\n{INDENT}{body}"


def _write_question(rules: RuleSet, question: Question, names: Mapping[str, str]) -> str:
    if question.condition:
        return question.text
    cue = rules.cue(question.text)
    name = names[cue.name]
    is_called_by_header = cue.node and not cue.node.name and name in (cue.name, _weak_header(cue.node))
    return name if is_called_by_header and write_word(cue.target) == cue.target else f'"{name}"'
