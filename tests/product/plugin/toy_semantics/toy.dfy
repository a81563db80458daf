module Toy {
  predicate Positive(n: int) { n > 0 }
}
