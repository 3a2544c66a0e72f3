"""For tests that state a trace as a list of events and check its report."""

import tempfile
from pathlib import Path

from . import ctf, harness


def named(rows):
    return {row["name"]: row for row in rows}


class ReportCase(harness.TestCase):
    def trace(self, events, **options):
        return ctf.write_trace(Path(tempfile.mkdtemp(dir=self.folder)) / "trace", events, **options)

    def report(self, events, *arguments, **options):
        return harness.report(self.trace(events, **options), *arguments)

    def text(self, events, *arguments):
        return harness.cutide("report", self.trace(events), *arguments).stdout

    def gpu(self, events, *arguments):
        """The only device."""
        [device] = self.report(events, *arguments)["devices"]
        return device
