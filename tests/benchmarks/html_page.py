#!/usr/bin/env python3
"""Cost, size and opening time of the HTML report, beside JSON: html_page.py [EVENTS[:NAMES]...]

The first count is the baseline for opening. 100,000 events make the fullest page of single records.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from big_trace import make_trace
from support.browser import Browser
from support.harness import CUTIDE
from timeline import measure

OPENINGS = 5


def open_seconds(browser, page):
    """From the start of navigation until the timeline has been painted."""
    browser.open(page)
    return browser.value("performance.now()") / 1000


def main(cases):
    with tempfile.TemporaryDirectory(prefix="cutide-benchmark-") as name:
        pages = {case: Path(name) / f"{index}.html" for index, case in enumerate(cases)}
        for case, page in pages.items():
            trace = make_trace(page.with_suffix(""), *case.split(":"))
            json_seconds, json_mib = measure(CUTIDE, "report", trace, "--format=json")
            seconds, mib = measure(CUTIDE, "report", trace, "--format=html", "-o", page)
            print(f"{case:>16} events  {page.stat().st_size / 1e6:5.2f} MB  made in {seconds:.1f} s "
                  f"({seconds / json_seconds:.2f}x JSON), {mib:.0f} MiB ({mib - json_mib:+.0f})",
                  flush=True)
        browser = Browser()
        try:
            rounds = [[open_seconds(browser, page) for page in pages.values()]
                      for _ in range(OPENINGS)]
        finally:
            browser.close()
        baseline = statistics.median(each[0] for each in rounds)
        for case, times in zip(pages, zip(*rounds)):
            median = statistics.median(times)
            print(f"{case:>16} events  opens in {median:.2f} s ({median / baseline:.1f}x), "
                  f"at worst {max(times):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:] or ["1000", "100000", "10000000", "1000000:100000"])
