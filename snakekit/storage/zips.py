"""Reading a zip that may be damaged, or far too large. Agent files and checkpoints are zips."""

import io
import struct
import zipfile

_LAST_RECORD = b"PK\x05\x06"  # how it begins
_COUNT_AT = 10  # bytes into that record


class TooLargeError(ValueError):
    """The zip would unpack to more than the limit."""


def read_members(content: bytes, most_bytes: int) -> dict[str, bytes]:
    """Every member by name, its checksum verified. Any damage is a ValueError, and too much a TooLargeError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            listed = archive.infolist()
            if sum(member.file_size for member in listed) <= most_bytes:
                if len(listed) != _count_of_members(content):
                    raise ValueError("members are missing")
                return {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # zipfile and its decompressors raise a dozen kinds
        raise ValueError("damaged zip") from error
    raise TooLargeError


def _count_of_members(content: bytes) -> int:
    """As the zip's last record has it. A damaged directory can hide its last members, and zipfile does not notice."""
    (count,) = struct.unpack_from("<H", content, content.rfind(_LAST_RECORD) + _COUNT_AT)
    return count
