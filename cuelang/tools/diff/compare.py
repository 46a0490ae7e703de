"""What changed in meaning between two rule sets.

Every field of a `RuleSet` that says something is compared. `_IN_DETAIL` only chooses how a change is told: a field
that it lacks is compared as a whole, so a new statement is covered as soon as it has a field.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cuelang.compiler.classes import contains, inventory, phones_named
from cuelang.compiler.compile import DEFAULT_STUDY, compile_rules
from cuelang.compiler.lowering import field_meaning, meaning_fields, meaning_of
from cuelang.compiler.references import calls, write_figures
from cuelang.compiler.rules import Clustering, RuleSet, Topic
from cuelang.compiler.terms import SPEAKER_MEAN, Apply, Measured, Peaks, Term
from cuelang.compiler.writing import write_value
from cuelang.corpus.columns import column_key
from cuelang.display import Displayed
from cuelang.language import syntax as s
from cuelang.language.edits import one_line
from cuelang.language.syntax import stated
from cuelang.learn.menus import ASKED_INTERVALS, GROUP_INTERVALS
from cuelang.measures.run import Run
from cuelang.measures.settings import SETTINGS, in_force
from cuelang.measures.vocabulary import vocabulary
from cuelang.runtime.pools import family
from cuelang.studies.inputs import CorpusLike, Cues, as_corpus, load_to_apply, read_cues
from cuelang.studies.source import steering_tree, write_setting
from cuelang.tools.diff.chance import cautions
from cuelang.tools.diff.changes import Change, ChangeKind, ComparedRules, Subject, TreeComparer, moved, replaced
from cuelang.tools.diff.cues import cue_changes, new_names
from cuelang.tools.diff.decisions import TreeDifference, tree_difference
from cuelang.tools.diff.effect import Effect, measure_effect
from cuelang.tools.diff.revisions import RevisionFinder, is_revision, read_revision
from cuelang.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Displayed):
    changes: tuple[Change, ...]  # none if the two mean the same; those beyond chance first, and those within it last
    effect: Effect | None = None  # on a corpus
    tree: TreeDifference | None = None  # if the tree of classes has another shape
    are_two_tunings: bool = False  # whether both sides are tuned, and not by the same run
    cautions: tuple[str, ...] = ()  # about the verdicts on chance

    def headline(self) -> str:
        total = f"{counted(len(self.changes), 'change')} in meaning"
        verdicts = [change.beyond_chance for change in self.changes if change.beyond_chance is not None]
        if not verdicts:
            return total
        return f"{total}. {counted(len(verdicts), 'tuned number')} moved, {sum(verdicts) or 'none'} by more than chance"

    def as_json(self) -> dict[str, Any]:
        return {
            "changed": bool(self.changes),
            "changes": [change.as_json() for change in self.changes],
            "tree": asdict(self.tree) if self.tree else None,
            "cautions": self.cautions,
            "effect": self.effect.as_json() if self.effect else None,
        }


def diff(old: Cues, new: Cues, corpus: CorpusLike | None = None, *, run: Run = Run()) -> Difference:
    """Compare two rule sets by what they mean. If both are tuned, each number's change says if it is `beyond_chance`.

    Args:
        old: A file, a folder, source texts by file name, or `REV:path` in git.
        new: The same, for the other side.
        corpus: If given, their decisions on it are compared too. Untuned sides are tuned in the same folds.
        run: The cores, cache and progress callback to use.

    Example:
        >>> changes = cuelang.diff("cues", "tuned").changes
    """
    files = _read(old), _read(new)
    opened = None if corpus is None else as_corpus(corpus)
    rules = [compile_rules(side) if opened is None else load_to_apply(side, opened)[0] for side in files]
    before, after = rules
    changes = list(changes_between(_with_topics(before), _with_topics(after)))
    changes.sort(key=lambda change: (True, None, False).index(change.beyond_chance))
    has_numbers = any(change.kind in (ChangeKind.THRESHOLD, ChangeKind.WEIGHT) for change in changes)
    was, now = before.provenance, after.provenance
    return Difference(
        tuple(changes),
        effect=None if opened is None else measure_effect(before, after, opened, run),
        tree=_other_shape(before, after, changes),
        are_two_tunings=was.is_tuned and now.is_tuned and was.record != now.record,
        cautions=tuple(cautions(before, after)) if has_numbers else (),
    )


def _other_shape(old: RuleSet, new: RuleSet, changes: Sequence[Change]) -> TreeDifference | None:
    are_of_classes = not any(isinstance(side.study, Clustering) for side in (old, new))
    if are_of_classes and any((each.subject, each.kind) == (Subject.TREE, ChangeKind.BRANCH) for each in changes):
        return tree_difference(old, new, new_names(old.cues, new.cues))
    return None


def changes_between(old: RuleSet, new: RuleSet) -> Iterator[Change]:
    before, after = ComparedRules(old), ComparedRules(new)
    for field in meaning_fields(new):
        if field.name in _IN_DETAIL:
            yield from _IN_DETAIL[field.name](before, after)
        elif field_meaning(old, field) != field_meaning(new, field):
            was, now = getattr(old, field.name), getattr(new, field.name)
            yield Change(field.name.replace("_", " "), "", ChangeKind.CHANGED, str(was), str(now))


def _with_topics(rules: RuleSet) -> RuleSet:
    """The rules with their `ask` and `vary by` lines, also where the corpus could not answer them."""
    if rules.asks or rules.varies or not stated(rules.files, s.Ask, s.Vary):
        return rules
    written = compile_rules(rules.files)
    return replace(rules, asks=written.asks, varies=written.varies)


def _read(cues: Cues) -> tuple[s.CueFile, ...]:
    if isinstance(cues, str | Path) and is_revision(str(cues)):
        return read_cues(read_revision(str(cues)), RevisionFinder())
    return read_cues(cues)


def _study(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    if meaning_of(old.rules.study) != meaning_of(new.rules.study):
        yield Change(Subject.STUDY, "", ChangeKind.CHANGED, _study_text(old), _study_text(new))


def _study_text(side: ComparedRules) -> str:
    for node in stated(side.rules.files, s.Statement):
        if isinstance(node, s.Classify | s.Cluster):
            text, where = one_line(node.span), node.selection.where
            return text.replace(one_line(where.span), side.written_out(one_line(where.span))) if where else text
    return DEFAULT_STUDY


def _settings(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    """Changes to the settings that either side has. The others follow from these, or are at their defaults."""
    named = {*_settings_of(old.rules), *_settings_of(new.rules)}
    olds, news = in_force(old.rules.settings), in_force(new.rules.settings)
    for name, setting in SETTINGS.items():
        was, now = olds.get(name), news.get(name)
        if name in named and was != now:
            before, after = write_setting(name, was), write_setting(name, now)
            move = None if was is None or now is None or setting.words else moved(was, now, setting.unit)
            yield Change(Subject.SETTING, name, ChangeKind.CHANGED, before, after, move=move)


def _settings_of(rules: RuleSet) -> set[str]:
    """What an earlier release left unstated is about spectra, and so is no news of rules that read none."""
    for part in (part for term in rules.terms() for part in term.walk()):
        if isinstance(part, Peaks) or (isinstance(part, Measured) and vocabulary()[column_key(part.name)].spectral):
            return set(rules.settings)
    return rules.settings.keys() - rules.provenance.unstated_settings.keys()


def _references(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    """Changes to the references of values that both sides use. If only one does, a cue's change shows it."""
    # Tuning writes a reference for every value, so that untuned rules lack them is no news.
    only_one_is_tuned = old.rules.provenance.is_tuned != new.rules.provenance.is_tuned
    for value in {**new.rules.references, **old.rules.references}:
        was, now = old.rules.references.get(value), new.rules.references.get(value)
        call = _call_on(value, new.rules)
        if was == now or not (call and call.span):
            continue
        if (was and now) or (_call_on(value, old.rules) and not only_one_is_tuned):
            before, after = (", ".join(write_figures(call.args[0], each)) if each else None for each in (was, now))
            # `nearey` has a reference for each formant, so its own text would not tell them apart.
            name = write_value(call.args[0]) if call.operator == SPEAKER_MEAN else one_line(call.span)
            yield replaced(Subject.REFERENCE, name, before, after)


def _call_on(value: Term, rules: RuleSet) -> Apply | None:
    """The first `relative` or `zscore` in the rules that takes its mean from this value's reference."""
    fixed = (call for call in calls(rules.terms()) if not call.parameters)
    return next((call for call in fixed if family(call.args[0]) == family(value)), None)


def _classes(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    olds, news = old.rules.classes.own, new.rules.classes.own
    phones = [*inventory(), *phones_named([*olds.values(), *news.values()])]
    for name in sorted({*olds, *news}):
        if name in olds and name in news and all(contains(olds[name], p) == contains(news[name], p) for p in phones):
            continue
        was, now = _class_text(old, name), _class_text(new, name)
        if was != now:  # Otherwise it follows from a change to another class, which is listed.
            yield replaced(Subject.PHONE_CLASS, name, was, now)


def _class_text(side: ComparedRules, name: str) -> str | None:
    lines = (node for node in stated(side.rules.files, s.PhoneClass) if node.name.text.lower() == name)
    return next((one_line(node.span).partition("=")[2].strip() for node in lines), None)


def _asks(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    olds, news = _topics(old, old.rules.asks, ASKED_INTERVALS), _topics(new, new.rules.asks, ASKED_INTERVALS)
    return _gone_and_come(Subject.ASK, olds, news)


def _varies(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    olds, news = _topics(old, old.rules.varies, GROUP_INTERVALS), _topics(new, new.rules.varies, GROUP_INTERVALS)
    return _gone_and_come(Subject.VARY, olds, news)


def _topics(side: ComparedRules, topics: Sequence[Topic], usual_intervals: int) -> dict[Hashable, str]:
    """The text of each topic, by its meaning."""
    texts = {}
    for topic in topics:
        text = side.written_out(topic.text)
        if topic.intervals:
            text += f" in {topic.intervals} intervals"
        if topic.clustered:
            text += " clustered"
        texts[meaning_of(replace(topic, intervals=topic.intervals or usual_intervals))] = text
    return texts


def _gone_and_come(subject: Subject, olds: dict[Hashable, str], news: dict[Hashable, str]) -> Iterator[Change]:
    yield from (replaced(subject, "", text, None) for meaning, text in olds.items() if meaning not in news)
    yield from (replaced(subject, "", None, text) for meaning, text in news.items() if meaning not in olds)


def _steering(old: ComparedRules, new: ComparedRules) -> list[Change]:
    before, after = (steering_tree(side.rules.steering) if side.rules.steering else None for side in (old, new))
    return TreeComparer(old, new, new_names(old.rules.cues, new.rules.cues), Subject.STEERING).changes(before, after)


def _trees(old: ComparedRules, new: ComparedRules) -> Iterator[Change]:
    renamed = new_names(old.rules.cues, new.rules.cues)
    for key in {**new.rules.trees, **old.rules.trees}:
        comparer = TreeComparer(old, new, renamed, Subject.TREE, f"{key[0]} state {key[1]}" if key else "")
        changes = comparer.changes(old.rules.trees.get(key), new.rules.trees.get(key))
        # A cluster study numbers each tree's leaves, so one new split renames all that follow it.
        if isinstance(new.rules.study, Clustering) and any(change.kind == ChangeKind.BRANCH for change in changes):
            changes = [change for change in changes if change.kind != ChangeKind.LEAF]
        yield from changes


_IN_DETAIL: dict[str, Callable[[ComparedRules, ComparedRules], Iterable[Change]]] = {
    "study": _study,
    "settings": _settings,
    "references": _references,
    "classes": _classes,
    "asks": _asks,
    "varies": _varies,
    "cues": cue_changes,
    "steering": _steering,
    "trees": _trees,
}
