"""From cue files to one result that everything else reads: the rules, their symbols and the diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cuelang.compiler.expressions import Checker
from cuelang.compiler.rules import RuleSet
from cuelang.compiler.scope import Scope, Symbols
from cuelang.compiler.slips import with_quick_fixes
from cuelang.compiler.statements import PASSES, Draft
from cuelang.compiler.upgrade import provenance_of
from cuelang.corpus.columns import Numbers
from cuelang.corpus.model import Corpus
from cuelang.errors import CueError, Level, Problem
from cuelang.language import syntax as s
from cuelang.language.load import Finder, parse_sources, with_used
from cuelang.language.parse import parse_file
from cuelang.language.syntax import has_broken, stated

DEFAULT_STUDY = "classify place of stop before vowel"

# Each pass is given every statement of its kinds, in the order of the source. A mistake ends only that call.


@dataclass(frozen=True, eq=False)
class Compilation:
    """All that the compiler knows of a rule set, whether or not it has mistakes."""

    files: tuple[s.CueFile, ...]
    # With mistakes, it has the valid cues and questions, and no tree. None if the study itself is invalid.
    rules: RuleSet | None
    scope: Scope
    diagnostics: tuple[Problem, ...]  # of every level, in the order of the source

    @property
    def symbols(self) -> Symbols:
        return self.scope.symbols

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.diagnostics if problem.level == Level.ERROR)


def analyse(
    sources: Mapping[str, str] | Sequence[s.CueFile],
    corpus: Corpus | None = None,
    unsaved: Mapping[str, str] | None = None,
    mends: bool = True,
) -> Compilation:
    """Check a rule set. It never raises on a mistake in a cue.

    Args:
        sources: The text of each file by its name, or files already parsed.
        corpus: If given, names are checked against its columns and labels too.
        unsaved: An editor's texts by path. `use` takes these, or `sources`, before it looks on the disk.
        mends: Whether to look for slips of phrasing too. Code that shows no message can spare itself that.

    >>> [problem.replacement for problem in analyse({"a.cues": "weak velr: VOT > 20 msec"}).errors]
    ['velar', 'ms']
    """
    files = with_used(parse_sources(sources)[0] if isinstance(sources, Mapping) else sources, Finder(unsaved))
    compilation = _best_reading(files, corpus)
    if not mends:
        return compilation
    scope = compilation.scope

    def problems_in(fixed: tuple[s.CueFile, ...]) -> tuple[Problem, ...]:
        fresh = Scope(corpus, files=fixed, provenance=scope.provenance, assumes_units=scope.assumes_units)
        return _analyse(fresh).diagnostics

    return _with_diagnostics(compilation, with_quick_fixes(compilation.diagnostics, files, problems_in))


def _best_reading(files: tuple[s.CueFile, ...], corpus: Corpus | None) -> Compilation:
    provenance = provenance_of(files)
    compilation = _analyse(Scope(corpus, files=files, provenance=provenance))
    if compilation.errors and corpus and _leaves_out_units(corpus):
        # Where a table leaves out the units, so may its cues.
        without_units = _analyse(Scope(corpus, files=files, provenance=provenance, assumes_units=False))
        if len(without_units.errors) < len(compilation.errors):
            return without_units
    if compilation.errors and corpus is None and provenance.measures_may_be_columns:
        # These rules compiled when they were tuned, and the table that they were tuned on is not at hand.
        on_a_table = _analyse(Scope(None, files=files, provenance=provenance, names_are_columns=True))
        if not on_a_table.errors:
            return _with_diagnostics(on_a_table, [*map(_unless_a_column, compilation.errors), *on_a_table.diagnostics])
    return compilation


def _with_diagnostics(compilation: Compilation, problems: Sequence[Problem]) -> Compilation:
    rules = replace(compilation.rules, notes=_notes(problems)) if compilation.rules else None
    return replace(compilation, rules=rules, diagnostics=tuple(problems))


def _notes(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    return tuple(problem for problem in problems if problem.level != Level.ERROR)


def _leaves_out_units(corpus: Corpus) -> bool:
    return any(isinstance(column, Numbers) and column.unit_is_assumed for column in corpus.columns.values())


def _unless_a_column(error: Problem) -> Problem:
    return replace(
        error, message=f"{error.message} (ignore this if you mean a column of your corpus)", level=Level.WARNING
    )


def _analyse(scope: Scope) -> Compilation:
    files = scope.files
    draft = Draft(files, scope, Checker(scope))
    has_study = stated(files, s.Classify, s.Cluster) or has_broken(files, "classify", "cluster")
    read = files if has_study else (*files, parse_file("the default study", DEFAULT_STUDY)[0])
    for kinds, check in PASSES:
        for statement in stated(read, *kinds):
            with scope.noting():
                check(draft, statement)
    problems = list(dict.fromkeys(scope.problems))
    problems.sort(key=lambda problem: (problem.span.source.name, problem.span.start, problem.message))
    return Compilation(files, draft.rules(_notes(problems)), scope, tuple(problems))


def compile_rules(files: Sequence[s.CueFile], corpus: Corpus | None = None) -> RuleSet:
    """The rules of `analyse`, or a CueError with all their mistakes."""
    compilation = analyse(files, corpus)
    if compilation.errors or compilation.rules is None:
        raise CueError(*compilation.errors)
    return compilation.rules
