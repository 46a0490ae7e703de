"""From an expression's syntax to a checked term. A mistake is reported to the scope, and checking goes on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cuelang.compiler import definitions, quantities, regions
from cuelang.compiler import quantities as q
from cuelang.compiler import terms as t
from cuelang.compiler.lowering import lower
from cuelang.compiler.quantities import Checked, Condition, Range, Value, Wording
from cuelang.compiler.scope import Scope, SymbolKind
from cuelang.compiler.slips import (
    PEAK_FIELDS,
    find_measure,
)
from cuelang.compiler.terms import INVALID, Term
from cuelang.compiler.word_tests import membership
from cuelang.compiler.words import WordKind, WordSource
from cuelang.corpus.columns import column_key
from cuelang.errors import CueError, Level, Problem, Span, mistake
from cuelang.language import limits
from cuelang.language import syntax as s
from cuelang.language.parse import parse_expression
from cuelang.units import PLAIN, SCALES

COMPARISONS = ("<", "<=", ">", ">=")
FUNCTIONS = ("abs", "min", "max", "count", "zscore", "relative", "nearey", "log", "sqrt")
_NAME_OF_TYPE = {Value: "a number", Condition: "a condition", Range: "a range", Wording: "a word"}
_WITH_HINT = "'with' takes one comparison; for more, use parentheses: with (emergence > 6 dB and width < 500 Hz)"


def compile_expression(scope: Scope, name: str, text: str) -> Checked:
    """Check `text`, which messages call `name`, with the names of `scope`. Raises a CueError on a mistake.

    >>> compile_expression(Scope(None), "--add", "F3 - F2").term.unit.name
    'Hz'
    """
    with scope.raising():
        return Checker(scope).check(parse_expression(name, text))


@dataclass(frozen=True)
class Checker:
    scope: Scope
    in_peak: bool = False  # after `with`
    lenient: bool = False  # in a tuned tree, which may name words that this corpus lacks
    lets: tuple[str, ...] = ()  # those being written out
    depth: int = 0
    # Each let that has been checked, by its name, `in_peak` and `lenient`.
    written_out: dict[tuple[str, bool, bool], Checked] = field(default_factory=dict)

    def check(self, node: s.Expr) -> Checked:
        """What `node` is. After a mistake in it, the result holds an `Invalid` term."""
        faults_before = self.scope.faults
        with self.scope.noting():
            checked = self._check_within_limits(node)
            if self.scope.faults == faults_before or q.is_faulty(checked):
                self.scope.meanings[node.span] = checked
                return checked
        return Value(node.span, INVALID)

    def _check_within_limits(self, node: s.Expr) -> Checked:
        too_deep = f"nested past the limit of {limits.NESTING}"
        if self.depth >= limits.NESTING:
            raise _past_limit(node.span, t.ALWAYS, too_deep)
        checked = replace(self, depth=self.depth + 1)._check(node)
        if isinstance(checked, Value | Condition):
            # A let is checked once and then reused, so its term may lie deeper than the checking went.
            if checked.term.depth > 2 * limits.NESTING:
                raise _past_limit(node.span, checked.term, too_deep)
            if lower(checked.term).size > limits.TERMS:
                raise _past_limit(node.span, checked.term, f"past the limit of {limits.TERMS:,} terms")
        return checked

    def condition(self, node: s.Expr) -> Term:
        checked = self.check(node)
        if isinstance(checked, Condition):
            return checked.term
        hint = "compare it, as in: F2 > 1500 Hz" if isinstance(checked, Value) else ""
        if isinstance(node, s.RegionPhrase) and node.region.kind == s.RegionKind.BETWEEN:
            hint = "here 'between' is the band that is measured. To ask whether the value lies there, write: in A to B"
        if isinstance(checked, Wording) or (isinstance(checked, Value) and checked.dimension is None):
            hint = "a word is tested with 'is', each time: next phone is front or next phone is high"
        self.scope.report(_wrong_kind(checked, Condition, hint))
        return INVALID

    def value(self, node: s.Expr) -> Value:
        return self._as_value(self.check(node))

    def for_peak(self, inside: bool) -> Self:
        return replace(self, in_peak=inside)

    def _as_value(self, checked: Checked) -> Value:
        if isinstance(checked, Value):
            return checked
        self.scope.report(_wrong_kind(checked, Value, "test a word with 'is'" if isinstance(checked, Wording) else ""))
        return Value(checked.span, INVALID)

    def range(self, node: s.Expr) -> Range:
        checked = self.check(node)
        if isinstance(checked, Range):
            return checked
        self.scope.report(_wrong_kind(checked, Range, "a range reads: 1 kHz to 3 kHz"))
        return Range(node.span, Value(node.span, INVALID), Value(node.span, INVALID))

    def wording(self, node: s.Expr) -> WordSource:
        checked = self.check(node)
        if isinstance(checked, Wording):
            return checked.source
        if isinstance(checked, Value) and checked.column:
            return WordSource(WordKind.COLUMN, checked.column)
        raise _wrong_kind(checked, Wording, "compare a number with < <= > >=, or with 'near'")

    def _check(self, node: s.Expr) -> Checked:
        span = node.span
        match node:
            case s.Number():
                unit = q.check_unit(node.unit)
                return Value(span, t.Constant(unit.to_base(node.value), span=span, unit=unit))
            case s.ThresholdSet():
                return Value(span, self.scope.parameter(node))
            case s.Blank():
                raise CueError
            case s.ColumnName():
                return self.scope.column(span, node.name) or self.scope.unknown(span, node.name, quoted=True)
            case s.Phrase():
                return self._phrase(node)
            case s.RegionPhrase():
                return regions.check_within(self, node)
            case s.Call():
                return self._call(node)
            case s.Operation():
                return self._operation(span, node.operator, node.operands)
            case s.IsTest():
                source = self.wording(node.subject)
                test = membership(self.scope, span, source, node.words, self.lenient)
                if isinstance(test, t.Is):
                    test = replace(test, subject=node.subject.span)
                else:
                    test = t.Membership(source, test, node.subject.span, span=span)
            case s.Peak():
                test = regions.check_peaks(self, node)
            case _:
                raise TypeError(node)
        return Condition(span, t.Negated(test, span=span) if node.negated else test)

    def _operation(self, span: Span, operator: str, operands: tuple[s.Expr, ...]) -> Checked:
        if operator in ("and", "or", "not", "always"):
            return Condition(span, t.apply(operator, *map(self.condition, operands), span=span))
        if operator == "unless":
            rule, *exceptions = map(self.condition, operands)
            return Condition(span, t.Unless(rule, tuple(exceptions), span=span))
        if operator == "if":
            then, question, otherwise = operands
            return self._choice(span, self.check(then), self.condition(question), self.check(otherwise))
        values = [self.value(operand) for operand in operands]
        if operator in ("*", "/"):
            return q.product(span, operator, *values)
        if operator == "^":
            return quantities.power(span, *values)
        terms = q.unify(values)
        if operator == "to":
            self._check_ends(span, t.Between(terms[0], terms[1], span=Range(span, *values).term.span))
            return Range(span, *values)
        if operator in COMPARISONS:
            return Condition(span, t.Compare(operator, *terms, span=span))
        operator = operator if len(terms) > 1 else "negative"
        return Value(span, t.apply(operator, *terms, span=span, unit=q.common_unit(terms)))

    def _choice(self, span: Span, then: Checked, question: Term, otherwise: Checked) -> Checked:
        if q.is_faulty(then) or q.is_faulty(otherwise):
            raise CueError
        if isinstance(then, Condition):
            if not isinstance(otherwise, Condition):
                hint = "put the choice in parentheses: F2 > (1500 Hz if gender is female else 1300 Hz)"
                raise mistake(span, "one side of this 'if' is a condition and the other is not", hint)
            return Condition(span, t.Choice(then.term, question, otherwise.term, span=span))
        yes, no = q.unify([self._as_value(then), self._as_value(otherwise)])
        return Value(span, t.Choice(yes, question, no, span=span, unit=q.common_unit((yes, no))))

    def _check_ends(self, span: Span, ends: t.Between) -> None:
        """Refuse a range that no choice of its sets can put in order, and tell each set that it bounds one."""
        for parameter in ends.parameters:
            parameter.ranges.append(ends)
        low, high = _values_on_scale(ends.low), _values_on_scale(ends.high)
        if low and high and low[0] > high[-1]:
            level = Level.WARNING if self.scope.may_run_backwards(span) else Level.ERROR
            self.scope.add(Problem(span, "this range runs backwards", "write the lower end first", level=level))

    def _call(self, node: s.Call) -> Checked:
        name, span = node.function.text.lower(), node.span
        if name not in FUNCTIONS or definitions.replaces_built_in(self.scope, name):
            return self._definition(node)
        if name == "nearey":
            return self._nearey(node)
        if name in ("min", "max") and len(node.arguments) < 2:
            raise mistake(span, f"{name} takes two or more values")
        if name not in ("min", "max") and len(node.arguments) > 1:
            raise mistake(span, f"{name} takes one value")
        if name == "count":
            peak = node.arguments[0]
            if not isinstance(peak, s.Peak) or peak.negated:
                raise mistake(peak.span, "count takes peaks", "as in: count(burst peak below 4 kHz)")
            return Value(span, replace(regions.check_peaks(self, peak), counted=True, span=span, unit=PLAIN))
        if name == "log":
            return quantities.logarithm(span, self.value(node.arguments[0]))
        if name == "sqrt":
            return quantities.square_root(span, self.value(node.arguments[0]))
        checker = replace(self, in_peak=False) if name in ("zscore", "relative") else self
        terms = q.unify([checker.value(argument) for argument in node.arguments])
        return Value(span, t.apply(name, *terms, span=span, unit=PLAIN if name == "zscore" else q.common_unit(terms)))

    def _nearey(self, node: s.Call) -> Value:
        checker = replace(self, in_peak=False)
        value, *formants = map(checker.value, node.arguments)
        formants = formants or [checker._usual_formant(node, name) for name in t.NEAREY_FORMANTS]
        return quantities.nearey(node.span, value, formants)

    def _usual_formant(self, call: s.Call, name: str) -> Value:
        """A formant that `nearey` reads though it is not written. Its span is empty, so no editor points to it."""
        span, corpus = Span(call.span.source, call.span.start, call.span.start), self.scope.corpus
        if isinstance(column := self.scope.column(span, name), Value):
            return column
        if corpus is not None and not corpus.recordings and column_key(f"previous {name}") not in corpus.held:
            hint = "name the columns to take it from after the value, as in: nearey(F1_50, F1_50, F2_50)"
            raise mistake(call.span, f"nearey takes the mean of F1, F2 and F3, but the table has no {name}", hint)
        return self._as_value(regions.check_measure(self, s.Phrase(span, span, (name,)), span))

    def _definition(self, call: s.Call) -> Checked:
        node = definitions.find(self.scope, call, FUNCTIONS, self.check)
        self.check_alone(node)
        return definitions.check_use(self.scope, call, node, self.check)

    def check_alone(self, node: s.Let) -> None:
        """Check a let where nothing is known of how it will be used."""
        checker = replace(self, in_peak=True, lenient=True, lets=(*self.lets, node.name.text.lower()))
        if node.arguments:
            definitions.check_alone(self.scope, node, checker.check)
        else:
            checker.check(node.value)

    def _phrase(self, node: s.Phrase) -> Checked:
        # `span` covers the whole phrase, and `node.name` is the span of its words, without a time or a band.
        name, span, scope = " ".join(node.words), node.span, self.scope
        if node.index is not None:
            if name.lower() != "phone" or node.when or node.ignoring:
                raise mistake(span, "only 'phone' can take a position in brackets, as in phone[-2]", "as in: phone[-2]")
            self.scope.need_phone(span, node.index)
            return Wording(span, WordSource(WordKind.PHONE, offset=node.index))
        bare = not (node.when or node.ignoring)
        is_let = scope.symbols.find(SymbolKind.LET, name) is not None
        if bare and is_let:
            return replace(self._let(name.lower(), span), span=span)
        if bare and self.in_peak and name.lower() in PEAK_FIELDS:
            return Value(span, t.PeakField(name.lower(), span=span, unit=PEAK_FIELDS[name.lower()]))
        # `F2 onset` may be a column too, as it is in the table that `cuelang measure` writes.
        if column := scope.column(span, name if bare else span.text):
            return column
        if bare and name.lower() in PEAK_FIELDS:
            raise mistake(span, f"'{name}' belongs to a peak, or needs a segment before it", _WITH_HINT)
        if find_measure(name):
            return regions.check_measure(self, node, span)
        is_peak_field = self.in_peak and name.lower() in PEAK_FIELDS
        if not bare and (is_let or is_peak_field or scope.column(node.name, name)):
            raise mistake(span, f"'{name}' is not a measure, so it takes no time or band")
        if bare and (wording := scope.word_measure(span, name)):
            return wording
        return scope.unknown(node.name, name)

    def _let(self, name: str, use: Span) -> Checked:
        if name in self.lets:
            first = min(self.lets[self.lets.index(name) :])  # the same let of the circle, wherever it is entered
            raise mistake(self.scope.symbols[SymbolKind.LET, first].definition or use, "this let is defined by itself")
        statement = self.scope.symbols.refer(SymbolKind.LET, name, use).statement
        if not isinstance(statement, s.Let):
            raise CueError  # it has a syntax error, which is reported
        if statement.arguments:
            raise mistake(use, f"{use.text} needs its arguments", f"write {definitions.signature(statement)}")
        key = name, self.in_peak, self.lenient
        if key not in self.written_out:
            self.written_out[key] = replace(self, lets=(*self.lets, name)).check(statement.value)
        return self.written_out[key]


def _values_on_scale(term: Term) -> tuple[float, ...]:
    """The values of a number or a set, also of one in Hz that meets an auditory scale."""
    if isinstance(term, t.Converted) and term.target in SCALES:
        return tuple(SCALES[term.target].from_hz(np.maximum(q.literal_values(term.value), 1e-9)))
    return q.literal_values(term)


def _past_limit(span: Span, term: Term, limit: str) -> CueError:
    return CueError() if t.is_faulty(term) else mistake(span, f"with its lets written out, this is {limit}")


def _wrong_kind(checked: Checked, wanted: type, hint: str) -> CueError:
    if q.is_faulty(checked):
        return CueError()  # what it was meant to be is not known
    unseen = isinstance(checked, Value) and checked.dimension is None
    kind = "at most a column" if unseen else _NAME_OF_TYPE[type(checked)]
    return mistake(checked.span, f"{_NAME_OF_TYPE[wanted]} is needed here, but '{checked.span.text}' is {kind}", hint)
