"""One package for each kind of program that insofar checks."""
