"""Tracing adds no cancellation point to the program's calls."""

from support import bridge, harness

SMALL_PACKETS = ("--subbuf-size=16K", "--num-subbuf=256")


class Cancelled(bridge.DoubleCase):
    def check_survives(self, before, cancelled, **session):
        script = f"{before} cancel {cancelled} survive say survived"
        self.assertEqual(harness.run(bridge.DOUBLE_HOST, *script.split()).stdout, "survived\n")
        self.record(script, **session)
        self.assertEqual(self.done.stdout, "survived\n")

    def test_in_a_capture(self):
        self.check_survives("", "capture resident release end-capture")

    def test_in_launches(self):
        self.check_survives("", "resident release graph 1000 20", channel=SMALL_PACKETS)

    def test_in_copies(self):
        self.check_survives("buffer pageable 4096", "times 2000 up down again",
                            channel=SMALL_PACKETS)

    def test_as_cuda_starts(self):
        self.record("survive say survived", "cancel-first")
        self.assertEqual(self.done.stdout, "survived\n")

    def test_at_exit(self):
        self.record("kernel last 100 cancel exit 7", status=7)
        self.assertEqual(self.kernel_names(), ["last"])

    def test_in_a_fork_whose_child_connects_to_the_daemon_anew(self):
        self.daemon.run(bridge.PROGRAMS / "annotate", "cancelled-fork", env=bridge.ENVIRONMENT)

    def test_in_the_first_annotation(self):
        self.check_survives("", "push step pop")

    def test_in_annotations_that_fill_packets(self):
        self.check_survives("push step pop", "times 5000 push step pop again",
                            channel=SMALL_PACKETS)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
