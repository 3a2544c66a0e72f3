"""Reads the JSON lines of a live view while it runs."""

import datetime
import subprocess
import threading
import time

from . import harness, lttng


def start_s(line):
    """When its interval starts, since the epoch."""
    return datetime.datetime.fromisoformat(line["time"][:26] + "+00:00").timestamp()


def end_s(line):
    return start_s(line) + (line["end_ns"] - line["start_ns"]) / 1e9


class View:
    """Runs a command that writes such lines to standard output. Each gains "read_s"."""

    def __init__(self, home, *words, **options):
        self.process = home.popen(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, start_new_session=True, **options)
        self.lines, self.others, self.errors = [], [], ""
        self._readers = [threading.Thread(target=read, daemon=True)
                         for read in (self._read_lines, self._read_errors)]
        for reader in self._readers:
            reader.start()

    def _read_lines(self):
        for text in self.process.stdout:
            if text.startswith('{"schema"'):
                self.lines.append({**harness.parse_json(text), "read_s": time.time()})
            else:
                self.others.append(text)

    def _read_errors(self):
        for text in self.process.stderr:
            self.errors += text

    def select(self, kind="interval", **fields):
        return [line for line in list(self.lines)
                if line["type"] == kind and fields.items() <= line.items()]

    def wait_for(self, kind="interval", **fields):
        """The first such line that comes from now on."""
        seen = len(self.select(kind, **fields))
        self.wait_until(lambda: len(self.select(kind, **fields)) > seen, f"{kind} {fields}")
        return self.select(kind, **fields)[seen]

    def wait_until(self, condition, what):
        try:
            lttng.wait_until(lambda: condition() or not self._readers[0].is_alive(), what)
        finally:
            if not condition():
                raise AssertionError(f"no {what} in {self.lines}\n{self.errors}")

    def notes(self):
        return " ".join(line["text"] for line in self.select("note"))

    def tell(self):
        """Lets its program past a `read`."""
        print(file=self.process.stdin, flush=True)

    def finish(self, status=0):
        """Waits for its end, and returns its totals."""
        ended = self.process.wait(60)
        for reader in self._readers:
            reader.join(60)
        if status is not None and ended != status:
            raise AssertionError(f"the view exited {ended}, not {status}:\n{self.errors}")
        return self.select("total")

    def lags_s(self):
        """For each interval, from its end to the first line about it."""
        first = {line["start_ns"]: line for line in reversed(self.select())}
        return sorted(line["read_s"] - end_s(line) for line in first.values())

    def close(self):
        self.process.kill()
        self.process.stdin.close()
        self.finish(None)
        self.process.__exit__(None, None, None)
