"""Makes every request to stop a KeyboardInterrupt, so that whatever was started gets stopped."""

import signal
import time
from types import FrameType

# For this long, a second Ctrl-C doesn't cut the cleaning up short.
_CLEANING_SECONDS = 10


class StopSignals:
    def __init__(self) -> None:
        self.exit_code = 128 + signal.SIGINT
        self._cleaning_until = 0.0
        signal.signal(signal.SIGINT, self._stop)
        signal.signal(signal.SIGTERM, self._stop)
        # Under nohup, a closed terminal must not stop the run.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._stop)

    def _stop(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() >= self._cleaning_until:
            self._cleaning_until = time.monotonic() + _CLEANING_SECONDS
            self.exit_code = 128 + number
            raise KeyboardInterrupt
