"""`cutide calibrate` in a copy of the tree, where scripts stand in for its measuring programs."""

import json
import shutil
import signal

from support import bridge, harness, lttng

UUID = "e0e1e2e3-e4e5-e6e7-e8e9-eaebecedeeef"
RATES = {"uuid": UUID, "pinned_h2d_bytes_per_s": 40 * 10**9, "pin_one_gib_ns": 250}
MANAGED = {"wall_ns": 1000, "known": {"prefetched_bytes_each_way": 6000}}


class Calibrate(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.cutide = self.folder / "bin" / "cutide"
        self.cutide.parent.mkdir()
        shutil.copy(harness.CUTIDE, self.cutide)
        lib = self.folder / harness.LIBDIR.relative_to(harness.BUILD)
        shutil.copytree(harness.LIBDIR, lib, symlinks=True, ignore=shutil.ignore_patterns("cutide-*"))
        (lib / "cutide").mkdir(exist_ok=True)
        self.costs, self.saved = lib / "cutide" / "cutide-costs", self.folder / "my rates"
        self.scratch = self.folder / "my scratch"
        self.scratch.mkdir()
        self.script(self.cutide.with_name("cutide-workloads"), f"echo '{json.dumps(MANAGED)}'")

    def script(self, path, text):
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def run_cutide(self, *arguments, status=0):
        done = lttng.shared_daemon().run(self.cutide, *arguments, status=status, env={
            "CUTIDE_CALIBRATION": self.saved, "TMPDIR": self.scratch,
            "LD_LIBRARY_PATH": bridge.PROGRAMS / "double"})
        self.assertEqual(list(self.scratch.iterdir()), [])
        return done

    def test_later_recordings_hold_what_it_measured(self):
        if not bridge.BRIDGE.exists():
            self.skipTest("the bridge was not built, for lack of CUPTI's headers")
        self.script(self.costs, f"""[ "$1" = calls ] || exec echo '{json.dumps(RATES)}'
            '{bridge.DOUBLE_HOST}' kernel empty_node 5000 kernel empty_kernel 900
            echo '{{"graph_launch_ns": 7000}}'""")
        self.run_cutide("calibrate")
        self.run_cutide("record", "-o", self.folder / "trace", bridge.DOUBLE_HOST, "kernel", "k", 10)
        self.assertEqual(
            {event["kind"]: event["value"]
             for event in lttng.events(self.folder / "trace", "cutide:calibration")},
            {"pinned_h2d_bytes_per_s": 40 * 10**9, "pin_one_gib_ns": 250, "graph_launch_ns": 7000,
             "prefetch_bytes_per_s": 12 * 10**9, "empty_kernel_ns": 900})

    def test_a_signal_leaves_no_recording_behind(self):
        # The measuring program's parent is `cutide record`, whose parent is `cutide calibrate`.
        self.script(self.costs, f"""[ "$1" = calls ] || exec echo '{json.dumps(RATES)}'
            kill "$(cut -d ' ' -f 4 /proc/$PPID/stat)"
            echo '{{}}'""")
        self.run_cutide("calibrate", status=-signal.SIGTERM)
        self.assertFalse(self.saved.exists())

    def test_failure_names_its_cause_and_keeps_the_last_calibration(self):
        self.saved.mkdir()
        (self.saved / UUID).write_text("pin_one_gib_ns 1\n")
        self.assertIn("built without nvcc", self.run_cutide("calibrate", status=1).stderr)
        for condition in "false", '[ -z "$1" ]':
            self.script(self.costs, f"{condition} && exec echo '{json.dumps(RATES)}'\n"
                                    "echo out of memory >&2; exit 1")
            self.assertIn("out of memory", self.run_cutide("calibrate", status=1).stderr)
        self.assertEqual((self.saved / UUID).read_text(), "pin_one_gib_ns 1\n")


if __name__ == "__main__":
    harness.main()
