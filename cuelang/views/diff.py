"""A comparison of two rule sets, for the terminal or as Markdown."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cuelang.language.edits import write_number
from cuelang.tools.diff.chance import Finding
from cuelang.tools.diff.changes import UNKNOWN_PLACE, Change, ChangeKind, Reshaping, Subject
from cuelang.tools.diff.compare import Difference
from cuelang.tools.diff.decisions import Case, Flow, TreeDifference
from cuelang.tools.diff.driver import LineDiff
from cuelang.views.diff_effect import MOST_ROWS, Figures, effect_parts
from cuelang.views.tables import table
from cuelang.wording import counted, some

NO_CHANGE = "No change in meaning."
_MOST_LEAVES = 7  # of a tree or branch that is listed whole, which then takes 12 lines
_LONG = 50  # characters, past which old and new each get a line
# The kinds of change that need no label, and those whose old and new text each get lines of their own.
_PLAIN_TO_SEE = {ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.CHANGED, ChangeKind.THRESHOLD, ChangeKind.BRANCH}
_SHOWN_WHOLE = {ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.BRANCH, ChangeKind.CONDITION}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


@dataclass(frozen=True)
class _Block:
    """Lines of source that went and came."""

    lines: tuple[tuple[str, str], ...]  # each with its sign


@dataclass(frozen=True)
class _Remark:
    """A line that belongs to the one above it."""

    text: Text


_Detail = Text | _Block | _Remark


class _Item(NamedTuple):
    """One thing that changed."""

    sign: str
    title: str
    details: list[_Detail]


@dataclass(frozen=True)
class _Section:
    title: str  # empty where no change was judged against chance, so that there is only one section
    entries: list[_Item]


def _parts(result: Difference, everything: bool) -> Iterator[_Section | Figures | Text]:
    """All that is shown, for the terminal and for Markdown alike."""
    real, other, by_chance = ([x for x in result.changes if x.beyond_chance is each] for each in (True, None, False))
    references: list[Change] = []
    if result.are_two_tunings and not everything:  # They describe each corpus, so any two tunings differ in them.
        references = [change for change in other if change.subject == Subject.REFERENCE]
        other = [change for change in other if change.subject != Subject.REFERENCE]
    if real:
        yield _Section("Beyond chance", list(_findings(real, everything)))
    if other:
        yield _Section("Other changes" if real or by_chance else "", list(_other_entries(other, result, everything)))
    if by_chance and everything:
        yield _Section("Could be chance", list(_entries(by_chance, everything)))
    elif by_chance or references:
        yield Text(_the_rest(by_chance, references))
    total = f"{result.headline()}." if result.changes else NO_CHANGE
    yield Text("\n").join([Text(total), *(Text(caution, "dim") for caution in result.cautions)])
    if result.effect:
        yield from effect_parts(result.effect, everything)


def diff_view(result: Difference, everything: bool = False) -> Group:
    shown: list[RenderableType] = []
    for part in _parts(result, everything):
        if shown:
            shown.append("")
        if isinstance(part, _Section):
            shown += _section_view(part)
        else:
            shown.append(table(part.headers, part.rows, part.title) if isinstance(part, Figures) else part)
    return Group(*shown)


def _section_view(section: _Section) -> Iterator[RenderableType]:
    if section.title:
        yield Text(section.title, "bold underline")
    for sign, title, details in section.entries:
        yield Text.assemble((f"{sign} ", f"bold {_COLOURS[sign]}"), (title, "bold"))
        for detail in details:
            if isinstance(detail, _Remark):
                yield Padding(detail.text, (0, 0, 0, 6), expand=False)
            else:
                yield Padding(_grid(detail) if isinstance(detail, _Block) else detail, (0, 0, 0, 4), expand=False)


def diff_markdown(result: Difference, everything: bool = False) -> str:
    paragraphs = []
    for part in _parts(result, everything):
        if isinstance(part, _Section):
            paragraphs.append("\n".join(_section_markdown(part)))
        elif isinstance(part, Figures):
            paragraphs.append(_markdown_table(part))
        else:
            paragraphs.append(_escaped(part.plain).replace("\n", " "))
    return "\n\n".join(paragraphs)


def _section_markdown(section: _Section) -> Iterator[str]:
    if section.title:
        yield f"**{section.title}**\n"
    for _, title, details in section.entries:
        yield f"- **{_escaped(title)}**"
        for detail in details:
            if isinstance(detail, _Block):
                body = [f"{sign} {line}" for sign, line in detail.lines]
                # The fence must be longer than any run of backticks inside it.
                fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", "".join(body))))
                yield from (f"  {line}" for line in (f"{fence}diff", *body, fence))
            elif isinstance(detail, _Remark):
                yield f"    - {_escaped(detail.text.plain)}"
            else:
                yield f"  - {_escaped(detail.plain)}"


def line_diff_view(result: LineDiff) -> Text:
    lines = (Text(line, _COLOURS.get(line[:1], "")) for line in result.lines)
    return Text("\n").join([Text(f"The meanings cannot be compared: {result.reason}", "yellow"), *lines])


def _entries(changes: Iterable[Change], everything: bool) -> Iterator[_Item]:
    for (subject, name), group in groupby(changes, lambda change: (change.subject, change.name)):
        own = list(group)
        title = f'cue "{name}"' if subject == Subject.CUE else f"{subject} {name}".strip()
        details = [detail for change in own for detail in (*_details(change, everything), *_against_chance(change))]
        if len(own) == 1 and name and own[0].kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
            yield _Item("+" if own[0].kind == ChangeKind.ADDED else "-", f"{title} {own[0].kind}", details)
        else:
            yield _Item("~", title, details)


def _findings(changes: Sequence[Change], everything: bool) -> Iterator[_Item]:
    """The strengths of unknown values come last and together, as they tell of the corpus more than of the cues."""
    yield from _entries((change for change in changes if change.place != UNKNOWN_PLACE), everything)
    lines: list[_Detail] = []
    for change in (change for change in changes if change.place == UNKNOWN_PLACE):
        moved = Text.assemble(f'"{change.name}": ', (str(change.old), "red"), " → ", (str(change.new), "green"))
        lines.append(moved.append(f"  ({_interval(change.finding)})", "cyan"))
    if lines:
        yield _Item("~", "the strength that a graded cue gives to tokens that cannot be measured", lines)


def _other_entries(changes: Sequence[Change], result: Difference, everything: bool) -> Iterator[_Item]:
    """A tree of another shape is told by its decisions. Only `everything` lists its branches too."""
    if not result.tree:
        yield from _entries(changes, everything)
        return
    yield from _entries((change for change in changes if change.subject != Subject.TREE), everything)
    details = [*_shape(result.tree.shape), *_decisions(result.tree, everything)]
    if result.are_two_tunings and result.tree.flows:
        details.append(Text("a different tree proves little: another sample of speakers often gives one", "dim"))
    yield _Item("~", "tree", details)
    if everything:
        for entry in _entries((change for change in changes if change.subject == Subject.TREE), everything):
            yield entry._replace(title="tree, branch by branch")


def _quoted(names: Iterable[str]) -> str:
    return some(f'"{name}"' for name in dict.fromkeys(names))


def _shape(tree: Reshaping) -> Iterator[Text]:
    (was, now), (old_leaves, new_leaves) = tree.first, tree.leaves
    if was != now:
        before, after = (_quoted([question]) if question else "none" for question in (was, now))
        yield Text.assemble("first question: ", (before, "red"), " → ", (after, "green"))
    if old_leaves != new_leaves:
        yield Text.assemble("leaves: ", (str(old_leaves), "red"), " → ", (str(new_leaves), "green"))
    if tree.newly_asked:
        yield Text(f"now asks {_quoted(tree.newly_asked)}")
    if tree.no_longer_asked:
        yield Text(f"no longer asks {_quoted(tree.no_longer_asked)}")


def _decisions(tree: TreeDifference, everything: bool) -> Iterator[_Detail]:
    opening = "even if the cues gave the same answers,"
    if not tree.flows:
        yield Text("given the same answers from the cues, the two trees always decide the same")
        return
    flows = [flow for flow in tree.flows if everything or flow.tokens != 0]
    if tree.tokens:
        changed = sum(flow.tokens or 0 for flow in flows)
        tokens = f"{changed:,} of the {tree.tokens:,} tokens that the {tree.counted_on} rules were tuned on"
        yield Text(
            f"{opening} the trees would disagree on {tokens} ({changed / tree.tokens:.0%}){':' if flows else ''}"
        )
    else:
        yield Text(f"{opening} the trees would disagree in these cases:")
    for flow in flows if everything else flows[:MOST_ROWS]:
        classes = Text.assemble((flow.old, "red"), " → ", (flow.new, "green"), ": ")
        if everything:
            yield from (_Remark(classes + _tokens_with(case)) for case in flow.cases)
        else:
            yield _Remark(classes + _in_short(flow))
    if len(flows) > MOST_ROWS and not everything:
        yield _Remark(Text(f"and {counted(len(flows) - MOST_ROWS, 'more pair')} of classes; --all lists them"))


def _tokens_with(case: Case) -> str:
    if not case.answers:
        return "every token"
    if case.tokens is None:
        return case.answers
    return counted(case.tokens, "token") + case.answers.removeprefix("tokens")


def _in_short(flow: Flow) -> str:
    """Its main case, and how much else there is."""
    main, *others = flow.cases
    if flow.tokens is not None:
        return (
            _tokens_with(main)
            if flow.tokens == main.tokens
            else f"{flow.tokens:,} in all, including {_tokens_with(main)}"
        )
    if others:
        return f"{_tokens_with(main)}, and {counted(len(others), 'more case')}"
    return _tokens_with(main)


def _kind_of_number(change: Change) -> str:
    if change.kind != ChangeKind.THRESHOLD:
        return "weight"
    return "mean strength" if change.place == UNKNOWN_PLACE else "threshold"


def _the_rest(by_chance: Sequence[Change], references: Sequence[Change]) -> str:
    """One line for the changes that are no finding."""
    sentences = []
    if by_chance:
        kinds = Counter(map(_kind_of_number, by_chance))
        numbers = ", ".join(counted(count, kind) for kind, count in sorted(kinds.items()))
        sentences.append(f"Could be chance: {numbers} ({_quoted(change.name or 'tree' for change in by_chance)}).")
        if nested := sum(bool(change.finding.old_under or change.finding.new_under) for change in by_chance):
            sentences.append(f"{nested} of them {'was' if nested == 1 else 'were'} tuned on only one branch of a tree.")
    if references:
        sentences.append(
            f"Each tuning has its own means for normalizing speakers ({counted(len(references), 'reference')})."
        )
    return " ".join([*sentences, "--all shows them."])


def _interval(finding: Finding) -> str:
    assert finding.interval
    low, high = finding.interval
    digits = max(1 - math.floor(math.log10((high - low) / 2)), 0)  # two of the margin's
    where = f" where {finding.group}" if finding.group else ""
    return f"95% interval of the change{where}: {low:+z.{digits}f} to {high:+z.{digits}f} {finding.unit}".strip()


def _against_chance(change: Change) -> Iterator[_Remark]:
    finding = change.finding
    if finding.interval:
        yield _Remark(Text(_interval(finding), "cyan"))
    if finding.on_all_tokens:
        was, now = (under or "all tokens" for under in (finding.old_under, finding.new_under))
        before, after = (write_number(float(f"{number:.9g}"), finding.unit) for number in finding.on_all_tokens)
        yield _Remark(Text(f"not comparable: the old threshold was tuned on {was}, the new on {now}", "yellow"))
        yield _Remark(Text(f"tuned on all tokens, they would be {before} and {after}", "yellow"))
    elif finding.new_under:
        yield _Remark(Text(f"tuned only on {finding.new_under}", "yellow"))


def _details(change: Change, everything: bool) -> Iterator[_Detail]:
    if change.path:
        yield Text(f"after {'; '.join(change.path)}", "cyan")
    if change.shape and max(change.shape.leaves) > _MOST_LEAVES and not everything:
        yield from _shape(change.shape)
        yield Text("--all lists every branch", "dim")
        return
    old, new = change.old or "none", change.new or "none"
    label = "" if change.kind in _PLAIN_TO_SEE else change.kind
    is_long = not change.place and max(len(old), len(new)) > _LONG
    if change.kind in _SHOWN_WHOLE or is_long:
        if label:
            yield Text(f"{label}:")
        yield _Block((*_signed("-", change.old), *_signed("+", change.new)))
        return
    before, _, after = change.place.rpartition("…")
    if after or before.endswith(" to "):  # Other numbers stand close by, so brackets show which one moved.
        before, after = f"{before}[", f"]{after}"
    line = Text.assemble(f"{label}: " if label else before, (old, "red"), " → ", (new, "green"), after)
    if change.move:
        sign = "+" if change.move.by > 0 else ""
        line.append(f"  ({sign}{write_number(change.move.by, change.move.unit)})", "dim")
    yield line


def _signed(sign: str, text: str | None) -> list[tuple[str, str]]:
    return [] if text is None else [(sign, line) for line in text.split("\n")]


def _grid(block: _Block) -> Table:
    """A long line wraps beside its sign."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for sign, line in block.lines:
        grid.add_row(Text(sign), Text(line), style=_COLOURS[sign])
    return grid


def _markdown_table(figures: Figures) -> str:
    rows = [
        [_escaped(header.removeprefix(">")) for header in figures.headers],
        ["--:" if header.startswith(">") else "---" for header in figures.headers],
        *([_escaped(str(cell)).replace("\n", " ") for cell in row] for row in figures.rows),
    ]
    return f"**{_escaped(figures.title)}**\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]|^[-+#]", r"\\\g<0>", text)
