"""How often the gate cries wolf, and how often it catches a slowdown, on seeded made-up runs."""

import random

from support import harness
from support.ctf import call, copy, kernel, whole_range
from support.diffs import MS, DiffCase, least_report


def training_run(chance, gpu_factor=1.0, host_ms=0.0):
    """50 steps of about 10 ms, with all the noise of a real run."""
    drift = chance.gauss(1, 0.007)
    now = round(chance.uniform(200, 900) * MS)
    events = [call("cuInit", MS, now)]

    def take(ms):
        nonlocal now
        start, now = now, now + round(ms * MS)
        return start, now

    events.append(copy(*take(chance.uniform(15, 25)), src="pageable"))
    events.append(kernel(*take(chance.uniform(0.002, 0.02)), name="init"))
    for step in range(50):
        start = now
        take(chance.uniform(100, 500) if step == 0 else 0)
        take(chance.uniform(5, 50) if chance.random() < 0.02 else 0)
        take(host_ms + chance.lognormvariate(0, 0.2))
        events.append(copy(*take(drift * chance.lognormvariate(0, 0.1))))
        for name, ms in ("forward", 3), ("backward", 5):
            events.append(kernel(*take(ms * gpu_factor * drift * chance.gauss(1, 0.03)), name=name))
        events.append(whole_range("step", start, now))
    return events


class Simulation(DiffCase):
    def count(self, name, trials, alarm):
        alarms = sum(alarm() == "regression" for _ in range(trials))
        print(f"{name}: {alarms} alarms in {trials}")
        return alarms

    def test_single_runs(self):
        chance = random.Random(1)

        def trial(**change):
            return self.gate([self.trace(training_run(chance))],
                             [self.trace(training_run(chance, **change))])
        self.assertEqual(self.count("single runs, no change", 100, trial), 0)
        self.assertGreaterEqual(
            self.count("kernels slow each step by 10%", 50, lambda: trial(gpu_factor=1.125)), 48)
        self.assertGreaterEqual(
            self.count("the host slows each step by 10%", 50, lambda: trial(host_ms=1)), 48)

    def test_several_runs(self):
        chance = random.Random(2)

        def trial(counts, deviation_ms, after_ms, limit):
            before, after = ([self.save(least_report(round(chance.gauss(ms, deviation_ms) * MS)))
                              for _ in range(count)] for count, ms in zip(counts, (100, after_ms)))
            return self.gate(before, after, limit)
        # With no limit to hide behind, the promised rate is 0.5%. Over 6 in 300 has p < 0.001.
        for counts in (5, 5), (5, 1):
            self.assertLessEqual(self.count(f"{counts} runs, 10% noise, no change, limit 0", 300,
                                            lambda counts=counts: trial(counts, 10, 100, 0)), 6)
        self.assertGreaterEqual(self.count("(5, 5) runs, 2% noise, 10% slower", 100,
                                           lambda: trial((5, 5), 2, 110, 5)), 95)


if __name__ == "__main__":
    harness.main()
