"""Refusing cues and questions that read the answer instead of the speech."""

from cuelang.compiler.classes import PhoneClasses, Sorting, inventory, phones_named
from cuelang.compiler.rules import Classification, Topic
from cuelang.compiler.terms import ColumnValue, Is, Measured, Term
from cuelang.compiler.words import FAMILIES, PHONE, WordKind, WordSource
from cuelang.corpus import ipa
from cuelang.corpus.columns import column_key
from cuelang.errors import Span, mistake
from cuelang.measures.vocabulary import vocabulary

# Enough phones to show how two classes cut across each other, whatever the corpus holds.
COMMON_PHONES = "p pʰ b t tʰ d k kʰ ɡ f v θ ð s z ʃ ʒ x ɣ m n ŋ i y e ø a ɯ u ɤ o".split()  # noqa: SIM905
_MANNERS = {"stop", "fricative", "affricate", "nasal", "approximant", "vowel", "consonant", "obstruent", "sonorant"}
_HINT = "a cue must find the class in the sound; to study only some tokens, use 'where' in the classify line"


def refuse_leak(term: Term, study: Classification, classes: PhoneClasses) -> None:
    for part in term.walk():
        if isinstance(part, Is) and _reveals(part.source, part.written, study, classes):
            raise _leak(part.span, study)
        if isinstance(part, ColumnValue) and WordSource(WordKind.COLUMN, part.name) == study.source:
            raise _leak(part.span, study)
        if isinstance(part, Measured | ColumnValue):
            _refuse_doubt(part.name, part.span, study, classes)
        elif isinstance(part, Is):
            _refuse_doubt(part.source.column, part.span, study, classes)


def _refuse_doubt(name: str, span: Span | None, study: Classification, classes: PhoneClasses) -> None:
    """Refuse a measure that reads the label, or a table's column of that measure or of its reason."""
    measure = vocabulary().get(column_key(name).removesuffix(" reason"))
    if measure is not None and measure.reads_label and _reveals(PHONE, "", study, classes):
        assert span
        raise mistake(
            span,
            f"this measure of doubt uses the phone's label, so it gives away the {study.name} that the study predicts",
            _HINT,
        )


def refuse_leaky_topic(topic: Topic, study: Classification, classes: PhoneClasses) -> None:
    if topic.term:
        refuse_leak(topic.term, study, classes)
    elif topic.source:
        _refuse_doubt(topic.source.column, topic.span, study, classes)
        # `ask place` tells as much as a question about one place does.
        word = FAMILIES[topic.source.kind][0] if topic.source.kind in FAMILIES else ""
        if _reveals(topic.source, word, study, classes):
            raise _leak(topic.span, study)


def _leak(span: Span | None, study: Classification) -> Exception:
    assert span
    return mistake(span, f"this reads the answer from the labels: {study.name} is what the study predicts", _HINT)


def _reveals(source: WordSource, word: str, study: Classification, classes: PhoneClasses) -> bool:
    """Whether `source is word` tells something certain about the class. An empty word stands for any."""
    if source == study.source and source != PHONE:
        return True
    # A table's own `place` or `voicing` column follows from its phones as the built-in ones do.
    targets = study.classes if study.source == PHONE else FAMILIES.get(column_key(study.name))
    is_about_the_phone = source == PHONE or source.kind in (WordKind.LABEL, *FAMILIES)
    if targets is None or not is_about_the_phone:
        return False
    if source.kind == WordKind.LABEL or not word or not targets or word not in classes.names:
        return True  # It picks out single phones, and each phone has one class.
    if word in targets and study.source == PHONE:
        return True
    # For each of the study's classes, the answers that its phones give.
    answers = [{classes.holds(phone, word) for phone in phones} for phones in _members(targets, study, classes)]
    if set().union(*answers) != {True, False}:
        return False
    is_unanimous = [len(answer) == 1 for answer in answers if answer]
    # Some places have no stop at all, so a manner only counts where it sorts every class.
    return all(is_unanimous) if word in _MANNERS else any(is_unanimous)


def _members(targets: tuple[str, ...], study: Classification, classes: PhoneClasses) -> list[list[str]]:
    """Some phones of each of the study's classes."""
    if study.source == PHONE:
        sorting = Sorting(classes, targets, study.selection.own_classes)
        return [_examples(sorting, target) for target in targets]
    phones = [*COMMON_PHONES, *phones_named(classes.own.values())]
    phones = [p for p in phones if all(classes.holds(p, name) for name in study.selection.own_classes)]
    return [[p for p in phones if classes.holds(p, target)] for target in targets]


def _examples(sorting: Sorting, target: str) -> list[str]:
    """Common phones of a study's class; failing that, the same with diacritics; failing that, any."""
    common = [*COMMON_PHONES, *sorting.named]
    for phones in (common, (p for p in inventory() if ipa.base(p) in common), inventory()):
        if found := [p for p in phones if sorting.selects(p) and sorting.class_of(p) == target]:
            return found
    return []
