"""Summaries that must not be merged, and files as users save them."""

import gzip
import hashlib
import json
import re
from pathlib import Path

from clusters import merged, one_pass, summarise, write_cluster, write_host
from support import ctf
from support.harness import TRACES, TestCase, cutide, main, report

FIXTURES = Path(__file__).parent / "version-1"


def host(name, process, start, uuid="GPU-0"):
    """A host whose GPU works for 100 ns, inside a range."""
    return [ctf.event("cutide:process", process=process, pid=7, host=name, source="test"),
            ctf.event("cutide:device", process=process, device=0, uuid=uuid),
            ctf.whole_range(f"on {name}", start - 10, start, process=process),
            ctf.call("cudaLaunchKernel", start - 5, start - 1, 1, process=process),
            ctf.kernel(start, start + 100, correlation=1, process=process),
            ctf.event("cutide:process_end", process=process, time_ns=start + 100)]


def rewrite(path, change):
    """Edits a summary, and gives it the checksum that docs/merging.md defines."""
    def tokens(value):
        if isinstance(value, (dict, list)):
            for item in value.items() if isinstance(value, dict) else ([item] for item in value):
                for part in item:
                    yield from tokens(part)
        else:
            yield "" if value is None else value if isinstance(value, str) else json.dumps(value)

    summary = json.loads(path.read_text())
    del summary["checksum"]
    change(summary)
    digest = hashlib.md5("".join(token + "\0" for token in tokens(summary)).encode())
    path.write_text(json.dumps({**summary, "checksum": digest.hexdigest()}))
    return path


class SummaryCase(TestCase):
    def summary(self, name, events, *options):
        trace = self.folder / f"{name}-trace"
        if not trace.exists():
            write_host(trace, events, name)
        return summarise([trace], self.folder / name, *options)

    def refused(self, pattern, *arguments, status=1):
        done = cutide("merge", *arguments, status=status)
        self.assertRegex(done.stderr, pattern)
        self.assertEqual(done.stdout, "")
        return done.stderr


class Merging(SummaryCase):
    def test_figures_by_hand(self):
        found = json.loads(merged(self.summary("b", host("b", 2, 5000)),
                                  self.summary("a", host("a", 1, 7000)), "--format=json"))
        self.assertEqual([(gpu["label"], gpu["start_ns"], gpu["busy_ns"]) for gpu in found["devices"]],
                         [("GPU 0 (a)", 2000, 100), ("GPU 0 (b)", 0, 100)])
        self.assertEqual(found["selection"]["origin_ns"], 5000)

    def test_a_shared_device(self):
        self.refused(r"/one and .*/two both have the device GPU-0 on a.*one summary",
                     self.summary("one", host("a", 1, 1000)), self.summary("b", host("b", 2, 1000)),
                     self.summary("two", host("a", 3, 9000)))

    def test_two_devices_of_one_host(self):
        found = merged(self.summary("one", host("a", 1, 1000)),
                       self.summary("two", host("a", 2, 1000, "GPU-1")), "--format=json")
        self.assertEqual(len(json.loads(found)["devices"]), 2)

    def test_a_repeated_process(self):
        one = self.summary("one", host("a", 1, 1000))
        self.refused("both have the process 7 on a", one, one)
        self.refused("both have the process 7 on a", one,
                     self.summary("later", host("a", 1, 9000, "GPU-1")))

    def test_different_selections(self):
        a = self.summary("a", host("a", 1, 1000))
        for option in "--range=on b", "--from=1us", "--to=1us", "--origin=5":
            with self.subTest(option):
                self.refused(f"a covers all.*b was made with {option.partition('=')[0]}", a,
                             self.summary("b", host("b", 2, 1000), option))

    def test_a_window_needs_one_origin_and_the_message_gives_it(self):
        hosts = {"a": host("a", 1, 1000), "b": host("b", 2, 1050)}
        message = self.refused("window of .*/b counts from its own",
                               *(self.summary(*each, "--to=80ns") for each in hosts.items()))
        remedy = re.search(r"--origin \d+", message)[0].split()
        found = merged(*(self.summary(*each, "--to=80ns", *remedy) for each in hosts.items()),
                       "--format=json")
        self.assertEqual([gpu["busy_ns"] for gpu in json.loads(found)["devices"]], [80, 30])
        self.assertEqual(found, one_pass(*self.folder.glob("*-trace"), "--to=80ns", "--format=json"))

    def test_a_range_that_no_host_has(self):
        self.refused("no range named `typo`: it has `on a`",
                     self.summary("bare", [ctf.kernel(1, 2, process=9)], "--range=typo"),
                     self.summary("a", host("a", 1, 1000), "--range=typo"))

    def test_nothing_recorded(self):
        self.refused("nothing was recorded", self.summary("a", [("other:event", {"x": 1})]))

    def test_usage(self):
        a = self.summary("a", host("a", 1, 1000))
        before = a.read_bytes()
        self.refused("name the summaries", status=2)
        self.refused("no format", a, "--format=xml", status=2)
        self.refused("would spoil the summary", a, "-o", a, status=2)
        self.refused("No space", a, "-o", "/dev/full")
        self.assertEqual(a.read_bytes(), before)
        self.assertIn(f"cutide merge {a}", cutide("report", a, status=1).stderr)


class Clocks(SummaryCase):
    def notes(self, *hosts, options=()):
        traces = [write_host(self.folder / str(len(list(self.folder.iterdir()))), events, "x")
                  for events in hosts]
        return [note for note in report(*traces, *options)["quality"]["notes"] if "clock" in note]

    def test_a_report_of_several_hosts_says_what_rests_on_their_clocks(self):
        a, b = host("a", 1, 1000), host("b", 2, 1000)
        self.assertEqual(self.notes(a, host("a", 2, 1000)), [])
        self.assertRegex(self.notes(a, b)[0], "from 2 hosts.*Start times")
        self.assertRegex(self.notes(a, b, options=["--to=1s"])[0], "The window")
        self.assertRegex(self.notes(a, host("", 2, 1000))[0], "Not all traces name their host")

    def test_so_does_a_timeline(self):
        traces = [write_host(self.folder / name, host(name, ord(name), 1000), name) for name in "ab"]
        cutide("timeline", *traces, "--format=perfetto", "-o", self.folder / "out")
        self.assertIn(b"2 hosts, each with its own clock", (self.folder / "out").read_bytes())

    def test_no_other_figure_moves_with_a_clock(self):
        def figures(skew_ns):
            traces = write_cluster(self.folder / str(skew_ns), 2, hosts=3)
            metadata = traces[1] / "metadata"
            metadata.write_text(re.sub(r"offset_s = (\d+)",
                                       lambda found: f"offset_s = {int(found[1]) + skew_ns // 10**9}",
                                       metadata.read_text()))
            return set(one_pass(*traces, "--format=csv").splitlines())

        moved = {(line.split(",")[0], line.split(",")[3])
                 for line in figures(0) ^ figures(-3600 * 10**9)}
        self.assertIn(("overlap", "start_ns"), moved)
        self.assertLessEqual({field for table, field in moved if table not in ("advice", "replay")},
                             {"origin_ns", "start_ns", "first_ns", "last_ns"})


class Files(SummaryCase):
    def setUp(self):
        super().setUp()
        self.good = self.summary("a", host("a", 1, 1000))
        self.text = self.good.read_bytes()

    def saved(self, content):
        path = self.folder / "my summary (1).txt"
        path.write_bytes(content)
        return path

    def test_as_users_save_them(self):
        expected = merged(self.good)
        for content in (self.text, gzip.compress(self.text), self.text.replace(b"\n", b"\r\n"),
                        b"\xef\xbb\xbf" + self.text, self.text.replace(b",[", b" ,\t[")):
            self.assertEqual(merged(self.saved(content)), expected)
        self.assertEqual(cutide("merge", "/dev/stdin", input=self.text.decode()).stdout, expected)

    def test_cut_off_anywhere(self):
        for whole in self.text.rstrip(), gzip.compress(self.text):
            for length in [*range(100, len(whole), len(whole) // 20), len(whole) - 1]:
                self.refused(r"\(1\).txt: it is cut off", self.saved(whole[:length]))

    def test_changed(self):
        self.assertIn(b",100,", self.text)
        self.refused("checksum is wrong", self.saved(self.text.replace(b",100,", b",101,", 1)))
        self.refused("checksum is wrong",
                     self.saved(json.dumps(json.loads(self.text), sort_keys=True).encode()))
        self.refused("not JSON", self.saved(self.text + self.text))
        self.refused("UTF-16", self.saved(self.text.decode().encode("utf-16")))

    def test_foreign(self):
        for content in (one_pass(self.folder / "a-trace", "--format=json").encode(), b"[]", b"{}",
                        b"some text\n", (TRACES / "pytorch-loop" / "metadata").read_bytes()):
            self.refused("it is not a summary.*--format summary", self.saved(content))
        self.refused("it is not a summary", self.folder / "a-trace")
        self.refused("it is empty", self.saved(b""))
        self.refused("missing: No such file", self.folder / "missing")

    def test_a_newer_version(self):
        self.refused("version 2, and this cutide reads up to 1",
                     rewrite(self.good, lambda summary: summary.update(cutide_summary=2)))

    def test_other_releases_have_other_columns(self):
        def change(summary):
            kernels = summary["tables"]["kernel_names"]
            kernels["columns"][kernels["columns"].index("mean_ns")] = "a_later_figure"
            summary["tables"]["a_later_table"] = kernels
            summary["written_by"] = "9.9"

        found = json.loads(merged(rewrite(self.good, change), "--format=json"))
        self.assertHas(found["devices"][0]["kernel_names"][0], total_ns=100, mean_ns=None)
        self.assertRegex(found["quality"]["notes"][-1], "from cutide 9.9")

    def test_rows_of_a_device_that_it_lacks(self):
        def change(summary):
            summary["tables"]["kernel_names"]["rows"][0][0] = 1

        self.refused("do not fit each other", rewrite(self.good, change))

    def test_version_1_opens(self):
        """Of tests/traces/vector-add-pinned and tests/import/pytorch-loop.json.gz."""
        summaries = sorted(FIXTURES.iterdir())
        found = json.loads(merged(*summaries, "--format=json"))
        expected = report(TRACES / "vector-add-pinned", TRACES.parent / "import/pytorch-loop.json.gz")
        keys = "label", "kernels", "copies", "start_ns", "busy_ns", "copy_hidden_ns"
        self.assertEqual(*([[gpu[key] for key in keys] for gpu in each["devices"]]
                           for each in (found, expected)))
        for form in "text", "csv", "html":
            self.assertIn("python3", merged(*summaries, f"--format={form}"))


if __name__ == "__main__":
    main()
