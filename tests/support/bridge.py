"""The libraries that trace a program, and the double that stands in for CUDA."""

import shutil
import subprocess

from . import harness, lttng

BRIDGE = harness.LIBDIR / "cutide" / "libcutide-cupti.so"
NVTX = harness.LIBDIR / "cutide" / "libcutide-nvtx.so"
GATE = harness.LIBDIR / "cutide" / "libcutide-gate.so"
PROGRAMS = harness.BUILD / "tests"
# tests/tracing/double/host.c lists the words that it takes.
DOUBLE_HOST = PROGRAMS / "cuda-double-host"
PRELOAD = {"LD_PRELOAD": f"{GATE.with_name('libcutide-preload.so')}:{GATE}"}
ENVIRONMENT = {"CUDA_INJECTION64_PATH": BRIDGE, "NVTX_INJECTION64_PATH": NVTX, **PRELOAD}
# Words with which it waits until its work is in the trace, says so, and awaits a line.
FLUSHED = "flushes 2 say flushed read "
WORK = ("cutide:kernel", "cutide:copy", "cutide:memset")
GPU_LEVEL = ",".join(WORK)


def require_bridge():
    if not BRIDGE.exists():
        harness.skip_all("the bridge was not built, for lack of CUPTI's headers")


def require_gpu():
    require_bridge()
    if not shutil.which("nvidia-smi") or harness.run("nvidia-smi", "-L", status=None).returncode:
        harness.skip_all("there is no NVIDIA GPU")
    if harness.SANITIZER_RUNTIME:
        harness.skip_all("the CUDA driver cannot load a library built with AddressSanitizer")


def select(events, *names):
    """The events of those names, each with its name_id looked up as "name"."""
    defined = {e["name_id"]: e["name"] for e in events if e["event"] == "cutide:name"}
    return [{**e, "name": defined[e["name_id"]]} if "name_id" in e else e
            for e in events if e["event"] in names]


def late_work(events):
    """The work that was written after a watermark of its process had passed its end."""
    marks, late = {}, []
    for event in select(events, "cutide:watermark", *WORK):
        if event["event"] not in WORK:
            marks[event["process"]] = event["time_ns"]
        elif 0 < event["end_ns"] < marks.get(event["process"], 0):
            late.append(event)
    return late


def ending(report):
    (process,) = report["processes"]
    return process["ending"]


class Program:
    """A running program with the bridge loaded, which answers each line that it is told with one."""

    def __init__(self, case, daemon, *command, env=None):
        self.process = daemon.popen(*command, env={**ENVIRONMENT, **(env or {})},
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                    stderr=subprocess.PIPE)
        case.addCleanup(self.kill)

    def listen(self):
        line = self.process.stdout.readline()
        if not line:
            raise AssertionError(f"it ended with {self.process.wait()}: {self.process.stderr.read()}")
        return line.strip()

    def tell(self, line=""):
        print(line, file=self.process.stdin, flush=True)

    def ask(self, line=""):
        self.tell(line)
        return self.listen()

    def end(self):
        """Its exit status and standard error, once it has run out of input."""
        _, errors = self.process.communicate(timeout=120)
        return self.process.returncode, errors

    def kill(self):
        with self.process:
            self.process.kill()


class DoubleCase(harness.TestCase):
    """Runs the double's host program. A script is its words."""

    def setUp(self):
        super().setUp()
        self.daemon = lttng.shared_daemon()
        self.trace = self.folder / "trace"

    def record(self, script, *first, env=None, status=0, **session):
        shutil.rmtree(self.trace, ignore_errors=True)
        with self.daemon.session(self.trace, **session):
            self.done = self.daemon.run(DOUBLE_HOST, *first, *script.split(), status=status,
                                        env={**ENVIRONMENT, **(env or {})}, cwd=self.folder)
        self.events = lttng.events(self.trace)

    def start(self, script, env=None):
        return Program(self, self.daemon, DOUBLE_HOST, *script.split(), env=env)

    def find(self, name, /, **fields):
        return [e for e in select(self.events, name) if fields.items() <= e.items()]

    def kernel_names(self):
        return sorted(kernel["name"] for kernel in self.find("cutide:kernel"))

    def check_one_warning(self, words, kind):
        self.assertRegex(self.done.stderr, rf"\Acutide: warning: .*{words}.*\n\Z")
        self.assertEqual({notice["kind"] for notice in self.find("cutide:notice")}, {kind})
        self.assertFalse(harness.report(self.trace)["quality"]["complete"])
        self.assertIn("not traced", harness.cutide("report", self.trace).stdout)
