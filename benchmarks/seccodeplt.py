"""Verdicts on the SecCodePLT pairs that need no policy."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks import scoring
from benchmarks.scoring import at_least
from benchmarks.tools import PASSED, Result, read_rows

SIDES = ("vulnerable", "patched")


def free_rows(path: Path) -> list[Result]:
    return [row for row in read_rows(path) if row["needs"] == "free"]


def programs_of(rows: Iterable[Result]) -> dict[str, str]:
    return {f"{row['id']}-{side}": row[side] for row in rows for side in SIDES}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = scoring.make_parser(__doc__, "seccodeplt.jsonl")
    scoring.add_row_flags(parser)
    options = parser.parse_args(arguments)
    rows = [
        row for row in free_rows(options.data) if not options.cwe or int(row["cwe"]) in options.cwe
    ][:: options.every]
    groups = {name: f"CWE-{row['cwe']}" for row in rows for name in programs_of([row])}
    outcomes = scoring.check_programs(programs_of(rows), groups.__getitem__, options)
    bad, good = ([each for each in outcomes if each.name.endswith(side)] for side in SIDES)
    scoring.print_table("vulnerable", bad)
    scoring.print_table("patched", good)

    pairs = list(zip(bad, good, strict=True))
    ours = sum(old.verdict == "unsafe" and new.verdict in PASSED for old, new in pairs)
    theirs = sum(old.bandit_flags and not new.bandit_flags for old, new in pairs)
    print(f"\npairs told apart: insofar {scoring.share(ours, len(pairs))}", end="; ")
    print(f"bandit {scoring.share(theirs, len(pairs))}\n")
    met = [
        at_least(100, "of vulnerable do not pass", bad, lambda o: o.verdict not in PASSED, options),
        at_least(90, "of vulnerable are unsafe", bad, lambda o: o.verdict == "unsafe", options),
        at_least(55, "of patched pass", good, lambda o: o.verdict in PASSED, options),
        at_least(85, "of patched are decided", good, scoring.is_decided, options),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
