"""The screens of a steering session."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from cuelang.tools.steering import Candidate, Place, Step
from cuelang.views.tables import table, tree_view
from cuelang.wording import counted, tallied

_FEWEST_SHOWN = 5  # cues, so that a choice and its tree fit one screen
_MOST_CLASSES = 4  # as many columns of counts as fit 80 characters
_STATES = {
    "here": ("◀ here", "bold reverse"),
    "waiting": ("to come", "dim"),
    "auto": ("auto", "green"),
    "stop": ("stop", "yellow"),
}


def step_view(step: Step, everything: bool = False) -> Group:
    tree = tree_view({place.path: _label(place) for place in step.places})
    parts: list[RenderableType] = ["", Rule(style="dim"), tree]
    if step.path is None:
        return Group(*parts, "")
    ties = sum(candidate.near_tie for candidate in step.candidates)
    shown = step.candidates if everything else step.candidates[: max(ties, _FEWEST_SHOWN)]
    counts = next(place.counts for place in step.places if place.path == step.path)
    classes = [name for name in counts if name in dict(Counter(counts).most_common(_MOST_CLASSES))]
    rows = [_row(number, candidate, classes, ties > 1) for number, candidate in enumerate(shown, 1)]
    parts += ["", table((">", "cue", "best version", ">score", "> fired", *(f"> {name}" for name in classes)), rows)]
    legend = "≈ marks the cues that are about as good as the best" if ties > 1 else "No cue ties with the best"
    notes = [
        f"{legend}.",
        "Score: how well the cue separates the classes here. Higher is better.",
        "Fired: the tokens for which the cue is true, in all and in each class.",
    ]
    if step.rival:
        notes.append(f"The question '{step.rival}' beats every cue; auto may ask it.")
    elif not step.candidates[0].worthwhile:
        notes.append("No cue gains enough here; the optimizer would stop.")
    more = len(step.candidates) - len(shown)
    keys = {f"1-{len(shown)}": "ask that cue", "s": "stop this branch", "a": "auto: the optimizer grows this branch"}
    others = {"f": "finish: all the rest is auto", "u": "undo", "q": "quit"}
    if more:
        others["m"] = f"{more} more"
    return Group(*parts, Text("\n".join(notes), "dim"), "", _keys(keys), _keys(others))


def _keys(keys: dict[str, str]) -> Text:
    return Text("   ").join(Text.assemble((key, "bold cyan"), f" {does}") for key, does in keys.items())


def _row(number: int, candidate: Candidate, classes: list[str], tied: bool) -> list[Text]:
    cue = candidate.cue
    target = cue.target if cue.sign > 0 else f"not {cue.target}"
    cells = [
        f"≈ {number}" if tied and candidate.near_tie else str(number),
        cue.name if cue.name.endswith(cue.target) else f"{cue.name} ({target})",
        ", ".join(candidate.thresholds),
        f"{candidate.score:.1f}",
        f"{sum(candidate.yes.values()):,}",
        *(f"{candidate.yes.get(name, 0):,}" for name in classes),
    ]
    return [Text(cell, "" if candidate.near_tie else "dim") for cell in cells]


def _label(place: Place) -> Text:
    total = counted(sum(place.counts.values()), "token")
    if place.state == "cue":
        return Text.assemble(f"{place.cue}?", (f"  {total}", "dim"))
    counts = f"{total}: {tallied(place.counts, _MOST_CLASSES)}  "
    return Text.assemble((counts, "bold" if place.state == "here" else "dim"), _STATES[place.state])
