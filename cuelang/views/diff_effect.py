"""The sentences and tables that tell what a change of rules does to a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text

from cuelang.learn.intervals import PairedTest
from cuelang.learn.scores import CueScore
from cuelang.tools.diff.effect import Effect
from cuelang.views.tables import percent
from cuelang.wording import counted

MOST_ROWS = 6  # a round number


@dataclass(frozen=True)
class Figures:
    title: str
    headers: Sequence[str]  # those of numbers start with `>`
    rows: Sequence[Sequence[str | Text]]


def effect_parts(effect: Effect, everything: bool) -> Iterator[Figures | Text]:
    rows = [_cue_row(old, new) for old, new in effect.cues if everything or _figures(old) != _figures(new)]
    if rows:
        title = "Cues" if len(rows) == len(effect.cues) else "Cues whose figures changed"
        yield Figures(title, ("cue", ">fired", ">coverage", ">precision"), rows)
    if effect.tokens:
        flows = [(f"{old} → {new}", *(f"{n:,}" for n in counts)) for old, new, *counts in effect.flows]
        headers: Sequence[str] = ("predicted", ">tokens", ">now right", ">now wrong")
        yield Figures(_title("Changes of class", len(flows), everything), headers, _first(flows, everything))
        columns = [name for name in effect.tokens[0] if any(token[name] is not None for token in effect.tokens)]
        listed = [[_cell(token[name]) for name in columns] for token in effect.tokens]
        headers = tuple({"start_s": ">start (s)", "class": "true"}.get(name, name) for name in columns)
        yield Figures(_title("Tokens that changed class", len(listed), everything), headers, _first(listed, everything))
    yield Text("\n").join(_verdict(effect))


def _title(title: str, rows: int, everything: bool) -> str:
    return title if everything or rows <= MOST_ROWS else f"{title} ({MOST_ROWS} of {rows:,}; --all lists all)"


def _first(rows: Sequence[Sequence[str]], everything: bool) -> Sequence[Sequence[str]]:
    return rows if everything else rows[:MOST_ROWS]


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _figures(score: CueScore | None) -> tuple[str, ...]:
    return (f"{score.fired:,}", percent(score.coverage), percent(score.precision)) if score else ("-",) * 3


def _cue_row(old: CueScore | None, new: CueScore | None) -> list[str | Text]:
    score = new or old
    assert score
    pairs = zip(_figures(old), _figures(new), strict=True)
    return [score.name, *(Text(f"  {a}", "dim") if a == b else f"  {a} → {b}" for a, b in pairs)]


def _verdict(effect: Effect) -> Iterator[Text]:
    old, new = effect.old.scores, effect.new.scores
    if not old.tokens == new.tokens == effect.shared:
        yield Text(
            f"The old study has {counted(old.tokens, 'token')} (accuracy {percent(old.accuracy, 1)}) and the new one "
            f"{new.tokens:,} ({percent(new.accuracy, 1)}). They share {effect.shared:,}, with the same true class."
        )
    if not effect.accuracy:
        yield Text("Accuracy cannot be compared.")
        return
    if len(effect.tuned) == 2:
        yield Text(f"Both were tuned on the same parts of the corpus, and tested on the rest ({effect.folds}).")
    elif effect.tuned:
        yield Text(
            f"{_were(effect.tuned)} tuned on parts of the corpus, and tested on the rest ({effect.folds}). "
            "The other rules were applied as written."
        )
    before, after = (percent(share, 1) for share in effect.accuracy)
    head, tokens = (f"{_kind_of_accuracy(effect)} ", "bold"), counted(effect.shared, "token")
    if not effect.tokens:
        yield Text.assemble(head, (after, "bold cyan"), f" on {tokens}. No token changes class.")
    else:
        counts = f" on {tokens}: {effect.mended:,} became right, and {effect.broken:,} became wrong."
        yield Text.assemble(head, (f"{before} → {after}", "bold cyan"), counts)
        if effect.test:
            yield from _test(effect.test)
    if effect.trained and not effect.is_training_sure:
        doubt = (
            f"{_were(effect.trained)} tuned on the same number of tokens, so perhaps on these. "
            "If so, this is not a fair test."
        )
        yield Text(doubt, "bold yellow")
        yield Text("To find out, put the .record.toml file of that tuning beside the rules.")
    elif effect.refined:
        yield Text(f"{_were(effect.refined)} refined on this corpus, so this is not a fair test.", "bold yellow")
        yield Text("Quote the gain that `refine` printed, or test on other speakers.")
    elif effect.trained:
        yield Text(f"{_were(effect.trained)} tuned on this corpus, so this is not a fair test.", "bold yellow")
        yield Text("To learn which is better, compare the untuned cues, or test on other speakers.")
    if effect.same_speakers:
        yield Text(
            f"{_were(effect.same_speakers)} tuned on speakers with these names, who may be the same people.", "dim"
        )
    if effect.steered:
        yield Text(
            f"{_were(effect.steered)} steered by hand with all tokens in view, so the score is optimistic.", "dim"
        )


def _were(sides: Sequence[str]) -> str:
    return "Both sets of rules were" if len(sides) == 2 else f"The {sides[0]} rules were"


def _kind_of_accuracy(effect: Effect) -> str:
    if effect.trained and not effect.is_training_sure:
        return "Accuracy"
    if effect.refined and effect.refined == effect.trained:
        return "Optimistic accuracy"
    if effect.trained:
        return "Training accuracy"
    return "Held-out accuracy" if effect.tuned else "Accuracy"


def _test(test: PairedTest) -> Iterator[Text]:
    interval = ""
    if test.interval:
        interval = f" (95% interval {100 * test.interval[0]:+.1f} to {100 * test.interval[1]:+.1f})"
    verdict, style = "could be chance", "bold"
    if test.significant:
        verdict, style = "is more than chance", "bold green" if test.change > 0 else "bold red"
    yield Text.assemble(f"The change of {100 * test.change:+.1f} points{interval} ", (verdict, style), ".")
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    by = f"Paired by {test.by}" + ("" if test.by in ("speaker", "folder") else " (so perhaps true of this voice only)")
    groups = counted(test.groups, test.by)
    yield Text(f"{by}, {p}: the new rules are better on {test.better:,} of {groups}, worse on {test.worse:,}.")
