"""cutide-workloads, as far as it goes without a GPU."""

import re

from support import harness, workloads


def run(*arguments, status=0):
    return harness.run(workloads.PROGRAM, *arguments, status=status,
                       env={"CUDA_VISIBLE_DEVICES": ""})


class Command(harness.TestCase):
    def test_the_manual_has_a_row_for_each_workload_and_variant(self):
        page = (harness.SOURCE / "docs" / "workloads.md").read_text(encoding="utf-8")
        rows = dict(re.findall(r"^\| `([a-z][a-z-]*)` \|(.*)", page, re.MULTILINE))
        catalog = workloads.parse_facts(run("--list", "--json").stdout)
        self.assertEqual(set(rows), {workload["workload"] for workload in catalog})
        for workload in catalog:
            for variant in workload["variants"]:
                self.assertIn(variant, rows[workload["workload"]])

    def test_without_a_gpu_it_skips_and_says_why(self):
        [facts, *_] = workloads.parse_facts(run("pipeline", "--json", status=harness.SKIPPED).stdout)
        self.assertRegex(facts["skipped"], "driver|device")

    def test_wrong_usage_names_the_cause(self):
        for arguments, words in [(["no-such"], "no-such"), (["pipeline", "--variant=odd"], "serial"),
                                 (["pipeline", "--size=12X"], "12X"),
                                 (["pipeline", "--streams=0"], "--streams"),
                                 (["pipeline", "--repeats=-1"], "--repeats"),
                                 (["unified-memory", "--size=65M"], "--size")]:
            with self.subTest(arguments):
                self.assertIn(words, run(*arguments, status=2).stderr)


if __name__ == "__main__":
    if not workloads.PROGRAM.exists():
        harness.skip_all("the workloads were not built: no nvcc")
    harness.main()
