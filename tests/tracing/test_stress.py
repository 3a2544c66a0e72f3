"""The program runs on unharmed when tracing goes wrong, and what is missing is counted."""

import os
import signal
import subprocess
from unittest import mock

from support import bridge, harness, lttng

TINY = ("--subbuf-size=4K", "--num-subbuf=2")


class Stress(bridge.DoubleCase):
    def test_written_is_reported_and_lost_with_tiny_buffers(self):
        with self.daemon.session(self.trace, events="cutide:kernel", channel=TINY):
            self.daemon.run(bridge.DOUBLE_HOST, "graph", 1000, 100, env=bridge.ENVIRONMENT)
        report = harness.report(self.trace)
        self.assertFalse(report["quality"]["complete"])
        self.assertGreater(report["quality"]["lost_events"], 0)
        self.assertEqual(report["devices"][0]["kernels"] + report["quality"]["lost_events"], 100000)

    def test_written_is_reported_and_lost_when_cupti_runs_out_of_buffers(self):
        """The last flushes find no new record, so the bridge looks for another tool."""
        script = "flushes 2 start graph 1 1400000 flushes 5 finish"
        with self.daemon.session(self.trace, channel=("--blocking-timeout=inf",)):
            self.daemon.run(bridge.DOUBLE_HOST, *script.split(),
                            env={**bridge.ENVIRONMENT, "LTTNG_UST_ALLOW_BLOCKING": 1})
        report = harness.report(self.trace)
        self.assertGreater(report["quality"]["lost_events"], 0)
        self.assertEqual(report["devices"][0]["kernels"] + report["quality"]["lost_events"], 1400001)

    def test_a_daemon_that_dies_and_one_that_follows_it(self):
        self.daemon = lttng.Daemon()
        self.addCleanup(self.daemon.close)
        self.daemon.lttng("create", "doomed", f"--output={self.folder / 'doomed'}")
        self.daemon.lttng("enable-event", "-u", "cutide*")
        self.daemon.lttng("start")
        program = self.start("until-on say on read graph 100 100 until-detached kinds "
                             "until-on kernel later 100")
        program.listen()
        os.kill(self.daemon.daemon_pid(), signal.SIGKILL)
        self.assertEqual(program.ask(), "detached")
        lttng.wait_until(lambda: not self.daemon.daemon_pid(), "the daemon to die")
        lttng.wait_until(lambda: not self.daemon.run(
            "lttng-sessiond", "--background", "--no-kernel", status=None, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL).returncode, "a new daemon")
        with self.daemon.session(self.trace):
            self.assertEqual(program.end(), (0, ""))
        (device,) = harness.report(self.trace)["devices"]
        self.assertEqual([row["name"] for row in device["kernel_names"]], ["later"])

    @mock.patch.dict(os.environ)
    def test_a_full_disk(self):
        harness.take_whole_stacks()
        private = ["unshare", "--user", "--map-current-user", "--keep-caps", "--mount"]
        small = 'mount -t tmpfs -o size=2m small "$0"'
        with lttng.Home() as home:
            disk = home.path / "disk"
            home.run("mkdir", disk)
            if home.run(*private, "sh", "-c", small, disk, status=None).returncode:
                self.skipTest("this user may not mount a file system")
            done = home.run(*private, "sh", "-c", f'{small} && exec "$@"', disk, harness.CUTIDE,
                            "record", "-o", disk / "trace", "--", bridge.DOUBLE_HOST,
                            *"graph 1000 100 say unharmed exit 7".split(), status=7)
        self.assertEqual(done.stdout, "unharmed\n")
        self.assertRegex(done.stderr, "the disk that holds .* is full")
        self.assertNotIn("Nothing lost", done.stderr)

    def test_memory_stays_flat_over_30_million_records(self):
        # The sanitizers make each record several times dearer.
        launches = 30000 if harness.SANITIZER_RUNTIME else 300000
        with self.daemon.session(self.trace, create=["--snapshot"],
                                 channel=("--subbuf-size=16K", "--num-subbuf=2")):
            done = self.daemon.run(
                bridge.DOUBLE_HOST, *f"graph 2000 100 flushes 2 memory graph {launches} 100 memory".split(),
                env={**bridge.ENVIRONMENT, "ASAN_OPTIONS": "quarantine_size_mb=0"}, timeout=500)
        before_kib, after_kib = map(int, done.stdout.split())
        self.assertLess(after_kib - before_kib, 8 << 10)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
