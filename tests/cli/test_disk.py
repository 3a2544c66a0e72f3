"""Recording on a disk that is full for a moment, for good, or nearly."""

import os
import shutil

from support import bridge, harness, lttng
from support.recorder import MARKER, OwnHomeCase, kernels, marks, notes, shortfall, unshared

CPUS = sorted(os.sched_getaffinity(0))
# The daemon starts in the disk's namespace. `fill KIB` leaves that much free.
PRELUDE = """
cd disk; export CUTIDE="$0" MARKER="$1" HOST="$2"
fill() { head -c "$1"K /dev/zero >spare; cat /dev/zero >>filler 2>/dev/null; rm spare; }
"""


class SmallDisk(OwnHomeCase):
    def on_small_disk(self, size, script):
        """Runs a script where the current folder is a disk of that size."""
        disk = self.folder / "disk"
        disk.mkdir()
        words = unshared("--mount", ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk])
        if not words:
            self.skipTest("cannot mount a small disk")
        return harness.run(*words, *self.home.command("sh", "-c", PRELUDE + script, harness.CUTIDE,
                                                      MARKER, bridge.DOUBLE_HOST),
                           cwd=self.folder, timeout=300)

    def require_bridge(self):
        if not bridge.BRIDGE.exists():
            self.skipTest("the bridge was not built, for lack of CUPTI's headers")

    def saved_report(self, trace=None):
        return ((trace or self.trace) / "report.txt").read_text(encoding="utf-8")

    def test_the_program_runs_on_and_the_report_says_what_is_missing(self):
        done = self.on_small_disk("2M", """
            "$0" record -o trace -- sh -c '"$MARKER" flood=300000; echo ran; exit 5'
            echo $?; cp -R trace ..""")
        self.assertEqual(done.stdout, "ran\n5\n")
        self.assertIn("is full", done.stderr)
        self.assertIn("INCOMPLETE", self.saved_report())
        self.assertIn("The disk filled up", notes(self.trace))
        (process,) = harness.report(self.trace)["processes"]
        self.assertIn(process["marks"][0]["count"], range(10000, 300000))

    def test_a_full_disk_does_not_hang_a_program_that_blocks(self):
        done = self.on_small_disk("4M", """
            timeout -s KILL 100 "$0" record --blocking --buffer-size=1M -o trace -- sh -c '
                "$MARKER" first; sleep 1; cat /dev/zero >filler
                for n in 1 2 3 4 5 6 7 8 9 10; do "$MARKER" more; sleep .2; done; rm filler
                timeout -s KILL 60 "$MARKER" flood=300000 && echo ran'
            cp -R trace ..""")
        self.assertEqual(done.stdout, "ran\n")
        self.assertIn("The disk filled up", shortfall(self.trace))

    def test_one_that_is_full_from_the_start(self):
        done = self.on_small_disk("64K", '"$0" record -o trace -- echo ran; echo $?; ls')
        self.assertEqual(done.stdout, "1\n")
        self.assertIn("No space left", done.stderr)

    def check_full_for_a_moment(self, env=""):
        """cutide is stopped meanwhile, so no look at the disk can tell it."""
        self.require_bridge()
        self.on_small_disk("8M", env + """ "$0" record -o trace -- sh -c '
            "$HOST" kernel first 1000; sleep 1
            kill -STOP $PPID; cat /dev/zero >filler 2>/dev/null
            "$HOST" graph 1000 1; "$HOST" graph 1000 1; sleep 1
            rm filler; kill -CONT $PPID
            "$HOST" kernel last 1000'; cp -R trace ..""")
        self.assertLess(kernels(self.trace).get("node", 0), 2000)
        self.assertIn("disk was full", shortfall(self.trace))

    def test_full_for_a_moment(self):
        self.check_full_for_a_moment()
        self.assertIn("INCOMPLETE", self.saved_report())
        self.assertRegex(notes(self.trace), "processes used CUDA, and the trace lacks")

    def test_full_for_a_moment_under_a_rank(self):
        self.check_full_for_a_moment("PMI_RANK=0 PMI_SIZE=2")

    def test_full_for_a_moment_in_the_users_own_session(self):
        if os.cpu_count() < 2:
            self.skipTest("it takes a second stream to tell")
        self.on_small_disk("8M", """
            lttng create own --output=trace; lttng enable-channel -u --switch-timer=100000 gpu
            lttng enable-event -u -c gpu 'cutide*'; lttng start
            first() { taskset -c $FIRST "$MARKER" "$@"; }
            first early; lttng stop; lttng start
            cat /dev/zero >filler; first lost; sleep 1; rm filler; sleep 2
            lttng destroy; cp -R trace ..""".replace("$FIRST", str(CPUS[0])))
        self.assertEqual(marks(self.trace), ["early"])
        self.assertIn("end before the others", shortfall(self.trace))

    def test_however_little_is_free_the_program_is_refused_or_the_trace_is_readable(self):
        self.on_small_disk("4M", """
            for kib in $(seq 500 30 950); do for kind in --level=full --snapshot --event=other:*; do
                fill $kib; set -- ../$kib$kind; mkdir $1
                "$0" record -o trace $kind -- "$MARKER" first flood=20000 2>$1/said
                echo $? >$1/status; cp -R trace $1 2>/dev/null; rm -rf trace filler
            done; done""")
        recorded = 0
        for case in self.folder.glob("*--*"):
            with self.subTest(case.name):
                if (case / "status").read_text() != "0\n":
                    self.assertIn("No space left", (case / "said").read_text())
                    continue
                recorded += 1
                trace = case / "trace"
                if not (trace / "report.txt").exists():
                    self.assertRegex((case / "said").read_text(),
                                     "(?s)is full.*nothing was traced: see the warning above")
                    continue
                self.assertIn("INCOMPLETE", self.saved_report(trace))
                self.assertIn("disk", shortfall(trace))
        self.assertGreater(recorded, 9)

    def test_the_metadata_is_there_when_the_program_fills_the_disk_at_once(self):
        self.require_bridge()
        self.on_small_disk("4M", """
            "$0" record -o trace -- sh -c 'cat /dev/zero >filler; exec "$HOST" graph 1000 1'
            cp -R trace ..""")
        (metadata,) = self.trace.glob("ust/**/metadata")
        alone = self.folder / "alone"
        alone.mkdir()
        shutil.copy(metadata, alone)
        self.assertIn("cutide:kernel",
                      harness.run("babeltrace2", "-o", "ctf-metadata", alone).stdout)
        self.assertEqual(lttng.events(alone), [])

    def test_full_only_before_and_after_anything_is_written(self):
        self.on_small_disk("4M", """
            "$0" record -o trace -- sh -c 'cat /dev/zero >filler; rm filler; exec "$MARKER" all'
            cp -R trace ..""")
        self.assertEqual(marks(self.trace), ["all"])
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])


if __name__ == "__main__":
    harness.take_whole_stacks()
    harness.main()
