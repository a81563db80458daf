"""Runs the Python that Dafny wrote, on plain values."""

from __future__ import annotations

import builtins
import types
from collections import Counter
from fractions import Fraction
from typing import Any

from insofar.compiler.runtime.effects import HaltError
from insofar.compiler.runtime.values import _frozen, _grid, _length


class _DafnyProgram:
    """A shape is a kind and its arguments, as in `("seq", ("int",))`.

    `datatypes` gives each variant's class here, its module and class there, and its fields' shapes.
    """

    def __init__(self, sources: dict[str, str], datatypes: list[Any]) -> None:
        self.datatypes = datatypes
        self._sources = sources
        self._modules: dict[str, Any] = {}

    def module(self, name: str, *context: Any) -> Any:
        """Dafny's modules stay out of `sys.modules`, where two programs would clash."""
        if name not in self._sources:
            return __import__(name, *context)
        if name not in self._modules:
            module = self._modules[name] = types.ModuleType(name)
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self.module}
            exec(
                compile(self._sources[name], f"<dafny {name}>", "exec", dont_inherit=True),
                vars(module),
            )
        return self._modules[name]

    def call(self, place: tuple[str, str], shape: Any, *arguments: Any) -> Any:
        module, name = place
        crossing = _Crossing(self)
        given = crossing.inward(arguments, ("tuple", *shape[1:-1]))
        function = getattr(self.module(module).default__, name)
        # Dafny adds leading parameters, for the default values of type parameters.
        added = function.__code__.co_argcount - len(given)
        try:
            return crossing.outward(function(*[lambda: None] * added, *given), shape[-1])
        except crossing.dafny.HaltException as halt:
            raise HaltError(halt.message.partition("): ")[2]) from None
        finally:
            for ours, theirs, array_shape in list(crossing.arrays.values()):
                crossing.copy_back(ours, theirs.arr, *array_shape[1:])


class _Crossing:
    """The values of one call. An array keeps its identity on both sides."""

    def __init__(self, program: _DafnyProgram) -> None:
        self.program = program
        self.dafny = program.module("_dafny")
        self.arrays: dict[int, tuple[Any, Any, Any]] = {}
        self._known: dict[int, Any] = {}

    def inward(self, value: Any, shape: Any) -> Any:
        kind, *inner = shape
        dafny, inward = self.dafny, self.inward
        match kind:
            case "char":
                return dafny.CodePoint(value)
            case "real":
                return dafny.BigRational(value)
            case "seq":
                return dafny.SeqWithoutIsStrInference([inward(each, *inner) for each in value])
            case "set":
                return dafny.Set([inward(each, *inner) for each in value])
            case "multiset":
                return dafny.MultiSet({inward(key, *inner): value[key] for key in value})
            case "map":
                return dafny.Map([inward(pair, ("tuple", *inner)) for pair in value.items()])
            case "tuple":
                return tuple([inward(*pair) for pair in zip(value, inner, strict=True)])
            case "arrow":
                takes = ("tuple", *inner[:-1])
                return lambda *given: inward(value(*self.outward(given, takes)), inner[-1])
            case "datatype":
                for ours, module, name, fields in self.program.datatypes[inner[0]]:
                    if type(value) is ours:
                        parts = inward(value._fields(), ("tuple", *fields))
                        return getattr(self.program.module(module), name)(*parts)
            case "array" if value is not None:
                if id(value) not in self.arrays:
                    array = dafny.Array(None, *(_length(value, axis) for axis in range(inner[1])))
                    self.arrays[id(value)], self._known[id(array)] = (value, array, shape), value
                    array.arr = self._rows(value, *inner)
                return self.arrays[id(value)][1]
        return value

    def outward(self, value: Any, shape: Any) -> Any:
        kind, *inner = shape
        outward = self.outward
        match kind:
            case "char":
                return str(value)
            case "real":
                return Fraction(value)
            case "seq":
                items = [outward(each, *inner) for each in value.Elements]
                return "".join(items) if inner == [("char",)] else items
            case "set":
                return {_frozen(outward(each, *inner)) for each in value}
            case "multiset":
                return +Counter({_frozen(outward(key, *inner)): value[key] for key in value})
            case "map":
                return {_frozen(outward(k, inner[0])): outward(value[k], inner[1]) for k in value}
            case "tuple" if value is not None:
                return tuple([outward(*pair) for pair in zip(value, inner, strict=True)])
            case "arrow":
                takes = ("tuple", *inner[:-1])
                return lambda *given: outward(value(*self.inward(given, takes)), inner[-1])
            case "datatype":
                for ours, _, name, fields in self.program.datatypes[inner[0]]:
                    if type(value).__name__ == name:
                        return ours(*outward(value, ("tuple", *fields)))
            case "array" if value is not None:
                if id(value) not in self._known:
                    rows: list[Any] = _grid([], *value.dims) if inner[1] > 1 else []
                    self.arrays[id(rows)], self._known[id(value)] = (rows, value, shape), rows
                    self.copy_back(rows, value.arr, *inner)
                return self._known[id(value)]
        return value

    def copy_back(self, ours: list[Any], theirs: list[Any], item: Any, rank: int) -> None:
        if rank == 1:
            ours[:] = [self.outward(each, item) for each in theirs]
            return
        ours += [[] for _ in theirs[len(ours) :]]
        for our_row, their_row in zip(ours, theirs, strict=True):
            self.copy_back(our_row, their_row, item, rank - 1)

    def _rows(self, rows: list[Any], item: Any, rank: int) -> list[Any]:
        if rank == 1:
            return [self.inward(each, item) for each in rows]
        return [self._rows(row, item, rank - 1) for row in rows]
