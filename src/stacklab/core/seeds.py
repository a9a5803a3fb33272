"""Seeds that depend on what is being computed, never on when or where."""

import hashlib


def derive_seed(seed: int, *identity: str | int) -> int:
    digest = hashlib.sha256(repr((int(seed), *map(str, identity))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # Some libraries take signed 32-bit seeds only.
