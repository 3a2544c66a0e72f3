"""One training loop, as cutide recorded it and as the PyTorch profiler did in another run.

Both are of PyTorch 2.11 on an H100. The profiler saw ten steps; our recording has the start of the
program and two warm-up steps before them.
"""

from pathlib import Path

from support.harness import TRACES, TestCase, main, report

OURS = TRACES / "pytorch-loop"
THEIRS = Path(__file__).with_name("pytorch-loop.json.gz")
WARM_UP_STEPS = 2


def pick(rows, *keys):
    return sorted(tuple(row[key] for key in keys) for row in rows)


class SameLoop(TestCase):
    def test_counts_and_bytes_agree(self):
        steps = {step["number"]: step for step in report(OURS)["processes"][0]["steps"]}
        ours, = report(OURS, "--from", f"{steps[WARM_UP_STEPS + 1]['start_ns']}ns")["devices"]
        theirs, = report(THEIRS)["devices"]
        self.assertHas(ours, **{key: theirs[key] for key in ("kernels", "copies", "memsets")})
        for table, keys in [("transfers", ("direction", "src", "dst", "count", "bytes")),
                            ("kernel_names", ("name", "count"))]:
            self.assertEqual(pick(ours[table], *keys), pick(theirs[table], *keys))

        # A step copies 256 images of 3 x 64 x 64 floats and their 64-bit labels, and reads a float.
        self.assertEqual(pick(theirs["transfers"], "direction", "bytes"),
                         [("d2h", 10 * 4), ("h2d", 10 * 256 * (3 * 64 * 64 * 4 + 8))])
        self.assertEqual(10 * steps[len(steps)]["kernels"], theirs["kernels"])

    def test_backward_owns_the_work_of_the_autograd_thread(self):
        """Thread 2546 issued 372 kernels, and 113.33 ms of work. The main one adds 1 a step."""
        [backward] = (row for row in report(OURS)["processes"][0]["ranges"]
                      if row["name"] == "backward")
        self.assertEqual(backward["kernels"], 372 + 12)
        self.assertAlmostEqual(backward["gpu_ns"], 113_330_000, delta=30_000)


if __name__ == "__main__":
    main()
