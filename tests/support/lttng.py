"""A private LTTng session daemon, and commands that reach only that one.

    daemon = lttng.shared_daemon()              # one for the script, stopped when it ends
    with daemon.session(self.folder / "trace"):
        daemon.run(program, env={...})
    events = lttng.events(self.folder / "trace")
"""

import atexit
import contextlib
import functools
import grp
import itertools
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from . import harness

NOBODY = 65534

# Root's daemon is machine-wide whatever LTTNG_HOME says. So root's commands run as an ordinary
# user who may still open root's files, which needs no namespace and so works in a chroot too.
AS_ORDINARY_USER = [
    "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
    "--securebits=+no_setuid_fixup", "--inh-caps=-all,+dac_override",
    "--ambient-caps=+dac_override", "--"] if os.geteuid() == 0 else []


def _prefers_system_daemon():
    """LTTng's clients take root's daemon first when the user is in the group `tracing`."""
    try:
        member = grp.getgrnam("tracing").gr_gid in os.getgroups()
    except KeyError:
        return False
    return member and os.geteuid() != 0 and os.path.exists("/var/run/lttng/client-lttng-sessiond")


def release(program):
    found = re.search(r"(\d+)\.(\d+)\.\d+", harness.run(program, "--version").stdout)
    return int(found[1]), int(found[2])


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


def is_running(pid):
    """The main thread may be a zombie while others still hold the sockets."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        state, threads = fields[0], int(fields[17])
        return state != "Z" or threads > 1
    except OSError:
        return False


class Home:
    """An LTTNG_HOME of its own, with no daemon yet. close() stops one that a command started."""

    def __init__(self):
        if _prefers_system_daemon():
            harness.skip_all("in the group `tracing`, commands would reach the machine's daemon")
        # Not under TMPDIR, which may be too long for a socket's path.
        self._folder = tempfile.TemporaryDirectory(prefix="cutide-lttng-", dir="/tmp")
        self.path = Path(self._folder.name)
        if AS_ORDINARY_USER:
            os.chown(self.path, NOBODY, NOBODY)
        # On a busy machine a program may need more than LTTng's 3 s to register.
        self.env = {"LTTNG_HOME": str(self.path), "LTTNG_UST_REGISTER_TIMEOUT": "60000"}
        self._sessions = itertools.count()

    def command(self, *words, env=None):
        """The words that run a command here. The process that they start is the command's own."""
        settings = [f"{name}={value}" for name, value in {**self.env, **(env or {})}.items()]
        return [*AS_ORDINARY_USER, "env", *settings, *map(str, words)]

    def run(self, *words, env=None, **options):
        """As harness.run."""
        return harness.run(*self.command(*words, env=env), **options)

    def popen(self, *words, env=None, **options):
        options.setdefault("encoding", "utf-8")
        return subprocess.Popen(self.command(*words, env=env), **options)

    def lttng(self, *arguments, **options):
        return self.run("lttng", "--no-sessiond", *arguments, **options)

    def daemon_pid(self):
        """None if no daemon runs here."""
        try:
            pid = int((self.path / ".lttng" / "lttng-sessiond.pid").read_text())
        except (OSError, ValueError):
            return None
        return pid if is_running(pid) else None

    @contextlib.contextmanager
    def session(self, output, events="cutide*", contexts=(), where=None, start=True,
                channel=("--subbuf-size=1M", "--num-subbuf=4"), create=()):
        """Records into `output` with plain lttng commands, and yields the session's name."""
        name = f"test-{next(self._sessions)}"
        target = ("--userspace", f"--session={name}")
        self.lttng("create", name, f"--output={output}", *create)
        try:
            self.lttng("enable-channel", *target, *channel, "gpu")
            self.lttng("enable-event", *target, "--channel=gpu", events,
                       *([f"--filter={where}"] if where else []))
            if contexts:
                self.lttng("add-context", *target, *(f"--type={kind}" for kind in contexts))
            if start:
                self.lttng("start", name)
            yield name
        finally:
            self.lttng("destroy", name)

    def close(self):
        pid = self.daemon_pid()
        if pid:
            os.kill(pid, signal.SIGTERM)
            wait_until(lambda: not is_running(pid), "the session daemon to stop")
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Daemon(Home):
    """A Home whose session daemon is ready."""

    def __init__(self):
        super().__init__()
        # With --background the command returns once the daemon takes clients.
        with open(self.path / "log", "w+", encoding="utf-8") as log:
            if self.run("lttng-sessiond", "--background", "--no-kernel", status=None,
                        stdin=subprocess.DEVNULL, stdout=log, stderr=log).returncode:
                log.seek(0)
                raise AssertionError(f"lttng-sessiond did not start:\n{log.read()}")


def listeners(pid):
    """The (address, port) pairs on which a process accepts TCP connections, as /proc spells them."""
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.add(os.readlink(descriptor))
    rows = [line.split() for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()[1:]]
    return {(row[1].partition(":")[0], int(row[1].partition(":")[2], 16)) for row in rows
            if row[3] == "0A" and f"socket:[{row[9]}]" in links}


class Relay:
    """An lttng-relayd on free loopback ports, which keeps its traces in `output`."""

    def __init__(self, home, output):
        with contextlib.ExitStack() as stack:
            control, data, self.live_port = (
                stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(3))
        self.url = f"net://127.0.0.1:{control}:{data}"
        self.process = home.popen(
            "lttng-relayd", f"--output={output}", f"--control-port=tcp://127.0.0.1:{control}",
            f"--data-port=tcp://127.0.0.1:{data}", f"--live-port=tcp://127.0.0.1:{self.live_port}",
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: len(listeners(self.process.pid)) == 3, "lttng-relayd to listen")

    def close(self):
        self.process.kill()
        self.process.wait()


def packets(stream):
    """The packets of one of LTTng's stream files, each a bytearray."""
    data, found = bytearray(stream.read_bytes()), []
    while data:
        size = int.from_bytes(data[56:64], "little") // 8
        found.append(data[:size])
        del data[:size]
    return found


@functools.cache
def shared_daemon():
    daemon = Daemon()
    atexit.register(daemon.close)
    return daemon


_EVENT = re.compile(r"\[(\d+)\] (?:\S+ )?(\w+:\w+): (.*)")
_STRING = r'"((?:[^"\\]|\\.)*)"'
_FIELD = re.compile(rf'(\w+) = (?:{_STRING}|\( {_STRING} : [^)]*\)|(-?\w+))')
_ESCAPES = {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t",
            "v": "\v"}


def _unescape(text):
    def plain(match):
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) == 3 else _ESCAPES.get(code, code)
    return re.sub(r"\\(x[0-9a-f]{2}|.)", plain, text)


def events(trace, name=None):
    """A trace's events, or those of one name, as stock babeltrace2 reads them.

    Each is a dict of its fields and contexts, with enumerations as labels, its name under "event"
    and its raw time under "timestamp".
    """
    text = harness.run("babeltrace2", "--clock-cycles", "--no-delta", trace,
                       errors="surrogateescape").stdout
    found = []
    for match in map(_EVENT.fullmatch, text.split("\n")):
        if match and name in (None, match[2]):
            event = {"event": match[2], "timestamp": int(match[1])}
            for field, string, label, number in _FIELD.findall(match[3]):
                event[field] = int(number, 0) if number else _unescape(string or label)
            found.append(event)
    return found
