"""Reading a zip that may be damaged."""

import io
import zipfile


class TooLargeError(ValueError):
    """The zip would unpack to more than the limit."""


def read_members(content: bytes, most_bytes: int) -> dict[str, bytes]:
    """Every member by name, its checksum verified. Any damage is a ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) <= most_bytes:
                members = {name: archive.read(name) for name in archive.namelist()}
                # A damaged directory can hide its last members; the zip's last record counts them all.
                end = content.rfind(b"PK\x05\x06")
                if int.from_bytes(content[end + 10 : end + 12], "little") != len(archive.infolist()):
                    raise ValueError
                return members
    except Exception as error:  # zipfile and its decompressors raise a dozen kinds
        raise ValueError("damaged zip") from error
    raise TooLargeError
