"""Makes runs to compare, and reads what `cutide diff` says of them."""

import itertools
import json

from . import ctf, harness

MS = 10**6
REGRESSION = 3


def in_turn(make, durations_ns, start_ns=MS, **fields):
    """One event for each duration, each starting as the last ends."""
    edges = list(itertools.accumulate(map(round, durations_ns), initial=start_ns))
    return [make(start=start, end=end, **fields) for start, end in zip(edges, edges[1:])]


def kernels(durations_ms, start_ms=1, **fields):
    return in_turn(ctf.kernel, (ms * MS for ms in durations_ms), start_ms * MS, **fields)


def ranges(name, durations_ms, start_ms=1, **fields):
    return in_turn(ctf.whole_range, (ms * MS for ms in durations_ms), start_ms * MS, name=name,
                   **fields)


def least_report(busy_ns):
    """A saved report with no more than a comparison needs."""
    return {"schema": 1, "quality": {"complete": True}, "processes": [],
            "devices": [{"label": "GPU 0", "busy_ns": busy_ns, "kernel_names": [],
                         "transfers": []}]}


def diff(*arguments, **options):
    return harness.parse_json(harness.cutide("diff", "-f", "json", *arguments, **options).stdout)


def row(found, table, name):
    [match] = (row for row in found[table] if row["name"] == name)
    return match


class DiffCase(harness.TestCase):
    _numbers = itertools.count()

    def new_path(self):
        return self.folder / f"run {next(self._numbers)}"

    def trace(self, events):
        return ctf.write_trace(self.new_path(), events)

    def save(self, report):
        path = self.new_path()
        path.write_text(json.dumps(report), encoding="utf-8")
        return path

    def compare(self, before, after, *arguments, **options):
        return diff(self.trace(before), self.trace(after), *arguments, **options)

    def gate(self, before, after, limit=5):
        """The gate's word, once the exit status is seen to agree with it."""
        done = harness.cutide("diff", "-f", "json", f"--fail-above={limit}", *before, "--vs",
                              *after, status=None)
        self.assertEqual(done.stderr, "")
        word = harness.parse_json(done.stdout)["diff"]["gate"]
        self.assertEqual(done.returncode, REGRESSION if word == "regression" else 0)
        return word
