"""A user's file as text."""

import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from plumewise.errors import StudyError


def read_text(path: Path, limit: int) -> str:
    try:
        if path.stat().st_size > limit:
            raise StudyError(
                f"{path} is past the limit of {limit // 10**6} MB: keep what is needed"
            )
        content = path.read_bytes()
    except OSError as error:
        raise StudyError(f"cannot read {path} ({error.strerror}): check the name") from None
    text = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise StudyError(f"{path} is not a text file: save it as CSV or plain text, in UTF-8")
    return unicodedata.normalize("NFC", str(text)).replace("\xa0", " ")
