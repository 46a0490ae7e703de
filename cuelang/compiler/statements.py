"""The passes over a rule set's statements. `PASSES`, at the end, lists them in their order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from cuelang.compiler import leaks, study
from cuelang.compiler.classes import Combination, Joiner, PhoneClasses
from cuelang.compiler.definitions import MAY_BE_REDEFINED
from cuelang.compiler.expressions import FUNCTIONS, Checker
from cuelang.compiler.graded import check_body, check_varied_weight
from cuelang.compiler.parameters import plan, refuse_loose_auto
from cuelang.compiler.quantities import convert, unit_called
from cuelang.compiler.references import check_reference
from cuelang.compiler.rules import (
    AUTO,
    STOP,
    Classification,
    Clustering,
    Cue,
    Fork,
    Method,
    Path,
    Question,
    Reference,
    RuleSet,
    Topic,
    Tree,
    TreeKey,
    Weighting,
)
from cuelang.compiler.scope import Scope, SymbolKind
from cuelang.compiler.slips import (
    PEAK_FIELDS,
    find_measure,
)
from cuelang.compiler.terms import Constant, Term, is_faulty
from cuelang.compiler.word_tests import check_class_line
from cuelang.errors import CueError, Problem, Span, misspelt, mistake, nearest, suggestion
from cuelang.language import limits
from cuelang.language import syntax as s
from cuelang.language.edits import one_line
from cuelang.language.lexer import lex
from cuelang.language.syntax import has_broken, stated
from cuelang.measures.settings import SETTINGS

# What a statement declares, by the word that it begins with.
_DECLARED = {"let": SymbolKind.LET, "class": SymbolKind.PHONE_CLASS, "strong": SymbolKind.CUE, "weak": SymbolKind.CUE}


@dataclass
class Draft:
    """What the passes have made of the files so far. Only statements without a mistake leave anything here."""

    files: tuple[s.CueFile, ...]
    scope: Scope
    checker: Checker
    study: Classification | Clustering | None = None
    cues: list[Cue] = field(default_factory=list)
    asks: list[Topic] = field(default_factory=list)
    varies: list[Topic] = field(default_factory=list)
    method: Method = Method.TREE
    weighting: Weighting = Weighting.TOKENS
    trees: dict[TreeKey, Tree] = field(default_factory=dict)
    steering: dict[Path, str] = field(default_factory=dict)
    references: dict[Term, Reference] = field(default_factory=dict)

    @property
    def classifies(self) -> Classification | None:
        return self.study if isinstance(self.study, Classification) else None

    def rules(self, notes: tuple[Problem, ...]) -> RuleSet | None:
        """None if the study itself is invalid. After any mistake, the trees and the steering are left out."""
        scope = self.scope
        if not self.study or is_faulty(self.study.selection.phones) or is_faulty(self.study.selection.where):
            return None
        return RuleSet(
            files=self.files,
            study=self.study,
            cues=tuple(self.cues),
            method=self.method,
            trees={} if scope.faults else self.trees,
            steering={} if scope.faults else self.steering,
            asks=tuple(self.asks),
            varies=tuple(self.varies),
            settings={**scope.settings, **scope.provenance.unstated_settings},
            references=self.references,
            classes=scope.classes,
            weighting=self.weighting,
            parameters=tuple(scope.parameters.values()),
            notes=notes,
            provenance=scope.provenance,
        )


def declare_broken(draft: Draft, node: s.Broken) -> None:
    """A statement with a syntax error still declares its name, so that its uses are no mistakes."""
    for opener, name in node.heads:
        if name and opener in _DECLARED:
            draft.scope.symbols.define(_DECLARED[opener], name, node)
        if name and opener == "class":
            draft.scope.classes = PhoneClasses(
                {**draft.scope.classes.own, name.text.lower(): Combination(Joiner.OR, ())}
            )
    raise CueError(node.problem)


def define_class(draft: Draft, node: s.PhoneClass) -> None:
    scope, name = draft.scope, node.name.text.lower()
    if (symbol := scope.symbols.find(SymbolKind.PHONE_CLASS, name)) and isinstance(symbol.statement, s.PhoneClass):
        raise mistake(node.name.span, f"the class '{name}' is defined twice")
    members = Combination(Joiner.OR, ())
    with scope.noting():
        members = check_class_line(scope, node)
    scope.symbols.define(SymbolKind.PHONE_CLASS, node.name, node)
    scope.classes = PhoneClasses({**scope.classes.own, name: members})


# A let may hide a measure, as users add measures of their own too. Hiding one of these commonest ones is surely a slip.
_RESERVED = {"vot", "f0", "f1", "f2", "f3", "h1", "h2", "duration", "centroid", "maximum", "snr", "rate"}


def declare_let(draft: Draft, node: s.Let) -> None:
    name, span = node.name.text, node.name.span
    if name.lower() in _RESERVED or name.lower() in PEAK_FIELDS or draft.scope.word_measure(span, name):
        raise mistake(span, f"'{name}' is the name of a measure", "give the let another name")
    if first := draft.scope.symbols.define(SymbolKind.LET, node.name, node):
        raise _twice(span, f"'{name}' is already defined", first.span)
    if node.arguments and name.lower() in FUNCTIONS and name.lower() not in MAY_BE_REDEFINED:
        raise mistake(span, f"'{name}' is a built-in function", "give the let another name")
    if find_measure(name):
        draft.scope.note(node.name, f"in these rules '{name}' is this let, and not the measure of that name")


def check_setting(draft: Draft, node: s.SetStatement) -> None:
    scope, name = draft.scope, node.name.text.lower()
    if name not in SETTINGS:
        raise misspelt(node.name.span, f"'{node.name.text}' is not a setting", name, SETTINGS)
    if scope.symbols.define(SymbolKind.SETTING, node.name, node):
        raise mistake(node.name.span, f"{name} is set twice")
    setting = SETTINGS[name]
    value: float | str = node.value.span.text.strip('"`')
    if not setting.words:
        term = study.fixed(convert(draft.checker.value(node.value), unit_called(setting.unit).dimension), "a setting")
        if is_faulty(term):
            return
        value = term.value if isinstance(term, Constant) else ""
    if (number := setting.number(value)) is None:
        close = nearest(str(value), setting.words)
        raise mistake(node.value.span, f"{name} must be {setting.allowed}", replacement=close)
    if name != "near width":  # the only one that applies to a table's columns
        scope.need_setting(node.span, name, number)
    scope.settings[name] = number


def check_study(draft: Draft, node: s.Classify | s.Cluster) -> None:
    first = next(iter(stated(draft.files, s.Classify, s.Cluster)), node)
    if node != first:
        hint = "the files in one folder form one rule set; give each study a folder of its own"
        raise _twice(node.span, "a rule set has one study, and there is another", first.span, hint)
    if node is not first:  # Several files of a folder may each state the same study.
        return
    if isinstance(node, s.Cluster):
        draft.study = study.check_clustering(draft.checker, node)
    else:
        draft.study = study.check_classification(draft.checker, node)


def check_balance(draft: Draft, node: s.Balance) -> None:
    if isinstance(draft.study, Clustering):
        raise mistake(node.span, "a cluster study has no classes to balance")
    draft.weighting = Weighting.CLASSES


def check_cue(draft: Draft, node: s.CueStatement) -> None:
    scope, header, faults_before = draft.scope, node.header, draft.scope.faults
    name = _declare_cue(scope, node)
    if node.weight and header.strength == s.Strength.STRONG:
        scope.add(
            Problem(
                node.weight.span,
                "a strong cue has no weight",
                "a strong cue decides alone, so remove the weight or make the cue weak",
            )
        )
    condition = check_body(draft.checker, node)
    if isinstance(node.condition, s.GradedBody) and header.strength == s.Strength.WEAK:
        draft.method = Method.VOTE  # unless `decide by` says otherwise
    target = header.target.text
    if draft.classifies:
        with scope.noting():
            target = study.check_class(scope, draft.classifies, header.target)
        with scope.noting():
            leaks.refuse_leak(condition, draft.classifies, scope.classes)
    with scope.noting():
        refuse_loose_auto(condition)
    cue = Cue(name, header.strength, header.polarity or s.Polarity.PREFERENCE, target, condition, node=node)
    if isinstance(node.weight, s.Number):
        cue = replace(cue, weight=float(node.weight.value))
    elif node.weight:
        varied = check_varied_weight(draft.checker, node.weight)
        if draft.classifies:
            leaks.refuse_leak(varied.term, draft.classifies, scope.classes)
        cue = replace(cue, weight=varied.mean, varied=varied)
    _check_versions(cue, header.span)
    if scope.faults == faults_before and not is_faulty(condition):
        draft.cues.append(cue)


def _declare_cue(scope: Scope, node: s.CueStatement) -> str:
    """Its name. A cue that has none in quotes is called by its header."""
    header = node.header
    name = node.name or s.Word(
        header.span, " ".join(filter(None, (header.strength, header.polarity, header.target.text)))
    )
    if not name.text.strip():
        scope.add(Problem(name.span, "a cue's name cannot be empty"))
    elif first := scope.symbols.define(SymbolKind.CUE, name, node):
        hint = f'give it a name of its own: {header.span.text} "another name": ...'
        scope.report(_twice(name.span, f"there is already a cue called '{name.text}'", first.span, hint))
    return name.text


def _check_versions(cue: Cue, span: Span) -> None:
    hint, most_looped = "use fewer sets or larger steps", limits.LOOPED_VERSIONS
    if cue.versions > limits.VERSIONS:
        count = f"{cue.versions:,}" if cue.versions < 10**30 else "more than 1e30"
        raise mistake(span, f"this cue has {count} versions; the limit is {limits.VERSIONS:,}", hint)
    if cue.versions <= most_looped:
        return
    if cue.graded:
        raise mistake(span, f"this graded cue has {cue.versions:,} versions; the limit is {most_looped:,}", hint)
    loops = plan(cue.condition).loops
    if loops > most_looped:
        message = f"{loops:,} of this cue's versions must be tried one by one; the limit is {most_looped:,}"
        raise mistake(span, message, f"{hint}, or give each set a comparison of its own")


def check_topics(draft: Draft, node: s.Ask | s.Vary) -> None:
    for written in node.topics:
        with draft.scope.noting():
            topic = study.check_topic(draft.checker, written)
            if draft.classifies:
                leaks.refuse_leaky_topic(topic, draft.classifies, draft.scope.classes)
            (draft.asks if isinstance(node, s.Ask) else draft.varies).append(topic)


def check_decision(draft: Draft, node: s.Decide) -> None:
    first = stated(draft.files, s.Decide)[0]
    key = (node.phone.text, node.state or 0) if node.phone else None
    draft.method = first.method
    if node.method != first.method or (node.tree and key in draft.trees):
        raise _twice(node.span, "how to decide is already stated in another 'decide' line; keep only one", first.span)
    if draft.method == Method.VOTE and node.tree:
        raise mistake(node.tree.span, "a vote has no tree")
    if node.phone and draft.study and not (isinstance(draft.study, Clustering) and draft.study.states):
        raise mistake(node.phone.span, "only 'cluster mfcc' has a tree for each phone state")
    if node.tree:
        # A tree asks the same thing at many nodes, and the first of them shows the mistake well enough.
        with draft.scope.each_message_once():
            draft.trees[key] = _tree(draft, node.tree)


def _tree(draft: Draft, node: s.ForkClause | s.Word) -> Tree:
    """A node with a mistake gets a stand-in, so that the nodes below it are checked too."""
    if isinstance(node, s.Word):
        leaf = node.text
        if draft.classifies:
            with draft.scope.noting():
                leaf = study.check_class(draft.scope, draft.classifies, node, lenient=True)
        return leaf
    question = Question("")
    with draft.scope.noting():
        question = _question(draft, node.question)
    return Fork(question, _tree(draft, node.yes), _tree(draft, node.no))


def _question(draft: Draft, node: s.CueHeader | s.Word | s.Expr) -> Question:
    if not isinstance(node, s.Expr):
        return Question(_cue_name(draft, node))
    condition = study.fixed(replace(draft.checker, lenient=True).condition(node), "a tree")
    if draft.classifies:
        leaks.refuse_leak(condition, draft.classifies, draft.scope.classes)
    return Question(one_line(node.span), condition)


def _cue_name(draft: Draft, node: s.CueHeader | s.Word) -> str:
    """The cue that a tree asks for, by its name in quotes or by its header."""
    symbols = draft.scope.symbols
    written = node.text if isinstance(node, s.Word) else one_line(node.span)
    if symbols.find(SymbolKind.CUE, written):
        return symbols.refer(SymbolKind.CUE, written, node.span).name
    if isinstance(node, s.CueHeader):  # `weak velar` and `weak preference Velar` are one header.
        for symbol in symbols:
            cue = symbol.statement
            if isinstance(cue, s.CueStatement) and not cue.name and _in_full(cue.header) == _in_full(node):
                return symbols.refer(SymbolKind.CUE, symbol.name, node.span).name
    # It may be a cue whose syntax error hides its name, as a quote that is never closed does. That error is told.
    sought = (node.target.text if isinstance(node, s.CueHeader) else written).casefold()
    for broken in stated(draft.files, s.Broken):
        if sought in broken.span.text.casefold() and broken.heads[0].opener not in ("let", "class", "classify"):
            raise CueError
    names = symbols.names(SymbolKind.CUE)
    hint = suggestion(written, names) + " (a tuned tree can be deleted: optimize writes a new one)"
    close = nearest(written, names)
    raise mistake(node.span, f"there is no cue called '{written}'", hint.strip(), f'"{close}"' if close else None)


def check_steering(draft: Draft, node: s.Steer) -> None:
    first = stated(draft.files, s.Steer)[0]
    if node is not first:
        raise _twice(node.span, "the tree is already steered by another 'steer' statement; keep only one", first.span)
    draft.steering = dict(_steps(draft, node.tree, ()))


def _steps(draft: Draft, node: s.ForkClause | s.Word, path: Path) -> Iterator[tuple[Path, str]]:
    with draft.scope.noting():
        if isinstance(node, s.Word):
            if node.text.lower() not in (AUTO, STOP):
                raise mistake(node.span, f"a steered branch ends in '{AUTO}' or '{STOP}'")
            if node.text.lower() == STOP:
                yield path, ""
        elif isinstance(node.question, s.Expr):
            raise mistake(node.question.span, "steering picks cues, by their names in double quotes")
        else:
            yield path, _cue_name(draft, node.question)
    if isinstance(node, s.ForkClause):
        yield from _steps(draft, node.yes, (*path, True))
        yield from _steps(draft, node.no, (*path, False))


def record_reference(draft: Draft, node: s.ReferenceStatement) -> None:
    if not (checked := check_reference(draft.checker, node)):
        return
    operand, reference = checked
    if draft.references.setdefault(operand, reference) != reference and not is_faulty(operand):
        raise mistake(node.subject.span, "this value already has another reference", "delete one of the two")


def find_uses_in_broken(draft: Draft, node: s.Broken) -> None:
    """Count the lets that a statement with a syntax error mentions as used, so that none gets a false note."""
    for token in lex(node.span.text):
        use = Span(node.span.source, node.span.start + token.start, node.span.start + token.end)
        if (symbol := draft.scope.symbols.find(SymbolKind.LET, token.text)) and symbol.definition != use:
            if isinstance(symbol.statement, s.Let) and symbol.statement.arguments:
                draft.scope.symbols.refer(SymbolKind.LET, token.text, use)
            else:
                draft.checker.check(s.Phrase(use, use, (token.text,)))


def check_unused_let(draft: Draft, node: s.Let) -> None:
    name = node.name.text.lower()
    # A shared file may hold much that this study has no use or no columns for.
    is_shared = any(file.used and file.source is node.span.source for file in draft.files)
    if (symbol := draft.scope.symbols.find(SymbolKind.LET, name)) and not symbol.references and not is_shared:
        draft.checker.check_alone(node)
        # The optimizer names every group of a clustered topic, asked or not.
        is_a_group = name.rstrip("0123456789").endswith("_group_")
        # A file that holds nothing but definitions is there for others to use.
        if not is_a_group and stated(draft.files, s.CueStatement, s.Classify, s.Cluster, s.Ask):
            draft.scope.note(node.name, f"nothing uses '{node.name.text}'")


def refuse_idle(draft: Draft, node: s.Statement) -> None:
    """Statements that would have no effect in this kind of rule set."""
    if isinstance(draft.study, Clustering):
        if isinstance(node, s.CueStatement | s.Vary | s.Steer) or (
            isinstance(node, s.Decide) and node.method == Method.VOTE
        ):
            raise mistake(node.span, "a cluster study asks questions, and has no cues")
    elif draft.method == Method.VOTE:
        if isinstance(node, s.Ask | s.Steer):
            why = "" if stated(draft.files, s.Decide) else "a rule set with a graded cue decides by vote"
            raise mistake(node.span, "this line only applies to a tree, but the rule set decides by vote", why)
    elif (
        isinstance(node, s.CueStatement)
        and isinstance(node.condition, s.GradedBody)
        and node.header.strength == s.Strength.WEAK
    ):
        hint = "write 'decide by vote', or compare with a threshold, as in: VOT > <20..60 step 5> ms"
        raise mistake(node.condition.direction.span, "a tree asks yes or no, so it cannot use a graded cue", hint)
    elif isinstance(node, s.CueStatement) and node.weight and not has_broken(draft.files, "decide"):
        draft.scope.note(s.Word(node.weight.span, "weight"), "weights only count under 'decide by vote'")


def _in_full(header: s.CueHeader) -> tuple[str, str, str]:
    return header.strength, header.polarity or s.Polarity.PREFERENCE, header.target.text.casefold()


def _twice(span: Span, message: str, first: Span, hint: str = "") -> CueError:
    return mistake(span, f"{message}, at {first.source.name}:{first.line}", hint)


# Each pass is given every statement of its kinds, in the order of the source. A mistake ends only that call.
PASSES: tuple[tuple[tuple[type[s.Statement], ...], Callable[[Draft, Any], None]], ...] = (
    ((s.Broken,), declare_broken),
    ((s.PhoneClass,), define_class),
    ((s.Let,), declare_let),
    ((s.SetStatement,), check_setting),
    ((s.Classify, s.Cluster), check_study),
    ((s.Balance,), check_balance),
    ((s.CueStatement,), check_cue),
    ((s.Ask,), check_topics),
    ((s.Vary,), check_topics),
    ((s.Decide,), check_decision),
    ((s.Steer,), check_steering),
    ((s.ReferenceStatement,), record_reference),
    ((s.Broken,), find_uses_in_broken),
    ((s.Let,), check_unused_let),
    ((s.Statement,), refuse_idle),
)
