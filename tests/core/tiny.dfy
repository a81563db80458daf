module Tiny {
  type Val = int

  ghost predicate Clean(v: Val)
  ghost predicate Short(v: Val)

  lemma {:axiom} Join(left: Val, right: Val, joined: Val)
    ensures Clean(left) && Clean(right) ==> Clean(joined)

  lemma {:axiom} Escape(v: Val) returns (escaped: Val)
    ensures Clean(escaped)

  lemma {:axiom} Trust(v: Val)
    requires Short(v)
    ensures Clean(v)
}
