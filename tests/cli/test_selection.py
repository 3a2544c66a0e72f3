"""Which events a recording keeps: --level, --event and --duty-cycle."""

from recorder import RecordCase
from support import bridge, harness, lttng

WORK = ["push", "step", "h2d", 1000, 100, "kernel", "add", 5000, "pop"]


class Levels(RecordCase):
    def names(self, level):
        self.trace = self.folder / level
        self.record(bridge.DOUBLE_HOST, "sampler", *WORK, options=["--level", level])
        return {event["event"] for event in lttng.events(self.trace)}

    def test_gpu_leaves_out_the_host_side_only(self):
        full, gpu = self.names("full"), self.names("gpu")
        self.assertEqual(full - gpu, {f"cutide:{name}" for name in (
            "call", "sync", "event_record", "allocation", "overhead", "migration", "fault")})
        kernels = harness.report(self.trace)["devices"][0]["kernel_names"]
        self.assertIn("add", [row["name"] for row in kernels])

    def test_an_unknown_level(self):
        self.assertIn("gpu or full", self.record("true", options=["--level=all"], status=2).stderr)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
