"""From lark's parse tree to the syntax tree, one method a grammar rule."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

from lark import Token, Tree

from cuelang.errors import Source, Span, mistake
from cuelang.language import limits
from cuelang.language import syntax as s

# The grammar's rules that have no method here, each with the operator that it stands for.
_OPERATORS = {"any": "or", "all": "and", "unless": "unless", "negation": "not", "choice": "if", "always": "always"}
SIGNS = {"≤": "<=", "≥": ">="}
# A set such as <1,5, 2,5>, in which only some of the commas are followed by a space.
_DECIMAL_COMMAS = re.compile(r"<\s*-?\d+(,\d+)?(,\s+-?\d+(,\d+)?)+\s*>")
COMMA_HINT = "write decimals with a point, and thousands with no separator: 2.5 and 1500"

Words = tuple[s.Word, ...]


class Builder:
    """Builds one statement, which starts `offset` characters into `source`."""

    def __init__(self, source: Source, offset: int) -> None:
        self.source, self.offset = source, offset

    def build(self, node: Tree[Token] | Token | None, depth: int = 0) -> Any:
        """The syntax of a part of the parse tree. lark gives None for an optional part that is absent."""
        if node is None:
            return None
        if isinstance(node, Token):
            span = self._span(node)
            # Between quotes, a dash or a curly quote stays what the user typed.
            text = span.text[1:-1] if node.type in ("STRING", "QUOTED") else str(node)
            return s.Word(span, unicodedata.normalize("NFC", text))
        span = self._span(node.meta)
        if depth > limits.NESTING:
            raise mistake(span, f"this is nested more than {limits.NESTING} deep, which is the limit")
        parts = [self.build(child, depth + 1) for child in node.children]
        if node.data in _OPERATORS:
            return s.Operation(span, _OPERATORS[node.data], tuple(parts))
        return getattr(self, node.data)(span, *parts)

    def _span(self, place: Any) -> Span:
        return Span(self.source, self.offset + place.start_pos, self.offset + place.end_pos)

    def classify(self, span: Span, *parts: Any) -> s.Classify:
        *targets, selection = parts
        return s.Classify(span, tuple(map(_joined, targets)), selection)

    def cluster(self, span: Span, *parts: Any) -> s.Cluster:
        *measures, selection, states = parts
        return s.Cluster(span, tuple(measures), selection, _count(states))

    def selection(self, span: Span, *parts: Any) -> s.SelectionClause:
        classes, *neighbours, where = parts
        return s.SelectionClause(span, classes, tuple(neighbours), where)

    def side(self, span: Span, side: s.Word, classes: Words) -> s.Neighbour:
        return s.Neighbour(span, 1 if side.text.lower() == "before" else -1, classes)

    def cue(
        self, span: Span, header: s.CueHeader, name: s.Word | None, weight: s.Expr | None, condition: s.Expr
    ) -> s.CueStatement:
        return s.CueStatement(span, header, name, weight, condition)

    def varied_weight(self, span: Span, choice: s.Expr) -> s.Expr:
        return replace(choice, span=span)

    def graded(self, span: Span, direction: s.Word, value: s.Expr, *parts: Any) -> s.GradedBody:
        low, _, high, unknown, where = parts
        return s.GradedBody(span, direction, value, low, high, unknown, where)

    def balance(self, span: Span) -> s.Balance:
        return s.Balance(span)

    def header(self, span: Span, strength: s.Word, polarity: s.Word | None, target: s.Word) -> s.CueHeader:
        stated_polarity = s.Polarity(polarity.text.lower()) if polarity else None
        return s.CueHeader(span, s.Strength(strength.text.lower()), stated_polarity, target)

    def use(self, span: Span, path: s.Word) -> s.Use:
        return s.Use(span, path)

    def let(self, span: Span, name: s.Word, arguments: Words | None, value: s.Expr) -> s.Let:
        return s.Let(span, name, value, arguments or ())

    def phone_class(self, span: Span, name: s.Word, *phones: s.Word) -> s.PhoneClass:
        return s.PhoneClass(span, name, phones)

    def setting(self, span: Span, name: Words, value: s.Expr) -> s.SetStatement:
        return s.SetStatement(span, _joined(name), value)

    def reference(self, span: Span, subject: s.Expr, *figures: tuple[s.Word, s.Number]) -> s.ReferenceStatement:
        return s.ReferenceStatement(span, subject, figures)

    def figure(self, span: Span, name: s.Word, number: s.Number, unit: s.Word | None) -> tuple[s.Word, s.Number]:
        return name, s.Number(number.span.to(span), number.value, unit)

    def ask(self, span: Span, *topics: s.TopicClause) -> s.Ask:
        return s.Ask(span, topics)

    def vary(self, span: Span, *topics: s.TopicClause) -> s.Vary:
        return s.Vary(span, topics)

    def topic(self, span: Span, subject: s.Expr, intervals: s.Word | None, clustered: s.Word | None) -> s.TopicClause:
        return s.TopicClause(span, subject, _count(intervals), clustered is not None)

    def decide(self, span: Span, method: s.Word, phone: s.Word | None, state: s.Word | None, tree: Any) -> s.Decide:
        return s.Decide(span, s.Method(method.text.lower()), phone, _count(state), tree)

    def steer(self, span: Span, tree: s.ForkClause | s.Word) -> s.Steer:
        return s.Steer(span, tree)

    def fork(self, span: Span, question: Any, yes: s.ForkClause | s.Word, no: s.ForkClause | s.Word) -> s.ForkClause:
        return s.ForkClause(span, question, yes, no)

    def leaf(self, span: Span, word: s.Word) -> s.Word:
        return word

    cue_name = leaf

    def words(self, span: Span, *words: s.Word) -> Words:
        return words

    names = words

    def binary(self, span: Span, left: s.Expr, sign: s.Word, right: s.Expr) -> s.Operation:
        return s.Operation(span, SIGNS.get(sign.text, sign.text.lower()), (left, right))

    def minus(self, span: Span, _: s.Word, operand: s.Expr) -> s.Expr:
        if isinstance(operand, s.Number):
            return s.Number(span, -operand.value, operand.unit)
        return s.Operation(span, "-", (operand,))

    def within(self, span: Span, subject: s.Expr, region: s.RegionClause) -> s.RegionPhrase:
        return s.RegionPhrase(span, subject, region)

    def membership(self, span: Span, subject: s.Expr, negated: s.Word | None, words: Words) -> s.IsTest:
        return s.IsTest(span, subject, negated is not None, words)

    def peak(self, span: Span, negated: s.Word | None, segment: Words, *parts: Any) -> s.Peak:
        when, region, condition = parts
        return s.Peak(span, negated is not None, _joined(segment), when, region, condition)

    def region(self, span: Span, kind: s.Word, bound: s.Expr, within: s.Expr | None = None) -> s.RegionClause:
        return s.RegionClause(span, s.RegionKind(kind.text.lower()), bound, within)

    def call(self, span: Span, function: s.Word, *arguments: s.Expr) -> s.Call:
        return s.Call(span, function, arguments)

    def column(self, span: Span, name: s.Word) -> s.ColumnName:
        return s.ColumnName(span, name.text)

    def name(self, span: Span, name: s.Word) -> s.Phrase:
        return s.Phrase(span, span, (name.text,))

    def phrase(
        self, span: Span, names: Words, index: s.Number | None, when: s.TimeClause | None, ignoring: Any
    ) -> s.Phrase:
        if index and index.value % 1:
            raise mistake(index.span, "a phone's position is a whole number")
        words = tuple(name.text for name in names)
        return s.Phrase(span, _joined(names).span, words, int(index.value) if index else None, when, ignoring)

    def between(self, span: Span, _: s.Word, low: s.Expr, high: s.Expr) -> s.RegionClause:
        return s.RegionClause(span, s.RegionKind.BETWEEN, s.Operation(low.span.to(high.span), "to", (low, high)))

    def banded(self, span: Span, names: Words, *parts: Any) -> s.Expr:
        return self.level(span, names[:-1], names[-1], *parts)

    def level(self, span: Span, names: Words | None, level: s.Word, *parts: Any) -> s.Expr:
        when, region, late_when = parts
        if when and late_when:
            raise mistake(late_when.span, "this measure already says when it is taken")
        words = (*(names or ()), level)
        phrase = self.phrase(words[0].span.to(level.span), words, None, when or late_when, None)
        return s.RegionPhrase(span, phrase, region) if region else replace(phrase, span=span)

    def when(self, span: Span, moment: s.Word | s.Expr, over: s.Expr | None) -> s.TimeClause:
        return s.TimeClause(span, s.Edge(moment.text.lower()) if isinstance(moment, s.Word) else moment, over)

    def window(self, span: Span, over: s.Expr) -> s.TimeClause:
        return s.TimeClause(span, None, over)

    def number(self, span: Span, digits: s.Word, unit: s.Word | None) -> s.Number:
        value = Decimal(digits.text)
        is_too_small = 0 < value * limits.MAGNITUDE < 1
        if value > limits.MAGNITUDE or is_too_small:
            raise mistake(digits.span, "this number is out of range", "numbers run from 1e-15 to 1e15 in size")
        return s.Number(span, value, unit)

    def signed(self, span: Span, sign: s.Word | None, digits: s.Word) -> s.Number:
        value = self.number(span, digits, None).value
        return s.Number(span, -value if sign and sign.text == "-" else value, None)

    def threshold_set(self, span: Span, values: s.ThresholdSet, unit: s.Word | None) -> s.ThresholdSet:
        return replace(values, span=span, unit=unit)

    def automatic(self, span: Span) -> s.ThresholdSet:
        return s.ThresholdSet(span, (), None, None, span)

    def listed(self, span: Span, *numbers: s.Number) -> s.ThresholdSet:
        _check_size(span, len(numbers))
        if _DECIMAL_COMMAS.fullmatch(span.text) and re.search(r"\d,\d", span.text):
            hint = f"{COMMA_HINT}; if they are separate numbers, space them all alike"
            raise mistake(span, "some commas in this set look like decimal commas", hint)
        for before, after in pairwise(numbers):
            if after.value <= before.value:
                hint = "list them from the smallest to the largest, each once, with a point in decimals"
                raise mistake(
                    after.span, f"the numbers of a set must increase, but {after.value} follows {before.value}", hint
                )
        return s.ThresholdSet(span, tuple(number.value for number in numbers), None, None, span)

    def stepped(self, span: Span, first: s.Number, last: s.Number, step: s.Number) -> s.ThresholdSet:
        if step.value <= 0:
            raise mistake(step.span, "a step must be more than zero")
        if last.value < first.value:
            mend = f"<{last.value}..{first.value} step {step.value}>"
            if "..." in span.text:  # The third dot has been read as a decimal point.
                mend = span.text.replace("...", "..")
            raise mistake(span, "the numbers of a set must increase", f"write {mend}", mend)
        size = int((last.value - first.value) / step.value) + 1
        _check_size(span, size)
        return s.ThresholdSet(span, tuple(first.value + i * step.value for i in range(size)), None, step.value, span)


def _joined(words: Words) -> s.Word:
    return s.Word(words[0].span.to(words[-1].span), " ".join(word.text for word in words))


def _count(digits: s.Word | None) -> int | None:
    if digits is None:
        return None
    if not (digits.text.isdigit() and 0 < Decimal(digits.text) <= limits.INTERVALS):
        raise mistake(digits.span, f"this must be a whole number from 1 to {limits.INTERVALS:,}")
    return int(Decimal(digits.text))


def _check_size(span: Span, size: int) -> None:
    if size > limits.SET_SIZE:
        raise mistake(span, f"this set has {size:,} values; the limit is {limits.SET_SIZE:,}", "use a larger step")
