"""Steering the tree node by node. The session is only its plan: each step grows the tree afresh from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from cuelang.arrays import Ints
from cuelang.compiler.compile import compile_rules
from cuelang.compiler.rules import Cue, Fork, RuleSet
from cuelang.compiler.rules import Path as TreePath
from cuelang.corpus.columns import Words
from cuelang.corpus.model import Corpus
from cuelang.errors import CueError, CuelangError, suggestion
from cuelang.language import syntax
from cuelang.language.edits import in_place_of
from cuelang.language.parse import parse_file
from cuelang.language.syntax import stated
from cuelang.learn.grid import LEAST_GAIN
from cuelang.learn.grow import Halt, Node
from cuelang.learn.menus import Offer
from cuelang.learn.tree import grow_tree, growth
from cuelang.learn.tuning import Tuning
from cuelang.output.atomic import rewrite_text
from cuelang.runtime.decide import descend
from cuelang.studies.classify.results import Optimized
from cuelang.studies.classify.study import ClassifyStudy, steered
from cuelang.studies.source import write_steering
from cuelang.studies.study import Options
from cuelang.text import read_text

# Putting a `steer:` statement in the user's own cue files.

NEW_FILE = "steering.cues"
_HEADING = "# The cues picked for the top of the tree. Delete this statement to let the optimizer choose.\n"


def home_of(files: Sequence[syntax.CueFile], source: Path | None) -> Path:
    """The file that has the steering already; else the one file given; else a file of its own in the folder."""
    if steering := stated(files, syntax.Steer):
        return Path(steering[0].span.source.name)
    if source is None or not source.is_dir():
        return Path(files[-1].source.name)
    # Where letter case does not tell files apart, Steering.cues is that file.
    paths = (Path(file.source.name) for file in files)
    return next((path for path in paths if path.name.lower() == NEW_FILE), source / NEW_FILE)


def with_steering(files: Sequence[syntax.CueFile], home: Path, statement: str) -> tuple[syntax.CueFile, ...]:
    """The rule set as it will be read once `statement` is saved in `home`."""
    by_path = {Path(file.source.name): file for file in files}
    if home not in by_path:
        by_path[home] = _parsed(home, "")
        by_path = dict(sorted(by_path.items(), key=lambda entry: entry[0].name))  # as a folder is read
    by_path[home] = _parsed(home, _steered_text(by_path[home], statement))
    return tuple(by_path.values())


def save_steering(home: Path, statement: str) -> None:
    # Read again, as the user may have edited the file during the session.
    file = _parsed(home, read_text(home) if home.exists() else "")
    rewrite_text(home, _steered_text(file, statement))


def _parsed(path: Path, text: str) -> syntax.CueFile:
    file, problems = parse_file(str(path), text)
    if problems:
        raise CueError(*problems)
    return file


def _steered_text(file: syntax.CueFile, statement: str) -> str:
    text = file.source.text
    if steering := stated([file], syntax.Steer):
        span = steering[0].span
        text = text[: span.start] + in_place_of(span, statement) + text[span.end :]
    else:
        text = "\n\n".join(filter(None, [text.rstrip(), f"{_HEADING}{statement}\n"]))
    return text.replace("\n", file.newline)


# Steering the tree node by node. The session is only its plan: each step grows the tree afresh from it.

# A near tie is within this many nats of the best cue's score, or within this share of it. Both are round numbers,
# which only decide what is marked on the screen.
NEAR_NATS, NEAR_SHARE = 2.0, 0.2
Counts = Mapping[str, int]  # tokens by class


@dataclass(frozen=True)
class Candidate:
    """A cue in its best version at one node."""

    cue: Cue
    thresholds: tuple[str, ...]
    score: float  # in nats: its gain, less what the strategy charges for its free versions
    near_tie: bool
    worthwhile: bool  # whether the optimizer would split the node for this score
    yes: Counts
    no: Counts


class NodeState(StrEnum):
    CUE = "cue"  # It asks a cue.
    STOP = "stop"  # It was made a leaf.
    AUTO = "auto"  # It is left to the optimizer.
    HERE = "here"  # It is the one to decide now.
    WAITING = "waiting"  # It is to be decided later.


@dataclass(frozen=True)
class Place:
    """A node of the tree so far."""

    path: TreePath
    state: NodeState
    cue: str
    counts: Counts


@dataclass(frozen=True)
class Step:
    places: tuple[Place, ...]  # each before its branches
    path: TreePath | None = None  # the node to decide; None once all are decided
    candidates: tuple[Candidate, ...] = ()  # best first
    rival: str | None = None  # a question of `ask` that beats every cue
    earlier: str | None = None  # what the source's own steering does at this node: a cue's name, or "" to stop


class Session:
    """Look at `step`, then call `pick`, `stop`, `leave`, `finish` or `undo`, until `step.path` is None."""

    def __init__(self, rules: RuleSet, corpus: Corpus, options: Options, source: Path | None) -> None:
        if not rules.cues:
            raise CuelangError(f"{rules.name}: steering picks among cues, and there are none")
        self._tuner = ClassifyStudy(steered(rules, rules.steering), corpus, options).tuner
        self._options, self._source = options, source
        # One entry a choice, so that undoing is a pop. Each maps nodes to a cue, to "" (stop) or to None (auto).
        self._plan: list[dict[TreePath, str | None]] = []
        self._earlier = self._tuner.rules.steering
        if options.first:  # The cues of `--first` have taken the place of the source's steering, as choices made.
            self._plan = [{path: name} for path, name in self._earlier.items()]
            self._earlier = {}
        self.step = self._replay()

    def pick(self, name: str) -> None:
        """Ask this cue here. Its version is the optimizer's to choose."""
        names = [candidate.cue.name for candidate in self.step.candidates]
        if name not in names:
            raise CuelangError(f"no cue called '{name}' can split these tokens; {suggestion(name, names)}")
        self._decide(name)

    def stop(self) -> None:
        """Make this node a leaf."""
        self._decide("")

    def leave(self) -> None:
        """Leave this node, and all below it, to the optimizer."""
        self._decide(None)

    def finish(self) -> None:
        """Leave all the open nodes to the optimizer."""
        open_nodes = [place.path for place in self.step.places if place.state in (NodeState.HERE, NodeState.WAITING)]
        if open_nodes:
            self._plan.append(dict.fromkeys(open_nodes))
            self.step = self._replay()

    def undo(self) -> None:
        if not self._plan:
            raise CuelangError("there is nothing to undo")
        self._plan.pop()
        self.step = self._replay()

    @property
    def steering(self) -> dict[TreePath, str]:
        return {path: name for entry in self._plan for path, name in entry.items() if name is not None}

    @property
    def statement(self) -> str:
        return write_steering(self.steering)

    @property
    def unsaved(self) -> bool:
        """Whether the choices differ from those that the source has."""
        return self.steering != self._earlier

    @property
    def home(self) -> Path:
        """The file that `save` writes."""
        return home_of(self._tuner.rules.files, self._source)

    def save(self) -> None:
        """Put the choices in the user's cue source, so that a plain `optimize` repeats them."""
        if self._source is None:
            raise CuelangError("these cues were not read from a file; add the session's `statement` to them")
        save_steering(self.home, self.statement)

    def result(self, intervals: bool = False) -> Optimized:
        """Tune the source as it is once saved, which is why a later plain run writes the same bytes."""
        files, sample = self._tuner.rules.files, self._tuner.sample
        if self.unsaved:
            files = with_steering(files, self.home, self.statement)
        corpus, options = sample.values.tokens.corpus, replace(self._options, first=(), intervals=intervals)
        return ClassifyStudy(compile_rules(files, corpus), corpus, options, sample).tune()

    def _decide(self, answer: str | None) -> None:
        if self.step.path is None:
            raise CuelangError("every node is decided")
        self._plan.append({self.step.path: answer})
        self.step = self._replay()

    def _replay(self) -> Step:
        """Grow the tree as far as the plan says, and find the next node to decide."""
        tuner, rows = self._tuner, self._tuner.sample.rows
        tuning = tuner.start(rows, steered(tuner.rules, self.steering))
        left = {path for entry in self._plan for path, name in entry.items() if name is None}
        waiting: dict[TreePath, tuple[Node, list[Offer]]] = {}

        def note(node: Node, offers: list[Offer]) -> Halt:
            useful = [offer for offer in offers if offer.gain > LEAST_GAIN]
            if node.path not in left and any(not offer.question.condition for offer in useful):
                waiting[node.path] = node, useful
            # The optimizer's own splits come after all steered ones, so leaving them out changes no offer.
            return Halt.STOP

        grow_tree(tuning, tuner.ask_menus(rows), note)
        here, model = next(iter(waiting), None), tuning.model()
        places = []
        for path, tree, reached in descend(model, model.trees[None], tuning.values, rows):
            if isinstance(tree, Fork):
                state = NodeState.CUE
            elif path in waiting:
                state = NodeState.HERE if path == here else NodeState.WAITING
            else:
                state = NodeState.STOP if model.steering.get(path) == "" else NodeState.AUTO
            cue = tree.question.text if isinstance(tree, Fork) else ""
            places.append(Place(path, state, cue, _counts(tuning, reached)))
        if here is None:
            return Step(tuple(places))
        node, offers = waiting[here]
        as_before = all(self._earlier.get(here[:i]) == model.steering.get(here[:i]) for i in range(len(here)))
        return Step(
            places=tuple(places),
            path=here,
            candidates=_candidates(tuning, node, [offer for offer in offers if not offer.question.condition]),
            rival=offers[0].question.text if offers[0].question.condition else None,
            earlier=self._earlier.get(here) if as_before else None,
        )


def _candidates(tuning: Tuning, node: Node, offers: list[Offer]) -> tuple[Candidate, ...]:
    rule = growth(tuning)
    best, candidates = rule.score(offers[0]), []
    for offer in offers:
        cue, score = tuning.rules.cue(offer.question.text), rule.score(offer)
        choices, yes = {**tuning.choices, **offer.choices}, tuning.values.fires(offer.condition)[node.rows]
        candidates.append(
            Candidate(
                cue,
                tuple(parameter.text(choices[parameter]) for parameter in cue.condition.parameters),
                score,
                near_tie=best - score <= max(NEAR_NATS, NEAR_SHARE * best),
                worthwhile=score >= rule.least_score and not rule.settled(node),
                yes=_counts(tuning, node.rows[yes]),
                no=_counts(tuning, node.rows[~yes]),
            )
        )
    return tuple(candidates)


def _counts(tuning: Tuning, rows: Ints) -> Counts:
    return Words(tuning.labels[rows], tuning.classes).counts()
