"""Tuning cues by growing a tree of them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuelang.compiler.rules import Path, relabelled
from cuelang.language.syntax import Strength
from cuelang.learn.grow import Grower, Growth, Guide, Halt, Node
from cuelang.learn.menus import Menu, Offer
from cuelang.learn.tuning import Basis, StrategyName, Tuning
from cuelang.runtime.decide import descend


def grow_tree(tuning: Tuning, asked: Sequence[Menu], guide: Guide | None = None) -> None:
    """`guide` is consulted wherever the rules' own steering is silent."""
    cues = tuning.rules.cues
    grower = Grower(
        tuning.menus.fires,
        lambda choices: [*(tuning.menus.of(cue, choices) for cue in cues), *asked],
        growth(tuning),
        tuning.choices,
    )
    counts = tuning.counts(tuning.labels)
    (root,) = grower.grow([(counts, tuning.rows)], _steered(tuning, guide))
    for node in root.walk():
        if node.taken and not node.taken.question.condition:
            cue = tuning.rules.cue(node.taken.question.text)
            tuning.fix(node.taken.choices, Basis(cue, node.statistic, node.rows, node.path))
            tuning.gains[cue.name] = tuning.gains.get(cue.name, 0) + node.taken.gain
    if grower.splits >= grower.growth.most_splits:
        tuning.remarks.append(f"the tree stopped at {grower.splits + 1} leaves; --max-leaves allows more")
    tuning.rules = replace(tuning.rules, trees={None: root.tree(lambda node: "")})


def growth(tuning: Tuning) -> Growth:
    strategy, tokens, weights = tuning.strategy, len(tuning.rows), tuning.class_weights

    def error(node: Node) -> float:
        counts = node.statistic.total[:, 0] * weights
        return 1 - float(counts.max() / counts.sum())

    if strategy.name != StrategyName.PAPER:
        return Growth(math.log(tokens), most_splits=strategy.max_leaves - 1, settled=lambda node: error(node) == 0)
    return Growth(
        0,
        least=(max(1, strategy.min_fired), 1),
        most_splits=strategy.max_leaves - 1,
        charge_versions=False,
        settled=lambda node: error(node) < strategy.stop_error or len(node.rows) < strategy.min_node * tokens,
    )


def _steered(tuning: Tuning, guide: Guide | None) -> Guide:
    steering = tuning.rules.steering
    fallback = guide or (_strong_first(tuning) if tuning.strategy.name == StrategyName.STRONG_FIRST else None)

    def steer(node: Node, offers: list[Offer]) -> Offer | Halt | None:
        name = steering.get(node.path)
        if name is None:
            return fallback(node, offers) if fallback else None
        offer = next((offer for offer in offers if offer.question.text == name and not offer.question.condition), None)
        if name and not offer:
            tuning.remarks.append(f"you chose '{name}' for a branch whose tokens it cannot split, so it was skipped")
        return offer if name else Halt.STOP

    return steer


def _strong_first(tuning: Tuning) -> Guide:
    """A guide that asks the strong cues first, from the one that fires most. Where a preference fires, it stops."""
    strong = [cue for cue in tuning.rules.cues if cue.strength == Strength.STRONG]
    strong.sort(key=lambda cue: -tuning.values.fires(tuning.bound(cue))[tuning.rows].sum())
    decided: set[Path] = set()

    def guide(node: Node, offers: list[Offer]) -> Offer | Halt | None:
        if node.path in decided:
            return Halt.STOP
        useful = {offer.question.text: offer for offer in offers if offer.gain > 0 and not offer.question.condition}
        cue = next((cue for cue in strong if cue.name in useful), None)
        if cue and cue.sign > 0:
            decided.add((*node.path, True))
        return useful[cue.name] if cue else None

    return guide


def label_leaves(tuning: Tuning) -> None:
    """Each leaf gets its most frequent class. A tie, or an empty leaf, follows the node above."""
    model = tuning.model()
    order: dict[Path, list[int]] = {}  # each node's classes, the most frequent first
    weights = tuning.class_weights
    for path, _, rows in descend(model, model.trees[None], tuning.values, tuning.rows):
        weighed = np.bincount(tuning.labels[rows], minlength=len(tuning.classes)) * weights
        above = order[path[:-1]] if path else list(range(len(tuning.classes)))
        # The sort is stable, so classes that tie keep the order that they have above.
        order[path] = [above[i] for i in np.argsort(-weighed.round(9)[above], kind="stable")]
    labelled = relabelled(model.trees[None], lambda path, _: tuning.classes[order[path][0]])
    tuning.rules = replace(tuning.rules, trees={None: labelled})
