"""How many of DafnyBench's own solutions the guard accepts, of those that Dafny verifies."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from insofar.core.dafny.process import worker_threads
from insofar.core.dafny.runner import verify
from insofar.core.dafny.toolchain import Toolchain, ensure_toolchain
from insofar.core.guard import judge
from insofar.core.syntax import DafnySyntaxError

TARGET = 0.97


@dataclass(frozen=True)
class Outcome:
    """`solution_verifies` is None where the task does not parse, as Dafny is then not asked."""

    name: str
    task_parses: bool
    solution_verifies: bool | None = None
    accepted: bool = False
    automatic_induction: bool = False
    reason: str = ""
    seconds: float = 0


def measure(
    toolchain: Toolchain,
    row: Mapping[str, str],
    options: argparse.Namespace,
    cancel: threading.Event,
) -> Outcome:
    started = time.monotonic()
    limits = {"timeout": options.timeout, "cancel": cancel}
    try:
        found = judge(
            toolchain, row["task"], row["solution"], proof_only=not options.code, **limits
        )
    except DafnySyntaxError as error:
        return Outcome(row["name"], task_parses=False, reason=str(error))
    seconds = time.monotonic() - started
    # Dafny as its users run it decides what counts, so no fault of the guard can hide a row.
    verifies = found.accepted or verify(
        toolchain, row["solution"], options=["--allow-warnings"], automatic_induction=True, **limits
    ).accepts(())
    return Outcome(
        row["name"],
        True,
        verifies,
        found.accepted,
        found.automatic_induction,
        found.reason,
        seconds,
    )


def summarise(outcomes: Sequence[Outcome]) -> bool:
    counted = [each for each in outcomes if each.solution_verifies]
    accepted = [each for each in counted if each.accepted]
    for each in counted:
        if not each.accepted:
            print(f"refused: {each.name}: {each.reason}")
    parsing = sum(each.task_parses for each in outcomes)
    print(f"{len(outcomes)} rows; {parsing} tasks parse; {len(counted)} of their solutions verify")
    if not accepted:
        print("none accepted")
        return False
    share = len(accepted) / len(counted)
    print(f"accepted: {len(accepted)} of {len(counted)}, {share:.1%} (target {TARGET:.0%})")
    print(f"labelled for automatic induction: {sum(each.automatic_induction for each in accepted)}")
    print(f"median time to accept: {statistics.median(each.seconds for each in accepted):.1f} s")
    return share >= TARGET


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="dafnybench.jsonl")
    parser.add_argument("--code", action="store_true", help="judge without --proof-only")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each row")
    parser.add_argument("--rows", type=Path, help="write each row's outcome here, as JSON lines")
    options = parser.parse_args(arguments)
    rows = [json.loads(line) for line in options.data.read_bytes().splitlines()]
    toolchain, cancel = ensure_toolchain(), threading.Event()
    outcomes = []
    with worker_threads(options.jobs, cancel) as pool:
        for outcome in pool.map(lambda row: measure(toolchain, row, options, cancel), rows):
            outcomes.append(outcome)
            if options.rows:
                with options.rows.open("w" if len(outcomes) == 1 else "a") as file:
                    print(json.dumps(asdict(outcome)), file=file)
    return 0 if summarise(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
