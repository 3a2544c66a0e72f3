"""Reports of workloads recorded on an H100 agree with what those workloads printed (facts/)."""

from pathlib import Path

from support import harness, workloads

FACTS = sorted(Path(__file__).with_name("facts").glob("*.jsonl"))


class Recorded(harness.TestCase):
    def test_reports_agree_with_the_workloads(self):
        self.assertTrue(FACTS)
        for path in FACTS:
            for facts in workloads.parse_facts(path.read_text()):
                with self.subTest((path.stem, facts["variant"])):
                    report = workloads.report_of(harness.TRACES / path.stem, facts)
                    self.assertEqual(workloads.disagreements(facts, report), [])

    def test_the_check_tells_variants_apart(self):
        path = Path(__file__).with_name("facts") / "pipeline.jsonl"
        serial, *_, pipelined = workloads.parse_facts(path.read_text())
        report = workloads.report_of(harness.TRACES / "pipeline", serial)
        self.assertRegex("\n".join(workloads.disagreements(pipelined, report)),
                         r"(?s)kernels: .*copies: .*should overlap mostly")


if __name__ == "__main__":
    harness.main()
