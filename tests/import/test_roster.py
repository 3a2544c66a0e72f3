"""Which of a job's ranks are in the trace, and what the report says of the others."""

from fixtures import kernel, kineto
from support.harness import TestCase, cutide, main, report

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"


class Roster(TestCase):
    def job(self, ranks, size):
        folder = self.folder / f"job-{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        for rank in ranks:
            kineto(folder / f"rank{rank}.json", [kernel(10 + rank, 5, ALL_REDUCE)],
                   distributedInfo={"rank": rank, "world_size": size})
        return folder

    def headline(self, path):
        return " ".join(cutide("report", path).stdout.split("\n\n")[0].split())

    def test_one_rank_alone_says_of_how_many(self):
        path = self.job([0], 2) / "rank0.json"
        self.assertIn("rank 0 of 2", self.headline(path))
        self.assertNotIn("straggler", cutide("report", path).stdout)
        found = report(path)
        self.assertHas(found["processes"][0], rank="0", world_size=2)
        self.assertTrue(found["quality"]["complete"])

    def test_missing_ranks_are_named(self):
        cases = [([0, 1, 3], 4, "rank 2 is", "INCOMPLETE: rank 2 missing"),
                 ([1, 2, 3, 4, 5], 8, "ranks 0, 6, 7 are", "INCOMPLETE: ranks 0, 6, 7 missing"),
                 ([0, 1], 128, "ranks 2-127 are", "nothing lost"),
                 ([4, 5, 6, 7], 8, "ranks 0-3 are", "nothing lost"),
                 (range(0, 60, 2), 60, "and more are", "nothing lost")]
        for ranks, size, named, verdict in cases:
            with self.subTest(named):
                quality = report(self.job(ranks, size))["quality"]
                self.assertIn(f"{named} not in the trace", " ".join(quality["notes"]))
                self.assertEqual(quality["verdict"], verdict)

    def test_a_whole_job_and_one_of_no_size_need_no_note(self):
        for ranks, size in ([0, 1], 2), ([0], 1), ([3], 0), ([3], -1), ([3], 2):
            with self.subTest(ranks=ranks, size=size):
                self.assertNotIn(" of ", self.headline(self.job(ranks, size)))


if __name__ == "__main__":
    main()
