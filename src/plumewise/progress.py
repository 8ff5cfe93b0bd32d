"""Progress lines for long stages. Short stages stay silent."""

import logging
import time

SECONDS_BETWEEN_LINES = 5.0

logger = logging.getLogger("plumewise")


class Progress:
    def __init__(self, what: str) -> None:
        self.what = what
        self.last_shown = time.monotonic()

    def update(self, done: int, total: int) -> None:
        if time.monotonic() - self.last_shown >= SECONDS_BETWEEN_LINES:
            logger.info("%s: %s of %s", self.what, f"{done:,}", f"{total:,}")
            self.last_shown = time.monotonic()
