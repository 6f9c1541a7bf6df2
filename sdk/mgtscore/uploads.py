"""How a client and a gateway prove that they mean the same uploaded data."""

import hashlib


def shard_checksum(documents: bytes) -> bytes:
    return hashlib.sha256(documents).digest()


class UploadChecksum:
    """The SHA-256 of the shards' own, in order."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, checksum: bytes) -> None:
        self._hash.update(checksum)

    def digest(self) -> bytes:
        return self._hash.digest()
