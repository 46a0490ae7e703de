"""Asking the trees while decoding: static questions once for the graph, and dynamic ones by lookup at each frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from cuelang.arrays import Floats, Ints, Mask
from cuelang.compiler.rules import Question, RuleSet
from cuelang.compiler.terms import ColumnValue, Is, Measured, Peaks, Term
from cuelang.compiler.words import as_words
from cuelang.corpus.columns import Numbers, Words
from cuelang.corpus.model import PAUSE, Corpus
from cuelang.errors import CueError, Problem
from cuelang.measures.run import Run
from cuelang.measures.tokens import Tokens
from cuelang.runtime.decide import Lookup, Table, questions_in, shift
from cuelang.runtime.values import Values
from cuelang.tools.recognize.graph import Triphone

SIGNAL = {"snr": "dB", "signal rate": ""}  # the measures that need no labels, with their units
_OF_PHONES = ("phone", "place", "voicing", "word position")
_NEAREST = {"rate": "signal rate", "label": "phone", "word": "word position", "stress": "word position"}


def check_questions(rules: RuleSet, corpus: Corpus) -> None:
    """Refuse trees that ask what only labels could tell, once for each such thing."""
    labelled, problems = {tier.column for tier in corpus.tiers}, dict[str, Problem]()
    for question in dict.fromkeys(q for tree in rules.trees.values() for q in questions_in(tree)):
        condition = rules.condition(question)
        parts = list(condition.walk())
        faults = [fault for part in parts if (fault := _unanswerable(part, labelled))]
        of_phones = any(isinstance(part, Is) and part.source.kind in _OF_PHONES for part in parts)
        if not faults and of_phones and any(isinstance(part, Measured) for part in parts):
            faults = [("one question about both the phones and the signal", "each in a question of its own")]
        for subject, nearest in faults:
            assert condition.span
            hint = f"in the 'ask' line, ask {nearest} instead, and run `cuelang optimize` again"
            problems.setdefault(subject, Problem(condition.span, f"{subject} cannot be answered while decoding", hint))
    if problems:
        raise CueError(*problems.values())


def _unanswerable(part: Term, labelled: set[str | None]) -> tuple[str, str] | None:
    """What cannot be asked, and the nearest thing that can."""
    match part:
        case Is(source) if abs(source.offset) > 1:
            subject = f"phone[{source.offset:+}], which is more than one phone away,"
            return subject, "'next phone'" if source.offset > 0 else "'previous phone'"
        case Is(source) if source.kind in _NEAREST:
            return f"{source.kind}, which comes from labels,", f"'{_NEAREST[source.kind]}'"
        case Is() | ColumnValue() if (name := _column(part)) and name in labelled:
            return f"{name}, which comes from a tier,", "a column of the speakers or the recordings"
        case Measured(name) if name not in SIGNAL or part.side:
            nearest = "signal rate" if "duration" in name else _NEAREST.get(name)
            return f"{name}, which needs labels,", f"'{nearest}'" if nearest else "'snr' or 'signal rate'"
        case Peaks():
            return "a question about peaks, which needs labels,", "'snr' or 'signal rate'"
    return None


def _column(part: Term) -> str:
    return part.source.column if isinstance(part, Is) else part.name if isinstance(part, ColumnValue) else ""


class Trees:
    """The trees of one study, for the recordings of one corpus.

    One graph serves all speakers. Its leaves tell two contexts apart if the trees do so for any of them, and each
    stands for one lookup table for each kind of speaker.
    """

    def __init__(self, rules: RuleSet, corpus: Corpus, states: int, models: Sequence[str]) -> None:
        """`models` are the leaves' names, after that of the pause."""
        self.rules, self.corpus, self.states = rules, corpus, states
        self._numbers = {name: i for i, name in enumerate(models)}
        self._lookups = {key: shift(rules, tree) for key, tree in rules.trees.items()}
        self._tables = [Table((), (models[0],))]
        self._leaves = np.zeros((0, 0), int)  # (kinds, static leaves): indices into `_tables`
        self._dynamic: dict[Question, int] = {}
        self._axes: list[list[list[int]]] = []  # for each table and axis, its questions' numbers
        self._cells = cache(self._look_up)
        asked = {
            part for tree in rules.trees.values() for q in questions_in(tree) for part in rules.condition(q).walk()
        }
        columns = [as_words(corpus.columns[name]) for name in sorted(set(map(_column, asked)) - {""})]
        kinds = {part.source.kind for part in asked if isinstance(part, Is)}
        named = {"speaker": corpus.speaker, "recording": corpus.recording, "corpus": corpus.origin}
        columns += [words for kind, words in named.items() if words and kind in kinds]
        self._rows = np.array([recording.rows.start for recording in corpus.recordings])
        traits = np.array([np.zeros(len(self._rows), int), *(column.codes[self._rows] for column in columns)])
        _, self._examples, self._kinds = np.unique(traits.T, axis=0, return_index=True, return_inverse=True)

    def static_leaves(self, triphones: Sequence[Triphone]) -> Ints:
        """(triphones, states), in which 0 is the pause. `models` then uses the same numbers."""
        phones, positions = (Words.of(own[i] for _, own, _ in triphones) for i in (0, 1))
        sides = {-1: Words.of(each[0] for each in triphones), 1: Words.of(each[2] for each in triphones)}
        reached = np.zeros((len(self._examples), len(triphones), self.states), np.int32)
        numbers = {id(table): i for i, table in enumerate(self._tables)}
        own = {phone: np.flatnonzero(phones.among([phone])) for phone in phones.names if phone != PAUSE}
        for found, example in zip(reached, self._examples, strict=True):
            table = self._stand_in(example, len(triphones), {})
            answers = self._answers(
                replace(table, phone=phones, neighbours=sides, context={"word position": positions})
            )
            for phone, state in ((phone, state) for phone in own for state in range(self.states)):
                waiting: list[tuple[Lookup, Ints]] = [(self._lookups[phone, state + 1], own[phone])]
                while waiting:
                    node, rows = waiting.pop()
                    if isinstance(node, Table):
                        if id(node) not in numbers:
                            numbers[id(node)] = len(self._tables)
                            self._tables.append(node)
                        found[rows, state] = numbers[id(node)]
                    elif len(rows):
                        yes = answers(node.question)[rows]
                        waiting += [(node.yes, rows[yes]), (node.no, rows[~yes])]
        # The pause has table 0 for everyone, so it sorts first.
        leaves, index = np.unique(reached.reshape(len(reached), -1).T, axis=0, return_inverse=True)
        self._leaves, number = leaves.T, self._dynamic.setdefault
        self._axes = [[[number(q, len(self._dynamic)) for q in axis] for axis in t.axes] for t in self._tables]
        return index.reshape(len(triphones), self.states)

    def models(self, recording: int, signal: Mapping[str, Floats]) -> tuple[Ints, Ints]:
        """Rows that give the number of each static leaf's model, and which row holds at each frame."""
        size = len(signal["snr"])
        answers = self._answers(self._stand_in(recording, size, signal))
        patterns, index = np.unique([np.zeros(size, bool), *map(answers, self._dynamic)], axis=1, return_inverse=True)
        leaves = self._leaves[self._kinds[recording]]
        return np.array([self._cells(tuple(pattern[1:]))[leaves] for pattern in patterns.T.tolist()]), index.ravel()

    def _look_up(self, answers: tuple[bool, ...]) -> Ints:
        """Each table's model, given the answers to the dynamic questions."""
        models = []
        for table, axes in zip(self._tables, self._axes, strict=True):
            cell = 0
            for axis in axes:
                cell = cell * (len(axis) + 1) + [*map(answers.__getitem__, axis), True].index(True)
            models.append(self._numbers[table.cells[cell]])
        return np.array(models, np.int32)

    def _stand_in(self, recording: int, size: int, signal: Mapping[str, Floats]) -> Corpus:
        """A token table in which every row has what is known of the recording."""
        corpus, rows = self.corpus, np.full(size, self._rows[recording])
        columns = {name: column.take(rows) for name, column in corpus.columns.items()}
        columns |= {name: Numbers(values, SIGNAL[name]) for name, values in signal.items()}
        who = {
            name: words.take(rows) for name in ("speaker", "recording", "origin") if (words := getattr(corpus, name))
        }
        return replace(corpus, recordings=(), start=np.zeros(size), columns=columns, **who)

    def _answers(self, table: Corpus) -> Callable[[Question], Mask]:
        values = Values(Tokens(table, np.arange(len(table)), {}, Run()))
        return cache(lambda question: values.fires(self.rules.condition(question)))
