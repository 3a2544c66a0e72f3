"""What the tests with real LTTng share."""

import subprocess

from support import bridge, harness, lttng, views

# Three kernels and two copies.
WORK = "h2d 4000 1000 kernel a 5000 kernel b 5000 kernel c 5000 d2h 2000 1000".split()
DONE = {"kernels": 3, "copies": 2, "compute_ns": 15000, "copy_ns": 2000}


class Case(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.home = lttng.shared_daemon()

    def view(self, *words, **options):
        view = views.View(self.home, *words, **options)
        self.addCleanup(view.close)
        return view

    def top(self, *arguments, **options):
        return self.view(harness.CUTIDE, "top", "--format=json", "--interval=200ms", "-o", "-",
                         *arguments, **options)

    def program(self, *words, **env):
        """One with the bridge, once it has started CUDA."""
        process = self.home.popen(bridge.DOUBLE_HOST, "say", "ready", *words,
                                  env={**bridge.ENVIRONMENT, **env}, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process
