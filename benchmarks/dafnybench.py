"""How many of DafnyBench's tasks `insofar prove` proves. Other flags, such as --model, go to it."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.tools import INSOFAR, PASSED, Result, measure, read_rows

TARGET_SHARE = 0.6
TARGET_MEDIAN_SECONDS = 10
TARGET_LONGEST_SECONDS = 60


def cause_of_failure(result: Result) -> str:
    reason = result["reason"] or ""
    if reason.startswith("does not parse"):
        return "the task does not parse"
    if reason.startswith("Dafny rejects it"):
        return "the task has a name or type error"
    if result["verdict"] == "error":
        return f"error: {reason}"
    left = [each for each in result["obligations"] if each["status"] != "proved"]
    if not left or any(each["status"] == "timeout" for each in left):
        return "the solver does not finish" if "guard" not in reason else "the guard refuses"
    return f"first obligation left: {left[0]['rule']}"


def summarise(results: Sequence[Result], *, timed: bool) -> bool:
    """Every task counts, also those that no hints can mend."""
    proved = [each for each in results if each["verdict"] in PASSED]
    untouched = [each for each in proved if not each.get("patch")]
    failed = [each for each in results if each not in proved]
    labelled = [each for each in proved if any("induction" in a for a in each["assumptions"])]
    seconds = [each["seconds"] for each in results if "seconds" in each]
    hinted = [each["seconds"] for each in proved if each.get("patch")]
    print(f"{len(results)} tasks; {len(untouched)} ({len(untouched) / len(results):.1%}) untouched")
    print(f"{len(labelled)} proofs rest on automatic induction")
    if hinted:
        print(f"median of the {len(hinted)} that needed hints: {statistics.median(hinted):.1f} s")
    if calls := sum(each.get("model_calls", 0) for each in results):
        print(f"{calls} calls to the model")
    for cause, count in Counter(map(cause_of_failure, failed)).most_common():
        print(f"{count:4}  {cause}")
    late = sum("out of time" in (each["reason"] or "") for each in failed)
    print(f"the search ran out of time on {late} of the {len(failed)} failures")
    share = len(proved) / len(results)
    targets = {f"{TARGET_SHARE:.0%} proved: {len(proved)} ({share:.1%})": share >= TARGET_SHARE}
    if timed and seconds:
        median, longest = statistics.median(seconds), max(seconds)
        targets |= {
            f"median under {TARGET_MEDIAN_SECONDS} s: {median:.1f}": median < TARGET_MEDIAN_SECONDS,
            f"at most {TARGET_LONGEST_SECONDS} s: {longest:.1f}": longest <= TARGET_LONGEST_SECONDS,
        }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':6}  {target}")
    return all(targets.values())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="dafnybench.jsonl")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth row")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the JSON report there")
    options, passed_on = parser.parse_known_args(arguments)
    tasks = list(enumerate(row["task"] for row in read_rows(options.data)))[:: options.every]
    with tempfile.TemporaryDirectory(prefix="insofar-benchmark-") as folder:
        for number, task in tasks:
            Path(folder, f"row-{number:03}.dfy").write_bytes(task.encode())
        run = measure([*INSOFAR, "prove", "--format", "json", *passed_on, folder])
    if not run.output:
        raise SystemExit(f"insofar gave no report (exit status {run.status})")
    if options.save:
        options.save.write_text(run.output, encoding="utf-8")
    print(f"{run.seconds:.0f} s and {run.peak_bytes / 1e9:.1f} GB in all")
    with_model = any(flag.startswith("--model") for flag in passed_on)
    return 0 if summarise(json.loads(run.output)["results"], timed=not with_model) else 1


if __name__ == "__main__":
    sys.exit(main())
