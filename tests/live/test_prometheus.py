"""The file that `cutide top --prometheus` keeps. promtool checks it too, where it is installed."""

import os
import re
import shutil
import unittest

import watching
from support import bridge, ctf, harness, lttng


def samples(path):
    """Values by name and last label."""
    return {(name, label): float(value) for name, label, value in re.findall(
        r'^cutide_gpu_(\w+)(?:\{.*?(?:(?:direction|state)="(\w+)")?\})? (\S+)$',
        path.read_text(), re.M)}


class Prometheus(watching.Case):
    def stored(self):
        trace = ctf.write_trace(self.folder / "trace", [
            ctf.event("cutide:device", device=0, name='a "b"\\\nc', uuid="GPU-1"),
            ctf.kernel(1000, 4000), ctf.copy(3000, 6000, stream=2, bytes=4096),
            ctf.kernel(8000, 9000)])
        harness.cutide("top", trace, "--interval=1us", "--prometheus", self.folder / "gpu.prom")
        return self.folder / "gpu.prom"

    def test_sums_and_labels(self):
        path = self.stored()
        self.assertIn(r'cutide_gpu_kernels_total{gpu="GPU 0",name="a \"b\"\\\nc",uuid="GPU-1",'
                      'host=""} 2\n', path.read_text())
        found = samples(path)
        for key, value in {("busy_seconds_total", ""): 6e-6, ("idle_seconds_total", ""): 2e-6,
                           ("copy_hidden_seconds_total", ""): 1e-6, ("incomplete", ""): 0,
                           ("copied_bytes_total", "h2d"): 4096, ("copies_total", "d2h"): 0}.items():
            self.assertEqual(found[key], value, key)

    @unittest.skipUnless(shutil.which("promtool"), "promtool is not installed")
    def test_promtool_accepts_it(self):
        harness.run("promtool", "check", "metrics", input=self.stored().read_text())

    def test_it_is_replaced_while_the_program_runs(self):
        path = self.folder / "gpu.prom"
        self.top("--prometheus", path, "--", bridge.DOUBLE_HOST, *watching.WORK, "read")
        lttng.wait_until(lambda: path.exists() and samples(path).get(("kernels_total", "")) == 3,
                         "the kernels to be counted")
        with path.open() as held:
            lttng.wait_until(lambda: path.stat().st_ino != os.fstat(held.fileno()).st_ino,
                             "a new file")
            self.assertTrue(held.read().endswith("cutide_gpu_incomplete 0\n"))
        self.assertEqual(samples(path)["copied_bytes_total", "d2h"], 2000)

    def test_the_file_behind_a_link_is_replaced(self):
        target = self.folder / "target"
        target.write_text("old")
        (self.folder / "gpu.prom").symlink_to(target)
        with target.open() as held:
            self.assertTrue(self.stored().is_symlink())
            self.assertEqual(held.read(), "old")
        self.assertEqual(samples(target)["kernels_total", ""], 2)

    def test_a_place_that_cannot_be_written(self):
        done = harness.cutide("top", "--prometheus", self.folder / "no" / "gpu.prom", "--", "true",
                              status=1)
        self.assertIn("cannot write to", done.stderr)


if __name__ == "__main__":
    harness.main()
