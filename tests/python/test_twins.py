"""Each safe program is proved, and its twin, which differs by a line or two, is not."""

from pathlib import Path

import pytest
from twin_files import Twins, read_all

import insofar
from insofar.domains.python.rules import RULES

EXAMPLES = [Twins(r.name, r.safe_example, r.unsafe_example, "unsafe") for r in RULES.values()]
TWINS = [*EXAMPLES, *read_all()]
LOOK_ALIKES = sorted(Path(__file__).with_name("unsafe").glob("*.txt"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    for twins in TWINS:
        (folder / f"{twins.name}.safe.py").write_text(twins.safe, encoding="utf-8")
        (folder / f"{twins.name}.unsafe.py").write_text(twins.unsafe, encoding="utf-8")
    for case in LOOK_ALIKES:
        (folder / f"{case.stem}.case.py").write_bytes(case.read_bytes())
    return {Path(result.path).stem: result for result in insofar.check(folder).results}


def open_obligations(result):
    return [(o.rule, o.span.line, o.message) for o in result.obligations if o.status != "proved"]


@pytest.mark.parametrize("twins", TWINS, ids=lambda twins: twins.name)
def test_the_safe_twin_is_proved(results, twins):
    result = results[f"{twins.name}.safe"]
    assert result.verdict == "proved", (result.reason, open_obligations(result))


@pytest.mark.parametrize("twins", TWINS, ids=lambda twins: twins.name)
def test_the_unsafe_twin_is_not(results, twins):
    result = results[f"{twins.name}.unsafe"]
    assert result.verdict in {"unsafe", twins.unsafe_verdict}, open_obligations(result)
    assert open_obligations(result)


@pytest.mark.parametrize("rule", RULES)
def test_each_example_is_about_its_rule(results, rule):
    assert rule in {o.rule for o in results[f"{rule}.safe"].obligations}
    assert rule in {o.rule for o in results[f"{rule}.unsafe"].obligations if o.witness}


@pytest.mark.parametrize("case", LOOK_ALIKES, ids=lambda case: case.stem)
def test_a_program_that_fools_simple_checkers_is_refuted(results, case):
    assert results[f"{case.stem}.case"].verdict == "unsafe"
    assert f"look_alikes_{case.stem}.safe" in results


def test_a_path_that_the_caller_chooses_is_a_listed_assumption(results):
    assert any("whole path" in text for text in results["paths_chosen_whole.safe"].assumptions)
    assert not any("whole path" in text for text in results["paths_last_part.safe"].assumptions)


def test_a_check_in_dead_code_says_so(results):
    (obligation,) = results["language_impossible_branch.safe"].obligations
    assert "reached" in obligation.note
