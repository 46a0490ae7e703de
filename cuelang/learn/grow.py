"""The one tree grower. It sums a statistic over tokens, and splits the best node first."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from cuelang.arrays import Ints, Mask
from cuelang.compiler.rules import Fork, Path, Tree
from cuelang.compiler.terms import Choices, Parameter, Term
from cuelang.learn.grid import LEAST_GAIN
from cuelang.learn.menus import Menu, Offer
from cuelang.learn.statistics import Statistic

DEEPEST = 60  # so that a tree, written out, stays within the language's limit on nesting


@dataclass(eq=False)
class Node:
    root: int  # which of the trees it is in
    path: Path
    rows: Ints
    statistic: Statistic  # of its rows
    taken: Offer | None = None
    branches: tuple["Node", ...] = ()  # yes, then no
    step: int = -1  # how many splits, in all the trees, came before its own
    offered: dict[Menu, Offer | None] = field(default_factory=dict)

    def walk(self) -> Iterator["Node"]:
        yield self
        for branch in self.branches:
            yield from branch.walk()

    def tree(self, leaf: Callable[["Node"], str], steps: float = math.inf) -> Tree:
        """The tree as it stood after `steps` splits."""
        if self.taken is None or self.step >= steps:
            return leaf(self)
        return Fork(self.taken.question, *(branch.tree(leaf, steps) for branch in self.branches))


@dataclass(frozen=True)
class Growth:
    """When a node is split."""

    least_score: float
    least: tuple[float, float] = (1, 1)  # data on the yes side and the no side
    most_splits: float = math.inf
    charge_versions: bool = True  # a split pays ln(versions) for the freedom it had
    settled: Callable[[Node], bool] = lambda node: False

    def score(self, offer: Offer) -> float:
        charge = math.log(offer.versions) if self.charge_versions else 0
        return round(offer.gain - charge, 9)


class Halt(Enum):
    STOP = "stop"


# Shown a node and its offers, best first, a guide answers with the offer to take, with STOP to make the node a leaf,
# or with None to leave its subtree to the grower.
Guide = Callable[[Node, list[Offer]], Offer | Halt | None]


class _Queued(NamedTuple):
    """A leaf that may be split. The best sorts first, and of equals the one in the first tree and place."""

    loss: float  # its score negated, or infinity if that is too low
    root: int
    path: Path
    node: Node


class Grower:
    """`fires` tells where a condition holds.

    `menus` gives what can be asked, in order of preference, once the given parameters are fixed.
    """

    def __init__(
        self,
        fires: Callable[[Term], Mask],
        menus: Callable[[Choices], Sequence[Menu]],
        growth: Growth,
        choices: Choices | None = None,
    ) -> None:
        self._fires, self.growth, self._menus_for = fires, growth, menus
        self.choices: dict[Parameter, int] = dict(choices or {})
        self.menus = menus(self.choices)
        self.splits = 0

    def grow(self, roots: Sequence[tuple[Statistic, Ints]], guide: Guide | None = None) -> list[Node]:
        """One tree from each statistic and its rows. The trees compete for the splits."""
        trees = [Node(i, (), rows, statistic.take(rows)) for i, (statistic, rows) in enumerate(roots)]
        leaves = [leaf for tree in trees for leaf in (self._follow(tree, guide) if guide else [tree])]
        queue = self._queue(leaves)
        while queue and queue[0].loss < math.inf and self.splits < self.growth.most_splits:
            node = heapq.heappop(queue).node
            offer = self.offers(node)[0]
            self._split(node, offer)
            if offer.choices:  # the other leaves were offered versions that are now gone
                queue = self._queue([entry.node for entry in queue])
            for entry in self._queue(node.branches):
                heapq.heappush(queue, entry)
        return trees

    def offers(self, node: Node) -> list[Offer]:
        """Each menu's best, best first. Ties go to the earlier menu."""
        for menu in self.menus:
            if menu not in node.offered:
                node.offered[menu] = menu.offer(node.statistic, node.rows, self.growth.least)
        offers = (offer for menu in self.menus if (offer := node.offered[menu]))
        return sorted(offers, key=lambda offer: -self.growth.score(offer))

    def _follow(self, node: Node, guide: Guide) -> Iterator[Node]:
        """Split as the guide says, and yield the nodes that it leaves to the grower."""
        answer = guide(node, self.offers(node)) if len(node.path) < DEEPEST else Halt.STOP
        if answer is None:
            yield node
        elif isinstance(answer, Offer):
            self._split(node, answer)
            for branch in node.branches:
                yield from self._follow(branch, guide)

    def _queue(self, nodes: Sequence[Node]) -> list[_Queued]:
        queue = []
        for node in nodes:
            if len(node.path) < DEEPEST and not self.growth.settled(node):
                offers = self.offers(node)
                score = self.growth.score(offers[0]) if offers else -math.inf
                # A node that scores too little stays queued: once another node fixes a cue's
                # thresholds, that cue is no longer charged for its versions, and may score enough.
                worthy = score >= max(self.growth.least_score, LEAST_GAIN)
                queue.append(_Queued(-score if worthy else math.inf, node.root, node.path, node))
        return sorted(queue)

    def _split(self, node: Node, offer: Offer) -> None:
        yes = self._fires(offer.condition).take(node.rows)
        sides = ((True, yes.nonzero()[0]), (False, (~yes).nonzero()[0]))
        node.branches = tuple(
            Node(node.root, (*node.path, answer), node.rows[side], node.statistic.take(side)) for answer, side in sides
        )
        node.taken, node.step = offer, self.splits
        self.splits += 1
        if offer.choices:
            self.choices |= offer.choices
            self.menus = self._menus_for(self.choices)
