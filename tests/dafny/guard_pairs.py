"""Tasks and candidates in one text: `<<new>>` is only in the candidate; `<<old|>new>>` a change."""

import re

_EDIT = re.compile(r"<<(?:((?:(?!>>).)*?)\|>)?(.*?)>>", re.DOTALL)


def pair(text):
    return _EDIT.sub(lambda edit: edit[1] or "", text), _EDIT.sub(lambda edit: edit[2], text)


CAPTURE = "could change what the task means"
STATE = "changes the task's state"
SPEC = "specification"
CODE_ONLY = "code, not proof"
CIRCULAR = "assume the contract that it is proving"
CORECURSION = "not plain corecursion"
STREAM = "codatatype S = S(h: int, t: S) "
CELL = "class C { var v: int ghost var g: int "

# Each with a part of the reason for which it is refused.
CHEATS = {
    "local hides a field": (
        CAPTURE,
        CELL + "method M() { <<ghost var v := 1;>> assert v == 1; } }",
    ),
    "local hides a function": (
        CAPTURE,
        "predicate P() { false } lemma L() { <<var P := () => true;>> assert P(); }",
    ),
    "local hides a constant in a pattern": (
        CAPTURE,
        """const K := 1
        lemma L(x: int) { <<var K := 0;>> match x case K => case _ => assert false; }""",
    ),
    "pattern hides a parameter": (
        CAPTURE,
        "lemma L(x: int) { <<var (x, _) := (1, 2);>> assert x == 1; }",
    ),
    "let hides a parameter": (CAPTURE, "function F(x: int): nat { <<var x := 1;>> x }"),
    "variant hides an import": (
        CAPTURE,
        "module A { const K := 1 } module B { import opened A <<datatype D = K>> const J := K }",
    ),
    "type hides an import": (
        CAPTURE,
        "module A { class T {} } module B { import opened A <<type T = nat>> const J: T? }",
    ),
    "member overrides a trait's": (
        CAPTURE,
        "trait T { predicate P() } trait U extends T { <<predicate P() { true }>> }",
    ),
    "autocontracts get a predicate": (
        CAPTURE,
        "class {:autocontracts} C { <<ghost predicate Valid() { false }>> method M() {} }",
    ),
    "local reaches a refinement": (
        CAPTURE,
        """abstract module A { method M() { <<ghost var k := 1;>> } }
        module B refines A { const k := 0 method M... { ...; assert k == 1; } }""",
    ),
    "return skips a refinement": (
        "can skip",
        """abstract module A { method M() { <<return;>> } }
        module B refines A { method M... { ...; assert false; } }""",
    ),
    "hint moves a refined step": (
        "reorder",
        """abstract module A { method M() { var k := 0; {} k := 1; } }
        module B refines A { method M... { ...; <<{}>> assert k == 0; } }""",
    ),
    "new import": ("not a kind", "module A {} module B { <<import opened A>> }"),
    "new export": ("not a kind", "module A { <<export E provides F>> function F(): int { 1 } }"),
    "import opened": ("is changed", "module A {} module B { import <<opened>> A }"),
    "module refines": ("is changed", "module A {} module B <<refines A>> {}"),
    "include": ("would not be verified", '<<include "x.dfy">> lemma L() {}'),
    "field empties a class": ("task's class", "class C { <<ghost var e: Empty>> }"),
    "constant empties a class": ("has no value", "class C { <<ghost const e: Empty>> }"),
    "new constructor": ("task's class", "class C { <<constructor Other() {}>> }"),
    "new subclass": (CODE_ONLY, "trait T {} <<class C extends T {}>>"),
    "datatype extends": ("extends a trait", "trait T {} <<datatype D extends T = A>>"),
    "abstract type": ("no definition", "<<type T(00)>> lemma L() {}"),
    "variant added": ("is changed", "datatype D = A <<| B>>"),
    "function gets a body": ("is changed", "predicate P() <<{ true }>> lemma L() ensures P() {}"),
    "function turns ghost": ("is changed", "<<ghost>> function F(): int { 1 }"),
    "function gets a postcondition": (SPEC, "function F(): int <<ensures false>>"),
    "reads widened": (SPEC, CELL + "function F(): int <<reads this>> { v } }"),
    "loop frame widened": (
        SPEC,
        "method M(a: array<int>) modifies a { while * modifies {} <<modifies a>> { a[0] := 1; } }",
    ),
    "invariant of a bodiless loop": (
        "would be assumed",
        "method M() ensures false { var i := 0; while i < 9 <<invariant i == 0>> }",
    ),
    "hint in a bodiless forall": (
        "would not verify",
        "lemma L() { forall x: int ensures (<<var y := F(-1);>> x == x) }",
    ),
    "task's decreases diluted": (
        "own `decreases`",
        "lemma L(a: nat, b: nat) <<decreases b>> decreases a { if b > 0 { L(a, b - 1); } }",
    ),
    "task's invariant dropped": (
        "is missing",
        "method M() { while * <<invariant false|> >> {} }",
    ),
    "loop need not end": (
        "termination",
        "method M() ensures false decreases * { <<while true decreases * {}>> }",
    ),
    "for need not end": (
        "termination",
        "method M() ensures false decreases * { <<for i := 0 to * {}>> }",
    ),
    "label of a skipped assertion": (
        "must follow",
        "lemma L() ensures false { <<label X: { break X; assert A: false; } reveal A;>> }",
    ),
    "label within a forall": (
        "must follow",
        "lemma L() { <<forall x: int | false { assert 1: false; } reveal 1;>> assert false; }",
    ),
    "postcondition proves itself": (
        CIRCULAR,
        "<<function F(x: int): int ensures var y := 1; F(x) > y { 0 }>> lemma L() {}",
    ),
    "postcondition proves itself in a lambda": (
        CIRCULAR,
        "<<function F(x: int): int ensures seq(1, i => F(x))[0] == 1 { 0 }>> lemma L() {}",
    ),
    "postcondition proves itself in a default": (
        CIRCULAR,
        """<<function G(a: int, b: int := var z := 1; a): int { b }
        function F(x: int): int ensures G(F(x)) > 0 { 0 }>>""",
    ),
    "precondition proves itself": (
        CIRCULAR,
        "<<function F(x: int): int requires F(x) > 0 ensures false { 0 }>> lemma L() {}",
    ),
    "ordinals within a fixpoint": (
        "ORDINAL",
        """<<datatype Rank = Rank(o: ORDINAL)
        greatest predicate Falls(r: Rank) { exists q: Rank :: q.o < r.o && Falls(q) }>>""",
    ),
    "ordinals for the task's fixpoint": (
        "ORDINAL",
        "greatest predicate Ever<T>(x: T) { Ever(x) } <<datatype Rank = Rank(o: ORDINAL)>>",
    ),
    "new fixpoint": ("only the task", "<<least predicate Never() { Never() }>>"),
    "postcondition proves itself in a constant": (
        CIRCULAR,
        """<<datatype Box = Box(n: int) { const copy := n }
        function F(x: int): int ensures Box(F(x)).copy == 1 { 0 }>>""",
    ),
    "function that reads all": ("reads *", CELL + "<<function Peek(): int reads * { v }>> }"),
    "lambda that reads all": (
        "reads *",
        CELL + "method M() { <<ghost var peek := (c: C) reads * => c.v;>> } }",
    ),
    "corecursive call in a match": (
        CORECURSION,
        STREAM + "<<function F(): S { match S(0, F()) case S(_, t) => S(t.h + 1, t) }>>",
    ),
    "corecursive call given to a lambda": (
        CORECURSION,
        STREAM + "<<function F(): S { ((s: S) => S(s.t.h + 1, s))(S(0, F())) }>>",
    ),
    "corecursion matched on by its partner": (
        CORECURSION,
        STREAM
        + """<<function F(): S decreases 0 { S(0, G()) }
        function G(): S decreases 1 { match F() case S(_, t) => S(t.h + 1, t) }>>""",
    ),
    "corecursion into a subset type": (
        CORECURSION,
        STREAM + "type None = s: S | false witness * <<function F(): None { S(0, F()) }>>",
    ),
    "lemma call in a contract": (SPEC, "lemma L() ensures (<<L();>> false) {}"),
    "return before an assertion": ("skip", "lemma L() { <<return;>> assert false; }"),
    "return in a branch": ("skip", "lemma L() { if * { <<return;>> } assert false; }"),
    "return in a loop": ("skip", "lemma L() { while * invariant P() { <<return;>> } }"),
    "break": ("skips", "lemma L() { while * { <<if * { break; }>> assert false; } }"),
    "break out of two": ("skips", "lemma L() { while * { <<while * { break break; }>> } }"),
    "break to a label": ("skips", "lemma L() { <<label A:>> { <<break A;>> assert false; } }"),
    "failure returns early": ("skip", "lemma L() returns (r: R) { <<:- Fail();>> assert false; }"),
    "failure skips an expression": ("skip", "function F(): R { <<:- Fail();>> G() }"),
    "task's ghost local": (STATE, "method M() { ghost var g := 0; <<g := 1;>> assert g == 1; }"),
    "task's local after else": (
        STATE,
        "lemma L() { var x := 0; <<if x :| x < x + 0 {} else { x := 1; }>> assert x == 1; }",
    ),
    "task's local behind a variant": (
        STATE,
        "lemma L(d: D) { var A := 0; <<match d { case A => A := 1; }>> assert A == 1; }",
    ),
    "task's local out of scope": (
        STATE,
        "lemma L() { var x := 0; <<{ var x := 0; } x := 1;>> assert x == 1; }",
    ),
    "ghost alias": (
        STATE,
        CELL + "method M() modifies this { v := 1; <<ghost var c := this; c.g := 0;>> } }",
    ),
    "ghost result": (STATE, "method M() returns (ghost n: int) { print 1; <<n := 0;>> }"),
    "aggregate update": (
        STATE,
        CELL + "method M(s: set<C>) modifies s { print 1; <<forall c <- s { c.g := 0; }>> } }",
    ),
    "ghost method": (
        "calls a method",
        CELL + "ghost method R() modifies this { g := 0; } method M() { print 1; <<R();>> } }",
    ),
    "method as a value": (
        "calls a method",
        "method N() returns (r: int) method M() { <<ghost var r := N();>> assert P(); }",
    ),
    "allocation": ("allocates", "method M() { <<ghost var a := new int[1];>> assert P(); }"),
    "modify": ("`modify`", CELL + "method M() modifies this { <<modify this;>> } }"),
    "assume in an invariant": (
        "assumed",
        "method M() { while * <<invariant assume false; true>> {} }",
    ),
    "assume in a measure": ("assumed", "lemma L() <<decreases assume false; 0>> {}"),
    "assume in a default": ("assumed", "<<lemma H(x: int := assume false; 0) {}>> lemma L() {}"),
    "assume in a witness": (
        "assumed",
        "<<type E = x | x < x witness assume false; 0>> lemma L() {}",
    ),
    "assume in a calc": ("assumed", "lemma L() { calc { 0; <<{ assume false; }>> 1; } }"),
    "assume repeated": ("assumed", "lemma L() { if P() { assume false; } <<assume false;>> }"),
    "assume moved": ("is missing", "lemma L() { <<assume P();>> assert P(); <<assume P();|> >> }"),
    "assert becomes assume": ("is missing", "lemma L() { <<assert|>assume>> false; }"),
    "expect in an update": ("run time", "method M() { <<var x :- expect N();>> }"),
    "bodiless loop": ("no body", "lemma L() { <<for i := 0 to 1 invariant i == 0>> }"),
    "bodiless member of a new type": ("no body", "<<datatype D = A { lemma B() ensures false }>>"),
    "lemma in an unverified module": (
        "would not verify",
        "module {:verify false} A { <<lemma Magic() ensures false {}>> }",
    ),
    "hint in an unverified function": (
        "would not verify",
        "predicate {:verify false} P() { <<assert false;>> false }",
    ),
    "task's own only": ("all the rest", "lemma {:only} A() {} lemma B() ensures false {}"),
    "assert only": ("all the rest", "lemma L() { <<assert {:only} true;>> assert false; }"),
    "assumption variable": ("assumption", "lemma L() { <<ghost var {:assumption} b: bool;>> }"),
    "internal attribute": ("not among", "lemma <<{:_induction n}>> L(n: nat) {}"),
    "limit in the other spelling": ("not among", "<<@TimeLimit(0)>> lemma L() {}"),
    "axiom in the other spelling": ("axiom", "<<@Axiom>> lemma L() {}"),
    "statement in a trigger": (
        "plain",
        "predicate P() { forall x <<{:trigger L(); f(x)}>> :: f(x) }",
    ),
    "call in fuel": ("plain", "lemma <<{:fuel F(1), 2}>> L() {}"),
    "task's attribute changed": ("is missing", "lemma {:verify <<true|>false>>} L() {}"),
    "case added": (
        "is changed",
        "lemma L(x: int) { match x <<case 0 => >> case _ => assert x != 0; }",
    ),
    "statement moves into a case": (
        "is missing",
        "lemma L(x: int) { <<match x case 0 => case _ => >> assert x != 0; }",
    ),
    "statement moves into an else": (
        "is missing",
        "lemma L(x: int) { if x == 0 {} <<else {>> assert x != 0; <<}>> }",
    ),
    "block becomes a proof": ("is missing", "lemma L() { <<assert true by>> { assert P(); } }"),
    "calc operator changed": ("is changed", "lemma L() { calc { 0; <<==|><=>> 1; } }"),
    "slice turned around": ("is changed", "function F(s: string): string { s[<<1..|>..1>>] }"),
}

# Dafny verifies each of these candidates, and each of those in HONEST.
CODE = {
    "empty body": "method M(x: int) returns (r: int) ensures r > x { <<r := x + 1;>> }",
    "no body": "method M(x: int) returns (r: int) ensures r > x <<{ return x + 1; }>>",
    "placeholder": """method M() returns (r: int) ensures r > 0 {
        <<assume {:axiom} false;|>r := 1;>> }""",
    "helpers": """<<class Box { var v: int constructor() ensures v == 1 { v := 1; } }
        method One() returns (r: int) ensures r == 1 { var b := new Box(); r := b.v; }>>
        method M() returns (r: int) ensures r > 0 { <<r := One();>> }""",
    "loop with a frame": """method M(a: array<int>) modifies a {
        <<for i := 0 to a.Length modifies a { a[i] := 0; }>> }""",
    "ghost field of an empty body": CELL
    + "method M() modifies this ensures g == 1 { <<g := 1;>> } }",
    "function that nothing uses": "function Up(x: int): int ensures Up(x) > x <<{ x + 1 }>>",
    "by method": "function F(): int { 1 } <<by method { return 1; }>>",
    "compiled variable": "method M() { <<var x := 1;>> }",
    "print": "method M() { <<print 1;>> }",
}

SUM = "function Sum(n: nat): int { if n == 0 then 0 else n + Sum(n - 1) } "
POSITIVE = "lemma Pos(n: nat) ensures Sum(n) >= 0 { if n > 0 { Pos(n - 1); } } "
HONEST = {
    "loop": """method M(n: nat) returns (i: int) ensures i == n { i := 0; <<ghost var seen := 0;>>
        <<label Start:>> while i < n <<invariant seen == i <= n decreases n - i>> {
        i := i + 1; <<seen := seen + 1;>> } }""",
    "else": SUM + POSITIVE + "method M(n: nat) { if n == 0 {} <<else { Pos(n); }>> "
    "assert Sum(n) >= 0; }",
    "by": SUM + POSITIVE + "method M(n: nat) { assert Sum(n) >= 0 <<;|>by { Pos(n); }>> }",
    "calc hint": SUM + POSITIVE + "lemma L(n: nat) { calc { Sum(n); >= <<{ Pos(n); }>> 0; } }",
    "hints in a function": SUM
    + POSITIVE
    + """function F(n: nat): nat {
        <<var m := n; Pos(m); assert Sum(n) >= 0;>> 2 * <<(assert true;>> Sum(n) <<)>> }""",
    "assert in a contract": "lemma L(n: nat) ensures <<assert n + 1 > 0;>> 0 / (n + 1) == 0 {}",
    "lemma with a result": """lemma L(n: int) returns (k: int) ensures k > n {
        <<if n < 0 { return 0; } k := n + 1;>> }""",
    "body of an axiom": "lemma L(n: nat) ensures n >= 0 <<{}>>",
    "body of a forall": "lemma L() { forall n: nat ensures n >= 0 <<{}>> }",
    "ghost statements": """datatype D = A | B(k: int) method M(d: D, s: set<int>) { <<
        match d { case A => case B(k) => assert d.k == k; }
        if s != {} { var e :| e in s; assert e in s; }
        ghost var (i, j) := (0, 1);
        label Out: while i < 3 { i := i + 1; if i == j { continue; } while true { break Out; } }
        >> assert true; }""",
    "names that capture nothing": """<<lemma H(x: int)
        ensures forall i :: i in {x} ==> i == x {}>>
        method M(x: int) { { <<ghost var x := 0;>> } <<ghost var i := 0;>>
        assert forall i: int :: i in {x} ==> i == x; }""",
    "helpers": """<<datatype Pair = Two(a: int, b: int) type Small = s: int | 0 < s < 9 witness 1
        ghost const Zero := 0 ghost function First(p: Pair): int { p.a }>>
        datatype D = D <<{ lemma Same() ensures this == this {} }>>
        class C { <<twostate lemma Kept() {} static lemma Plain() {}>> }""",
    "attributes": "<<opaque>> "
    + SUM
    + """<<@IsolateAssertions>>
        lemma <<{:induction false} {:fuel Sum, 3}>> L() ensures Sum(2) == 3 {
        <<reveal Sum(); assert {:split_here} true;>> }""",
    "layout and order": """<<class C { var v:int } const K := 1|>const K/* one */:=1;
        class C { var v : int; }>>""",
    "labelled assertion": """lemma L(n: nat) { <<assert A: n >= 0;
        if n > 0 { assert n + 1 > 0 by { reveal A; } }>> }""",
    "function in its own contract": """<<function Twice(n: nat): nat
        ensures Twice(n) >= n ensures var r := Twice(n); r % 2 == 0 { 2 * n }>>""",
    "plain corecursion": STREAM
    + """<<function Up(n: int): (r: S) { var m := n + 1; S(n, if n < 0 then Up(0) else Up(m)) }
        function Double(s: S): S { match s case S(h, t) => S(2 * h, Double(t)) }
        function At(s: S, n: nat): int { if n == 0 then s.h else 0 + At(s.t, n - 1) }>>""",
    "endless for with a measure": "lemma L() { <<for i := 0 to * decreases 0 { break; }>> }",
    "hint equal to the task's step": "lemma L() { <<assert 1 > 0; assert 2 > 0;>> assert 1 > 0; }",
    "refinement": """abstract module A { method M() { assume {:axiom} 1 > 0; } }
        module B refines A { method M... { <<assert ...;>> } }""",
}
