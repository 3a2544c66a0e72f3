"""What `cutide record` leaves under a launcher, reported in parts. Its ranks share one GPU."""

import json
import shutil

from clusters import MPIRUN, merged, one_pass, summarise
from support import bridge, harness
from support.recorder import RecordCase, slurm


class Recorded(RecordCase):
    def setUp(self):
        super().setUp()
        for rank, ending in enumerate([[], ["flushes", 2, "raise", 9], []]):
            self.record(bridge.DOUBLE_HOST, "push", "step", "kernel", "work", 1000, "pop", *ending,
                        env=slurm(rank, 3), status=None)
        self.whole = one_pass(self.trace, "--format=json")

    def test_in_jobs_and_through_a_summary(self):
        found = json.loads(self.whole)
        self.assertEqual(([gpu["kernels"] for gpu in found["devices"]], len(found["processes"]),
                          found["quality"]["complete"]), ([3], 3, False))
        self.assertEqual(harness.cutide("report", self.trace, "--format=json", "--jobs=4").stdout,
                         self.whole)
        self.assertEqual(merged(summarise([self.trace], self.folder / "summary"), "--format=json"),
                         self.whole)

    def test_under_mpirun(self):
        if not shutil.which(MPIRUN[0]):
            self.skipTest("Open MPI is not installed")
        self.assertEqual(harness.run(*MPIRUN, "-n", 3, harness.CUTIDE, "report", self.trace,
                                     "--format=json").stdout, self.whole)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
