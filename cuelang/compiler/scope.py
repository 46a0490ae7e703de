"""What the names in a rule set stand for, and the problems met in looking them up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum

from cuelang.compiler.classes import PhoneClasses
from cuelang.compiler.names import column_name, from_audio, peaks_name, phone_name, recorded_settings
from cuelang.compiler.quantities import Checked, Value, Wording, check_unit, unit_called
from cuelang.compiler.rules import Provenance
from cuelang.compiler.slips import OTHER_NAMES, SURE_SLIP, built_in_names, find_measure, near_miss, split_side
from cuelang.compiler.terms import ColumnValue, Measured, Parameter, Peaks, is_faulty
from cuelang.compiler.words import CLOSED, ORIGIN, PHONE_OFFSETS, WORD_MEASURES, WordKind, WordSource
from cuelang.corpus.columns import Numbers, column_key
from cuelang.corpus.model import Corpus
from cuelang.errors import CueError, Level, Problem, Span, mistake, nearest
from cuelang.language import syntax as s
from cuelang.language.edits import in_a_file, write_name
from cuelang.language.syntax import has_broken
from cuelang.measures.query import Query
from cuelang.measures.settings import BAND_LIMITS, HIGHEST, SETTINGS
from cuelang.measures.vocabulary import Measure
from cuelang.units import PLAIN
from cuelang.wording import some

# The names in a rule set, each with its definition and its uses.


class SymbolKind(StrEnum):
    LET = "let"
    PHONE_CLASS = "class"
    CUE = "cue"
    SETTING = "setting"
    MEASURE = "measure"
    COLUMN = "column"


@dataclass(eq=False)
class Symbol:
    """A name. One that is built in or comes from the corpus has references, but no definition."""

    kind: SymbolKind
    name: str
    definition: Span | None = None  # the name, where it is defined
    statement: s.Statement | None = None  # `Broken` if it has a syntax error
    references: dict[Span, None] = field(default_factory=dict)  # an ordered set


class Symbols:
    """Letter case does not matter, except in a cue's name."""

    def __init__(self) -> None:
        self._by_key: dict[tuple[SymbolKind, str], Symbol] = {}

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self._by_key.values())

    def __getitem__(self, key: tuple[SymbolKind, str]) -> Symbol:
        return self._by_key[_key(*key)]

    def find(self, kind: SymbolKind, name: str) -> Symbol | None:
        return self._by_key.get(_key(kind, name))

    def names(self, kind: SymbolKind) -> list[str]:
        return [symbol.name for symbol in self if symbol.kind == kind]

    def at(self, file: str, position: int) -> Symbol | None:
        """The symbol that is defined or used at that character of the file."""
        for symbol in self:
            if any(span and span.holds(file, position) for span in (symbol.definition, *symbol.references)):
                return symbol
        return None

    def define(self, kind: SymbolKind, name: s.Word, statement: s.Statement) -> s.Statement | None:
        """Returns the statement that has defined the name already, unless that has a syntax error."""
        symbol = self._by_key.setdefault(_key(kind, name.text), Symbol(kind, name.text))
        if symbol.statement and not isinstance(symbol.statement, s.Broken):
            return symbol.statement
        symbol.definition, symbol.statement = name.span, statement
        return None

    def refer(self, kind: SymbolKind, name: str, use: Span) -> Symbol:
        symbol = self._by_key.setdefault(_key(kind, name), Symbol(kind, name))
        symbol.references[use] = None
        return symbol


def _key(kind: SymbolKind, name: str) -> tuple[SymbolKind, str]:
    return kind, name if kind == SymbolKind.CUE else name.lower()


# What the names in a rule set stand for, and the problems met in looking them up.

_GRADED_HINT = "a graded cue stands alone after the colon, with no comparison: higher X [from A to B] [where ...]"


def _placed(problem: Problem) -> Problem:
    """The problem at a place that the user can see: one in a definition's spliced text moves to its use."""
    place = in_a_file(problem.span)
    return problem if place is problem.span else replace(problem, span=place, replacement=None)


@dataclass
class Scope:
    """Without a corpus, a name that is not built in may yet be a column, and is only noted."""

    corpus: Corpus | None
    classes: PhoneClasses = field(default_factory=PhoneClasses)
    settings: dict[str, float] = field(default_factory=dict)
    files: tuple[s.CueFile, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    assumes_units: bool = True  # whether a table's plain F2 is in Hz, or is a plain number
    names_are_columns: bool = False  # whether, without a corpus, even a measure's name is taken for a column
    symbols: Symbols = field(default_factory=Symbols)
    parameters: dict[object, Parameter] = field(default_factory=dict)  # by the identity of the set
    meanings: dict[Span, Checked] = field(default_factory=dict)  # of each expression and each of its parts
    problems: list[Problem] = field(default_factory=list)
    faults: int = 0  # how often checking has failed, also where that followed from a mistake already told
    noted: set[str] = field(default_factory=set)  # the words that have had their note
    valid_definitions: dict[str, bool] = field(default_factory=dict)  # of those with arguments, once checked
    open_uses: int = 0  # of such definitions, one inside the other
    spliced_text: int = 0  # how many characters the outermost of them has come to
    lacks_audio: bool = False  # whether the user has been told that a token table will not do
    vowel_side: int = 0  # that of the study's `Selection`
    # What a table from `measure --cues` must hold, for the rules to read the same words there.
    far_phones: set[int] = field(default_factory=set)  # the offsets of `phone[-2]` and its like
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the corpus's own, with their phones

    def value_names(self) -> list[str]:
        """Every name that can stand in an expression: columns, measures and lets."""
        columns = self.corpus.columns if self.corpus is not None else ()
        return [*columns, *built_in_names(), *self.symbols.names(SymbolKind.LET)]

    def meaning_at(self, file: str, position: int) -> Checked | None:
        """The smallest expression around that character of the file, with its term and so its unit."""
        around = [span for span in self.meanings if span.holds(file, position)]
        return self.meanings[min(around, key=lambda span: span.end - span.start)] if around else None

    @contextmanager
    def each_message_once(self) -> Iterator[None]:
        """Keep of the block's problems only those whose message is new."""
        told = len(self.problems)
        yield
        first: dict[str, Problem] = {}
        for problem in self.problems:
            first.setdefault(problem.message, problem)
        self.problems[told:] = [problem for problem in self.problems[told:] if first[problem.message] is problem]

    def add(self, problem: Problem) -> None:
        self.problems.append(_placed(problem))
        if problem.level == Level.ERROR:
            self.faults += 1

    def note(self, word: s.Word, remark: str) -> None:
        """One note for each word."""
        if word.text not in self.noted:
            self.noted.add(word.text)
            self.add(Problem(word.span, remark, level=Level.NOTE))

    def report(self, error: CueError) -> None:
        """An error without problems follows from a mistake that is told elsewhere."""
        self.problems += map(_placed, error.problems)
        self.faults += 1

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Report the block's mistake, and go on after it."""
        try:
            yield
        except CueError as error:
            self.report(error)

    @contextmanager
    def raising(self) -> Iterator[None]:
        """Raise the block's mistakes together, for text that is no part of a file."""
        faults, told = self.faults, len(self.problems)
        with self.noting():
            yield
        found = self.problems[told:]
        del self.problems[told:]
        if self.faults > faults:
            raise CueError(*(problem for problem in dict.fromkeys(found) if problem.level == Level.ERROR))

    def parameter(self, node: s.ThresholdSet) -> Parameter:
        """The set's parameter: the same one however often a `let` brings it in."""
        if node.identity not in self.parameters:
            unit = check_unit(node.unit)
            self.parameters[node.identity] = Parameter(node.values, node.brackets, span=node.span, unit=unit)
        return self.parameters[node.identity]

    def may_run_backwards(self, span: Span) -> bool:
        """Whether tuning may have written this range, in which case the rules must still open."""
        return any(statement.holds(span.source.name, span.start) for statement in self.provenance.unchecked_ranges)

    def side_and_segment(self, name: str, measure: Measure, segment: str | None) -> tuple[int, str | None]:
        """Which phone and segment a measure reads, in one form for each meaning: `vowel F2` is the same as `F2`."""
        # A user's measure may have "previous" or "next" in its own name, which then points to no neighbour.
        is_own_name = column_key(name) == column_key(measure.name)
        side = 0 if is_own_name else split_side(name)[0]
        if not side and Query(measure.name, segment).is_of_vowel(measure.of_vowel):
            # It reads the study's vowel, which comes before the token if the study names only that one.
            return self.vowel_side, (segment if measure.of_segment else None)
        if segment == "phone" and not (measure.of_segment or measure.of_vowel):
            return side, None  # `previous phone VOT` is `previous VOT`
        return side, segment

    def need_columns(self, term: Measured | Peaks, what: str) -> None:
        """Refuse the term on a token table, unless that holds what `measure --cues` writes in the audio's place."""
        if self.corpus is None or self.corpus.recordings or is_faulty(term):
            return
        held = set(map(column_key, self.corpus.columns))
        for part in from_audio(term):
            if column_key(f"{peaks_name(part)} top" if isinstance(part, Peaks) else column_name(part)) not in held:
                assert term.span
                self.need_audio(term.span, what)

    def need_phone(self, span: Span, offset: int) -> None:
        """Note a phone further away than the next, and refuse it on a token table that has no column for it."""
        if abs(offset) < 2:
            return
        self.far_phones.add(offset)
        if self.corpus is not None and offset not in self.corpus.neighbours:
            self.need_audio(span, f"has no column '{phone_name(offset)}' for {span.text}")

    def need_setting(self, span: Span, name: str, number: float) -> None:
        """Refuse a setting on a token table that was measured otherwise. One that does not say has the usual value."""
        if self.corpus is None or self.corpus.recordings:
            return
        recorded = recorded_settings(self.corpus)
        usual = SETTINGS[HIGHEST if name in BAND_LIMITS else name].default
        if number == recorded.get(name, usual):
            return
        # Before tuning, the highest frequency is only a limit, which the recordings need not reach.
        if name in BAND_LIMITS and not self.provenance.record and name in recorded and number > recorded[name]:
            return
        if self.corpus.table_notes.are_lost:
            self.need_audio(span, "has rows that have lost their cuelang_notes, which said how they were measured")
        self.need_audio(span, "is measured already, and this setting cannot change it")

    def need_audio(self, span: Span, what: str) -> None:
        """Refuse `span` on a token table. Rules for recordings need them on most lines, so that is told once."""
        if self.corpus is None or self.corpus.recordings:
            return
        if self.lacks_audio:
            raise CueError
        self.lacks_audio = True
        hint = (
            "give the recordings, or a table from `measure --cues`, or use only these columns: "
            f"{some(self.corpus.columns, 40)}"
        )
        raise mistake(span, f"these rules need the audio: the token table {what}", hint)

    def column(self, span: Span, name: str) -> Value | Wording | None:
        """The column that `name` stands for, if the corpus has it."""
        columns = self.corpus.columns if self.corpus is not None else {}
        found = name if name in columns else next((c for c in columns if column_key(c) == column_key(name)), None)
        if found is None and column_key(name) == ORIGIN.kind:
            return Wording(span, ORIGIN)
        if found is None:
            is_assumed = self.names_are_columns and not self.word_measure(span, name)
            return Value(span, ColumnValue(name, span=span)) if is_assumed else None
        # A tier that happens to be called `F0` does not hide the measure; backticks reach it.
        is_tier = self.corpus is not None and any(tier.column == found for tier in self.corpus.tiers)
        if is_tier and find_measure(name) and not span.text.startswith("`"):
            return None
        column = columns[found]
        self.symbols.refer(SymbolKind.COLUMN, found, span)
        if isinstance(column, Numbers):
            unit = PLAIN if column.unit_is_assumed and not self.assumes_units else unit_called(column.unit)
            return Value(span, ColumnValue(found, span=span, unit=unit))
        return Wording(span, WordSource(WordKind.COLUMN, found))

    def word_measure(self, span: Span, name: str) -> Wording | None:
        key = column_key(name)
        if key in PHONE_OFFSETS:
            return Wording(span, WordSource(WordKind.PHONE, offset=PHONE_OFFSETS[key]))
        return Wording(span, WordSource(WordKind(key))) if key in WORD_MEASURES else None

    def unknown(self, span: Span, name: str, quoted: bool = False, among: list[str] | None = None) -> Value:
        """Refuse `name`, or let it stand for a column that a corpus may have.

        A name that is `quoted` in backticks can only be a column. `among` are the other names to suggest, where
        not every value can stand.
        """
        self.excuse_unknown()
        columns = list(self.corpus.columns) if self.corpus is not None else []
        if quoted:
            names, meant = columns, None
        elif among:
            names, meant = [*columns, *among], None
        else:
            names, meant = self.value_names(), near_miss(name, self.corpus is not None)
        if self.corpus is not None:
            meant = meant or nearest(OTHER_NAMES.get(column_key(name), name), names)
            raise _not_in_corpus(span, name, quoted, meant, columns)
        if meant := meant or nearest(name, names, SURE_SLIP):
            hint = f"did you mean '{meant}'? A column goes in `backticks`"
            raise mistake(span, f"'{name}' is not a measure", hint, meant)
        if not quoted and column_key(name) not in CLOSED:
            remark = f"'{name}' is not a measure, so it must be a column of the corpus"
            if _begins_as_graded(name) and find_measure(name.partition(" ")[2]):
                remark += f"; {_GRADED_HINT}"
            self.note(s.Word(span, name), remark)
        self.symbols.refer(SymbolKind.COLUMN, name, span)
        return Value(span, ColumnValue(name, span=span))

    def excuse_unknown(self) -> None:
        """Fail without a message if a file could not be used, since any name may be defined there."""
        if has_broken(self.files, "use"):
            raise CueError


def _not_in_corpus(span: Span, name: str, quoted: bool, meant: str | None, columns: list[str]) -> CueError:
    """The mistake of a name that the corpus lacks, with the best hint. `meant` is the nearest name that it has."""
    message = f"'{name}' is {'not a column' if quoted else 'neither a measure nor a column'} of this corpus"
    usual = OTHER_NAMES.get(column_key(name))
    if meant not in columns and usual and find_measure(f"burst {usual}"):
        # Which segment is meant cannot be told from the name.
        return mistake(span, message, f"did you mean 'burst {usual}', 'phone {usual}' or 'vowel {usual}'?")
    first_word = name.lower().partition(" ")[0]
    if _begins_as_graded(name) and not quoted and not (meant and meant.lower().startswith(first_word)):
        return mistake(span, message, _GRADED_HINT)
    if meant:
        return mistake(span, message, f"did you mean '{meant}'?", write_name(meant) if meant in columns else meant)
    if columns:
        return mistake(span, message, f"its columns are: {', '.join(columns[:20])}")
    return mistake(span, message, "a speakers.csv can give it columns")


def _begins_as_graded(name: str) -> bool:
    return name.lower().startswith(("higher ", "lower "))
