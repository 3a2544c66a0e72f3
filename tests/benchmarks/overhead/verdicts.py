"""Prints a race: each contender's time with its spread, and each target with its verdict."""

import random
import statistics

UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6}
RESAMPLES = 1000


def _outer_cuts(values, parts):
    low, *_, high = statistics.quantiles(values, n=parts, method="inclusive")
    return low, high


def _resampled_medians(contenders, chance):
    """As if other processes had run other rounds. All contenders share the rounds."""
    count = len(contenders[0].runners[0].times_ns)
    rounds = chance.choices(range(count), k=count)
    for contender in contenders:
        runners = chance.choices(contender.runners, k=len(contender.runners))
        yield statistics.median(runner.times_ns[number] for runner in runners for number in rounds)


def print_times(title, contenders, unit, baseline=None):
    scale = UNITS_NS[unit]
    turns = max(len(contender.times_ns()) for contender in contenders)
    print(f"\n== {title}; {turns} turns a contender")
    print(f"{unit:<34}{'median':>9}{'quartiles':>19}{'mean':>9}{'added':>9}"
          "   median of each process")
    for contender in contenders:
        if contender.failure:
            print(f"{contender.name:<34}FAILED: {contender.failure}")
            continue
        times = [time_ns / scale for time_ns in contender.times_ns()]
        quartiles = "{:.3f} to {:.3f}".format(*_outer_cuts(times, 4))
        added = ("" if not baseline or baseline is contender or baseline.failure else
                 f"{contender.median_ns() / baseline.median_ns() - 1:+.1%}")
        each = " ".join(f"{statistics.median(runner.times_ns) / scale:.3f}"
                        for runner in contender.runners)
        print(f"{contender.name:<34}{statistics.median(times):9.3f}{quartiles:>19}"
              f"{statistics.mean(times):9.3f}{added:>9}   {each}")


def print_target(what, value, limit, form, spread=""):
    print(f"{'holds ' if value <= limit else 'MISSED'}  {what}: {form.format(value)}{spread};"
          f" target at most {form.format(limit)}")


def is_measured(what, *contenders):
    """Says so if it is not."""
    measured = all(contender and not contender.failure for contender in contenders)
    if not measured:
        print(f"not measured: {what}")
    return measured


def judge(what, figure, contenders, limit, form):
    """`figure` takes the contenders' median times. Its interval is a bootstrap's."""
    if not is_measured(what, *contenders):
        return
    value, chance = figure(*(contender.median_ns() for contender in contenders)), random.Random(0)
    low, high = _outer_cuts([figure(*_resampled_medians(contenders, chance))
                             for _ in range(RESAMPLES)], 20)
    doubt = ", across the target" if low <= limit < high else ""
    print_target(what, value, limit, form,
                 f" (90% interval {form.format(low)} to {form.format(high)}{doubt})")
