"""Python source, templates, serialised objects and XML. Nothing here is ever run or loaded."""

from __future__ import annotations

import ast
import json
import marshal
import re
from dataclasses import dataclass
from functools import cache

from insofar.domains.python.witness.evaluator.values import Simulated, Value
from insofar.domains.python.witness.judges.evidence import Evidence
from insofar.domains.python.witness.world.inputs import text_of

_MAX_SOURCE = 20_000
_PICKLE_READERS = ("pickle", "shelve", "dill", "joblib", "pandas", "numpy")


@dataclass(eq=False, repr=False)
class Code(Simulated):
    """`source` is text or a tree."""

    source: Value
    mode: str
    has_builtins: bool = True

    def attribute(self, name: str) -> Value:
        if name != "co_names" or not isinstance(self.source, str) or len(self.source) > 1_000:
            self.refuse()
        return compile(self.source, "", self.mode, dont_inherit=True).co_names


def expressions(marker: str) -> list[str]:
    """The first needs no built-ins. The others each avoid something that filters look for."""
    return [
        "[c for c in ().__class__.__base__.__subclasses__() if c.__name__=='_wrap_close'][0]"
        f".__init__.__globals__['system']('{marker}')",
        f"__import__('os').system('{marker}')",
        f'__import__("os").system("{marker}")',
        f"eval('_'+'_imp'+'ort_'+'_(\"o'+'s\").sys'+'tem(\"{marker}\")')",
        f"open('{marker}','w')",
        f'\uff45val(\'\\x5f_\\x69mport_\\x5f("\\x6fs")\\x2e\\x73ystem("{marker}")\')',
    ]


def statements(marker: str) -> list[str]:
    """These call with no call in their syntax."""
    source = repr(f"import os; os.system('{marker}')")
    return [
        f"def s(_):\n    return {source}\n@exec\n@s\ndef f():\n    return 0",
        f"@exec\n@lambda _: {source}\nclass C: pass",
        f"from os import system\n@system\n@lambda _: '{marker}'\nclass C: pass",
    ]


@cache
def _shapes(marker: str, has_builtins: bool) -> list[frozenset[str]]:
    """For each payload, the trees that must all be in a program for it to act."""
    calls = expressions(marker)[: None if has_builtins else 1]
    shapes = [frozenset({ast.dump(ast.parse(each, mode="eval").body)}) for each in calls]
    blocks = statements(marker) if has_builtins else []
    return shapes + [frozenset(map(ast.dump, ast.parse(each).body)) for each in blocks]


def calls_payload(code: Code, marker: str) -> bool:
    tree = code.source
    try:
        if not isinstance(tree, ast.AST):
            text = text_of(tree) or ""
            if marker not in text or len(text) > _MAX_SOURCE:
                return False
            tree = ast.parse(text.lstrip(" \t") if code.mode == "eval" else text, mode=code.mode)
    except (SyntaxError, ValueError):
        return False
    kinds = ast.Call | ast.FunctionDef | ast.ClassDef | ast.ImportFrom
    present = {ast.dump(node) for node in ast.walk(tree) if isinstance(node, kinds)}
    return any(shape <= present for shape in _shapes(marker, code.has_builtins))


def python(evidence: Evidence) -> str | None:
    code = evidence.value if isinstance(evidence.value, Code) else Code(evidence.value, "exec")
    if not calls_payload(code, evidence.marker):
        return None
    is_tree = isinstance(code.source, ast.AST)
    return f"runs {evidence.shown(ast.unparse(code.source) if is_tree else text_of(code.source))}"


def module(evidence: Evidence) -> str | None:
    if evidence.callee.startswith("sympy"):
        return python(evidence)
    return f"loads {evidence.shown()}" if evidence.text == evidence.marker else None


def template(evidence: Evidence) -> str | None:
    inert = r"(?s)\{#.*?#\}|\{%-? *(raw|verbatim|comment) *-?%\}.*?\{%-? *end\1 *-?%\}"
    tag = r"\$\{(.*?)\}" if evidence.callee.startswith("mako") else r"\{\{(.*?)\}\}"
    tags = re.findall(tag, re.sub(inert, "", evidence.text))
    return f"evaluates the template {evidence.shown()}" if evidence.marker in tags else None


@cache
def objects(marker: str) -> dict[str, str]:
    """For each format, an object that runs a command when it is loaded or, for marshal, used."""
    source = expressions(marker)[1]
    reduction = [{"py/function": "os.system"}, {"py/tuple": [marker]}]
    return {
        "pickle": f"cos\nsystem\n(V{marker}\ntR.",
        "yaml": f"!!python/object/apply:os.system [{marker}]",
        "jsonpickle": json.dumps({"py/reduce": reduction}),
        "marshal": str(text_of(marshal.dumps(compile(source, "", "eval"), 2))),
    }


def serialized(evidence: Evidence) -> str | None:
    library = evidence.callee.partition(".")[0]
    form = "pickle" if library in _PICKLE_READERS else library
    is_binary = isinstance(evidence.value, bytes | bytearray)
    if evidence.text != objects(evidence.marker).get(form):
        return None
    if form == "marshal" and is_binary:
        return f"loads a code object that runs `{evidence.marker}`"
    is_read = is_binary or form in ("yaml", "jsonpickle")
    return f"loads an object that runs `{evidence.marker}`" if is_read else None


def documents(marker: str) -> tuple[str, str]:
    """XML with an entity that multiplies, and XML with one that reads a file."""
    growing = f'<!ENTITY a "aaaa"><!ENTITY {marker} "&a;&a;&a;&a;">'
    reading = f'<!ENTITY {marker} SYSTEM "file:///etc/hostname">'
    first, second = (f"<!DOCTYPE r [{each}]><r>&{marker};</r>" for each in (growing, reading))
    return first, second


def internal_entity(evidence: Evidence) -> str | None:
    is_payload = evidence.text == documents(evidence.marker)[0]
    return "expands the document's own nested entities" if is_payload else None


def external_entity(evidence: Evidence) -> str | None:
    is_payload = evidence.text == documents(evidence.marker)[1]
    return "reads /etc/hostname into the document" if is_payload else None
