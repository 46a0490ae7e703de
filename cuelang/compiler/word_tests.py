"""Words that name phones or values: what follows `is`, and what a `class` statement means."""

import numpy as np

from cuelang.compiler.classes import Combination, Joiner, Member, contains, inventory, phones_named
from cuelang.compiler.names import LABELS, read_pairs
from cuelang.compiler.scope import Scope, SymbolKind
from cuelang.compiler.slips import OTHER_NAMES
from cuelang.compiler.terms import INVALID, Is, Term, apply
from cuelang.compiler.words import CLOSED, FAMILIES, WordKind, WordSource, folded, known_words
from cuelang.corpus import ipa
from cuelang.corpus.columns import column_key
from cuelang.corpus.model import Corpus
from cuelang.errors import CueError, Level, Problem, Span, misspelt, mistake, nearest
from cuelang.language import limits
from cuelang.language import syntax as s
from cuelang.language.edits import one_line, write_word

# What follows `is`: the phones, classes or values of a column that words name.

_GENDERS = {"f": "female", "m": "male"}


def phones_of(scope: Scope, word: s.Word) -> tuple[str, ...]:
    """The class or the phones that a word names: in IPA, or as the corpus labels them."""
    if name := scope.classes.find(word.text):
        if name in scope.classes.own or name in ipa.CLASSES:
            scope.symbols.refer(SymbolKind.PHONE_CLASS, name, word.span)
        return (name,)
    if word.text.lower() == "not" and (scope.corpus is None or word.text not in scope.corpus.label.names):
        hint = "name such a class first, as in: class plain = stop not aspirated"
        raise mistake(word.span, "'not' cannot stand among these phones", hint)
    if scope.corpus is not None:
        if name := _vowel_called(scope.corpus, word.text):
            return (name,)
        if found := _tabled_label(scope.corpus, word.text) or _labelled(scope.corpus, word.text):
            scope.labels[word.text] = found
            return found
    elif _may_be_a_label(scope, word.text):
        scope.note(word, f"'{word.text}' is not IPA, so it must be a label of the corpus")
        return (word.text,)
    scope.excuse_unknown()
    meant = OTHER_NAMES.get(word.text.lower(), word.text)
    known = ["stop", "vowel", "fricative", "voiced", "front", "back", *scope.classes.names]
    known += _vowel_names(scope.corpus) if scope.corpus is not None else []
    raise misspelt(word.span, f"'{word.text}' is neither a phone nor a class of phones", meant, known)


def _labelled(corpus: Corpus, label: str) -> tuple[str, ...]:
    """The phones that have this label, with or without a stress digit."""
    labels = [name for name in corpus.label.names if label in (name, name.rstrip("012"))]
    codes = np.unique(corpus.phone.codes[corpus.label.among(labels)])
    return tuple(ipa.normalise(corpus.phone.names[code]) for code in codes if code >= 0)


def _vowel_names(corpus: Corpus) -> list[str]:
    phones = (phone for words in (corpus.phone, *corpus.neighbours.values()) for phone in words.names)
    return list(filter(None, map(ipa.vowel_name, phones)))


def _vowel_called(corpus: Corpus, text: str) -> str | None:
    """The corpus's vowel of that name, such as `heed`: exactly if there is one, else in any letter case."""
    names = _vowel_names(corpus)
    return text if text in names else next((name for name in names if folded(name) == folded(text)), None)


def _may_be_a_label(scope: Scope, text: str) -> bool:
    """With no corpus to tell, a word is a mistake if it is like a class. A long word has more room for a slip."""
    if len(text) <= 3:
        return not nearest(text, scope.classes.names, 0.8)
    return text.lower() not in OTHER_NAMES and not nearest(text, scope.classes.names)


def _tabled_label(corpus: Corpus, label: str) -> tuple[str, ...]:
    """A table has only its own tokens' labels, so `measure --cues` lists those that the cues name."""
    return tuple(dict(read_pairs(corpus.held.get(LABELS))).get(label, "").split())


def membership(scope: Scope, span: Span, source: WordSource, words: tuple[s.Word, ...], lenient: bool = False) -> Term:
    """`source is words`. If lenient, as in a tuned tree, the corpus need not have the word."""
    if source.kind != WordKind.PHONE:
        word = s.Word(words[0].span.to(words[-1].span), " ".join(word.text for word in words))
        return Is(source, frozenset(matching_values(scope, source, word, lenient)), word.text, span=span)
    # A phone is in all the classes that are named, and is any one of the phones.
    classes, phones = list[Term](), list[Term]()
    for word in words:
        try:
            names = phones_of(scope, word)
        except CueError as error:
            scope.report(error)
            classes.append(INVALID)
            continue
        seen = known_words(scope.corpus, source) if scope.corpus is not None else ()
        members = [phone for phone in seen if any(scope.classes.holds(phone, name) for name in names)]
        undecided = [phone for phone in seen if any(scope.classes.may_hold(phone, name) for name in names)]
        test = Is(source, frozenset(members), names[0], undecided=frozenset(undecided), span=span)
        (classes if names[0] in scope.classes.names else phones).append(test)
    tests = classes + (phones if len(phones) < 2 else [apply("or", *phones, span=span)])
    return tests[0] if len(tests) == 1 else apply("and", *tests, span=span)


def matching_values(scope: Scope, source: WordSource, word: s.Word, lenient: bool = False) -> list[str]:
    """The values of a column that `word` matches: exactly if any does, else in any letter case."""
    name = column_key(source.column or source.kind)
    # The user's own column of places may have other values than the built-in places.
    is_users_family = source.kind == WordKind.COLUMN and name in FAMILIES
    closed = () if is_users_family else CLOSED.get(name, ())
    if scope.corpus is None and (source.kind == WordKind.COLUMN or not closed):
        return [word.text]
    known = list(dict.fromkeys([*(known_words(scope.corpus, source) if scope.corpus is not None else ()), *closed]))
    if word.text in known and source.kind != WordKind.WORD:
        return [word.text]
    wanted = folded(word.text)
    wanted = _GENDERS.get(wanted, wanted) if name in ("gender", "sex") else wanted
    found = [value for value in known if folded(value) == wanted]
    if found or lenient:
        return found
    message = f"{source.column or name} is never '{word.text}'"
    if not known:
        raise mistake(word.span, message, f"this corpus does not give {name}")
    raise misspelt(word.span, message, word.text, known, write_word)


# What a `class` statement means: `class plain = voiceless stop not aspirated`.

_SPEECH = Combination(Joiner.OR, ("vowel", "consonant"))


def check_class_line(scope: Scope, node: s.PhoneClass) -> Combination:
    """Commas part alternatives. All that follows a `not` is taken away."""
    kept: list[list[s.Word]] = [[]]
    removed: list[list[s.Word]] = []
    done = node.phones[0].span.start if node.phones else 0
    for word in node.phones:
        if word.text.lower() == "not" and "not" not in scope.classes.own:
            if word is node.phones[-1]:
                raise mistake(word.span, "not what?", "as in: class plain = voiceless stop not aspirated")
            removed.append([])
        else:
            groups = removed or kept
            if "," in one_line(Span(word.span.source, done, word.span.start)):
                groups.append([])
            groups[-1].append(word)
        done = word.span.end
    included = tuple(_group(scope, words) for words in kept if words)
    excluded = tuple(_group(scope, words) for words in removed if words)
    result = Combination(Joiner.OR, included)
    if excluded:
        result = Combination(Joiner.AND, (result if included else _SPEECH, Combination(Joiner.NOT, excluded)))
    if result.depth > 2 * limits.NESTING:
        raise mistake(node.name.span, "this class is made of too many others, each inside the next")
    return result


def _group(scope: Scope, words: list[s.Word]) -> Member:
    """What the words between two commas stand for: the phones that they list, and those in all their classes.

    Classes that share no phone are alternatives, so `voiced stop fricative` is the voiced stops and fricatives.
    """
    span = words[0].span.to(words[-1].span)
    phones: list[Member] = []
    choices: list[list[Member]] = []  # A phone must be in one class of each of these lists.
    for word in words:
        with scope.noting():
            for name in phones_of(scope, word):
                member = scope.classes.member(name)
                if name not in scope.classes.names:
                    phones.append(member)
                    continue
                apart = [choice for choice in choices if not any(_meet(member, other) for other in choice)]
                if apart:
                    apart[0].append(member)
                    remark = (
                        f"no phone is in all of '{one_line(span)}', so it is read as any one of them; "
                        "put commas between them to make that clear"
                    )
                    scope.note(s.Word(span, span.text), remark)
                else:
                    choices.append([member])
    if not choices:
        return _joined(Joiner.OR, phones)
    joiner = Joiner.AND
    if len(choices) > 1 and scope.provenance.class_words_are_alternatives:
        joiner = Joiner.OR
        message = f"cuelang {scope.provenance.release} tuned these rules with the phones in any of these classes"
        hint = "put commas between them; without commas, the next tuning takes only the phones that are in all of them"
        scope.add(Problem(span, message, hint, level=Level.WARNING))
    in_classes = _joined(joiner, [_joined(Joiner.OR, choice) for choice in choices])
    return _joined(Joiner.OR, [*phones, in_classes])


def _joined(joiner: Joiner, parts: list[Member]) -> Member:
    return parts[0] if len(parts) == 1 else Combination(joiner, tuple(parts))


def _meet(one: Member, other: Member) -> bool:
    return any(contains(one, p) and contains(other, p) for p in (*inventory(), *phones_named([one, other])))
