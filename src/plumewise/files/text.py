"""A user's file as text."""

import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from plumewise.errors import StudyError


def check_size(path: Path, limit: int) -> None:
    try:
        with path.open("rb"):
            size = path.stat().st_size
    except OSError as error:
        raise StudyError(f"cannot read {path} ({error.strerror}): check the name") from None
    if size > limit:
        raise StudyError(f"{path} is past the limit of {limit // 10**6} MB: keep what is needed")


def read_text(path: Path, limit: int) -> str:
    check_size(path, limit)
    content = path.read_bytes()
    readings = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    # The library's own ranking takes a short table with one ≥ in it for cp1252.
    text = max(readings, key=lambda reading: reading.encoding == "utf_8", default=None)
    if text is None or "\0" in str(text):
        raise StudyError(
            f"{path} is not a text file: save it as plain text in UTF-8, or a table as xlsx"
        )
    return unicodedata.normalize("NFC", str(text)).replace("\xa0", " ")
