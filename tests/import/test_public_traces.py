"""Traces from 2020 to 2026 that others published, against figures computed by another program."""

import json
import lzma
from collections import Counter

from support.harness import SOURCE, TestCase, main, report, skip_all

PUBLIC = SOURCE.parent / "shared" / "traces"


def figures(device, keys):
    sizes = Counter()
    for row in device["transfers"]:
        sizes[row["direction"]] += row["bytes"] or 0
    return {key: dict(sizes) if key == "bytes" else device[key] for key in keys}


class PublicTraces(TestCase):
    def test_every_figure(self):
        expected = json.loads((PUBLIC / "expected.json").read_text())
        self.assertTrue(expected)
        for name, devices in expected.items():
            with self.subTest(name):
                path = PUBLIC / name
                if path.suffix == ".xz":
                    path = self.folder / path.stem
                    path.write_bytes(lzma.decompress((PUBLIC / name).read_bytes()))
                found = report(path)
                self.assertHas(found["quality"], complete=True, untimed=0)
                self.assertEqual([str(device["id"]) for device in found["devices"]], list(devices))
                for device, want in zip(found["devices"], devices.values()):
                    self.assertEqual(figures(device, want), want)

    def test_overlap_is_what_holistic_trace_analysis_reports(self):
        found = report(*sorted(PUBLIC.glob("kineto/nccl-2023-rank*")))
        self.assertEqual([round(100 * d["comm_hidden_ns"] / d["comm_ns"], 2)
                          for d in found["devices"]],
                         [14.95, 19.93])


if __name__ == "__main__":
    if not PUBLIC.is_dir():
        skip_all(f"the public traces are not in {PUBLIC}")
    main()
