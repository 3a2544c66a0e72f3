#!/usr/bin/env python3
"""Records a large trace of made-up events: big_trace.py FOLDER EVENTS [RANGE_NAMES [HOST]]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import lttng
from support.harness import BUILD


def make_trace(folder, events, range_names=10, host="host-0"):
    daemon = lttng.shared_daemon()
    with daemon.session(folder, channel=("--subbuf-size=4M", "--num-subbuf=4",
                                         "--blocking-timeout=inf")):
        daemon.run(BUILD / "tests" / "make-trace", events, range_names, host, timeout=3600,
                   env={"LTTNG_UST_ALLOW_BLOCKING": "1"})
    return folder


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    make_trace(Path(sys.argv[1]).resolve(), *sys.argv[2:])
