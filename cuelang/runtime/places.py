"""Where a value is measured, and the same value moved to the phones that give a speaker's reference."""

from dataclasses import replace
from typing import Any

from cuelang.compiler import terms as t
from cuelang.compiler.names import column_name
from cuelang.corpus.columns import column_key
from cuelang.measures.vocabulary import reads_vowel, vocabulary
from cuelang.runtime.pools import VowelColumn, vowel_column

# The fields of a measure that reads the middle of the token itself.
_BODY: dict[str, Any] = {"at": None, "over": None, "in_ms": False, "side": 0}


def vowel_columns(term: t.Term) -> list[VowelColumn | None]:
    """What the names say of the table's columns that the value reads."""
    names = [part.name for part in term.walk() if isinstance(part, t.ColumnValue)]
    names += [column_name(part) for part in term.walk() if isinstance(part, t.Measured | t.Peaks)]
    return [vowel_column(name) for name in names]


def measured_in_vowels(term: t.Term) -> t.Term:
    """The same, measured in the body of a vowel, where the consonants around it have least say."""
    # A search asks this of the same parts thousands of times, so each term keeps its result, as for `lower`.
    memory = vars(term)
    if "in vowels" not in memory:
        memory["in vowels"] = _in_vowels(term)
    found: t.Term = memory["in vowels"]
    return found


def _in_vowels(term: t.Term) -> t.Term:
    term = term.map(measured_in_vowels)
    if isinstance(term, t.Peaks):
        return replace(term, segment="vowel", **_BODY)
    if not isinstance(term, t.Measured):
        return term
    steady = vocabulary()[column_key(term.name)].steady
    if steady == "":
        return t.Constant(0.0)
    measure = vocabulary()[column_key(steady or term.name)]
    return replace(term, name=measure.name, segment="vowel" if measure.of_segment else None, **_BODY)


def is_of_one_vowel(term: t.Term) -> bool:
    """Whether it reads the body of one vowel, on whichever side of the token that lies."""
    places = [part for part in term.walk() if isinstance(part, t.Measured | t.Peaks)]
    return len({part.side for part in places}) == 1 and measured_in_vowels(term) == _without_sides(term)


def _without_sides(term: t.Term) -> t.Term:
    term = term.map(_without_sides)
    if not (isinstance(term, t.Measured | t.Peaks) and term.side):
        return term
    if isinstance(term, t.Measured) and reads_vowel(term.name) and term.segment in (None, "vowel"):
        return replace(term, segment=None, side=0)
    return replace(term, side=0) if term.segment == "vowel" else term


def on_own_phone(term: t.Term) -> t.Term:
    """The value as it is measured in the phones that give its mean.

    `previous F1` stands against the F1 of all vowels, not of those that come before another.
    """
    return _without_sides(term) if is_of_one_vowel(term) else term


def reads_audio(term: t.Term) -> bool:
    return any(isinstance(part, t.Measured | t.Peaks) for part in term.walk())


def follows_the_voice(term: t.Term) -> bool:
    measures = [vocabulary()[column_key(part.name)] for part in term.walk() if isinstance(part, t.Measured)]
    return all(measure.unit in ("dB", "Hz", "dB/Hz") for measure in measures)
