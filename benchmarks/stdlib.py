"""Checks every file of CPython's Lib, looking for crashes and hangs."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import scoring
from benchmarks.scoring import Outcome, at_least


def did_not_crash(outcome: Outcome) -> bool:
    """Refusing a file, for its syntax or its size, is no crash."""
    notes = [obligation["note"] for obligation in outcome.result["obligations"]]
    signs = ("internal error", "the process that was checking")
    return not any(text.startswith(signs) for text in (outcome.result["reason"] or "", *notes))


def ended_in_time(outcome: Outcome) -> bool:
    statuses = {obligation["status"] for obligation in outcome.result["obligations"]}
    return "timeout" not in statuses and "out of time" not in (outcome.result["reason"] or "")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = scoring.make_parser(__doc__, "CPython's Lib folder")
    parser.add_argument("--apart", action="store_true", help="let no file import another")
    options = parser.parse_args(arguments)
    root = options.data.resolve()
    names = sorted(path.relative_to(root) for path in root.rglob("*.py"))
    own = [name for name in names if "site-packages" not in name.parts]
    paths = {str(name): root / name for name in own[:: options.every]}
    if not paths:
        raise SystemExit(f"{root} holds no Python file")
    with tempfile.TemporaryDirectory(prefix="insofar-benchmark-") as folder:
        if options.apart:
            paths = {
                name: Path(shutil.copy(path, Path(folder, "row-" + name.replace("/", "-"))))
                for name, path in paths.items()
            }
        outcomes = scoring.check_files(paths, lambda _: "Lib", options)
    scoring.print_table("", outcomes)
    print()
    met = [
        at_least(100, "do not crash", outcomes, did_not_crash, options),
        at_least(100, "end before the timeout", outcomes, ended_in_time, options),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
