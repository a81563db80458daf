"""Getting Dafny, running it, and reading what it says."""
