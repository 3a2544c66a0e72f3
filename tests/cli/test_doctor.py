"""`cutide doctor`, and what `record` says of GPU work, in a copy of the tree with parts changed."""

import shutil
import signal

from support import bridge, harness
from support.recorder import RecordCase

DRIVER = {"LD_LIBRARY_PATH": bridge.PROGRAMS / "double"}
WORK = "h2d 4096 1000 kernel probe 2000 d2h 4096 1000"


class CopiedTree(RecordCase):
    def setUp(self):
        super().setUp()
        self.cutide = self.folder / "bin" / "cutide"
        self.cutide.parent.mkdir()
        shutil.copy(harness.CUTIDE, self.cutide)
        self.lib = self.folder / harness.LIBDIR.relative_to(harness.BUILD)
        shutil.copytree(harness.LIBDIR, self.lib, symlinks=True,
                        ignore=shutil.ignore_patterns("cutide-*"))
        (self.lib / "cutide").mkdir(exist_ok=True)
        self.bridge = self.lib / "cutide" / bridge.BRIDGE.name

    def set_probe(self, script):
        probe = self.lib / "cutide" / "cutide-probe"
        probe.write_text(f"#!/bin/sh\n{script}\n")
        probe.chmod(0o755)

    def doctor(self, status=1, env=None, **settings):
        """Each check's verdict and text."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        text = self.home.run(self.cutide, "doctor", status=status,
                             env={**DRIVER, "TMPDIR": scratch, **(env or {})}, **settings).stdout
        self.assertEqual(list(scratch.iterdir()), [])
        rows = (line.split(None, 2)
                for line in text.partition("\n\n")[0].replace("\n ", " ").splitlines())
        return {name: f"{verdict} {detail}" for verdict, name, detail in rows}


class WithoutCuda(CopiedTree):
    def test_missing_parts_are_named_with_their_fix(self):
        self.bridge.unlink(missing_ok=True)
        shutil.rmtree(self.lib / "babeltrace2")
        (self.folder / "libcuda.so.1").write_text("not a library")
        checks = self.doctor(env={"LD_LIBRARY_PATH": self.folder})
        self.assertRegex(checks["daemon"], "^ok")
        self.assertRegex(checks["buffers"], "^ok")
        self.assertRegex(checks["driver"], "^FAIL.*apt-get install nvidia-driver")
        self.assertRegex(checks["bridge"], r"^FAIL.*\./run build")
        self.assertRegex(checks["clocks"], "^skip")

    def test_a_broken_bridge_and_plugin(self):
        self.bridge.write_text("not a library")
        next((self.lib / "babeltrace2" / "plugins").iterdir()).write_text("not a library")
        checks = self.doctor()
        self.assertRegex(checks["bridge"], "^FAIL.*ldd ")
        self.assertRegex(checks["plugins"], "^FAIL")


class WithTheDouble(CopiedTree):
    def setUp(self):
        if not bridge.BRIDGE.exists():
            self.skipTest("the bridge was not built, for lack of CUPTI's headers")
        super().setUp()

    def test_a_sound_host(self):
        self.set_probe(f"exec '{bridge.DOUBLE_HOST}' {WORK}")
        checks = self.doctor(status=0)
        self.assertEqual({text.split()[0] for text in checks.values()}, {"ok"})
        self.assertIn("kernels: 1, copies: 2, on Test double", checks["cupti"])

    def test_with_sigchld_ignored(self):
        def ignore():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        self.set_probe(f"exec '{bridge.DOUBLE_HOST}' {WORK}")
        self.doctor(status=0, preexec_fn=ignore)
        self.set_probe("echo no device >&2; exit 1")
        self.assertRegex(self.doctor(preexec_fn=ignore)["gpu"], "^FAIL.*no device")

    def test_each_fault_fails_its_own_check(self):
        host = f"exec '{bridge.DOUBLE_HOST}'"
        for script, check, phrase in [
                ("echo no device >&2; exit 1", "gpu", "no device.*nvidia-smi"),
                ('[ -z "$CUTIDE_RUN" ]', "cupti", "fails only when traced"),
                ("true", "cupti", "not in its trace"),
                (f"{host} subscribe {WORK}", "cupti", "another profiler"),
                (f"{host} {WORK} drop 5", "losses", "events lost: 5"),
                (f"{host} {WORK} start", "clocks", "untimed: 1")]:
            with self.subTest(script=script):
                self.set_probe(script)
                self.assertRegex(self.doctor()[check], f"^FAIL.*{phrase}")

    def test_record_reports_gpu_work(self):
        done = self.record(bridge.DOUBLE_HOST, *WORK.split())
        report = harness.parse_json((self.trace / "report.json").read_text(encoding="utf-8"))
        self.assertHas(report["devices"][0], kernels=1, copies=2, compute_ns=2000, copy_ns=2000)
        self.assertNotIn("was traced:", done.stderr)

    def test_record_says_why_it_has_none(self):
        def reason(name):
            return self.home.run(self.cutide, "record", "-o", self.folder / name, "true",
                                 env=DRIVER).stderr
        self.assertIn("never initialised CUDA", reason("first"))
        self.bridge.unlink()
        self.assertIn("built without a CUDA toolkit", reason("second"))


if __name__ == "__main__":
    harness.main()
