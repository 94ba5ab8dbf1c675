"""Python compiles a script each time that it starts, but reads a module's saved bytecode."""

import sys

sys.dont_write_bytecode = True

if __name__ == "__main__":
    from crucible_reading import main

    main()
