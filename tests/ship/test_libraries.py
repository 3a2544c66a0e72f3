"""What the libraries export and need."""

import re

import interface
from support import bridge, harness

LIBRARY = harness.LIBDIR / "libcutide.so"


def exports(library):
    """Without the names of versions, which are absolute symbols."""
    table = harness.run("nm", "--dynamic", "--defined-only", library).stdout
    return {name for _, kind, name in map(str.split, table.splitlines()) if kind != "A"}


def dynamic(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", harness.run("readelf", "--dynamic", library).stdout)


class Libraries(harness.TestCase):
    def test_libcutide_exports_its_header_with_versions(self):
        self.assertEqual(dynamic(LIBRARY, "SONAME"), ["libcutide.so.0"])
        found = dict(name.partition("@@")[::2] for name in exports(LIBRARY))
        self.assertEqual(set(found), interface.functions() | {"cutide_gates_", "cutide_declare_collective_"})
        self.assertIn("cutide_mark", found)
        for version in found.values():
            self.assertRegex(version, r"^CUTIDE_\d")

    def test_what_is_loaded_by_path_exports_only_its_entry(self):
        self.assertEqual(exports(bridge.NVTX),
                         {"InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension"})
        if bridge.BRIDGE.exists():
            self.assertEqual(exports(bridge.BRIDGE), {"InitializeInjection"})
        plugin = exports(harness.PLUGINS / "babeltrace-plugin-cutide.so")
        self.assertIn("__bt_get_begin_section_plugin_descriptors", plugin)
        self.assertEqual([name for name in plugin if "__bt_" not in name], [])

    def test_a_traced_process_gets_no_library_but_lttng(self):
        for library in (LIBRARY, bridge.NVTX, bridge.BRIDGE, bridge.GATE):
            for needed in dynamic(library, "NEEDED") if library.exists() else ():
                self.assertRegex(needed, r"^(ld-|lib(c|dl|pthread|cutide|cutide-preload|lttng-ust[a-z-]*|[a-z]+san)\.)")


if __name__ == "__main__":
    harness.main()
