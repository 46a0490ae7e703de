"""The `reference` statement, in which tuned rules record what `relative` and its like set a value against."""

from collections.abc import Iterable, Iterator, Mapping

from cuelang.compiler import terms as t
from cuelang.compiler.expressions import Checker
from cuelang.compiler.lowering import lower
from cuelang.compiler.quantities import Value, convert, on_scale
from cuelang.compiler.rules import Reference
from cuelang.compiler.study import fixed
from cuelang.errors import misspelt, mistake
from cuelang.language import syntax as s
from cuelang.language.edits import write_number
from cuelang.units import PLAIN, find_unit

FIGURES: tuple[str, ...] = ("mean", "sd", "slope", "vowel mean", "vowel sd")
_FORM = "a reference reads: reference F2: mean 1600 Hz, sd 400 Hz; delete it, and optimize writes it again"


def calls(terms: Iterable[t.Term]) -> Iterator[t.Apply]:
    """Every use of a speaker's mean: by `relative`, by `zscore`, and by `nearey` for each of its formants."""
    for part in (part for term in terms for part in term.walk()):
        if isinstance(part, t.Apply) and part.operator in ("relative", "zscore", t.SPEAKER_MEAN):
            yield part


def check_reference(checker: Checker, node: s.ReferenceStatement) -> tuple[t.Term, Reference] | None:
    """The value that the statement is about, as it is evaluated, and its figures.

    None if a let in that value has been given a set again. Tuning then writes a new statement.
    """
    subject = checker.value(node.subject)
    operand = subject.term
    sets = [parameter.span for parameter in operand.parameters if parameter.span]
    if sets and not any(node.subject.span.holds(span.source.name, span.start) for span in sets):
        return None
    figures, phones = dict[str, float](), dict[str, float]()
    for word, number in node.figures:
        is_phone = word.span.text != word.text  # A phone stands in quotes, and its figure is its mean.
        name, value = "mean" if is_phone else word.text.lower(), checker.value(number)
        if is_phone and word.text in phones:
            raise mistake(word.span, f"this reference already has a mean for {word.text}", _FORM)
        if not is_phone and (name not in FIGURES or name in figures):
            raise misspelt(
                word.span,
                f"'{word.text}' is not part of a reference, or is given twice",
                name,
                set(FIGURES) - set(figures),
            )
        if name == "mean" and on_scale(value.term):  # Then the speaker's mean is taken on that scale.
            operand = convert(subject, value.dimension)
        if is_phone:
            phones[word.text] = _figure(name, value, operand)
        else:
            figures[name] = _figure(name, value, operand)
    needed = FIGURES if figures.get("slope") else ("mean", "sd")
    if missing := [name for name in needed if name not in figures]:
        raise mistake(node.subject.span, f"this reference lacks its {missing[0]}", _FORM)
    return lower(fixed(operand, "a reference")), reference_of(figures, phones)


def _figure(name: str, value: Value, operand: t.Term) -> float:
    """One figure of the operand's reference, in base units."""
    unit = PLAIN if name == "slope" else operand.unit
    # A plain number is always allowed, since a product such as F1 * F2 has no unit that could be written.
    term = value.term if value.dimension == PLAIN.dimension else convert(value, unit.dimension if unit else None)
    if not isinstance(term, t.Constant) or (term.value < 0 and not name.endswith("mean")):
        raise mistake(value.span, f"this is not a possible value for the {name}", _FORM)
    return term.value


def reference_of(figures: Mapping[str, float], phones: Mapping[str, float]) -> Reference:
    """From its figures as they are called in source, and each phone's mean."""
    return Reference(
        mean=figures["mean"],
        sd=figures["sd"],
        slope=figures.get("slope"),
        vowel_mean=figures.get("vowel mean", 0),
        vowel_sd=figures.get("vowel sd", 0),
        phones=tuple(sorted(phones.items())),
    )


def figures_of(reference: Reference) -> dict[str, float]:
    """Those that it needs, as they are called in source."""
    figures = {"mean": reference.mean, "sd": reference.sd}
    if reference.slope is not None:
        figures["slope"] = reference.slope
    if reference.slope:
        figures |= {"vowel mean": reference.vowel_mean, "vowel sd": reference.vowel_sd}
    return figures


def write_figures(operand: t.Term, reference: Reference) -> list[str]:
    """What follows the colon in the operand's statement, between the commas."""
    unit = find_unit(str(operand.unit.dimension)) if operand.unit else None
    numbers = figures_of(reference) | {f'"{phone}"': mean for phone, mean in reference.phones}
    return [
        f"{name} {write_number(number, unit.name if unit and name != 'slope' else '')}"
        for name, number in numbers.items()
    ]
