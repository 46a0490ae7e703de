"""The commands that tune rules."""

import contextlib
import itertools
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cuelang
from cuelang import api, views
from cuelang.cli import options as o

if TYPE_CHECKING:
    from cuelang.studies.results import Result, Tuned


# The options and the output that the commands which tune and score have in common.


class StrategyOption(StrEnum):
    """The values of `learn.tuning.StrategyName`. Importing that here would load numpy before `--help` is shown."""

    GAIN = "gain"
    STRONG_FIRST = "strong-first"
    PAPER = "paper"


def share_of(text: str) -> float:
    """0.97, 97 and 97% are the same."""
    number = float(str(text).rstrip("%"))
    share = number / 100 if number > 1 or str(text).endswith("%") else number
    if not 0 <= share <= 1:
        raise typer.BadParameter("give a share such as 0.97 or 97%")
    return share


TUNING, FIGURES = "Tuning", "Figures"
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Write the tuned rules to this folder.")]
StrongPrecision = Annotated[
    float,
    typer.Option(
        metavar="SHARE",
        parser=share_of,
        help="A strong cue must be right in this share of the tokens for which it is true, or it is made weak. "
        "Write 0.97 or 97%.",
        rich_help_panel=TUNING,
    ),
]
By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="Also give the accuracy for each group of this. It may be a column such as gender, a measure, or "
        "the word 'class'.",
        rich_help_panel=FIGURES,
    ),
]
Csv = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="Also write every table of results to this folder, as CSV files.", rich_help_panel=FIGURES
    ),
]


def save_and_present(result: "Tuned", output: Path, csv: Path | None, as_json: bool) -> None:
    o.warn_of(result.save(output))
    present(result, csv, as_json)
    if not as_json:
        o.show(f"The tuned rules are in {output}")


def present(result: "Result", csv: Path | None, as_json: bool) -> None:
    o.warn_of(result.notices)
    if as_json:
        o.show_json(result.as_json())
    else:
        o.show(views.result_view(result))
    if csv:
        o.warn_of(result.write_csv(csv))


# Options under each heading of the help.
_tuning = partial(typer.Option, rich_help_panel=TUNING)
_figures = partial(typer.Option, rich_help_panel=FIGURES)
_paper = partial(typer.Option, rich_help_panel="With --strategy paper")
_share = partial(_paper, parser=share_of, metavar="SHARE")
_cluster = partial(typer.Option, min=1, metavar="N", rich_help_panel="In a cluster study")


def optimize(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    output: Output = Path("tuned"),
    strategy: Annotated[
        StrategyOption,
        _tuning(
            help="Choose how the decision tree is grown. 'gain' always asks the cue that best separates the "
            "classes. 'strong-first' puts the strong cues at the top. 'paper' follows Robbe and colleagues."
        ),
    ] = StrategyOption.GAIN,
    strong_precision: StrongPrecision = 0.97,
    max_leaves: Annotated[
        int, _tuning(min=1, metavar="N", help="Let the tree have at most this many leaves (end points).")
    ] = 200,
    first: Annotated[
        list[str] | None,
        _tuning(
            metavar="NAME",
            help="Put the cue with this name at the top of the tree. If you name several, each is asked where "
            "those before it said no.",
        ),
    ] = None,
    interactive: Annotated[
        bool,
        _tuning("--interactive", "-i", help="Choose the cue at each branch of the tree yourself, from a ranked list."),
    ] = False,
    min_fired: Annotated[
        int, _paper(min=1, metavar="N", help="Reject thresholds with which a cue is true for fewer than N tokens.")
    ] = 5,
    stop_error: Annotated[
        float, _share(help="Stop splitting a branch when less than this share of its tokens is classified wrongly.")
    ] = 0.05,
    min_node: Annotated[
        float, _share(help="Stop splitting a branch when it holds less than this share of all tokens.")
    ] = 0.05,
    models: Annotated[
        int | None,
        _cluster(
            help="Grow the trees to this many leaves in all. By default the number is chosen by cross-validation."
        ),
    ] = None,
    min_tokens: Annotated[
        int | None,
        _cluster(help="Keep at least this many tokens in each leaf. The default is 15, or 8 for 'cluster mfcc'."),
    ] = None,
    intervals: Annotated[bool, _figures("--intervals", help="Also give a 95% interval for each threshold.")] = False,
    by: By = None,
    csv: Csv = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Find the best thresholds for your cues on a corpus.

    Where a cue lists values to try, such as <10..40 step 5> ms, cuelang picks the best one. It then combines the cues
    in a decision tree or a weighted vote. The result is a copy of your cue files with the chosen numbers filled in.
    Your own files stay as they are.

    The accuracy that it prints is held out: the tuning is repeated with part of the corpus left out each time, and is
    tested on that part.

    \b
    Examples:
      cuelang optimize cues corpus
      cuelang optimize cues corpus -o tuned-2 --by gender --intervals
    """
    files = api.prepare(cues, corpus, tuned=output, tables=csv)
    chosen = cuelang.Strategy(strategy.value, strong_precision, max_leaves, min_fired, stop_error, min_node)
    options = cuelang.Options(
        strategy=chosen,
        first=first or (),
        by=by or (),
        intervals=intervals,
        models=models,
        min_tokens=min_tokens,
        run=measuring.run(),
    )
    if interactive:
        from cuelang.cli.steering import converse, require_terminal

        if models or min_tokens:
            raise typer.BadParameter(
                "--interactive picks among cues; --models and --min-tokens are for a cluster study"
            )
        require_terminal()
        session = cuelang.steer(
            cues, measuring.open(corpus), strategy=chosen, first=first or (), by=by or (), run=options.run
        )
        converse(session)
    try:
        result = session.result(intervals) if interactive else cuelang.tune(files, measuring.open(corpus), options)
    except api.OptionError as error:
        raise typer.BadParameter(str(error)) from None
    save_and_present(result, output, csv, as_json)


def demo(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            help="The folder in which to write cues/, corpus/ and tuned/. By default it is the current folder.",
        ),
    ] = Path(),
    as_json: o.Json = False,
) -> None:
    """Try cuelang on example cues and synthetic speech.

    It writes the example cues and a small corpus of synthetic syllables, and then runs `cuelang optimize` on them.

    \b
    Example:
      cuelang demo my-demo
    """
    for path, written in cuelang.demo(folder).items():
        o.tell(f"Wrote {path}" if written else f"Kept {path}, which is already there")
    # Rules that are there already may be the user's own study.
    names = (f"tuned-{number}" if number > 1 else "tuned" for number in itertools.count(1))
    output = next(Path(name) for name in names if not (folder / name).exists())
    option = "" if output.name == "tuned" else f" -o {output}/"
    say = o.tell if as_json else o.show  # JSON must be alone on standard output
    say(f"\n$ cuelang optimize cues/ corpus/{option}\n")
    with contextlib.chdir(folder):
        optimize(Path("cues"), [Path("corpus")], output, as_json=as_json)


def refine(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Write the refined cues to this folder.")
    ] = Path("refined"),
    strong_precision: StrongPrecision = 0.97,
    by: By = None,
    csv: Csv = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Try small changes to your cues, and keep those that help.

    For each cue it tries variants, such as another frequency band, another point in time, or a limit to some vowels. It
    adds no cue. It writes a changed copy of your files, with a note above each change.

    \b
    Example:
      cuelang refine cues corpus
    """
    files = api.prepare(cues, corpus, tuned=output, tables=csv)
    strategy, opened = cuelang.Strategy(strong_precision=strong_precision), measuring.open(corpus)
    result = cuelang.refine(files, opened, strategy=strategy, by=by or (), run=measuring.run())
    o.warn_of(result.save(output))
    present(result, csv, as_json)
    if not as_json:
        o.show(f"The refined cues are in {output}, and the same cues, tuned, in {output / 'tuned'}")


def suggest(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    output: Output = Path("suggested"),
    max_cues: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=200,
            metavar="N",
            help="End with at most this many cues, counting your own. The default is 40, or ten more than you have "
            "if that is more.",
        ),
    ] = None,
    prune: Annotated[
        bool,
        typer.Option(
            "--prune", help="Also drop those of your own cues that add too little. They stay in the file as comments."
        ),
    ] = False,
    strong_precision: StrongPrecision = 0.97,
    by: By = None,
    csv: Csv = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Search for new cues to add to yours.

    It adds the cues that best correct the errors of the ones that you have, and then tunes them all. A file with only a
    'classify' line is enough to start from.

    \b
    Example:
      cuelang suggest cues corpus --max-cues 20
    """
    files = api.prepare(cues, corpus, tuned=output, tables=csv)
    strategy, opened = cuelang.Strategy(strong_precision=strong_precision), measuring.open(corpus)
    run = measuring.run()
    result = cuelang.suggest(files, opened, max_cues=max_cues, prune=prune, strategy=strategy, by=by or (), run=run)
    save_and_present(result, output, csv, as_json)
