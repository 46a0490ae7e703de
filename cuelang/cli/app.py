"""The `cuelang` command: its subcommands, and what becomes of their errors."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import EnumType
from typing import Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperCommand, TyperGroup

from cuelang import __version__
from cuelang.cli.corpora import cache, corpus, measure, review
from cuelang.cli.looking import explain, export, report
from cuelang.cli.options import tell, with_measuring_options, with_own_measures
from cuelang.cli.scoring import classify, evaluate, recognize
from cuelang.cli.tuning import demo, optimize, refine, suggest
from cuelang.cli.writing import check, diff, expand, fmt, lsp
from cuelang.errors import CuelangError, FileError
from cuelang.views.problems import error_view

# The text of `--help`. Typer's own changes with its version, and shows Python's types to people who do not program.


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(_argument(each) for each in self.params if each.param_type_name == "argument"), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        assert self.callback
        declared = {name: each.annotation for name, each in inspect.signature(self.callback).parameters.items()}
        _write(self, ctx, formatter, (_row(each, declared.get(each.name or "")) for each in self.get_params(ctx)))


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        commands = [
            (getattr(command, "rich_help_panel", ""), name, (command.help or "").split("\n")[0])
            for name, command in self.commands.items()
        ]
        _write(self, ctx, formatter, [*commands, *map(_row, self.get_params(ctx))])


def _write(command: Command | Group, ctx: Any, formatter: Any, rows: Iterable[tuple[str, str, str]]) -> None:
    """Each row is a heading, what to type, and what that does."""
    command.format_usage(ctx, formatter)
    formatter.write_paragraph()
    formatter.write_text(inspect.cleandoc(command.help or ""))
    sections = defaultdict(list)
    for heading, typed, meaning in rows:
        sections[heading].append((typed, meaning))
    for heading, listed in sections.items():
        with formatter.section(heading):
            formatter.write_dl(listed, col_max=24)


def _argument(parameter: Any) -> str:
    name: str = (parameter.metavar or parameter.name.upper()).strip("[].")
    if parameter.nargs == -1:  # it takes any number
        name += "..."
    return name if parameter.required else f"[{name}]"


def _row(parameter: Any, annotation: Any = None) -> tuple[str, str, str]:
    """A parameter's heading, what to type, and what that does.

    These are taken from the command's own annotation where it has one, as versions of typer keep different parts of it.
    """
    kind, declared = get_args(annotation) if get_origin(annotation) is Annotated else (None, parameter)
    meaning = declared.help or ""
    if parameter.param_type_name == "argument":
        return "Arguments", _argument(parameter), meaning
    typed = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    if not parameter.is_flag:
        typed += f" {parameter.metavar or parameter.name.upper()}"
        for choices in (each for each in (kind, *get_args(kind)) if isinstance(each, EnumType)):
            meaning += f" One of: {', '.join(map(str, choices))}."
        if parameter.default is not None and parameter.show_default:
            meaning += f" Default: {parameter.default}."
        if parameter.multiple:
            meaning += " May be repeated."
    return getattr(parameter, "rich_help_panel", None) or "Options", typed, meaning


# The `cuelang` command: its subcommands, and what becomes of their errors.

_ABOUT = """Write acoustic cues as rules, tune their thresholds on a speech corpus, and read the tuned rules.

\b
To try it on synthetic speech:       cuelang demo my-demo
To see what it finds in your files:  cuelang corpus my-recordings
To learn about one command:          cuelang optimize --help
"""

app = typer.Typer(
    help=_ABOUT,
    cls=Group,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_WITHOUT_CUES = demo, corpus, cache


def _register(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        full = with_measuring_options(command)
        if command not in _WITHOUT_CUES:
            full = with_own_measures(full)
        app.command(cls=Command, rich_help_panel=panel)(_guarded(full))


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with a message and exit code 1 in place of a traceback for any fault in its input."""

    @functools.wraps(command)
    def run(**arguments: object) -> None:
        try:
            command(**arguments)
        except CuelangError as error:
            tell(error_view(error))
            raise typer.Exit(1) from None
        except OSError as error:  # merely asking whether a path is a file fails in a folder that may not be read
            if error.filename is None:
                raise
            tell(error_view(FileError(str(error.strerror), error.filename)))
            raise typer.Exit(1) from None

    return run


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"cuelang {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print cuelang's version number.")
    ] = False,
) -> None:
    """Only the options that stand before a command."""


_register("Tune and test", demo, optimize, refine, suggest, evaluate, classify, recognize)
_register("Write cues", check, expand, fmt, diff, lsp)
_register("Look at results", explain, report, export)
_register("Corpora", corpus, measure, review, cache)
