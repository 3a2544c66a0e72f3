"""The Debian package, unpacked in a folder: a test must not install it on this machine."""

import re
import shutil
import stat
import tempfile
from pathlib import Path

from support import harness, lttng


class Package(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        place = tempfile.TemporaryDirectory(prefix="cutide-test-")
        cls.addClassCleanup(place.cleanup)
        harness.run("cpack", "--config", harness.BUILD / "CPackConfig.cmake", "-B", place.name,
                    umask=0o077, timeout=500)
        [cls.package] = Path(place.name).glob("cutide_*.deb")
        cls.root = Path(place.name) / "root"
        harness.run("dpkg-deb", "--raw-extract", cls.package, cls.root)
        cls.usr = cls.root / "usr"
        [cls.plugin] = cls.root.rglob("babeltrace-plugin-cutide.so")

    def test_it_depends_on_what_it_loads_and_runs_and_not_on_cuda(self):
        field = harness.run("dpkg-deb", "--field", self.package, "Depends").stdout
        depends = " ".join(re.findall(r"(?:^|, )([^\s,]+)", field))
        for package in ("lttng-tools", "liblttng-ust1", "liblttng-ctl", "libbabeltrace2-0",
                        "libglib2.0-0", "libyajl2", "libsqlite3-0", "zlib1g", "libc6"):
            self.assertIn(package, depends)
        self.assertNotRegex(depends, "cuda|cupti|nvidia")
        self.assertIn("ldconfig", (self.root / "DEBIAN" / "postinst").read_text())

    def test_the_plugin_lies_beside_babeltraces_own(self):
        stock = re.search(r"Path: (.*)", harness.run("babeltrace2", "help", "ctf").stdout)[1]
        self.assertEqual(Path("/") / self.plugin.parent.relative_to(self.root), Path(stock).parent)
        self.assertFalse(self.plugin.is_symlink())

    def test_it_has_every_part_and_all_may_read_them(self):
        for pattern in ("share/man/man1/cutide.1.gz", "share/man/man3/cutide.3.gz",
                        "share/man/man7/babeltrace2-sink.cutide.report.7.gz",
                        "share/bash-completion/completions/cutide", "share/doc/cutide/copyright",
                        "share/cutide/report.schema.json", "share/cutide/cutide.xml",
                        "include/cutide/cutide.h", "lib*/**/libcutide.so.0", "lib*/**/cutide.pc",
                        "lib*/**/cutide-config.cmake"):
            self.assertEqual(len(list(self.usr.glob(pattern))), 1, pattern)
        self.assertEqual({path.name for path in self.usr.glob("lib*/**/cutide/*cutide-*")
                          if path.suffix != ".cmake"},
                         {path.name for path in (harness.LIBDIR / "cutide").iterdir()})
        for path in (self.usr, *self.usr.rglob("*")):
            self.assertIn(stat.S_IMODE(path.stat().st_mode), (0o644, 0o755), path)

    def test_its_program_records_and_reports(self):
        lttng.shared_daemon().run(
            self.usr / "bin" / "cutide", "record", "-o", self.folder / "trace", "--",
            harness.BUILD / "tests" / "cli" / "marker", "packaged",
            env={"BABELTRACE_PLUGIN_PATH": self.plugin.parent})
        self.assertIn("packaged", (self.folder / "trace" / "report.json").read_text())


if __name__ == "__main__":
    if not all(map(shutil.which, ("dpkg-shlibdeps", "file"))):
        harness.skip_all("making a Debian package needs dpkg-dev and file")
    harness.main()
