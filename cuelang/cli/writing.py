"""The commands for writing and comparing cue files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from rich.text import Text

import cuelang
from cuelang import views
from cuelang.cli import options as o
from cuelang.cli.options import Cues, Json, Measuring, Phones, Speakers, Tier, show, show_json, tell
from cuelang.views.problems import error_view, problem_view

if TYPE_CHECKING:
    from cuelang.tools.diff.compare import Difference


_LISTED = 30  # versions of each cue: about a screenful


def check(
    cues: Cues,
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CORPUS",
            help="If you give a corpus, cuelang also checks that it has the columns that the cues use.",
        ),
    ] = None,
    as_json: Json = False,
    phones: Phones = None,
    tier: Tier = None,
    speakers: Speakers = None,
) -> None:
    """Find mistakes in cue files.

    It shows where each mistake is, such as a misspelt measure or a wrong unit. It measures nothing, so it is quick.

    \b
    Examples:
      cuelang check cues
      cuelang check cues corpus
    """
    result = cuelang.check(cues, Measuring(phones, tier, speakers).open(corpus) if corpus else None)
    for note in result.rules.notes:
        tell(problem_view(note).append("\n"))
    if as_json:
        show_json(result.as_json())
    else:
        show(views.checked_view(result))


def expand(
    cues: Cues,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List all versions. By default only {_LISTED} of each cue are listed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the thresholds that tuning will try for each cue.

    Each combination of a cue's values is called a version of the cue. A cue with <10,20,30> ms and <3,6> dB has six
    versions.

    \b
    Example:
      cuelang expand cues
    """
    result = cuelang.expand(cues, None if everything else _LISTED)
    if as_json:
        show_json(result.as_json())
        return
    for line in views.expansion_lines(result):
        if isinstance(line, str):  # there may be millions of these, and `print` is far quicker
            print(line)
        else:
            show(line)


def fmt(
    paths: Annotated[
        list[Path], typer.Argument(metavar="CUES...", help="Cue files, or folders in which to look for cue files.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Only say which files would change. The exit status is 1 if any would.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Tidy the spacing and layout of cue files.

    It rewrites the files in place. Their comments and their meaning stay the same.

    \b
    Example:
      cuelang fmt cues
    """
    result = cuelang.fmt(paths, check=check)
    for error in result.failed.values():
        tell(error_view(error).append("\n"))
    if as_json:
        show_json(result.as_json())
    else:
        print(*views.formatted_lines(result, check), sep="\n")
    if result.failed or (check and result.changed):
        raise typer.Exit(1)


# `cuelang diff`, also as git's diff driver.


class _FromGit(NamedTuple):
    """What git passes to a diff driver. The last two come only after a rename."""

    path: str
    old_file: str
    old_hash: str
    old_mode: str
    new_file: str
    new_hash: str
    new_mode: str
    new_path: str | None = None
    note: str | None = None


def diff(
    sides: Annotated[
        list[str],
        typer.Argument(
            metavar="OLD NEW",
            help="The two sets of rules. Each is a .cues file, a folder of such files, or a revision in git, such "
            "as HEAD:cues.",
        ),
    ],
    corpus: Annotated[
        list[Path] | None,
        typer.Option("--corpus", metavar="CORPUS", help="Also test which of the two classifies this corpus better."),
    ] = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="End with exit status 1 if the two differ in meaning.")
    ] = False,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Also list the changes that could be due to chance, and print every list in full."),
    ] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the result as Markdown, to paste into a document.")
    ] = False,
    as_json: o.Json = False,
    measuring: o.Measuring = o.Measuring(),
) -> None:
    """Show how two sets of rules differ.

    It lists changes in meaning, such as a moved threshold or a new cue, and ignores layout and comments. If both sets
    are tuned, it also says which numbers moved by more than chance.

    \b
    Examples:
      cuelang diff tuned-english tuned-french
      cuelang diff cues new-cues --corpus corpus
    """
    if markdown and as_json:
        raise typer.BadParameter("give --markdown or --json, not both")
    if len(sides) == 1 and "GIT_DIFF_PATH_TOTAL" in os.environ:
        o.show(f"{sides[0]} is unmerged")
    elif given := _from_git(sides):
        if corpus or exit_code or as_json:
            raise typer.BadParameter("git compares file by file; use `cuelang diff REV:path path` for these options")
        _diff_for_git(given, everything, markdown)
    elif len(sides) == 2:
        opened = measuring.open(corpus) if corpus else None
        result = cuelang.diff(sides[0], sides[1], opened, run=measuring.run())
        if result.effect:
            o.warn_of(list(dict.fromkeys([*result.effect.old.notices, *result.effect.new.notices])))
        _print(result, everything, markdown, as_json)
        if exit_code and result.changes:
            raise typer.Exit(1)
    else:
        raise typer.BadParameter("give two rule sets, OLD and NEW; each corpus goes after a --corpus of its own")


def _from_git(arguments: list[str]) -> _FromGit | None:
    if len(arguments) not in (7, 9):
        return None
    given = _FromGit(*arguments)
    return given if all(mode == "." or mode.isdigit() for mode in (given.old_mode, given.new_mode)) else None


def _diff_for_git(given: _FromGit, everything: bool, markdown: bool) -> None:
    from cuelang.tools.diff.driver import LineDiff, diff_versions

    if os.environ.get("GIT_PAGER_IN_USE"):  # the pager is no terminal, but shows colours
        os.environ.setdefault("FORCE_COLOR", "1")
    path = given.new_path or given.path
    title = path if path == given.path else f"{given.path} → {path}"
    o.show(Text(f"cuelang diff {title}", "bold"))
    found = diff_versions(path, Path(given.old_file), Path(given.new_file))
    if isinstance(found, LineDiff):
        o.show(views.line_diff_view(found))
    else:
        _print(found, everything, markdown, as_json=False)


def _print(result: "Difference", everything: bool, markdown: bool, as_json: bool) -> None:
    if as_json:
        o.show_json(result.as_json())
    elif markdown:
        print(views.diff_markdown(result, everything))
    else:
        o.show(views.diff_view(result, everything))


def lsp(
    check: Annotated[bool, typer.Option("--check", help="Only check that the language server is installed.")] = False,
    stdio: Annotated[
        bool, typer.Option("--stdio", hidden=True, help="This has no effect. Some editors always pass it.")
    ] = True,
) -> None:
    """Let a text editor check cues as you type.

    This is a language server. An editor such as VS Code starts it by itself, to mark mistakes, complete words and show
    how well each cue does. You only need to run it to check the installation.

    \b
    Example:
      cuelang lsp --check
    """
    if check:
        typer.echo("The language server is installed.")
        return
    from cuelang.editor.server import serve

    serve()
