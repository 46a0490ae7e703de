"""Checking the statements that say what is studied: `classify`, `cluster`, and the topics of `ask` and `vary by`."""

from contextlib import suppress

from cuelang.compiler.classes import REST, Sorting, phones_named
from cuelang.compiler.expressions import Checker
from cuelang.compiler.leaks import COMMON_PHONES
from cuelang.compiler.quantities import Condition, Value, Wording
from cuelang.compiler.rules import Classification, Clustering, Selection, Topic
from cuelang.compiler.scope import Scope, SymbolKind
from cuelang.compiler.slips import (
    find_measure,
)
from cuelang.compiler.terms import ALWAYS, Term, apply, is_faulty
from cuelang.compiler.word_tests import matching_values, membership, phones_of
from cuelang.compiler.words import (
    FAMILIES,
    PHONE,
    PHONE_OFFSETS,
    WORD_MEASURES,
    WordKind,
    WordSource,
    folded,
    known_words,
)
from cuelang.corpus import ipa
from cuelang.corpus.columns import Words, column_key
from cuelang.corpus.model import PAUSE
from cuelang.errors import CueError, Span, misspelt, mistake, nearest
from cuelang.language import syntax as s
from cuelang.language.edits import one_line, write_word
from cuelang.language.parse import parse_expression
from cuelang.language.syntax import children
from cuelang.units import PLAIN

# Both are far above real use. A column with more values is a number or names items, and recognizers have 3 to 5 states.
MOST_CLASSES = 200
MOST_STATES = 9
_CLUSTER_HINT = "to find out which factors affect a measure, write 'cluster' in place of 'classify'"
_ALVEOLAR_HINT = "'dental' covers the alveolars too, unless the study lists both: classify dental, alveolar of ..."


def check_selection(checker: Checker, node: s.SelectionClause) -> Selection:
    scope, words = checker.scope, node.classes
    last_word = words[-1].text.lower()
    if words[0].text.lower() == "every":
        if len(words) == 1:
            hint = "write 'every token', 'every phone' or a class, as in 'every stop'"
            raise mistake(words[0].span, "every what?", hint)
        words = words[1:]
    if last_word in ("token", "phone"):
        words = words[:-1]
    tests = []
    if words:
        tests.append(membership(scope, node.span, PHONE, words))
    elif last_word == "phone" or (scope.corpus is not None and scope.corpus.recordings):
        tests.append(apply("not", membership(scope, node.span, PHONE, (s.Word(node.span, "pause"),))))
    for neighbour in node.neighbours:
        source = WordSource(WordKind.PHONE, offset=neighbour.offset)
        tests.append(membership(scope, node.span, source, neighbour.classes))
    scope.vowel_side = _vowel_side(scope, node, words)
    where = fixed(checker.condition(node.where), "'where'") if node.where else ALWAYS
    found = [] if any(map(is_faulty, tests)) else [phones_of(scope, word)[0] for word in words]
    own_classes = tuple(name for name in found if name in scope.classes.names)
    return Selection(one_line(node.span), apply("and", ALWAYS, *tests), where, own_classes, scope.vowel_side)


def _vowel_side(scope: Scope, node: s.SelectionClause, own: tuple[s.Word, ...]) -> int:
    """-1 if the only vowel that the selection names is the one before the token, else 0."""
    named = [(0, own), *((neighbour.offset, neighbour.classes) for neighbour in node.neighbours)]
    is_conjunction = isinstance(node.where, s.Operation) and node.where.operator == "and"
    tests = list(children(node.where)) if node.where and is_conjunction else [node.where]
    for test in tests:
        if isinstance(test, s.IsTest) and not test.negated:
            subject = column_key(test.subject.span.text)
            if subject in PHONE_OFFSETS:
                named.append((PHONE_OFFSETS[subject], test.words))
    vowel_offsets = {offset for offset, words in named if words and _are_vowels(scope, words)}
    return -1 if vowel_offsets == {-1} else 0


def _are_vowels(scope: Scope, words: tuple[s.Word, ...]) -> bool:
    try:
        names = [name for word in words for name in phones_of(scope, word)]
    except CueError:  # A word that is no phone is reported where it stands.
        return False
    if "vowel" in names:
        return True
    phones = [name for name in names if name not in scope.classes.names]
    if not phones:
        known = {*COMMON_PHONES, *(scope.corpus.phone.names if scope.corpus else ())}
        phones = [phone for phone in known if all(scope.classes.holds(phone, name) for name in names)]
    return bool(phones) and all("vowel" in ipa.features(phone) for phone in phones)


def fixed(term: Term, place: str) -> Term:
    """`term`, which must have no set, since it stands in a `place` where nothing is tuned."""
    if term.parameters:
        span = term.parameters[0].span
        assert span
        raise mistake(span, f"a threshold set cannot be tuned in {place}", "give one number here")
    return term


def check_classification(checker: Checker, node: s.Classify) -> Classification:
    scope, selection = checker.scope, check_selection(checker, node.selection)
    name = ", ".join(word.text for word in node.targets)
    if len(node.targets) > 1:
        if column := _column_with(scope, node.targets):
            values = dict.fromkeys(matching_values(scope, column, word)[0] for word in node.targets)
            return Classification(selection, name, column, tuple(values))
        return Classification(selection, name, PHONE, _listed_classes(scope, node.targets, selection))
    span = node.targets[0].span
    target = scope.column(span, name) or scope.word_measure(span, name)
    if target is None and scope.classes.find(name):
        (one,) = phones_of(scope, node.targets[0])
        return Classification(selection, f"{one}, {REST}{one}", PHONE, (one, REST + one))
    target = target or _unknown_target(scope, span, name)
    source = target.source if isinstance(target, Wording) else WordSource(WordKind.COLUMN, target.column or "")
    listed = _listed_phones(scope, node.selection) if source in (PHONE, WordSource(WordKind.PLACE)) else []
    if source.kind == WordKind.PLACE and (places := _with_alveolar(listed)):
        return Classification(selection, ", ".join(places), PHONE, places)
    if scope.corpus is None:
        return Classification(selection, name, source, FAMILIES.get(source.kind, tuple(listed)))
    classes = known_words(scope.corpus, source)
    if source.kind == WordKind.PHONE:
        # Diacritics count only where the study writes them.
        bare = {ipa.base(phone) for phone in classes if phone != PAUSE} - set(map(ipa.base, listed))
        classes = tuple(sorted({*bare, *listed}))
    if len(classes) > MOST_CLASSES:
        raise mistake(span, f"{name} has {len(classes):,} values; the limit is {MOST_CLASSES} classes", _CLUSTER_HINT)
    return Classification(selection, name, source, classes)


def _unknown_target(scope: Scope, span: Span, name: str) -> Value:
    """Refuse what follows `classify`, unless it may yet be a column."""
    if scope.symbols.find(SymbolKind.LET, name):
        scope.symbols.refer(SymbolKind.LET, name, span)
        hint = "a study predicts place, voicing, phone, a column of your tables, or a list of classes of phones"
        raise mistake(span, f"'{name}' is a let, which a study cannot predict", hint)
    if span.text.startswith("`"):
        return scope.unknown(span, name, quoted=True)
    if find_measure(name):
        raise mistake(span, f"'{name}' is a measure, and has no classes", _CLUSTER_HINT)
    return scope.unknown(span, name, among=[*PHONE_OFFSETS, *WORD_MEASURES])


def _column_with(scope: Scope, words: tuple[s.Word, ...]) -> WordSource | None:
    """The one column that has all these values, if they are no phones of the corpus: a column of lexical sets."""
    if scope.corpus is None:
        return None
    wanted = {folded(word.text) for word in words}
    phones = (*scope.corpus.label.names, *map(ipa.base, scope.corpus.phone.names))
    if wanted & {*map(folded, phones), *map(folded, scope.classes.names)} or all(map(ipa.features, wanted)):
        return None
    columns = [
        name
        for name, column in scope.corpus.columns.items()
        if isinstance(column, Words) and wanted <= set(map(folded, column.names))
    ]
    return WordSource(WordKind.COLUMN, columns[0]) if len(columns) == 1 else None


def _listed_phones(scope: Scope, node: s.SelectionClause) -> list[str]:
    """The single phones that the study's tokens are named by, also through a class of the user's."""
    names = list[str]()
    for word in node.classes:
        if word.text.lower() not in ("every", "token", "phone"):
            with suppress(CueError):  # told by `check_selection`
                names += phones_of(scope, word)
    named = phones_named(map(scope.classes.member, names))
    return [phone for phone in named if any(scope.classes.holds(phone, name) for name in names)]


def _with_alveolar(phones: list[str]) -> tuple[str, ...]:
    """The places of these phones, if they set a dental such as t̪ against an alveolar."""
    places = ["alveolar" if "alveolar" in ipa.features(phone) else ipa.place(phone) for phone in phones]
    return tuple(dict.fromkeys(filter(None, places))) if {"dental", "alveolar"} <= set(places) else ()


def _listed_classes(scope: Scope, words: tuple[s.Word, ...], selection: Selection) -> tuple[str, ...]:
    written: dict[str, s.Word] = {}
    for word in words:
        if (first := written.setdefault(phones_of(scope, word)[0], word)) is not word:
            raise mistake(word.span, f"this is the same class as {first.text}")
    sorting = Sorting(scope.classes, tuple(written), selection.own_classes)
    phones = {*sorting.named, *(scope.corpus.phone.names if scope.corpus is not None else ())}
    for phone in filter(sorting.selects, sorted(phones)):
        if len(rivals := [written[name] for name in sorting.rivals(phone)]) > 1:
            one, other = rivals[0].text, rivals[1].text
            hint = (
                "classes may only overlap if one lies wholly inside the other; define one without the other: "
                f"class {one}_only = {one} not {other}"
            )
            raise mistake(rivals[1].span, f"{phone} is in both {one} and {other}", hint)
    return tuple(written)


def check_class(scope: Scope, study: Classification, word: s.Word, lenient: bool = False) -> str:
    """The class of the study that a cue or a leaf names. If lenient, the corpus need not have that class."""
    if study.source.kind == WordKind.PHONE:
        found = _class_of_phones(scope, study, word)
    elif study.source.kind in FAMILIES:
        found = _place_or_voicing(scope, study, word)
    else:
        found = next(iter(matching_values(scope, study.source, word, lenient)), word.text)
    if found is not None:
        return found
    message = f"'{word.text}' is not one of the classes of this study ({study.name})"
    if word.text == "alveolar" and "dental" in study.classes:
        raise mistake(word.span, message, _ALVEOLAR_HINT, "dental")
    raise misspelt(word.span, message, word.text, study.classes, write_word)


def _class_of_phones(scope: Scope, study: Classification, word: s.Word) -> str | None:
    against_rest = study.source == PHONE and any(name.startswith(REST) for name in study.classes)
    if against_rest and scope.corpus is None and word.text.lower() not in map(str.lower, study.classes):
        one = study.classes[0]
        scope.note(word, f"'{word.text}' is neither {one} nor `{REST}{one}`, so {one} must be a column of the corpus")
        return word.text
    if word.text.lower().startswith(REST):
        name = REST + (scope.classes.find(word.text[len(REST) :].strip()) or "")
    else:
        name = phones_of(scope, word)[0]
    if name in study.classes:
        return name
    if study.lists_its_classes:
        return None
    if ipa.features(name):
        # `i` will do for the iː of `classify phone of iː ɪ`.
        alike = [phone for phone in study.classes if ipa.base(phone) == name]
        if name != ipa.base(name):
            scope.note(word, f"'{name}' counts as {ipa.base(name)}, unless the study lists it after 'of'")
        return alike[0] if len(alike) == 1 else name
    if scope.corpus is None and name not in scope.classes.names:
        return name  # It is a label or a vowel's name, which only the corpus can confirm.
    return None


def _place_or_voicing(scope: Scope, study: Classification, word: s.Word) -> str | None:
    if word.text.lower() in study.classes:
        return word.text.lower()
    if scope.corpus is None and not study.selection.own_classes and not nearest(word.text, study.classes):
        scope.note(
            word, f"'{word.text}' is not a built-in {study.name}, so {study.name} must be a column of the corpus"
        )
        return word.text
    return None


def check_clustering(checker: Checker, node: s.Cluster) -> Clustering:
    selection = check_selection(checker, node.selection)
    if any(measure.span.text.lower() == "mfcc" for measure in node.measures):
        if len(node.measures) > 1:
            raise mistake(node.span, "mfcc cannot be clustered together with other measures")
        if (node.states or 1) > MOST_STATES:
            raise mistake(node.span, f"the limit is {MOST_STATES} states", "recognizers mostly use 3")
        return Clustering(selection, (), node.states or 1)
    if node.states:
        raise mistake(node.span, "only mfcc comes in states", "leave out 'in ... states'")
    values = [checker.value(measure) for measure in node.measures]
    if any(is_faulty(value.term) for value in values):
        raise CueError
    topics = [check_topic(checker, s.TopicClause(measure.span, measure, None, False)) for measure in node.measures]
    return Clustering(selection, tuple(topics), None)


def check_topic(checker: Checker, node: s.TopicClause) -> Topic:
    span = node.subject.span
    checked, text = checker.check(node.subject), one_line(span)
    if isinstance(node.subject, s.Operation) and node.subject.operator in ("if", "unless"):
        text = f"({text})"
    # The questions are written into tuned rules, which must mean the column also where no corpus is at hand.
    if checker.scope.column(span, text) and checker.scope.word_measure(span, text):
        text = f"`{text}`"
    if node.clustered or isinstance(checked, Wording):
        if node.intervals:
            raise mistake(node.span, f"{text} is a word, so it has no intervals")
        return Topic(span, text, source=checker.wording(node.subject), clustered=node.clustered)
    if isinstance(checked, Condition) and not (node.intervals or is_faulty(checked.term)):
        return Topic(span, text, term=fixed(checked.term, "a question"))
    value = checked if isinstance(checked, Value) else checker.value(node.subject)
    if is_faulty(value.term):
        raise CueError
    if node.intervals == 1:
        raise mistake(node.span, "one interval leaves nothing to ask; use 2 or more")
    dimension = value.dimension or PLAIN.dimension
    return Topic(span, text, term=fixed(value.term, "a question"), dimension=dimension, intervals=node.intervals)


def parse_topic(option: str, text: str, scope: Scope) -> Topic:
    """A topic given on the command line. A bare class of phones asks whether the token is in it."""
    checker = Checker(scope)
    node = parse_expression(option, text)
    with checker.scope.raising():
        if text.lower() in scope.classes.names and not checker.scope.column(node.span, text):
            return Topic(node.span, text, term=membership(checker.scope, node.span, PHONE, (s.Word(node.span, text),)))
        return check_topic(checker, s.TopicClause(node.span, node, None, False))
