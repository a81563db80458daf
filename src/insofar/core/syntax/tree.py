"""The concrete syntax tree. Every token of the text is a part of exactly one node.

A kind is listed with its `value` in brackets, then the roles of its children. `?` marks an
optional child and `*` any number. Most nodes may also hold `attribute*`.

Declarations
  program               include*, member*
  module (name)         member*               import (name), export (name), include (path)
  class, trait (name)   type_parameter*, parent*, member*
  datatype, codatatype (name)   type_parameter*, parent*, constructor*, member*
  variant (name)        parameter*            (a datatype's constructor)
  newtype, type (name)  type_parameter*, variable?, type?, constraint?, witness?, member*
  field                 variable*             const (name): type?, value?
  method, lemma, constructor, iterator (name)   type_parameter*, parameter*, result*, clause*, body?
  function, predicate (name)    type_parameter*, parameter*, result?, type?, clause*, body?,
                                by_method?
  variable (name)       type?, default?, domain?, range?   (wherever a name is bound)
  type-name (name)      argument*             tuple-type: argument*    arrow-type (arrow): from, to
  requires, ensures, invariant, decreases, reads, modifies (label)   item*
  attribute (name)      item*                 at-attribute: item
  Words such as `ghost`, `static` and `twostate` are tokens of the node: see `Node.has`.

Statements
  block                 statement*            opaque-block: clause*, body
  declare (operator)    variable* or pattern, value*, proof?    (the operator is :=, :|, :- or none)
  assign (operator)     target*, value*, proof?                 call-statement: value, proof?
  if                    guard, then, else?    (a guard may be a wildcard, or a binding-guard)
  while                 guard, clause*, body?                   binding-guard: variable*, guard
  for (direction)       variable, from, to, clause*, body?
  if-cases, while-cases clause*, case*        case: guard or pattern, statement* or body
  match                 subject, case*        forall: variable*, clause*, body?
  assert (label)        value, proof?         assume, expect, print, reveal, hide: value*
  return, yield         value*                break, continue (label)
  label (name)          body?                 modify: item*, body?
  calc                  line*, hint*          divider (a constructor's `new;`)
  new                   type?, size*, argument*, initializer?, element*   (only as a value)

Expressions
  name (name)           type_argument*        int, real, char, string, bool, null (as written), this
  binary (operator)     left, right           chain (the operators, spaced): operand*
  unary (operator), paren, size, multiset-of  operand
  cast (as or is)       operand, type         tuple, seq-display: item*
  set-display (set, iset or multiset)   item* map-display (map or imap): key*, item*
  seq-init              size, initializer     builtin (old, fresh, ...): item*
  call                  callee, argument*     named (name): operand
  member (name)         target                datatype-update: target, argument*
  index, split          target, index*        slice: target, low?, high?
  update                target, index, item   conditional: guard, then, else
  quantifier (forall or exists)   variable*, body               lambda: variable*, clause*, body
  set-comprehension (set or iset) variable*, body?
  let (operator)        pattern*, value*, body
  map-comprehension (map or imap) variable*, key?, body         match-expression: subject, case*
  statement-expression  statement, body       decreases-to: item*
  frame (field)         target?               wildcard, ellipsis (the `...` of a refinement)
  pattern (constructor, or none for a tuple)  pattern*          or-pattern: pattern*
  Other patterns are literals, negated literals and variables. A `variable` in a case may turn out
  to be a constructor or a constant.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from insofar.core.syntax.tokens import Token


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """Never changed after parsing. `start` and `end` are offsets in the text that was parsed."""

    kind: str
    value: str
    parts: tuple[Node | Token, ...]
    children: tuple[Node, ...]
    start: int
    end: int
    height: int
    role: str = ""

    def __getitem__(self, role: str) -> Node:
        if (found := self.get(role)) is None:
            raise KeyError(f"this {self.kind} has no {role}")
        return found

    def __repr__(self) -> str:
        return f"<{self.kind} {self.text[:60]}>"

    def get(self, role: str) -> Node | None:
        return next((child for child in self.children if child.role == role), None)

    def all(self, role: str) -> list[Node]:
        return [child for child in self.children if child.role == role]

    def has(self, word: str) -> bool:
        """Whether the node itself, and not a child, holds this token."""
        return any(isinstance(part, Token) and part.text == word for part in self.parts)

    def clauses(self, kind: str) -> list[Node]:
        """What the clauses of one kind say, such as the expression of each `ensures`."""
        found = (clause for clause in self.all("clause") if clause.kind == kind)
        return [item for clause in found for item in clause.all("item")]

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of the text."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def tokens(self) -> Iterator[Token]:
        pending: list[Node | Token] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, Token):
                yield part
            else:
                pending += reversed(part.parts)

    @property
    def text(self) -> str:
        """The tokens, with one space wherever the text has spaces, line ends or comments."""
        pieces, end = [], self.start
        for token in self.tokens():
            pieces.append(token.text if token.start == end else " " + token.text)
            end = token.end
        return "".join(pieces)
