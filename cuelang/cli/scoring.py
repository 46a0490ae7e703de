"""The commands that apply tuned rules to a corpus."""

from pathlib import Path
from typing import Annotated

import typer

import cuelang
from cuelang import api, views
from cuelang.cli import options as o
from cuelang.cli.tuning import By, Csv, present


def evaluate(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    by: By = None,
    csv: Csv = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Test how well tuned rules classify a corpus.

    It applies the rules as they are, and compares their decisions with the corpus's labels. For CUES, give the folder
    that `cuelang optimize` wrote. The test is fairest on speakers that the rules were not tuned on.

    \b
    Example:
      cuelang evaluate tuned other-corpus --by gender
    """
    files = api.prepare(cues, corpus, tables=csv)
    result = cuelang.score(files, measuring.open(corpus), by=by or (), run=measuring.run())
    present(result, csv, as_json)


_OTHER_FILES = (".textgrid", ".xlsx", ".xls", ".ods", ".json", ".cues", ".html")


def classify(
    cues: o.Cues,
    corpus: o.CorpusPaths,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the predictions to this .csv or .tsv file. If you name a folder, it gets a TextGrid for "
            "each recording.",
        ),
    ],
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Write the class that tuned rules give each token.

    Each token is listed with its predicted class and the cues that led to it. For CUES, give the folder that `cuelang
    optimize` wrote.

    \b
    Example:
      cuelang classify tuned corpus -o predictions.csv
    """
    files = api.prepare(cues, corpus)
    if output.suffix.lower() in _OTHER_FILES and not output.is_dir():
        raise typer.BadParameter(
            f"{output.name} is not a name for a table or a folder; end it in .csv or .tsv, or name a folder"
        )
    opened = measuring.open(corpus)
    api.check_predictions(output, opened)
    result = cuelang.classify(files, opened, run=measuring.run())
    o.warn_of(result.notices)
    if api.is_table(output):
        o.warn_of(result.write_csv(output))
        where = str(output)
    else:
        o.warn_of(result.write_textgrids(output))
        where = f"{output}, as a TextGrid for each recording"
    if as_json:
        o.show_json(result.as_json())
    else:
        o.show(views.classified_view(result))
        o.show(f"\nThe predictions are in {where}")


def recognize(
    cues: Annotated[
        Path,
        typer.Argument(metavar="TUNED", help="The folder that `cuelang optimize` wrote for a 'cluster mfcc' study."),
    ],
    corpus: o.CorpusPaths,
    words: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CORPUS",
            help="Learn the words, their pronunciations and the likely word pairs from this corpus's word tiers. "
            "It must not be the corpus to recognize.",
        ),
    ] = None,
    dictionary: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use this pronouncing dictionary. Each line has a word and then its phones."),
    ] = None,
    arpa: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this language model, in ARPA format.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the words and their times to this .csv or .tsv file. If you name a folder, it gets TextGrids.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Also give the word error rate for each group of this, such as speaker."),
    ] = None,
    csv: Csv = None,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Test context trees by recognizing words with them.

    It finds the words in recordings, and gives the word error rate if the recordings have a word tier. It is meant for
    comparing trees in an experiment, and is not good enough for transcribing speech.

    \b
    Example:
      cuelang recognize tuned test-corpus --words training-corpus
    """
    files = api.prepare(cues, corpus, tables=csv)
    opened = measuring.open(corpus, unaligned=True)
    if output:
        api.check_words(output, opened)
    sources = [measuring.open([path]) for path in words or ()]
    result = cuelang.recognize(
        files, opened, words=sources, dictionary=dictionary, arpa=arpa, by=by or (), run=measuring.run()
    )
    if output:
        o.warn_of(result.save(output))
    present(result, csv, as_json)
    if not as_json:
        o.show(f"The words are in {output}" if output else "With -o, all the words are saved with their times.")
