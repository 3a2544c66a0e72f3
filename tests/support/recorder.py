"""What the tests of `cutide record` share."""

import os
import shlex
import socket
import subprocess

from . import harness, lttng

MARKER = harness.BUILD / "tests" / "cli" / "marker"
UNDER_ENV = ["sh", "-c", 'eval "$("$0" env)"; exec "$@"', harness.CUTIDE]


def marks(trace):
    return sorted(event["name"] for event in lttng.events(trace, "cutide_app:mark"))


def kernels(*traces):
    """How often each kernel ran, by the report."""
    return {row["name"]: row["count"] for device in harness.report(*traces)["devices"]
            for row in device["kernel_names"]}


def notes(*traces):
    return "\n".join(harness.report(*traces)["quality"]["notes"])


def shortfall(*traces):
    """The verdict and the notes of a report that must be incomplete."""
    quality = harness.report(*traces)["quality"]
    if quality["complete"]:
        raise AssertionError(f"it is called complete: {quality}")
    return "\n".join([quality["verdict"], *quality["notes"]])


def read_until(stream, phrase):
    """What a process says up to the line that holds `phrase`."""
    said = ""
    while phrase not in said:
        line = stream.readline()
        if not line:
            raise AssertionError(f"no `{phrase}` in:\n{said}")
        said += line
    return said


def step(process):
    """Lets a program that waits for a line go on, and waits for the next that it prints."""
    process.stdin.write("\n")
    process.stdin.flush()
    return process.stdout.readline()


def slurm(rank, size, job=77):
    """What srun tells a task."""
    return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank,
            "SLURM_STEP_NUM_TASKS": size}


def node_home(parent, host=socket.gethostname()):
    """Where cutide keeps a daemon that cannot live in the user's home."""
    return parent / f"cutide-{lttng.NOBODY if lttng.AS_ORDINARY_USER else os.getuid()}-{host}"


def unshared(options, set_up=("true",)):
    """Words that run a command in a new namespace after a shell command, or None if none can be."""
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    words = ["unshare", *as_user, *options.split(), "sh", "-c",
             f'{shlex.join(map(str, set_up))} && exec "$@"', "sh"]
    return words if harness.run(*words, "true", status=None).returncode == 0 else None


class RecordCase(harness.TestCase):
    """Records into `self.trace`, and checks after each test that no session is left."""

    def setUp(self):
        super().setUp()
        self.home = self.make_home()
        self.trace = self.folder / "trace"

    def make_home(self):
        return lttng.shared_daemon()

    def tearDown(self):
        if self.home.daemon_pid():
            self.assertEqual(self.sessions(), 0)

    def sessions(self):
        return self.home.lttng("--mi=xml", "list").stdout.count("<session>")

    def session_name(self):
        listing = self.home.lttng("--mi=xml", "list").stdout.partition("<session>")[2]
        return listing.partition("<name>")[2].partition("<")[0]

    def words(self, *program, options=(), trace=None):
        return [harness.CUTIDE, "record", "-o", trace or self.trace, *options, "--", *program]

    def record(self, *program, options=(), **settings):
        return self.home.run(*self.words(*program, options=options), **settings)

    def spawn(self, *words, under=(), env=None, **settings):
        """Starts a command with pipes for all its streams, and ends it after the test."""
        process = subprocess.Popen([*under, *self.home.command(*words, env=env)], encoding="utf-8",
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, **settings)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *program, options=(), trace=None, **settings):
        """Starts a recording and waits until its program has printed "ready"."""
        process = self.spawn(*self.words(*program, options=options, trace=trace), **settings)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process


class OwnHomeCase(RecordCase):
    """Each test has a home of its own, in which no daemon runs at first."""

    def make_home(self):
        home = lttng.Home()
        self.addCleanup(home.close)
        home.env["TMPDIR"] = str(home.path)
        return home
