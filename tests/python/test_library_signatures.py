"""The tables name real things, and put each role on the parameter that really has it."""

import ast
import builtins
import inspect
import re
from pathlib import Path

import pytest
from real_libraries import ELSEWHERE, INSTALLED, defaults, owner_of, positional, real, results_in

from insofar.domains.python.semantics import tables
from insofar.domains.python.semantics.signatures import Dotted

MANUAL = (Path(__file__).parents[2] / "docs" / "library-tables.md").read_text(encoding="utf-8")
Parameter = inspect.Parameter


def section(title):
    return MANUAL.partition(f"## {title}\n")[2].partition("\n## ")[0]


def documented(title):
    """The words in code in the first column of a section's tables."""
    cells = re.findall(r"^\| (.*?) \| ", section(title), re.MULTILINE)
    return {word for cell in cells for word in re.findall(r"`(\w+)", cell)}


def is_known(name):
    return tables.lookup(name) or tables.lookup_class(name) or tables.is_namespace(name)


def setters(module):
    return [tables.setter(*name.rsplit(".", 1)) for name in tables.names(module, "set")]


@pytest.mark.parametrize("module", sorted(tables.modules()))
def test_rows_use_only_what_the_manual_and_the_tables_define(module):
    roles, rules = documented("Roles"), set(re.findall(r"`([a-z-]+)`", section("Rules")))
    results = documented("Results") | {"instance", "literal", "union", "noreturn", "name"}
    for entry in (*tables.entries(module), *setters(module)):
        assert tables.canonical(entry.name) == entry.name
        assert entry.breaks in {None, *rules}, entry.name
        for role in (role for each in entry.roles.values() for role in each):
            assert role.name in roles and role.rule in {None, *rules}, entry.name
            for choice in role.choices:
                if isinstance(choice, Dotted):
                    assert is_known(choice.name), choice
        taken = [*positional(entry), *entry.parameters.kwonlyargs] if entry.parameters else []
        for result in results_in(entry.result):
            assert result.name in results, entry.name
            if result.name == "instance":
                assert tables.lookup_class(result.text), entry.name
            elif result.name in ("same", "item", "path", "like"):
                assert result.text in {"self", *(each.arg for each in taken)}, entry.name
            elif result.text is not None:
                re.compile(result.text)
    for name in tables.names(module, "class"):
        assert all(map(tables.lookup_class, tables.lookup_class(name).bases)), name
    for name in tables.names(module, "alias"):
        assert is_known(tables.canonical(name)), name


@pytest.mark.parametrize("module", sorted(tables.modules()))
def test_every_line_is_a_row_a_continuation_or_a_comment(module):
    text = Path(tables.FOLDER, f"{module}.api").read_text(encoding="utf-8")
    start = re.compile(rf"$|# |    |((class|alias|set|static) )?{module}\b")
    assert [line for line in text.splitlines() if not start.match(line)] == []


def test_the_manual_lists_each_table_whose_library_is_not_installed():
    listed = set(re.findall(r"`(\w+)`", section("Testing")))
    assert tables.modules() - set(INSTALLED) <= listed


def exists(name):
    try:
        real(name)
    except (AttributeError, ImportError):
        return False
    return True


@pytest.mark.parametrize("module", INSTALLED)
def test_names_exist(module):
    names = [entry.name for entry in tables.entries(module) if not owner_of(entry)]
    names += tables.names(module, "class") + tables.names(module, "alias")
    assert [name for name in names if name not in ELSEWHERE and not exists(name)] == []


def test_exceptions_and_syntax_nodes_have_their_real_ancestors():
    """A missing ancestor would hide an `except` clause or an `isinstance` branch that can run."""
    known = {
        name: real(name)
        for module in INSTALLED
        for name in tables.names(module, "class")
        if module == "ast" or tables.lookup_class(name).kind == "exception"
    }
    wrong = [
        (name, other)
        for name in known
        for other in known
        if issubclass(known[name], known[other]) != tables.subclass_of(name, other)
    ]
    assert wrong == []


def test_every_kind_of_syntax_node_and_built_in_exception_has_a_class():
    for module, root in ((ast, ast.AST), (builtins, BaseException)):
        for name, value in vars(module).items():
            if isinstance(value, type) and issubclass(value, root) and not name.startswith("_"):
                assert tables.lookup_class(tables.canonical(f"{module.__name__}.{name}")), name


def real_parameters(entry):
    """None where Python cannot tell, as for many functions written in C."""
    owner = owner_of(entry)
    try:
        target = getattr(real(owner), entry.name.rpartition(".")[2]) if owner else real(entry.name)
        found = list(inspect.signature(target).parameters.values())
    except (AttributeError, ImportError, TypeError, ValueError):
        return None
    unbound = owner and not inspect.ismethod(target) and found
    return found[1:] if unbound and found[0].kind != Parameter.VAR_POSITIONAL else found


def disagreements(entry, found):
    kinds = {parameter.kind for parameter in found}
    by_name = {parameter.name: parameter for parameter in found}
    in_order = [each for each in found if each.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    for index, written in enumerate(positional(entry)):
        if index >= len(in_order):
            if Parameter.VAR_POSITIONAL not in kinds and written.arg not in by_name:
                yield f"there is no {written.arg}"
        elif in_order[index].name != written.arg and (
            written.arg in by_name
            or (
                written in entry.parameters.args
                and in_order[index].kind != Parameter.POSITIONAL_ONLY
            )
        ):
            yield f"{written.arg} stands where {in_order[index].name} is"
    for written in entry.parameters.kwonlyargs:
        if written.arg not in by_name and Parameter.VAR_KEYWORD not in kinds:
            yield f"there is no {written.arg}"
    for name, default in defaults(entry).items():
        actual = by_name[name].default if name in by_name else Parameter.empty
        unchecked = ast.literal_eval(default) is ... and actual is not Parameter.empty
        for role in entry.roles.get(name, ()) if unchecked else ():
            breaking = {"on": actual is False, "off": bool(actual), "given": actual is None}
            if breaking.get(role.name):
                yield f"the default of {name} breaks {role.rule}"


@pytest.mark.parametrize("module", INSTALLED)
def test_parameters_agree_with_the_real_signatures(module):
    wrong = [
        f"{entry.name}: {problem}"
        for entry in tables.entries(module)
        if entry.parameters and (found := real_parameters(entry)) is not None
        for problem in disagreements(entry, found)
    ]
    assert wrong == []


def test_a_role_in_the_wrong_place_is_noticed():
    swapped = list(inspect.signature(lambda dst, src: None).parameters.values())
    assert list(disagreements(tables.lookup("os.rename"), swapped)) == [
        "src stands where dst is",
        "dst stands where src is",
    ]
