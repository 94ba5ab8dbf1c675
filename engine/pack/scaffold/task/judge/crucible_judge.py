"""Python compiles a script each time that it starts, but reads a module's saved bytecode."""

import os
import sys

sys.dont_write_bytecode = True

if __name__ == "__main__":
    # PYTHONSAFEPATH leaves this folder out.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    from crucible_reading import main

    main()
