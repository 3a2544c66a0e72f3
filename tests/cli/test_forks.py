"""A forked child inherits no lock that the bridge has taken."""

from support import bridge, harness
from support.recorder import RecordCase

FORKER = bridge.PROGRAMS / "cli" / "forker"


class Forking(RecordCase):
    def test_with_an_allocator_that_does_nothing_at_a_fork(self):
        allocations, stuck = map(int, self.record(FORKER).stdout.split())
        self.assertGreaterEqual(allocations, 8)
        self.assertEqual(stuck, 0)
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
