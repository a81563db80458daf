"""Models, and the roles that they play. Nothing here is trusted: only the guard accepts.

`models`, `clients`, `caller`, `budget`, `transcript`, `secrets`, `templates` and `scripted` serve
any role and know nothing of Dafny. The other modules are the loop that writes proofs and code.
"""
