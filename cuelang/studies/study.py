"""What every kind of study can do, and the one cross-validation that serves them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from os import cpu_count
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelang.arrays import Ints
from cuelang.errors import CuelangError
from cuelang.learn.folds import Groups
from cuelang.learn.tuning import Strategy
from cuelang.measures.run import Run
from cuelang.runtime.selection import Sample
from cuelang.studies.results import Tuned

Model = TypeVar("Model")
Item = TypeVar("Item")
Answer = TypeVar("Answer")
Prediction = TypeVar("Prediction")
Outcome = TypeVar("Outcome", bound=Tuned)


class OptionError(CuelangError):
    """An option was given that this kind of study does not take."""


@dataclass(frozen=True)
class Options:
    """All that a user can ask of tuning. A kind of study refuses what does not apply to it."""

    strategy: Strategy = Strategy()
    first: Sequence[str] = ()  # the cues for the top of the tree
    by: Sequence[str] = ()  # what to break the accuracy down by
    intervals: bool = False  # for each threshold
    models: int | None = None  # leaves in all, in a cluster study
    min_tokens: int | None = None  # in one of those
    run: Run = Run()


@dataclass(frozen=True, eq=False)
class HeldOut(Generic[Prediction]):
    """Each fold's test rows, and what a model that was fitted without them makes of them."""

    rows: Sequence[Ints]
    predictions: Sequence[Prediction]

    def joined(self, part: Callable[[Prediction], NDArray[Any]]) -> NDArray[Any]:
        """One part of the predictions, whose first axis is the tokens, in the sample's order."""
        return np.concatenate(list(map(part, self.predictions))).take(self._order, 0)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(np.concatenate(self.rows), kind="stable")


class Study(ABC, Generic[Model, Prediction, Outcome]):
    """Rules and their measured tokens. Rows are positions in `sample.values`."""

    task: ClassVar[str]  # for the progress bar
    threaded: bool = False  # whether `fit` spends its time outside the interpreter
    sample: Sample
    groups: Groups
    options: Options

    @abstractmethod
    def fit(self, rows: Ints) -> Model:
        """Make every choice, from the classes or modelled values of `rows` and of no others."""

    @abstractmethod
    def predict(self, model: Model, rows: Ints) -> Prediction: ...

    @abstractmethod
    def conclude(self, model: Model, held_out: HeldOut[Prediction]) -> Outcome:
        """The result, with its tuned files. `model` was fitted on all tokens."""

    def each(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """Like `map`, but on several cores where that helps."""
        if not self.threaded or self.options.run.jobs == 1:
            yield from map(work, items)
            return
        with ThreadPoolExecutor(self.options.run.jobs or cpu_count()) as pool:
            yield from pool.map(work, items)

    def tell(self, task: str, done: int, total: int) -> None:
        """Report progress, if anyone listens."""
        if self.options.run.progress:
            self.options.run.progress(task, done, total)

    def tune(self) -> Outcome:
        return self.conclude(*cross_validate(self))


def cross_validate(
    study: Study[Model, Prediction, Any], folds: Sequence[tuple[Ints, Ints]] = ()
) -> tuple[Model, HeldOut[Prediction]]:
    """The model of all tokens, and each token's prediction by a model that never saw its group.

    `folds` are training and test rows, if not those of the study's groups.
    """
    rows = study.sample.rows
    folds = folds or list(study.groups.folds(rows))

    def test(fold: tuple[Ints, Ints]) -> Prediction:
        training, tested = fold
        return study.predict(study.fit(training), tested)

    predictions, steps = [], len(folds) + 1
    study.tell(study.task, 0, steps)
    with ThreadPoolExecutor(study.options.run.jobs or cpu_count()) as pool:
        # One pool takes all the fits at once, so that the fit of all tokens runs beside those of the folds.
        each: Callable[..., Any] = pool.map if study.threaded and study.options.run.jobs != 1 else map
        whole, tests = each(study.fit, [rows]), each(test, folds)
        model = next(whole)
        for done in range(1, steps):
            study.tell(study.task, done, steps)
            predictions.append(next(tests))
    study.tell("", steps, steps)
    return model, HeldOut([tested for _, tested in folds], predictions)
