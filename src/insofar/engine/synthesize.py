"""`insofar.synthesize`: from a specification to verified Dafny, and then to Python."""

from __future__ import annotations

import keyword
import os
import re
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from insofar.core.dafny.toolchain import ToolchainError, ensure_toolchain
from insofar.core.domain import InputError
from insofar.core.ir import Span
from insofar.core.results import InsofarError
from insofar.core.synthesis import SynthesisResult
from insofar.engine.dafny_files import parse_file, read_text, span_of, write_text
from insofar.engine.models import ModelOptions, checked_options
from insofar.engine.progress import Listener, Progress
from insofar.engine.settings import DEFAULT_TIMEOUT, Settings
from insofar.engine.synthesis.examples import checked_tests, parse_tests
from insofar.engine.synthesis.outcome import DOMAIN, result_of
from insofar.engine.synthesis.writing import Author
from insofar.search.bodies import Specification, UnresolvedError

_Path: TypeAlias = str | os.PathLike[str]
_Tests: TypeAlias = _Path | Sequence[Mapping[str, Any]] | None


def synthesize(
    spec_path: _Path,
    *,
    description: str = "",
    tests: _Tests = None,
    out_dir: _Path | None = None,
    model: str | ModelOptions | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Listener | None = None,
) -> SynthesisResult:
    """Writes and proves each method whose body is empty or absent. The file is never changed.

    `tests` is a JSON file, or its contents: `[{"args": [...], "expected": ...}]`. `description`
    is for the model. `timeout` is for all the work without a model, and then for each proposal.
    Raises InsofarError for a bad argument; a bad file only gets the verdict `error`.
    """
    settings = Settings(timeout=timeout)
    for given in (spec_path, "" if out_dir is None else out_dir):
        if not isinstance(given, str | os.PathLike):
            raise InsofarError(f"expected a path, not {given!r}")
    if not isinstance(description, str):
        raise InsofarError(f"the description must be text, not {description!r}")
    options = None if model is None else checked_options(model)
    path = os.fspath(spec_path)
    outputs = None if out_dir is None else _outputs(path, Path(out_dir), tests)
    failed = SynthesisResult(path=path, domain=DOMAIN, verdict="error")
    try:
        specification = _read_specification(path)
        examples = _read_tests(tests, specification)
        with Progress(progress, 1) as bar:
            author = Author(
                ensure_toolchain(bar.say), specification, examples, settings.timeout, bar
            )
            derivation = author.derive()
            if options and not any(each.kind == "contradictory" for each in derivation.weaknesses):
                author.ask(options, description, derivation.text)
    except InputError as error:
        return replace(failed, reason=str(error), reason_span=error.span)
    except UnresolvedError as error:
        line, column = error.diagnostic.line, error.diagnostic.column
        span = Span(path, line, column, line, column + 1)
        return replace(failed, reason=f"is not valid Dafny: {error}", reason_span=span)
    except ToolchainError as error:
        return replace(failed, reason=str(error))
    result = result_of(path, author, derivation)
    return _written(result, *outputs) if outputs else result


def _read_specification(path: str) -> Specification:
    text = read_text(path)
    tree = parse_file(path, text)
    if include := tree.get("include"):
        message = "`include` is not supported; put that file's text in the specification"
        raise InputError(message, span_of(path, text, include.start, include.end))
    specification = Specification(text, tree)
    if not specification.goals:
        raise InputError(
            "has no method to write: leave a method's body empty, or use `insofar prove` for "
            "code that is written"
        )
    names = [each.name for each in specification.goals]
    for goal in specification.goals:
        if names.count(goal.name) > 1:
            message = f"has two methods to write called {goal.name}; rename one"
            raise InputError(message, span_of(path, text, goal.node.start, goal.node.end))
    return specification


def _read_tests(tests: _Tests, specification: Specification) -> list[dict[str, Any]]:
    if tests is None:
        return []
    is_file = isinstance(tests, str | os.PathLike)
    try:
        content = (
            parse_tests(read_text(os.fspath(tests)))
            if isinstance(tests, str | os.PathLike)
            else tests
        )
        return checked_tests(content, specification)
    except InputError as error:
        raise InputError(f"{tests if is_file else 'tests'}: {error}") from error


def _outputs(path: str, folder: Path, tests: _Tests) -> tuple[Path, Path]:
    if folder.exists() and not folder.is_dir():
        raise InsofarError(f"{folder} is not a folder")
    stem = Path(path).stem
    files = folder / f"{stem}.dfy", folder / f"{_module_name(stem)}.py"
    inputs = [path, *([tests] if isinstance(tests, str | os.PathLike) else [])]
    for file in files:
        if any(os.path.exists(each) and file.exists() and file.samefile(each) for each in inputs):
            raise InsofarError(f"writing {file} would replace an input; choose another folder")
    return files


def _module_name(stem: str) -> str:
    """One that `import` can name, and that hides no module of the standard library."""
    name = re.sub(r"\W", "_", unicodedata.normalize("NFKC", stem))
    name = name if name.isidentifier() else f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name in sys.stdlib_module_names else name


def _written(result: SynthesisResult, dafny_file: Path, python_file: Path) -> SynthesisResult:
    try:
        if result.dafny is not None:
            write_text(dafny_file, result.dafny)
            result = replace(result, dafny_file=str(dafny_file))
        if result.python is not None:
            write_text(python_file, result.python)
            result = replace(result, python_file=str(python_file))
    except InputError as error:
        return replace(result, verdict="error", reason=str(error))
    return result
