"""After an installation in ~/.local, stock tools find the parts with no setting."""

import shutil

from support import harness


class Home(harness.TestCase):
    def test_babeltrace2_and_man(self):
        prefix = self.folder / ".local"
        harness.run("cmake", "--install", harness.BUILD, "--prefix", prefix)
        env = {"HOME": str(self.folder), "PATH": f"{prefix}/bin:/usr/bin:/bin", "MANPATH": "",
               "BABELTRACE_PLUGIN_PATH": "", "LD_PRELOAD": harness.SANITIZER_RUNTIME or "",
               "ASAN_OPTIONS": "detect_leaks=0"}
        self.assertIn(f"Path: {prefix}", harness.run("babeltrace2", "help", "cutide", env=env).stdout)
        trace = harness.TRACES / "pytorch-loop"
        stock = harness.run("babeltrace2", trace, "-c", "sink.cutide.report", "-p", "format=json",
                            env=env)
        self.assertEqual(harness.parse_json(stock.stdout), harness.report(trace))
        self.assertEqual(
            harness.run("man", "--where", "3", "cutide", env={**env, "LD_PRELOAD": ""}).stdout,
            f"{prefix}/share/man/man3/cutide.3\n")


if __name__ == "__main__":
    if harness.LIBDIR.relative_to(harness.BUILD).as_posix() != "lib":
        harness.skip_all("Babeltrace2 looks only in ~/.local/lib")
    if not shutil.which("man"):
        harness.skip_all("there is no man")
    harness.main()
