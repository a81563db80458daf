"""Loop-heavy programs, in Dafny and in plain Python."""
