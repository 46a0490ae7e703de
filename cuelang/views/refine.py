"""Refined cues in the terminal: each before and after, and then what they gained together."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cuelang.studies.classify.refine import Refined, Refinement
from cuelang.studies.classify.results import Overall, accuracy_table
from cuelang.studies.tables import decimal, decimal_range
from cuelang.views.tables import figure_lines, left_out, notes_view, table_view
from cuelang.wording import counted

_POINTS, _POINTS_RANGE = decimal(1, 100), decimal_range(1, 100)


def refine_sections(result: Refined) -> Iterator[RenderableType]:
    for refinement in result.changed:
        yield _change(refinement, result)
    same = [refinement for refinement in result.refinements if not refinement.reasons]
    if same:
        names = ", ".join(f'"{refinement.cue}"' for refinement in same)
        yield Text.assemble(("Kept as written", "bold"), f", as no variant did better by more than chance: {names}.")
    if result.given_up is not None:
        yield Text(
            "Some variants did better on the tokens that they were chosen on, but not in the held-out test "
            f"({100 * result.given_up:+z.1f} percentage points), so they were dropped."
        )
    yield notes_view(list(_notes(result)))
    yield Text("\n").join(_totals(result))
    yield table_view(accuracy_table(result.tuned.scores).where(lambda row: not isinstance(row, Overall)))


def _change(refinement: Refinement, result: Refined) -> RenderableType:
    cue = result.rules.cue(refinement.cue)
    lines = Table.grid(padding=(0, 1))
    lines.add_column(style="dim", no_wrap=True)
    lines.add_column(overflow="fold")
    lines.add_row("  before", Text(refinement.before))
    lines.add_row("  after", Text(refinement.after, "green"))
    lines.add_row("  why", Text("\n".join(f"It {reason}." for reason in refinement.reasons)))
    lines.add_row("  held out", Text(_held_out(refinement, result.folds)))
    kind = f"{cue.strength} {'for' if cue.sign > 0 else 'against'} {cue.target}"
    return Group(Text.assemble((refinement.cue, "bold"), (f" ({kind})", "dim")), lines)


def _held_out(refinement: Refinement, folds: int) -> str:
    if not refinement.folds:
        return "Not confirmed: when the refining was repeated on parts of the corpus, this cue was never changed."
    gain, promise = refinement.gain, refinement.promise
    text = f"{100 * gain.change:+z.1f} points of accuracy"
    if gain.interval:
        text += f" (95% interval {_POINTS_RANGE(gain.interval)})"
    if promise and promise.fired:
        text += f"\nIt is wrong in {promise.errors:,} of the {counted(promise.fired, 'token')} that it fires on."
        if refinement.fired_before:
            text += f" Before, it fired on {refinement.fired_before:,}."
    elif promise:
        text += "\nOn parts of the corpus it never qualified as a strong cue, so test it on other speakers."
    if refinement.folds < folds:
        text += f"\nThe cue was changed in {refinement.folds} of {folds} repeats on parts of the corpus."
    return text


def _notes(result: Refined) -> Iterator[str]:
    for refinement in result.refinements:
        yield from (f"{refinement.cue}: {remark}" for remark in refinement.remarks)
    if result.tuned.tuning.made_weak:
        yield "no variant, context or second condition makes the cues marked 'made weak' reliable enough to be strong"
    yield from result.tuned.remarks
    if result.became_a_vote:
        yield (
            "the refined cues decide by vote, because a tree cannot use a graded cue; to keep a tree, add the "
            "line `decide by tree` to your cues"
        )
    if len(result.changed) > 1:
        yield "each cue's points are the accuracy lost by undoing its change alone, so they need not sum to the total"


def _totals(result: Refined) -> Iterator[Text]:
    after, before, *_ = figure_lines(result)
    yield after
    test = result.test
    if result.changed:
        yield before
        interval = f" (95% interval {_POINTS_RANGE(test.interval)})" if test.interval else ""
        if test.significant and test.change > 0:
            yield Text(f"The gain of {_POINTS(test.change)} points{interval} is more than chance.")
        else:
            yield Text(f"The change of {100 * test.change:+z.1f} points{interval} could be chance.", "yellow")
    yield Text(f"{result.size}.")
    if result.dropped:
        yield Text(left_out(result.dropped))
