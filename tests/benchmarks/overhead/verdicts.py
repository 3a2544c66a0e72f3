"""Prints a race: each contender's time with its spread, and each target with its verdict."""

import statistics

UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6}


def _quartiles(values):
    low, _, high = statistics.quantiles(values, method="inclusive")
    return low, high


def print_times(title, contenders, unit, baseline=None):
    scale = UNITS_NS[unit]
    print(f"\n== {title}\n{unit:<34}{'median':>9}{'quartiles':>19}{'mean':>9}{'added':>9}"
          "   median of each process")
    for contender in contenders:
        if contender.failure:
            print(f"{contender.name:<34}FAILED: {contender.failure}")
            continue
        times = [time_ns / scale for time_ns in contender.times_ns()]
        quartiles = "{:.3f} to {:.3f}".format(*_quartiles(times))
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
    """`figure` takes the contenders' median times. Its spread is that of the single rounds."""
    if not is_measured(what, *contenders):
        return
    rounds = range(len(contenders[0].runners[0].times_ns))
    value, *by_round = (figure(*(contender.median_ns(number) for contender in contenders))
                        for number in (None, *rounds))
    low, high = map(form.format, _quartiles(by_round))
    print_target(what, value, limit, form, f" (quartiles of the rounds {low} to {high})")
