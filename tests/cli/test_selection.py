"""Which events a recording keeps: --level, --event and --duty-cycle."""

from support import bridge, harness, lttng
from support.recorder import RecordCase, kernels

WORK = ["push", "step", "h2d", 1000, 100, "kernel", "add", 5000, "pop"]


class Levels(RecordCase):
    def names(self, level):
        self.trace = self.folder / level
        self.record(bridge.DOUBLE_HOST, "until-on", "flushes", 2, "sampler", *WORK,
                    options=["--level", level])
        return {event["event"] for event in lttng.events(self.trace)}

    def test_gpu_leaves_out_the_host_side_only(self):
        full, gpu = self.names("full"), self.names("gpu")
        self.assertEqual(full - gpu, {f"cutide:{name}" for name in (
            "call", "sync", "event_record", "allocation", "overhead", "migration", "fault")})
        self.assertEqual(kernels(self.trace)["add"], 1)

    def test_the_daemon_survives_a_listing_of_the_session(self):
        process = self.start(bridge.DOUBLE_HOST, "say", "ready", "read",
                             options=["--level=gpu", "--event=other:*"])
        self.assertIn("cutide:watermark", self.home.lttng("list", self.session_name()).stdout)
        process.communicate("\n")

    def test_an_unknown_level(self):
        self.assertIn("gpu or full", self.record("true", options=["--level=all"], status=2).stderr)


class OtherProviders(RecordCase):
    def test_they_are_recorded_with_their_process_and_ours_only_once(self):
        for number, patterns in enumerate([["lttng_ust_statedump:end", "nobody:*"], ["lttng*", "lttng*"]]):
            self.trace = self.folder / str(number)
            self.record(bridge.DOUBLE_HOST, *WORK, options=[f"--event={p}" for p in patterns])
            [ours] = {e["pid"] for e in lttng.events(self.trace, "cutide:process")}
            self.assertIn(ours, [e["vpid"] for e in
                                 lttng.events(self.trace, "lttng_ust_statedump:end")])
            self.assertEqual(kernels(self.trace), {"add": 1})
            self.assertEqual(len(lttng.events(self.trace, "cutide_app:range_begin")), 1)

    def test_wrong_patterns(self):
        for pattern in "", "a:*,b:*", "cutide:call", "*", "x" * 300:
            done = self.record("true", options=["--event", pattern], status=2)
            self.assertIn("--event", done.stderr)


class DutyCycle(RecordCase):
    def test_it_reaches_the_program(self):
        done = self.record("printenv", "CUTIDE_DUTY_CYCLE", options=["--duty-cycle=0.25s/1min"])
        self.assertEqual(done.stdout, "250ms/60000ms\n")

    def test_wrong_cycles(self):
        for cycle in "10s", "1/2", "2s/1s", "1s/1s", "0/1s", "1us/1s", "1s/2s/3s":
            done = self.record("true", options=["--duty-cycle", cycle], status=2)
            self.assertIn("ON/PERIOD", done.stderr)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
