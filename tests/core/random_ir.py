"""Random programs over three booleans, and an interpreter that follows every run of one."""

import itertools
import random

from tiny_ir import flag, program

from insofar.core import ir

NAMES = "abc"
CELL = "shared"


class Generator:
    def __init__(self, seed, loops=True):
        self.random = random.Random(seed)
        self.loops = loops
        self.checks = itertools.count()
        self.ids = itertools.count(2)

    def program(self):
        content = flag(CELL)
        cell = ir.Cell(content, (ir.Candidate(0, content), ir.Candidate(1, ir.negate(content))))
        known = [ir.Assign(flag(name), ir.Bool(self.random.random() < 0.8)) for name in NAMES]
        bodies = [(*known, *self.body((), 3), self.check()) for _ in range(2)]
        return program(*bodies, cells=[cell])

    def variable(self):
        return flag(self.random.choice(NAMES))

    def term(self):
        one, other = self.variable(), self.variable()
        return self.random.choice([one, one, ir.negate(one), ir.disjoin(one, other), ir.TRUE])

    def check(self):
        return ir.Check(next(self.checks), self.term())

    def body(self, labels, depth):
        return tuple(self.statement(labels, depth) for _ in range(self.random.randint(0, 4)))

    def statement(self, labels, depth):
        kinds = ["assign", "assign", "havoc", "check", "exit", "jump"]
        kinds += ["store", "load"] if self.loops else []
        kinds += ["if", "if", "block", "block", *["loop"] * self.loops] if depth else []
        leave = ir.Exit(self.random.choice([None, *labels, *labels, *labels]))
        match self.random.choice(kinds):
            case "assign":
                return ir.Assign(self.variable(), self.term())
            case "havoc":
                return ir.Havoc(self.variable())
            case "check":
                return self.check()
            case "exit" if labels:
                return leave
            case "store":
                return ir.Store(CELL, self.term())
            case "load":
                return ir.Load(self.variable(), CELL)
            case "if":
                condition = self.random.choice([None, self.term()])
                return ir.If(condition, self.body(labels, depth - 1), self.body(labels, depth - 1))
            case "block":
                label = f"block{len(labels)}"
                return ir.Block(label, self.body((*labels, label), depth - 1))
            case "loop":
                guesses = tuple(ir.Candidate(next(self.ids), flag(name)) for name in NAMES)
                return ir.Loop(self.body(labels, depth - 1), guesses)
        return ir.If(None, (leave,))


def failing(subject):
    """The obligations that some run breaks."""
    interpreter = Interpreter()
    start = set(itertools.product([False, True], repeat=len(NAMES)))
    for _ in range(3):  # The cell can grow twice.
        for procedure in subject.procedures:
            interpreter.run(procedure.body, start, {})
    return interpreter.failed


def value(term, state):
    if isinstance(term, ir.Var):
        return state[NAMES.index(term.name)]
    if isinstance(term, ir.Bool):
        return term.value
    operands = [value(operand, state) for operand in term.operands]
    return not operands[0] if term.operator == "!" else any(operands)


def assigned(state, target, new):
    return tuple(
        new if name == target.name else old for name, old in zip(NAMES, state, strict=True)
    )


class Interpreter:
    def __init__(self):
        self.failed = set()
        self.stored = set()

    def run(self, body, states, exits):
        for statement in body:
            states = self.step(statement, states, exits)
        return states

    def step(self, statement, states, exits):
        match statement:
            case ir.Assign(target, term):
                return {assigned(state, target, value(term, state)) for state in states}
            case ir.Havoc(target) | ir.Load(target):
                choices = self.stored if isinstance(statement, ir.Load) else (False, True)
                return {assigned(state, target, new) for state in states for new in choices}
            case ir.Store(_, term):
                self.stored |= {value(term, state) for state in states}
            case ir.Check(index, term) if not all(value(term, state) for state in states):
                self.failed.add(index)
            case ir.Exit(label):
                exits.setdefault(label, set()).update(states)
                return set()
            case ir.If(term, then, otherwise):
                true = {state for state in states if term is None or value(term, state)}
                false = states if term is None else states - true
                return self.run(then, true, exits) | self.run(otherwise, false, exits)
            case ir.Block(label, body):
                return self.run(body, states, exits) | exits.pop(label, set())
            case ir.Loop(body):
                while not (after := self.run(body, states, exits)) <= states:
                    states = states | after
                return set()
        return states
