"""The program's entry point."""

import errno
import gc
import io
import os
import sys
from typing import Any, TextIO


class _Redirected(io.FileIO):
    """A file or pipe that keeps its first fault for later, so that the command still saves its results."""

    fault: OSError | None = None

    def write(self, data: Any) -> int:
        if self.fault is None:
            try:
                return super().write(data)
            except OSError as error:
                self.fault = error
        return len(data)


def _prepared(stream: TextIO, redirected: list[_Redirected]) -> TextIO:
    """A stream that can take any letter. If it is no terminal, its file is added to `redirected`."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    raw = _Redirected(stream.fileno(), "w", closefd=False)
    redirected.append(raw)
    # Windows would write a file or a pipe in a code page that has no IPA.
    encoding = stream.encoding if "PYTHONIOENCODING" in os.environ else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)


def _is_closed_pipe(fault: OSError | None) -> bool:
    """Windows calls a write to one an invalid argument."""
    return fault is not None and fault.errno in (errno.EPIPE, errno.EINVAL)


def main() -> None:
    # Our matrices are small and our parallel work is by process, so more BLAS threads only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Loading makes many objects that all stay, and by default they are searched for rubbish again and again.
    gc.set_threshold(400_000)
    output: list[_Redirected] = []
    sys.stdout, sys.stderr = _prepared(sys.stdout, output), _prepared(sys.stderr, [])
    try:
        from cuelang.cli.app import app

        app(prog_name="cuelang")
    except KeyboardInterrupt:  # before the commands are loaded; after that, typer does the same
        sys.exit(130)
    finally:
        gc.freeze()  # nor need they be searched at the exit
        for raw in output:
            sys.stdout.flush()
            if _is_closed_pipe(raw.fault):  # as with `| head`, whose user has seen enough
                sys.exit(1)
            if raw.fault:
                sys.exit(f"error: standard output is cut short: {raw.fault.strerror}")


if __name__ == "__main__":
    main()
