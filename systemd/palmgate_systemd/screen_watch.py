"""Returns once the browser has stopped showing the page, as after a crash of its renderer."""

import json
import sys
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

PATIENCE_S = 240.0  # room for the slowest start
LOOK_EVERY_S = 20.0


def watch(url: str) -> None:
    opener, seen_at = build_opener(ProxyHandler({})), time.monotonic()
    while time.monotonic() - seen_at < PATIENCE_S:
        time.sleep(LOOK_EVERY_S)
        with suppress(OSError), opener.open(f"{url}/api/screen/is-shown", timeout=10) as answer:
            if json.load(answer):
                seen_at = time.monotonic()


if __name__ == "__main__":
    watch(sys.argv[1])
    sys.exit("The page is not shown, so the browser starts again.")
