"""Less garbage collection, for the processes that stacklab owns."""

import atexit
import gc

_NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_rarely() -> None:
    """Run the garbage collector less often.

    Imports make a million lasting objects, which it would scan again and again.
    """
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Else they are all walked once more on the way out.
