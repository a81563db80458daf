"""`python -m insofar`."""

import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a checked file could stand in for a module.
    if not sys.flags.safe_path:
        del sys.path[0]

    from insofar.cli import main

    sys.exit(main())
