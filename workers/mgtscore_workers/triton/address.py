"""Where a Triton server is, as a user writes it."""

import re
from dataclasses import dataclass
from pathlib import Path

from mgtscore.errors import InputError
from mgtscore_workers.options import TRITON_NAME, TRITON_NAME_PATTERN

_ADDRESS = re.compile(
    rf"(?:(grpcs?)://)?((?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{{1,5}}))(?:/({TRITON_NAME_PATTERN})?)?"
)


@dataclass(frozen=True)
class Address:
    target: str
    name: str
    """The model's, in the server's repository."""
    has_tls: bool = False
    certificates: bytes | None = None
    """The file's content, so that no other node needs it. None trusts the usual authorities."""

    def __str__(self) -> str:
        return f"Triton at {self.target}/{self.name}"


def parse_address(text: str, ca_cert: str | None = None) -> Address:
    found = _ADDRESS.fullmatch(text)
    if not found or not 0 < int(found[3]) < 2**16:
        raise InputError(
            f"{text!r} is no address of a Triton server.",
            "Give --triton its gRPC port as [grpcs://]HOST:PORT[/NAME], such as localhost:8001.",
        )
    certificates = Path(ca_cert).read_bytes() if ca_cert else None
    if certificates is not None and b"-----BEGIN CERTIFICATE-----" not in certificates:
        raise InputError(f"{ca_cert} holds no certificate.", "Give --triton-ca-cert a PEM file.")
    has_tls = found[1] == "grpcs" or bool(certificates)
    return Address(found[2], found[4] or TRITON_NAME, has_tls, certificates)
