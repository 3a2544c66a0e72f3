"""Past the limit on names, like ones share a row, the figures stay whole, and the report says so."""

import itertools
import string

from support import ctf, harness
from support.harness import cutide, report

LIMIT = 20_000
LAYERS = [f"layer{n}" for n in range(200)]


def paired(name, start, number):
    return [ctf.range_begin(name, start, number), ctf.range_end(start + 10, number)]


def whole(name, start, _number):
    return [ctf.whole_range(name, start, start + 10)]


def ranges(names, write=paired):
    """A range of 10 ns for each name. Every hundredth launches a kernel of 3 ns."""
    events = []
    for number, name in enumerate(names, 1):
        start = 100 * number
        events += write(name, start, number)
        if number % 100 == 0:
            events += [ctf.call("cudaLaunchKernel", start + 1, start + 2, correlation=number),
                       ctf.kernel(start + 20, start + 23, correlation=number)]
    return events


def requests(count):
    return [f"request {n}" for n in range(count)]


def rows(found):
    return {row["name"]: row for row in found["processes"][0]["ranges"]}


def says(found, words):
    return any(words in note for note in found["quality"]["notes"])


class ManyNames(harness.TestCase):
    def trace(self, events):
        return ctf.write_trace(self.folder / str(len(list(self.folder.iterdir()))), events)

    def test_names_up_to_the_limit_stay_apart(self):
        found = report(self.trace(ranges(requests(LIMIT))))
        self.assertEqual(set(rows(found)), set(requests(LIMIT)))
        self.assertFalse(says(found, "too many names"))

    def test_numerous_names_share_a_row_in_any_order(self):
        for write in paired, whole:
            with self.subTest(write.__name__):
                events = ranges(requests(LIMIT + 5000) + LAYERS, write)
                found = report(self.trace(events))
                self.assertEqual(set(rows(found)), {"request *", *LAYERS})
                self.assertHas(rows(found)["request *"], count=25_000, time_ns=250_000,
                               kernels=250, gpu_ns=750)
                self.assertTrue(says(found, "too many names"))
                self.assertEqual(report(self.trace(events[::-1])), found)

    def test_what_counts_as_a_number(self):
        forms = {"aten::conv2d, seq = {}": "aten::conv2d, seq = *", "decode{}": "decode*",
                 "job-9{:x}-é": "job-*-é", "at {:#x}": "at *"}
        found = report(self.trace(ranges(form.format(n) for form in forms for n in range(6000))))
        self.assertEqual({name: row["count"] for name, row in rows(found).items()},
                         dict.fromkeys(forms.values(), 6000))

    def test_one_of_them_can_still_be_selected(self):
        trace = self.trace(ranges(requests(LIMIT + 5000)))
        for name, kernels in ("request 99", 1), ("request 24999", 1), ("request *", 250):
            self.assertHas(report(trace, "--range", name)["devices"][0], kernels=kernels)

    def test_names_without_a_pattern(self):
        words = map("".join, itertools.product(string.ascii_lowercase, repeat=4))
        found = report(self.trace(ranges(itertools.islice(words, 2 * LIMIT))))
        self.assertEqual(sum(row["count"] for row in rows(found).values()), 2 * LIMIT)
        self.assertHas(rows(found)["(other names)"], count=LIMIT // 2 - 1)
        self.assertTrue(says(found, "too many names"))

    def test_ranges_nested_in_too_many_ways(self):
        # Each of the 2,001 outer names makes 250 paths, and the last has no room for its own.
        events = [ctf.whole_range(f"outer {n}", 1000 * n + 1, 1000 * n + 999) for n in range(2001)]
        events += [ctf.whole_range(f"inner {i}", 1000 * n + 2 + i, 1000 * n + 3 + i)
                   for n in range(2001) for i in range(249)]
        found = report(self.trace(events))
        self.assertHas(rows(found)["inner 248"], count=2001)
        self.assertTrue(says(found, "251 ranges are nested in a new way"))

    def test_a_timeline_keeps_every_name_in_its_events(self):
        names = [f"{n} {'x' * 4000}" for n in range(5000)]
        output = self.folder / "timeline"
        cutide("timeline", self.trace(ranges(names)), "-o", output, "--memory=1M")
        lines = harness.babeltrace2(output).stdout.splitlines()

        def named(event):
            return [line.partition('name = "')[2].partition('"')[0]
                    for line in lines if event in line]
        self.assertTrue(named("cutide_app:range_begin") == names)
        self.assertEqual(set(named("cutide_timeline:begin")),
                         {f"* {'x' * 4000}", "cudaLaunchKernel", "k"})
        self.assertEqual(named("cutide_timeline:mark"), ["names that stand for many: 1"])


if __name__ == "__main__":
    harness.main()
