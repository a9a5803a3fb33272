"""Less garbage collection, for the processes that stacklab owns."""

import atexit
import gc

_NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_rarely() -> None:
    """The libraries' imports make a million lasting objects, and walking them again and again takes about a second."""
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Else they are all walked once more on the way out.
