"""Lets programs, each under its own tool, take timed turns.

All start at once and then wait on a socket, so start-up is paid once and is in no figure. Only one
runs at a time, in a new order each round, so that a drift of the machine reaches all alike.
"""

import contextlib
import os
import random
import signal
import socket
import statistics
import struct
import subprocess
import time
from pathlib import Path

PATIENCE_S = 180


class Failure(Exception):
    pass


class Runner:
    """One process of a contender. `command` lacks its last word, the socket."""

    def __init__(self, folder, command):
        self.folder, self.times_ns, self.memory = folder, [], {}
        self._talk = self._pid = None
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(folder / "socket"))
        self._listener.listen()
        with open(folder / "log", "wb") as log:
            self._process = subprocess.Popen(
                [*map(str, command), folder / "socket"], stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, cwd=folder, start_new_session=True)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def fail(self, what):
        raise Failure(f"{what}; it wrote:\n{self.log()[-2000:]}")

    def wait_until_ready(self):
        self._listener.settimeout(0.1)
        deadline = time.monotonic() + PATIENCE_S
        while not self._talk:
            try:
                self._talk, _ = self._listener.accept()
            except TimeoutError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.fail("it did not start")
        self._talk.settimeout(PATIENCE_S)
        self._pid, _, _ = struct.unpack(
            "3i", self._talk.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))

    def turn(self, count):
        """The program's own time for `count` passes of its loop, in ns a pass."""
        try:
            self._talk.sendall(b"%d\n" % count)
            return int(self._talk.recv(64)) / count
        except (OSError, ValueError):
            return self.fail("it did not finish its turn")

    def timed_turn(self, count):
        self.times_ns.append(self.turn(count))

    def pin(self, processors):
        for thread in os.listdir(f"/proc/{self._pid}/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), processors)

    def read_memory(self):
        """Notes the sizes in the timed program's /proc/PID/status, in bytes."""
        for line in Path(f"/proc/{self._pid}/status").read_text().splitlines():
            if line.endswith(" kB"):
                name, kib, _ = line.split()
                self.memory[name.rstrip(":")] = int(kib) * 1024

    def release(self):
        """Lets the program end, and its tool write."""
        self._listener.close()
        if self._talk:
            self._talk.close()

    def wait(self):
        try:
            return self._process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            return self.fail("it did not end")

    def stop(self):
        self.release()
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Contender:
    """Several processes under the same tool, since no two processes run at quite the same speed."""

    def __init__(self, name, tool, program, count):
        self.name, self.tool, self.program, self.count = name, tool, program, count
        self.runners, self.failure = [], None

    def attempt(self, action, *arguments, only=None):
        """Calls action(runner, ...) for each. A failure ends this contender and no other."""
        try:
            for runner in [] if self.failure else [only] if only else self.runners:
                action(runner, *arguments)
        except Failure as failure:
            self.failure = str(failure)

    def times_ns(self):
        return [time_ns for runner in self.runners for time_ns in runner.times_ns]

    def median_ns(self):
        return statistics.median(self.times_ns())

    def memory(self, field):
        return statistics.median(runner.memory.get(field, 0) for runner in self.runners)


def race(contenders, rounds):
    """A short turn to warm up, then `rounds` timed ones for each process."""
    for contender in contenders:
        contender.attempt(Runner.turn, max(contender.count // 5, 2))
    order = [(contender, runner) for contender in contenders for runner in contender.runners]
    shuffler = random.Random(0)
    for _ in range(rounds):
        shuffler.shuffle(order)
        for contender, runner in order:
            contender.attempt(Runner.timed_turn, contender.count, only=runner)
    for contender in contenders:
        contender.attempt(Runner.read_memory)
