"""`cutide top` on a real GPU, against what a program ordered and when."""

import statistics

from support import bridge, harness, lttng, views


class Top(harness.TestCase):
    def test_three_paces(self):
        view = views.View(lttng.shared_daemon(), harness.CUTIDE, "top", "--format=json", "-o", "-",
                          "--interval=500ms", "--", bridge.PROGRAMS / "three-paces",
                          env={"HOME": self.folder})
        self.addCleanup(view.close)
        total, = view.finish()
        truth = harness.parse_json(view.others[0])
        for line in view.select():
            print(f"{line['start_ns'] / 1e9:4.1f} s {line['state']:10} "
                  f"{line['read_s'] - views.end_s(line):5.2f} s behind",
                  *(line[key] for key in ("compute_ns", "idle_ns", "overlap_percent", "directions")))
        lags = view.lags_s()
        print(f"first line behind: median {statistics.median(lags):.2f} s, most {lags[-1]:.2f} s")
        print(truth, total, view.notes(), view.errors, sep="\n")

        self.assertHas(total, state="measured", kernels=truth["kernels"], copies=truth["copies"],
                       late=0, lost_events=0)
        self.assertEqual(total["directions"][0]["bytes"], truth["bytes"])
        self.assertAlmostEqual(total["compute_ns"] / truth["compute_ns"], 1, delta=0.02)
        self.assertGreater(total["overlap_percent"], 50)
        self.assertEqual(sum(line["compute_ns"] for line in view.select(state="measured")),
                         total["compute_ns"])

        def inside(lines, first, last):
            return [line for line in lines
                    if truth[first] + 0.05 <= views.start_s(line) < views.end_s(line) <= truth[last]]

        self.assertTrue(inside(view.select(state="pending"), "long_s", "end_s"))
        for line in inside(view.select(), "queue_s", "end_s"):
            self.assertIn(line["state"], ("pending", "measured"))
            self.assertLess(line["idle_ns"] or 0, 50_000_000)


if __name__ == "__main__":
    bridge.require_gpu()
    harness.main()
