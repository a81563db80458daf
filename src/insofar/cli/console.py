"""Standard output and standard error."""

from __future__ import annotations

import contextlib
import os
import sys

from insofar.core.results import Report
from insofar.report.terminal import printable


def write(text: str) -> None:
    """A reader that stops early, like `head`, changes neither the exit status nor stderr."""
    encoding = sys.stdout.encoding
    try:
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        # Python would flush, and fail, again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def say(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    with contextlib.suppress(OSError):
        os.write(2, f"insofar: {lines}\n".encode())


def has_colour() -> bool:
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return wanted and sys.stdout.isatty()


def show(report: Report, style: str) -> int:
    """Prints the report, and returns its exit status."""
    if style == "json":
        from insofar.report.document import render_json

        write(render_json(report))
    else:
        from insofar.report.text import render_text

        write(render_text(report, colour=has_colour()))
    return report.exit_code
