"""What an expression turns out to be, and the rules by which units meet. No other module infers a unit."""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from cuelang.compiler import terms as t
from cuelang.compiler.terms import Term
from cuelang.compiler.words import WordSource
from cuelang.corpus.columns import Numbers, column_key
from cuelang.corpus.tables.export import header
from cuelang.errors import Span, mistake, nearest
from cuelang.language.syntax import Word
from cuelang.measures.vocabulary import vocabulary
from cuelang.units import HZ, PERCENT, PLAIN, SCALES, UNITS, Dimension, Unit, find_unit

_RATIO_IN_PERCENT = Unit("%", PLAIN.dimension, Decimal("0.01"))  # shows a ratio of 2.3 as 230%
_SUBTRACTING = ("-", "negative", "relative")


@dataclass(frozen=True)
class Value:
    span: Span  # where it is used; a let's term has the span of its definition
    term: Term

    @property
    def dimension(self) -> Dimension | None:
        """None for a column that no corpus has shown yet, and after a mistake."""
        return self.term.unit.dimension if self.term.unit else None

    @property
    def column(self) -> str | None:
        """Its name, if it is nothing but a column."""
        return self.term.name if isinstance(self.term, t.ColumnValue) else None

    @property
    def literal(self) -> bool:
        return isinstance(self.term, t.Constant | t.Parameter)


@dataclass(frozen=True)
class Condition:
    span: Span
    term: Term


@dataclass(frozen=True)
class Range:
    span: Span
    low: Value
    high: Value

    @property
    def term(self) -> t.Between:
        return t.Between(self.low.term, self.high.term, span=self.low.span.to(self.high.span))


@dataclass(frozen=True)
class Wording:
    span: Span
    source: WordSource


Checked = Value | Condition | Range | Wording
# For a base unit, the larger one that is meant by numbers under a round limit.
_LARGER_UNITS = {"Hz": ("kHz", 20), "ms": ("s", 0.5)}


def is_faulty(checked: Checked) -> bool:
    return not isinstance(checked, Wording) and t.is_faulty(checked.term)


def check_unit(word: Word | None) -> Unit:
    if word is None:
        return PLAIN
    if unit := find_unit(word.text):
        return unit
    names = [unit.name for unit in UNITS]
    spelled = {"hertz": "Hz", "msec": "ms", "sec": "s", "seconds": "s", "percent": "%", "semitones": "st"}
    alike = [name for name in names if name[0].lower() == word.text[0].lower()]  # A slip is seldom in the first letter.
    close = spelled.get(word.text.lower()) or nearest(word.text, alike, 0.5) or nearest(word.text, names, 0.6)
    hint = f"did you mean '{close}'?" if close else f"the units are {', '.join(names)}, and quotients such as Hz/ms"
    raise mistake(word.span, f"'{word.text}' is not a unit", hint, close)


def unit_called(name: str | None) -> Unit:
    return find_unit(name or "") or PLAIN


def common_unit(terms: Sequence[Term]) -> Unit | None:
    """The unit of a sum or a choice of terms that agree in kind: the first that is not plain."""
    if any(term.unit is None and t.is_faulty(term) for term in terms):
        return None
    units = [term.unit for term in terms if term.unit]
    return next((unit for unit in units if unit != PLAIN), PLAIN) if units else None


def difference(left: Term, right: Term) -> Term:
    return t.apply("-", left, right, unit=common_unit((left, right)))


def literal_values(term: Term) -> tuple[float, ...]:
    """The values of a number or a set; none for anything that has to be computed."""
    if isinstance(term, t.Constant):
        return (term.value,)
    return term.values if isinstance(term, t.Parameter) else ()


def is_frequency(value: Value) -> bool:
    return value.dimension in (None, HZ.dimension) or on_scale(value.term)


def on_scale(term: Term) -> bool:
    """Whether it is in Bark, ERB or semitones."""
    return term.unit is not None and term.unit.name in SCALES


def unify(values: Sequence[Value]) -> list[Term]:
    """The values' terms in one base unit, so that they can be compared or added."""
    known = [value for value in values if value.dimension is not None]
    if not known:
        return [value.term for value in values]
    # A measure is more likely right than a number typed beside it, so the number takes the blame.
    # Of two numbers, it is the one that lacks its unit.
    anchor = min(known, key=lambda value: (value.literal, value.literal and value.dimension == PLAIN.dimension))
    wanted = anchor.dimension
    if is_frequency(anchor):
        wanted = next((value.dimension for value in known if on_scale(value.term)), wanted)
    return [convert(value, wanted, anchor) for value in values]


def convert(value: Value, wanted: Dimension | None, against: Value | None = None) -> Term:
    """The value's term in the `wanted` dimension. `against` is the value that it meets, for a mistake to name."""
    have = value.dimension
    if have is None or wanted is None or have == wanted:
        return value.term
    if have == HZ.dimension and str(wanted) in SCALES:
        return _to_scale(value.term, unit_called(str(wanted)))
    # A computed ratio can meet a percentage. A bare number or column cannot, since it may be in % already.
    if have == PLAIN.dimension and wanted == PERCENT.dimension and not (value.literal or value.column):
        return t.Converted(value.term, "", "%", unit=PERCENT)
    if have == PERCENT.dimension and wanted == PLAIN.dimension and against and not (against.literal or against.column):
        return t.Converted(value.term, "%", "", unit=_RATIO_IN_PERCENT)
    if value.term == t.Constant(0.0) and have == PLAIN.dimension:
        return value.term  # zero is zero in every unit
    raise _mismatch(value, wanted, against)


def _likeliest_unit(literal: Term, wanted: Dimension, against: Value | None) -> str:
    """Nobody means a centroid of 3 Hz or a VOT of 0.02 ms. A distance between frequencies may be that small, though."""
    numbers: list[float] = []
    if isinstance(literal, t.Parameter):
        numbers = [float(number) for number in literal.numbers]
    elif isinstance(literal, t.Constant) and literal.unit:
        numbers = [literal.value / float(literal.unit.scale)]
    may_be_small = against is not None and is_distance(against.term)
    larger, below = _LARGER_UNITS.get(str(wanted), ("", 0))
    return larger if numbers and not may_be_small and 0 < min(numbers) <= max(numbers) < below else str(wanted)


def _mismatch(value: Value, wanted: Dimension, against: Value | None) -> Exception:
    needed = f"{against.span.text} is" if against else "a value is needed"
    needed += f" in {wanted}" if wanted.powers else " a plain number"
    has = f"is in {value.dimension}" if value.dimension and value.dimension.powers else "has no unit"
    bare_column = next((v for v in (value, against) if v and v.column and v.dimension == PLAIN.dimension), None)
    hint, mend = "", None
    if bare_column:
        lacking = wanted if bare_column is value else value.dimension
        renamed = header(bare_column.column or "", Numbers(np.zeros(0), str(lacking)))
        hint = f"the column has no unit: use plain numbers with it, or rename it {renamed} in the table"
    elif value.literal:
        unit = _likeliest_unit(value.term, wanted, against)
        hint = f"write it in {unit}" if wanted.powers else "leave the unit out"
        if value.span == value.term.span and (find_unit(unit) or not wanted.powers):
            number = value.span.text.rstrip(f"{string.ascii_letters}%/ ")
            mend = f"{number} {unit}" if wanted.powers else number
    if against and _seems_part_of_the_band(value, against):
        hint = "if this is part of the band's edge, put the whole edge in parentheses, as in: above (F2 + 300 Hz)"
    return mistake(value.span, f"{value.span.text} {has}, but {needed}", hint, mend)


def _seems_part_of_the_band(value: Value, measure: Value) -> bool:
    """As 300 Hz does in `burst level above F2 + 300 Hz`, which adds it to the level."""
    if not (isinstance(measure.term, t.Measured) and measure.term.band and value.dimension == HZ.dimension):
        return False
    following = measure.span.to(value.span).text.removeprefix(measure.span.text).lstrip()
    return following.startswith(("+", "-"))


def _to_scale(term: Term, scale: Unit) -> Term:
    """Each frequency is converted before any subtraction, as the scales are not linear."""
    if isinstance(term, t.Measured) and is_distance(term) and term.span:
        hint = "compare it in Hz, or subtract two frequencies, as in: F2 - F2 onset"
        raise mistake(term.span, f"{term.span.text} is a distance in Hz, which has no value in {scale.name}", hint)
    parts = _frequencies_in(term)
    picks = isinstance(term, t.Choice) or (isinstance(term, t.Apply) and term.operator in ("abs", "min", "max"))
    is_square = term.unit is not None and term.unit.dimension != HZ.dimension  # under a root, as of a distance
    if parts and (picks or is_square or is_distance(term)):
        inner = term.map(lambda child: _to_scale(child, scale) if any(child is part for part in parts) else child)
        return replace(inner, unit=scale)
    return t.Converted(term, HZ.name, scale.name, span=term.span, unit=scale)


def _frequencies_in(term: Term) -> tuple[Term, ...]:
    """The operands that a term in Hz adds up, picks from or scales by a plain number."""
    if isinstance(term, t.Apply) and term.operator in ("^", "log"):
        return term.args[:1] if term.operator == "^" else ()
    if isinstance(term, t.Apply) and term.operator in ("*", "/"):
        left, right = term.args
        if term.operator == "*" and all(x.unit and x.unit.dimension == HZ.dimension for x in term.args):
            return term.args
        if right.unit and not right.unit.dimension.powers:
            return (left,)
        return (right,) if term.operator == "*" and left.unit and not left.unit.dimension.powers else ()
    return t.operands(term) if isinstance(term, t.Apply | t.Choice) else ()


def is_distance(term: Term) -> bool:
    """Whether a term in Hz holds a subtraction, or is made only of such measures as `F2 rise`."""

    def parts(term: Term) -> Iterator[Term]:
        yield term
        for part in _frequencies_in(term):
            yield from parts(part)

    if any(isinstance(part, t.Apply) and part.operator in _SUBTRACTING for part in parts(term)):
        return True
    measures = [part for part in parts(term) if not (_frequencies_in(part) or t.is_threshold(part))]
    return bool(measures) and all(map(_measures_a_distance, measures))


def _measures_a_distance(term: Term) -> bool:
    if isinstance(term, t.Measured):
        return vocabulary()[column_key(term.name)].interval
    return term == t.PeakField("width")


def in_hertz(value: Value) -> Term:
    if on_scale(value.term):
        return t.Converted(value.term, str(value.dimension), HZ.name, span=value.span, unit=HZ)
    return convert(value, HZ.dimension)


def product(span: Span, operator: str, left: Value, right: Value) -> Value:
    a, b = _fraction(left, right), _fraction(right, left)
    if operator == "/" and b == t.Constant(0.0):
        raise mistake(right.span, "this divides by zero")
    unit = None
    if a.unit and b.unit:
        dimension = a.unit.dimension.times(b.unit.dimension, 1 if operator == "*" else -1)
        unit = Unit(str(dimension), dimension)
    return Value(span, t.apply(operator, a, b, span=span, unit=unit))


def _fraction(value: Value, other: Value) -> Term:
    """A factor's term, with a percentage as a fraction, so that `50% * F2` is a frequency. `2 * 50%` stays in %."""
    if value.dimension == PERCENT.dimension and other.dimension != PLAIN.dimension:
        return t.Converted(value.term, "%", "", unit=PLAIN)
    return value.term


# The units of `log`, `sqrt` and `^`.


def logarithm(span: Span, value: Value) -> Value:
    term = value.term
    if value.dimension == PERCENT.dimension:
        term = t.Converted(term, "%", "", unit=PLAIN)
    elif value.dimension not in (None, PLAIN.dimension):
        hint = "divide it by another value in the same unit"
        if find_unit(str(value.dimension)):
            hint += f", or by its unit: log(({value.span.text}) / 1 {value.dimension})"
        raise mistake(value.span, f"log takes a plain number, but {value.span.text} is in {value.dimension}", hint)
    return Value(span, t.apply("log", term, span=span, unit=None if t.is_faulty(term) else PLAIN))


def nearey(span: Span, value: Value, formants: Sequence[Value]) -> Value:
    """The value over the geometric mean that the formants have in its speaker's vowels."""
    if any(map(is_faulty, (value, *formants))):
        return Value(span, t.INVALID)
    means = []
    for each in (value, *formants):
        # A table's plain F1 may be read as a plain number, and then all of them are.
        is_plain_column = each.column is not None and each.dimension == value.dimension == PLAIN.dimension
        if each.dimension not in (None, HZ.dimension) and not is_plain_column:
            hint = "for any other value, use relative or zscore"
            raise mistake(each.span if each.span.text else span, "nearey takes frequencies in Hz, such as F1", hint)
    for formant in formants:
        if formant.term.parameters or formant.literal:
            raise mistake(formant.span, "after its value, nearey takes formants, and no number or set")
        one = t.Constant(1.0, unit=PLAIN if formant.dimension == PLAIN.dimension else HZ)
        logarithm = t.apply("log", t.apply("/", formant.term, one, unit=PLAIN), unit=PLAIN)
        means.append(t.apply(t.SPEAKER_MEAN, logarithm, span=span, unit=PLAIN))
    return Value(span, t.apply("nearey", value.term, *means, span=span, unit=PLAIN))


def square_root(span: Span, value: Value) -> Value:
    return Value(span, t.apply("sqrt", value.term, span=span, unit=_raised(span, value, Fraction(1, 2))))


def power(span: Span, base: Value, exponent: Value) -> Value:
    if exponent.dimension not in (None, PLAIN.dimension):
        raise mistake(exponent.span, f"a power is a plain number, but this is in {exponent.dimension}")
    # Whether the base is a number or a set that stands right there, neither in parentheses nor behind a let.
    is_typed = base.literal and base.term.span == base.span and span.text.startswith(base.span.text)
    if is_typed and isinstance(base.term, t.Parameter) and _is_unclear_as_base(base.term):
        mend = f"({base.span.text})"
        raise mistake(base.span, "a set needs parentheses to be raised to a power", f"write {mend}", mend)
    if isinstance(exponent.term, t.Constant):
        unit = _raised(span, base, Fraction(exponent.term.value))
        typed = base.term.unit or PLAIN
        if is_typed and isinstance(base.term, t.Constant) and typed.dimension.powers:
            # `4 kHz^2` is four square kilohertz, as anyone would read it.
            value = base.term.value * float(typed.scale) ** (exponent.term.value - 1)
            return Value(span, t.Constant(value, span=span, unit=unit))
    elif t.is_faulty(exponent.term):
        unit = None
    elif base.dimension in (None, PLAIN.dimension):
        unit = base.term.unit
    else:
        message = f"{base.span.text} is in {base.dimension}, so its power must be one number"
        raise mistake(exponent.span, message, "the unit of the result depends on it")
    return Value(span, t.apply("^", base.term, exponent.term, span=span, unit=unit))


def _is_unclear_as_base(parameter: t.Parameter) -> bool:
    """Whether the power might be meant for the set's unit alone, or for its numbers without their signs."""
    return parameter.unit != PLAIN or parameter.automatic or min(parameter.values) < 0


def _raised(span: Span, value: Value, exponent: Fraction) -> Unit | None:
    """The unit of the value at that power. None if the value's own is not known."""
    if value.dimension is None:
        return None
    powers = [(base, times * exponent) for base, times in value.dimension.powers]
    if any(times.denominator > 1 or abs(times) > 99 for _, times in powers):
        message = f"{value.span.text} is in {value.dimension}, so this would have no unit that can be written"
        raise mistake(span, message, "divide it by another value in the same unit first, to get a plain number")
    dimension = Dimension(tuple((base, int(times)) for base, times in powers if times))
    return Unit(str(dimension), dimension)
