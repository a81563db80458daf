"""How many solutions our emitter compiles, and whether its Python agrees with Dafny's own."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks import differential
from benchmarks.tools import read_rows
from insofar.compiler import Compiled, CompileError, to_python
from insofar.core.dafny.toolchain import ensure_toolchain
from insofar.sandbox import PYTHON, Limits, run_sandboxed

TARGET = 0.8
_TRIES = 300
_SECONDS = 60


def differences(ours: Compiled, theirs: Compiled) -> list[tuple[str, int, str | None]]:
    job = [ours.source, theirs.source, list(ours.functions.values()), _TRIES]
    outcome = run_sandboxed(
        [PYTHON, "/input/differential.py", "/input/job.json"],
        files={
            "differential.py": Path(differential.__file__).read_bytes(),
            "job.json": json.dumps(job),
        },
        limits=Limits(seconds=_SECONDS),
    )
    if outcome.exceeded or outcome.exit_code:
        return [("the module", 0, f"ended early: {outcome.exceeded or outcome.stderr[-300:]}")]
    return [tuple(each) for each in json.loads(outcome.stdout)]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="synthesis.jsonl, or dafnybench.jsonl")
    parser.add_argument(
        "--references",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="a clone of vericoding-benchmark, which holds the solutions of synthesis.jsonl",
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth row")
    options = parser.parse_args(arguments)
    toolchain, counts = ensure_toolchain(), Counter[str]()
    for number, row in list(enumerate(read_rows(options.data)))[:: options.every]:
        if path := row.get("reference"):
            text = (options.references / path).read_text("utf-8")
        elif not (text := row.get("solution")):
            continue
        counts["solutions"] += 1
        try:
            ours = to_python(toolchain, text, timeout=_SECONDS)
            if ours.emitter != "insofar":
                counts["left to Dafny's emitter"] += 1
                print(f"row {number}: left to Dafny's emitter: {ours.refusal}")
                continue
            counts["ours"] += 1
            if ours.unchecked:
                counts["not compared, as a precondition cannot be run"] += 1
                continue
            theirs = to_python(toolchain, text, timeout=_SECONDS, emitter="dafny")
        except CompileError as error:
            counts["refused by Dafny"] += 1
            print(f"row {number}: {error}")
            continue
        for name, agreed, difference in differences(ours, theirs):
            counts.update({"functions": 1, "functions called": agreed > 0, "calls alike": agreed})
            if difference:
                counts["functions that differ"] += 1
                print(f"row {number}: {name} differs: {difference}")
    for what, count in counts.items():
        print(f"{count:8,}  {what}")
    share = counts["ours"] / counts["solutions"]
    print(f"{'met' if share >= TARGET else 'MISSED':6}  {TARGET:.0%} compiled by ours: {share:.1%}")
    return 0 if share >= TARGET and not counts["functions that differ"] else 1


if __name__ == "__main__":
    sys.exit(main())
