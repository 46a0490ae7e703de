"""The `#:` lines of tuned rules: the evidence, in words for a reader.

People compare these files line by line. So a figure has no more digits than its tokens can bear, and a line stays as
it is when a speaker more or less changes nothing that matters. The exact figures are in the result's tables.
"""

from collections.abc import Iterator

from cuelang.compiler.rules import Fork, Path, Tree, Weighting, forks, leaves, nodes
from cuelang.language.syntax import Strength
from cuelang.learn.importance import Loss
from cuelang.learn.scores import CueScore
from cuelang.studies.classify.evidence import CueEvidence
from cuelang.studies.classify.results import Optimized
from cuelang.wording import counted, tallied

_FEW_FIRINGS = 100  # With fewer, a whole percentage would claim more than the counts say.
_MOST_CLASSES = 6  # that a leaf lists; a round number that keeps it to one line
# A weak cue's precision is given held out too if it is lower there by this much, which is more than folds differ by.
_FALL_IN_PRECISION = 0.05


def summary(result: Optimized) -> Iterator[str]:
    scores, strategy = result.scores, result.tuning.strategy.name
    how = f", with the strategy '{strategy}'" if result.rule.tree else ""
    yield f"Held-out accuracy {scores.accuracy:.1%} ({result.held_out}){how}."
    commonest, share = scores.majority
    baseline = f"Always guessing {commonest} gets {share:.1%}."
    yield f"Balanced accuracy {scores.balanced:.1%}. {baseline}" if scores.unequal else baseline
    yield "Held out means that the tuning was repeated on part of the corpus and tested on the rest, each part in turn."
    yield "A cue fires on a token when its condition is true. Lines that start with #: are rewritten by each tuning."
    if result.rule.tree:
        yield "In the tree, the counts above a line are the true classes of the tokens that end at that line."


def cue_comments(held_out: CueScore, result: Optimized, chosen_under: str) -> Iterator[str]:
    """The lines above a cue. `chosen_under` names the tokens on which a tree chose its thresholds, if not all."""
    found = result.cues[held_out.name]
    cue, grade = found.cue, found.grade
    if grade and grade.mean_in_class is not None and grade.mean_in_others is not None:
        line = f"mean strength (0 to 1) is {grade.mean_in_class:.2f} in {cue.target} tokens"
        line += f" and {grade.mean_in_others:.2f} in the others"
        if grade.applies_to is not None:
            line += f", counting only the {_share_or_count(grade.applies_to, result.tokens)} that it applies to"
        yield line
    if not grade and found.fired and found.coverage is not None:
        tokens = f"{cue.target} tokens" if cue.sign > 0 else f"the tokens that are not {cue.target}"
        in_folds = held_out if result.standing_of_cues.is_cross_validated and held_out.fired else None
        on_all_tokens, when_held_out = _errors(found, in_folds)
        yield f"fires on {found.coverage:.0%} of {tokens}; {on_all_tokens}"
        if when_held_out:
            counted_parts = " (in the parts where it stayed strong)" if cue.strength == "strong" else ""
            yield f"when tuned on part of the corpus and tested on the rest, it is {when_held_out}{counted_parts}"
    if not found.used:
        yield f"unused: {result.rule.why_unused}"
    elif result.rule.tree and not _decides(cue.name, result.rule.tree):
        yield "decides nothing: wherever the tree asks it, both answers lead to the same class"
    else:
        yield f"without this cue, held-out {result.rules.weighting.accuracy_name} {_change(result.losses[cue.name])}"
    if chosen_under:
        yield f"tuned on one branch of the tree ({chosen_under}), so it may not suit other tokens"
    yield from found.remarks
    for threshold in found.thresholds:
        if threshold.edge:
            yield f"{threshold.text} is at one end of the values tried, {threshold.set}; one beyond may do better"


def _share_or_count(tokens: int, of: int) -> str:
    return counted(tokens, "token") if tokens < max(_FEW_FIRINGS, of / 100) else f"{tokens / of:.0%} of tokens"


def _errors(found: CueEvidence, held_out: CueScore | None) -> tuple[str, str]:
    """How often the cue is wrong on all tokens, and held out if that is worth saying.

    Every error of a strong cue counts, and so does each of a few firings. Other cues get a share.
    """
    if found.cue.strength == Strength.STRONG or found.fired < _FEW_FIRINGS:
        own = f"wrong in {found.errors:,} of the {counted(found.fired, 'token')} that it fires on"
        return own, f"wrong in {held_out.errors:,} of {held_out.fired:,}" if held_out else ""
    precision = 1 - found.errors / found.fired
    shown = min(precision, 0.99) if found.errors else 1  # A cue that errs is never rounded up to 100%.
    own = f"right in {shown:.0%} of the tokens that it fires on"
    if held_out and held_out.precision is not None and held_out.precision < precision - _FALL_IN_PRECISION:
        return own, f"right in only {held_out.precision:.0%}"
    return own, ""


def _change(loss: Loss) -> str:
    """In whole points, and only if that is more than chance. Other folds alone would move it by tenths of a point."""
    points = abs(100 * loss.lost)
    if points < 1:
        return "changes by less than 1 percentage point"
    if loss.interval and loss.interval[0] <= 0 <= loss.interval[1]:
        return "changes by no more than chance"
    return f"{'falls' if loss.lost > 0 else 'rises'} by {counted(round(points), 'percentage point')}"


def _is_idle(tree: Tree) -> bool:
    return len(set(leaves(tree))) == 1


def _decides(cue: str, tree: Tree) -> bool:
    return any(fork.question.text == cue and not _is_idle(fork) for fork in forks(tree).values())


def tree_comments(tree: Tree, result: Optimized) -> dict[Path, list[str]]:
    """The lines above each node: a leaf's tokens by class, and why a split is there that changes no decision."""
    comments: dict[Path, list[str]] = {}
    idle = {path for path, fork in forks(tree).items() if _is_idle(fork)}
    for path, node in nodes(tree):
        if not isinstance(node, Fork):
            comments[path] = [tallied(result.reached[path], _MOST_CLASSES) or "no token"]
        elif path in idle and not path:
            comments[path] = list(_why_one_class(leaves(node)[0], result))
        elif path in idle and path[:-1] not in idle:
            comments[path] = [
                f"all branches below give {leaves(node)[0]}; their counts show where that is more or less certain"
            ]
    return comments


def _why_one_class(name: str, result: Optimized) -> Iterator[str]:
    yield f"This tree says {name} for every token, because {name} is the likeliest class at the end of every branch."
    if result.rules.weighting is Weighting.TOKENS and result.scores.unequal:
        yield "Add cues, or add the line `balance classes`, which makes rare classes count as much as common ones."
    else:
        yield "It needs more cues, or better ones."
