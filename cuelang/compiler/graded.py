"""The parts of a cue that only a vote has: `higher X` and `lower X`, and a weight that differs between groups."""

from dataclasses import replace

from cuelang.compiler import quantities as q
from cuelang.compiler import terms as t
from cuelang.compiler.expressions import Checker
from cuelang.compiler.rules import VariedWeight
from cuelang.compiler.study import fixed
from cuelang.errors import mistake
from cuelang.language import syntax as s
from cuelang.language.edits import one_line
from cuelang.units import PLAIN


def check_body(checker: Checker, cue: s.CueStatement) -> t.Term:
    """What follows a cue's colon. After a mistake, it holds an `Invalid` term."""
    if not isinstance(cue.condition, s.GradedBody):
        return checker.condition(cue.condition)
    with checker.scope.noting():
        term = _graded(checker, cue.condition)
        if cue.header.strength == s.Strength.STRONG:
            hint = "make it weak, or compare with a threshold, as in: VOT > <20..60 step 5> ms"
            raise mistake(cue.condition.direction.span, "a strong cue is yes or no, so it cannot be graded", hint)
        return term
    return t.INVALID


def check_varied_weight(checker: Checker, node: s.Expr) -> VariedWeight:
    term = fixed(replace(checker, lenient=True).value(node).term, "a weight")
    if not t.is_faulty(term) and not _is_plain_choice(term):
        hint = "as in: weight (2 if gender is female else 1.5)"
        raise mistake(node.span, "a weight is a plain number, or a choice between plain numbers with 'if'", hint)
    return VariedWeight(term, one_line(node.span))


def _is_plain_choice(term: t.Term) -> bool:
    if isinstance(term, t.Choice):
        return all(map(_is_plain_choice, t.operands(term)))
    return isinstance(term, t.Constant) and term.unit == PLAIN


def _graded(checker: Checker, node: s.GradedBody) -> t.Graded:
    value, rising = checker.value(node.value), node.direction.text.lower() == "higher"
    where = checker.condition(node.where) if node.where else t.ALWAYS
    if t.is_threshold(value.term):
        raise mistake(
            value.span,
            "this is the same in every token, so it cannot be higher or lower",
            "grade a measure, as in: higher VOT",
        )
    unknown = float(node.unknown.value) if node.unknown else t.HALF_STRENGTH
    if node.unknown and not 0 <= unknown <= 1:
        raise mistake(node.unknown.span, "an unknown value counts as a strength from 0 to 1")
    if not (node.low and node.high):
        return t.Graded(rising, value.term, None, None, where, unknown, bool(node.unknown), span=node.span)
    ends = [checker.value(node.low), checker.value(node.high)]
    for end in ends:
        if not (t.is_threshold(end.term) or t.is_faulty(end.term)):
            raise mistake(end.span, "a graded cue runs between numbers or sets", "as in: from 10 ms to <40,60> ms")
    measured, low, high = q.unify([value, *ends])
    lows, highs = q.literal_values(low), q.literal_values(high)
    if lows and highs and lows[0] >= highs[-1]:
        hint = "write the smaller number first, also after 'lower'"
        raise mistake(node.low.span.to(node.high.span), "a graded cue must run from a smaller number to a larger", hint)
    return t.Graded(rising, measured, low, high, where, unknown, bool(node.unknown), span=node.span)
