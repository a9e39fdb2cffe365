"""Runs one deck on carolina's Dakota: `python embedded.py DECK OUTPUT ERRORS`.

Always a fresh process: Dakota's cache outlives a study, and some decks exit the interpreter.
"""

import sys
from types import SimpleNamespace

if __name__ == "__main__":
    import carolina

    caught = SimpleNamespace(type=None, value=None, traceback=None)
    deck, output, errors = sys.argv[1:]
    try:
        sys.exit(carolina.run_dakota(deck, output, errors, caught, 0, True))
    except RuntimeError as error:
        sys.exit(str(error))
