"""What the tests of `cutide record` share."""

import subprocess

from support import harness, lttng

MARKER = harness.BUILD / "tests" / "cli" / "marker"


def marks(trace):
    return sorted(event["name"] for event in lttng.events(trace, "cutide_app:mark"))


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

    def words(self, *program, options=(), trace=None):
        return [harness.CUTIDE, "record", "-o", trace or self.trace, *options, "--", *program]

    def record(self, *program, options=(), **settings):
        return self.home.run(*self.words(*program, options=options), **settings)

    def start(self, *program, options=(), trace=None, **settings):
        """Starts a recording and waits until its program has printed "ready"."""
        process = self.home.popen(*self.words(*program, options=options, trace=trace),
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, **settings)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process
