// `insofar synthesize examples/overdrawn.dfy --tests examples/overdrawn.json` writes the body.
function Balance(payments: seq<int>, count: nat): int
  requires count <= |payments|
{
  if count == 0 then 0 else Balance(payments, count - 1) + payments[count - 1]
}

method Overdrawn(payments: seq<int>) returns (ever: bool)
  ensures ever <==> exists count :: 0 <= count <= |payments| && Balance(payments, count) < 0
{
}
