"""The module being written: its names, and the definitions that its code turns out to use."""

from __future__ import annotations

import ast
import builtins
import functools
import graphlib
import keyword
import re
from collections.abc import Callable, Hashable, Iterable
from importlib import resources

from insofar.compiler.errors import UnsupportedError

_RUNTIME_FILES = ("values.py", "arguments.py", "effects.py", "bridge.py")
_MOST_DEFINITIONS = 5_000
_BUILTINS = frozenset(dir(builtins))


@functools.cache
def _runtime() -> tuple[dict[str, str], dict[str, str]]:
    """The source of each definition, and where each imported name is from ("" for a module)."""
    definitions, imports = {}, {}
    for file in _RUNTIME_FILES:
        text = resources.files("insofar.compiler.runtime").joinpath(file).read_text("utf-8")
        lines = re.sub(r"  # (type|noqa): .*", "", text).split("\n")
        for node in ast.parse(text).body:
            match node:
                case ast.Import():
                    imports[node.names[0].name] = ""
                case ast.ImportFrom(module=str(source)) if not source.startswith(("insofar", "_")):
                    imports |= {alias.name: source for alias in node.names}
                case (
                    ast.FunctionDef(name=name)
                    | ast.ClassDef(name=name)
                    | ast.Assign(targets=[ast.Name(id=name)])
                    | ast.AnnAssign(target=ast.Name(id=name))
                ):
                    first = node.lineno - len(getattr(node, "decorator_list", ()))
                    definitions[name] = "\n".join(lines[first - 1 : node.end_lineno])
    return definitions, imports


@functools.lru_cache(maxsize=512)
def _names_in(source: str) -> tuple[str, ...]:
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return tuple(dict.fromkeys(node.id for node in nodes if isinstance(node.ctx, ast.Load)))


def identifier(name: str, is_taken: Callable[[str], bool]) -> str:
    base = name.replace("'", "_prime").replace("?", "_q").replace(".", "_")
    base = f"item{base}" if base[0].isdigit() else base
    candidate, count = base, 0
    while keyword.iskeyword(candidate) or is_taken(candidate):
        count += 1
        candidate = f"{base}_" if count == 1 else f"{base}_{count}"
    return candidate


def tidy(source: str) -> str:
    """Without the parentheses that it does not need. Python's limits on nesting show here."""
    try:
        compile(source, "<compiled>", "exec", dont_inherit=True)
        return ast.unparse(ast.parse(source))
    except (SyntaxError, MemoryError) as error:
        raise UnsupportedError(f"code that Python refuses ({error})") from None


class Module:
    """A definition is written when code that names it is first required."""

    def __init__(self) -> None:
        definitions, self._imports = _runtime()
        self._sources = dict(definitions)
        self._writers: dict[str, Callable[[], str]] = {}
        self._names: dict[Hashable, str] = {}
        self._public: list[str] = []

    def is_global(self, name: str) -> bool:
        """Public functions do not count, as no code in the module calls them."""
        return any(
            name in each for each in (_BUILTINS, self._imports, self._sources, self._writers)
        )

    def define(self, key: Hashable, wanted: str, write: Callable[[str], str]) -> str:
        if key not in self._names:
            if len(self._names) > _MOST_DEFINITIONS:
                raise UnsupportedError(f"more than {_MOST_DEFINITIONS:,} definitions")
            name = identifier(wanted, lambda name: self.is_global(name) or name in self._public)
            self._names[key], self._writers[name] = name, lambda: write(name)
        return self._names[key]

    def public(self, wanted: str) -> str:
        def is_taken(name: str) -> bool:
            return name in self._public or (self.is_global(name) and name not in _BUILTINS)

        self._public.append(identifier(wanted, is_taken))
        return self._public[-1]

    def require(self, source: str) -> dict[str, list[str]]:
        """What each definition that `source` leads to uses. Raises `UnsupportedError`."""
        uses: dict[str, list[str]] = {}
        pending = [(name, False) for name in reversed(self._used_by(source))]
        started = set()
        while pending:
            name, is_ready = pending.pop()
            if is_ready:
                uses[name] = self._used_by(self._sources[name])
            elif name not in started:
                started.add(name)
                if name not in self._sources:
                    self._sources[name] = self._writers[name]()
                pending.append((name, True))
                pending += [(each, False) for each in reversed(self._used_by(self._sources[name]))]
        return uses

    def recurses(self, source: str) -> bool:
        ours = {name: uses for name, uses in self.require(source).items() if name in self._writers}
        try:
            graphlib.TopologicalSorter(ours).prepare()
        except graphlib.CycleError:
            return True
        return False

    def text(self, docstring: str, functions: list[str], exported: Iterable[str]) -> str:
        """What a reader wants comes first, as far as the order of evaluation allows."""
        exported = ["PreconditionError", *exported]
        used = self.require("\n".join([*functions, *exported]))
        support = [self._sources[name] for name in _runtime()[0] if name in used]
        ours = [self._sources[name] for name in used if name in self._writers]
        classes = [each for each in ours if each.startswith("class ")]
        classes.sort(key=lambda each: "(_Datatype):" not in each.partition("\n")[0])
        code = [each for each in ours if each.startswith("def ")]
        constants = [each for each in ours if not each.startswith(("def ", "class "))]
        parts = [*functions, *code, *support, *classes, *constants]
        names = {name for part in parts for name in _names_in(part)}
        if hidden := names & _BUILTINS & set(self._public):
            parts = [_qualified(part, hidden) for part in parts]
            names.add("builtins")
        exported += {"HaltError"} & names
        head = [docstring, "from __future__ import annotations", self._import_lines(names)]
        head.append(f"__all__ = {sorted([*self._public, *exported])!r}")
        return "\n\n\n".join(["\n\n".join(filter(None, head)), *parts]) + "\n"

    def _used_by(self, source: str) -> list[str]:
        return [
            name for name in _names_in(source) if name in self._sources or name in self._writers
        ]

    def _import_lines(self, names: set[str]) -> str:
        sources: dict[str, list[str]] = {}
        for name in sorted(names & self._imports.keys()):
            sources.setdefault(self._imports[name], []).append(name)
        lines = [f"import {name}" for name in sources.pop("", [])]
        lines += [f"from {each} import {', '.join(sources[each])}" for each in sorted(sources)]
        return "\n".join(lines)


def _qualified(source: str, hidden: set[str]) -> str:
    """A public function may be called `max`; the code around it still means Python's."""
    lines = source.encode().split(b"\n")
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    places = [(node.lineno - 1, node.col_offset) for node in nodes if node.id in hidden]
    for line, column in sorted(places, reverse=True):
        lines[line] = lines[line][:column] + b"builtins." + lines[line][column:]
    return b"\n".join(lines).decode()
