"""What the PyTorch profiler has written as invalid JSON does not cost the report."""

import gzip
import random

from fixtures import annotation, entry, kernel, refusal, to_json
from support.harness import TestCase, main, report

US = 1000
HOLE = "@hole@"
NAMES = ["pkg\\model\\_core.py(7): go", "C:\\users\\x\\", "a\tb\x01", 'x = f("a", "b")\n(1): <m>',
         '{"device": "cpu", "dtype": "float32"}(12): run', '{"a": "x", "b": 2}(1): f', '"',
         '"""Doc."""(1): <module>', 'say ["a"], "b": \\n']
VALUES = ["", "inf", "-inf", "nan", "-nan", "NaN", "Infinity", "N/A", '""default_pg""',
          "[0, 1, ..., 127]", "[inf, 1]", '["a"b", "c\\d"]', '"[0, 1]",', "default_pg", "{,}"]


class InvalidJson(TestCase):
    def write(self, entries, *fillings, indent=None, **header):
        text = to_json({"schemaVersion": 1, **header, "traceEvents": entries, "traceName": "t"},
                       indent=indent)
        for filling in fillings:
            text = text.replace(f'"{HOLE}"', filling, 1)
        (self.folder / "t.json").write_text(text)
        return self.folder / "t.json"

    def check(self, path, kernels, repaired):
        found = report(path)
        self.assertHas(found["devices"][0], kernels=kernels, compute_ns=kernels * 5 * US)
        self.assertTrue(found["quality"]["complete"])
        self.assertRegex(" ".join(found["quality"]["notes"]), f"invalid JSON.*: {repaired}\\.")
        return found

    def test_names(self):
        for name in NAMES:
            for indent in None, 1:
                with self.subTest(name=name, indent=indent):
                    entries = [kernel(10, 5), entry("python_function", HOLE, 1, 2),
                               annotation(HOLE, 20, 7), kernel(30, 5)]
                    found = self.check(self.write(entries, *[f'"{name}"'] * 2, indent=indent), 2, 2)
                    self.assertHas(found["processes"][0]["ranges"][0], name=name, time_ns=7 * US)

    def test_arguments_first_in_the_middle_and_last(self):
        for value in VALUES:
            with self.subTest(value):
                first = kernel(10, 5)
                first["args"] = {"odd": HOLE, **first["args"]}
                entries = [first, kernel(20, 5, odd=HOLE, grid=[1, 1, 1]), kernel(30, 5, odd=HOLE)]
                self.check(self.write(entries, *[value] * 3), 3, 3)

    def test_members_of_the_root(self):
        path = self.write([kernel(10, 5)], '"GPU \\ 1"', "", deviceProperties=[{"name": HOLE}],
                          note=HOLE, distributedInfo={"rank": 3})
        path.write_text(path.read_text().replace('"t"', '"C:\\logs\\t.json"'))
        found = self.check(path, 1, 3)
        self.assertEqual((found["devices"][0]["name"], found["processes"][0]["rank"]),
                         ("GPU \\ 1", "3"))

    def test_anywhere_in_a_long_file(self):
        pick = random.Random(1)
        texts = [to_json(kernel(10 * n + 10, 5, "k" * pick.randrange(1, 300), odd=HOLE))
                 .replace(f'"{HOLE}"', pick.choice(VALUES) if n % 3 else "1") for n in range(9000)]
        path = self.folder / "t.json.gz"
        path.write_bytes(gzip.compress(("[" + ",\n".join(texts) + "]").encode()))
        self.check(path, 9000, 6000)

    def test_a_time_that_is_not_a_number_is_counted_as_untimed(self):
        quality = report(self.write([kernel(10, 5), kernel(20, HOLE)], "nan"))["quality"]
        self.assertHas(quality, complete=False, untimed=1)

    def test_cut_off_inside_such_an_entry(self):
        path = self.write([kernel(10, 5), annotation(HOLE, 20, 7)], '"a\\b\\c"')
        path.write_text(path.read_text().partition('"ts": 20')[0])
        found = report(path)
        self.assertHas(found["devices"][0], kernels=1)
        self.assertIn("cut off", " ".join(found["quality"]["notes"]))

    def test_damage_is_still_refused(self):
        cases = [(kernel(HOLE, 5), "12x4"), (kernel(20, 5, HOLE), '"k'), (kernel(20, HOLE), ""),
                 (kernel(20, 5, stream=HOLE), "7\0\0\0"), (kernel(20, 5, odd=HOLE), '1 "a": 2')]
        for bad, filling in cases:
            with self.subTest(filling):
                path = self.write([kernel(10, 5), bad, kernel(30, 5)], filling, filling)
                self.assertRegex(refusal(path), r"line 1, column \d+: it is not JSON")


if __name__ == "__main__":
    main()
