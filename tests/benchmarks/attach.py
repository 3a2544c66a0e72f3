#!/usr/bin/env python3
"""What a loaded bridge costs with no session, after a session, and on a duty cycle. Needs a GPU.

No two processes run at quite the same speed, so each contender has many, which take short turns.
A GPU holds only some dozens, so each round starts new ones. Intervals are of 95%.
"""

import argparse
import contextlib
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from overhead import turns
from overhead.contests import Launches, Training
from support import bridge, harness, lttng

UNTRACED, IDLE, UNGATED = "Untraced", "With no session", "With no session and no gate"
STOPPED, CYCLED, WINDOWS = "After a session", "Between windows", "Windows"
LEVELS = {"full": "cutide*", "gpu": f"{bridge.GPU_LEVEL},cutide:name,cutide:device"}
WINDOW_MS, PERIOD_MS = 100, 10000
# Windows are timed at a shorter period, to have enough of them.
SHORT_PERIOD_MS = 1000
# How long before and after a window opens CUPTI may be attached.
BEFORE_MS, AFTER_MS = 200, 400
# The same when many processes share the GPU and the processors.
CROWDED_BEFORE_MS, CROWDED_AFTER_MS = 400, 1000
RESAMPLES = 2000
SETTINGS = {
    UNTRACED: {},
    IDLE: bridge.ENVIRONMENT,
    UNGATED: {**bridge.ENVIRONMENT, "LD_PRELOAD": ""},
    STOPPED: bridge.ENVIRONMENT,
    CYCLED: {**bridge.ENVIRONMENT, "CUTIDE_DUTY_CYCLE": f"{WINDOW_MS}ms/{PERIOD_MS}ms"},
    WINDOWS: {**bridge.ENVIRONMENT, "CUTIDE_DUTY_CYCLE": f"{WINDOW_MS}ms/{SHORT_PERIOD_MS}ms"},
}
# On the same two processors, the processes differ least. They wait for their turn on the others.
PROCESSORS = sorted(os.sched_getaffinity(0))
RACING, WAITING = PROCESSORS[-2:], PROCESSORS[:-2] or PROCESSORS


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=("training", "launches"))
    parser.add_argument("--level", choices=LEVELS, default="full")
    parser.add_argument("--processes", type=int, default=12,
                        help="for each contender; half as many with no session (default: 12)")
    parser.add_argument("--rounds", type=int, default=4, help="of new processes (default: 4)")
    parser.add_argument("--seconds", type=int, default=60, help="of turns a round (default: 60)")
    parser.add_argument("--windows", type=int, default=40, help="that are timed (default: 40)")
    return parser.parse_args()


def now_ms():
    return time.time_ns() // 10**6


def is_near_a_window():
    return not CROWDED_AFTER_MS < now_ms() % PERIOD_MS < PERIOD_MS - CROWDED_BEFORE_MS


@contextlib.contextmanager
def started(contest, counts, level):
    """Yields the contenders by name, and a function that gives one of them a session."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        folder = Path(folder)
        contenders = {name: turns.Contender(name, cleanup.enter_context(lttng.Daemon()),
                                            contest.program, contest.count * 3 // 4)
                      for name in counts}
        order = [name for name, count in counts.items() for _ in range(count)]
        random.shuffle(order)
        for number, name in enumerate(order):
            place = folder / str(number)
            place.mkdir()
            runner = turns.Runner(place, contenders[name].tool.command(*contest.program,
                                                                       env=SETTINGS[name]))
            contenders[name].runners.append(runner)
            cleanup.callback(runner.stop)
        for contender in contenders.values():
            for runner in contender.runners:
                runner.wait_until_ready()
        yield contenders, lambda name: contenders[name].tool.session(folder / name, LEVELS[level])
        for name in STOPPED, CYCLED, WINDOWS:
            if name in contenders:
                print_notes(folder / name)


def work_until(contender, end_ms):
    def work(runner):
        while now_ms() < end_ms:
            runner.turn(contender.count)

    with ThreadPoolExecutor(len(contender.runners)) as pool:
        list(pool.map(work, contender.runners))


def race(contenders, duration_s):
    """The process and the time of each turn, in order. No turn falls near a window."""
    order = [(contender, runner) for contender in contenders for runner in contender.runners]
    for contender, runner in order:
        runner.turn(contender.count)
        runner.pin(WAITING)
    times = []
    end = time.monotonic() + duration_s
    while time.monotonic() < end:
        random.shuffle(order)
        for contender, runner in order:
            while is_near_a_window():
                time.sleep(0.005)
            runner.pin(RACING)
            # The GPU and the caches must first change over from the last process.
            runner.turn(contender.count // 3)
            times.append((runner, runner.turn(contender.count)))
            runner.pin(WAITING)
    return times


def speeds(times):
    """Each process's median time, as a multiple of the turns next to its own: the host drifts."""
    ratios = {}
    for (_, before), (runner, own), (_, after) in zip(times, times[1:], times[2:]):
        ratios.setdefault(runner, []).append(2 * own / (before + after))
    return {runner: statistics.median(each) for runner, each in ratios.items()}


def window_costs_ms(runner, count, windows):
    """For each window, how much longer the period around it took than at its calm speed."""
    runner.pin(RACING)
    passes = {}
    while len(passes) < windows + 3:
        period, phase_ms = divmod(now_ms() + SHORT_PERIOD_MS // 2, SHORT_PERIOD_MS)
        passes.setdefault(period, []).append((phase_ms - SHORT_PERIOD_MS // 2,
                                              runner.turn(count) * count / 1e6))
    costs = []
    # The first whole period also loads CUPTI.
    for period in sorted(passes)[2:-1]:
        calm = statistics.mean(ms for since_ms, ms in passes[period]
                               if not -BEFORE_MS < since_ms < AFTER_MS)
        costs.append(sum(ms - calm for _, ms in passes[period]))
    return costs


def resampled_mean(values):
    return statistics.mean(random.choices(values, k=len(values)))


def print_change(what, ratios, baseline, costs_ms=(0,)):
    """The interval is from resampling the processes, and the windows."""
    def change(mean):
        return mean(ratios) / mean(baseline) - 1 + mean(costs_ms) / PERIOD_MS

    cuts = statistics.quantiles([change(resampled_mean) for _ in range(RESAMPLES)], n=40)
    each = ", ".join(f"{ratio / statistics.mean(baseline) - 1:+.1%}" for ratio in ratios)
    print(f"{what}: {change(statistics.mean):+.2%} ({cuts[0]:+.2%} to {cuts[-1]:+.2%}); "
          f"the processes: {each}", flush=True)


def print_notes(trace):
    """They tell if a process was not traced, or if CUPTI had to stay attached."""
    report = harness.report(trace)
    kernels = sum(device["kernels"] for device in report["devices"])
    if not kernels:
        sys.exit(f"the session traced no kernel: {report['quality']}")
    print(f"{trace.name}: {kernels} kernels.", *report["quality"]["notes"])


def time_windows(contest, options):
    with started(contest, {WINDOWS: 1}, options.level) as (contenders, session), session(WINDOWS):
        windows = contenders[WINDOWS]
        costs = window_costs_ms(windows.runners[0], windows.count // 3, options.windows)
    print(f"A window of {WINDOW_MS} ms costs {statistics.mean(costs):.1f} ms "
          f"(each: {', '.join(f'{cost:.0f}' for cost in costs)})", flush=True)
    return costs


def time_round(contest, options):
    """The speeds of each contender's processes."""
    many, few = options.processes, max(options.processes // 2, 1)
    counts = {UNTRACED: many, IDLE: few, UNGATED: few, STOPPED: many, CYCLED: many}
    with started(contest, counts, options.level) as (contenders, session):
        with session(STOPPED):
            work_until(contenders[STOPPED], now_ms() + 2000)
        with session(CYCLED):
            opening_ms = (now_ms() + 2000) // PERIOD_MS * PERIOD_MS + PERIOD_MS
            work_until(contenders[CYCLED], opening_ms + AFTER_MS)
            times = race(contenders.values(), options.seconds)
    print(f"A pass of `{options.program}` took "
          f"{statistics.median(ns for _, ns in times) / 1e3:.2f} µs, in {len(times)} turns")
    speed = speeds(times)
    return {name: [speed[runner] for runner in contender.runners]
            for name, contender in contenders.items()}


def main():
    options = parse_options()
    contest = {"training": Training, "launches": Launches}[options.program]
    costs = time_windows(contest, options)
    ratios = {name: [] for name in SETTINGS}
    for number in range(1, options.rounds + 1):
        for name, more in time_round(contest, options).items():
            ratios[name] += more
        print(f"== So far, after round {number} of {options.rounds}")
        for name in IDLE, UNGATED, STOPPED, CYCLED:
            print_change(name, ratios[name], ratios[UNTRACED])
        print_change(f"In all, with a window every {PERIOD_MS // 1000} s", ratios[CYCLED],
                     ratios[UNTRACED], costs)


if __name__ == "__main__":
    main()
