#!/usr/bin/env python3
"""What a loaded bridge costs with no session, after a session, and on a duty cycle. Needs a GPU.

No two processes run at quite the same speed. So a session's after-effect is how a process's speed
changes across it, against the change in untraced processes. Intervals are of 95%.
"""

import argparse
import contextlib
import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from overhead import turns
from overhead.contests import Launches, Training
from support import bridge, harness, lttng

UNTRACED, STOPPED, CYCLED, UNGATED = "Untraced", "After a session", "Between windows", "Not gated"
LEVELS = {"full": "cutide*", "gpu": f"{bridge.GPU_LEVEL},cutide:name,cutide:device"}
WINDOW_MS, PERIOD_MS, USUAL_PERIOD_MS = 100, 2000, 10000
# The part of each period in which CUPTI is detached.
CALM_MS = range(300, 1500)
ATTACH_S, DETACH_S = 1.0, 3.0
RESAMPLES = 2000


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=("training", "launches"))
    parser.add_argument("--level", choices=LEVELS, default="full")
    parser.add_argument("--processes", type=int, default=4, help="for each contender (default: 4)")
    parser.add_argument("--seconds", type=int, default=120,
                        help="of turns before the sessions, and again after (default: 120)")
    parser.add_argument("--periods", type=int, default=6, help="of the duty cycle (default: 6)")
    return parser.parse_args()


def phase_ms():
    return time.time_ns() // 10**6 % PERIOD_MS


def race(contenders, duration_s):
    """By contender, each process's time in each round. No turn falls near a window."""
    order = [(contender, runner) for contender in contenders for runner in contender.runners]
    for contender, runner in order:
        runner.times_ns = []
        runner.turn(contender.count)
    end = time.monotonic() + duration_s
    while time.monotonic() < end:
        random.shuffle(order)
        for contender, runner in order:
            while phase_ms() not in CALM_MS:
                time.sleep(0.005)
            runner.timed_turn(contender.count)
    return {contender.name: [runner.times_ns for runner in contender.runners]
            for contender in contenders}


def speeds(times):
    """By contender, each process's median time, as a multiple of the median of its round."""
    rounds = [statistics.median(each) for each in zip(*itertools.chain(*times.values()))]
    return {name: [statistics.median(own / usual for own, usual in zip(process, rounds))
                   for process in processes] for name, processes in times.items()}


def resampled_mean(values):
    return statistics.mean(random.choices(values, k=len(values)))


def print_change(what, ratios, baseline, costs_ms=(0,)):
    """The interval is from resampling the processes, and the windows."""
    def change(mean):
        return mean(ratios) / mean(baseline) - 1 + mean(costs_ms) / USUAL_PERIOD_MS

    cuts = statistics.quantiles([change(resampled_mean) for _ in range(RESAMPLES)], n=40)
    each = ", ".join(f"{ratio / statistics.mean(baseline) - 1:+.1%}" for ratio in ratios)
    print(f"{what}: {change(statistics.mean):+.2%} ({cuts[0]:+.2%} to {cuts[-1]:+.2%}); "
          f"the processes: {each}", flush=True)


def check_traced(trace):
    if not any(device["kernels"] for device in harness.report(trace)["devices"]):
        sys.exit(f"the session traced no kernel: {harness.report(trace)['quality']}")


def window_costs_ms(runner, count, periods):
    """For each window, how much longer the period around it took than at its calm speed."""
    passes = {}
    while len(passes) < periods + 2:
        period = (time.time_ns() // 10**6 + PERIOD_MS // 2) // PERIOD_MS
        passes.setdefault(period, []).append((phase_ms(), runner.turn(count) * count / 1e6))
    costs = []
    for period in sorted(passes)[1:-1]:
        calm = statistics.mean(ms for phase, ms in passes[period] if phase in CALM_MS)
        costs.append(sum(ms - calm for _, ms in passes[period]))
    return costs


def start(contenders, processes, folder, cleanup):
    """Returns each contender's daemon, by name."""
    cycle = {**bridge.ENVIRONMENT, "CUTIDE_DUTY_CYCLE": f"{WINDOW_MS}ms/{PERIOD_MS}ms"}
    settings = {UNTRACED: {}, STOPPED: bridge.ENVIRONMENT, CYCLED: cycle,
                UNGATED: {**bridge.ENVIRONMENT, "LD_PRELOAD": ""}}
    daemons = {}
    for number, contender in enumerate(contenders):
        daemon = daemons[contender.name] = cleanup.enter_context(lttng.Daemon())
        for copy in range(processes):
            place = folder / f"{number}-{copy}"
            place.mkdir()
            contender.runners.append(turns.Runner(
                place, daemon.command(*contender.program, env=settings[contender.name])))
            cleanup.callback(contender.runners[-1].stop)
    # On the same two processors, the processes differ least.
    processors = sorted(os.sched_getaffinity(0))[-2:]
    for contender in contenders:
        for runner in contender.runners:
            runner.wait_until_ready()
            runner.pin(processors)
    return daemons


def measure_windows(cycled, periods):
    """Of one process. The others are stopped, or their windows would disturb it."""
    with contextlib.ExitStack() as others:
        for runner in cycled.runners[1:]:
            others.enter_context(runner.stopped())
        return window_costs_ms(cycled.runners[0], max(cycled.count // 2, 1), periods)


def main():
    options = parse_options()
    contest = {"training": Training, "launches": Launches}[options.program]
    contenders = {name: turns.Contender(name, None, contest.program, contest.count // 2)
                  for name in (UNTRACED, STOPPED, CYCLED, UNGATED)}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        folder = Path(folder)
        daemons = start(contenders.values(), options.processes, folder, cleanup)

        def work_in_session(name, duration_s):
            session = cleanup.enter_context(contextlib.ExitStack())
            session.enter_context(daemons[name].session(folder / name, LEVELS[options.level]))
            end = time.monotonic() + duration_s
            while time.monotonic() < end:
                contenders[name].attempt(turns.Runner.turn, contenders[name].count)
            return session

        times = race(contenders.values(), options.seconds)
        before = speeds(times)
        print(f"A pass of `{options.program}`, untraced, in µs: " + ", ".join(
            f"{statistics.median(process) / 1e3:.2f}" for process in times[UNTRACED]))
        print_change("With no session", before[STOPPED] + before[CYCLED], before[UNTRACED])
        print_change("With no session and no gate", before[UNGATED], before[UNTRACED])

        work_in_session(STOPPED, ATTACH_S).close()
        with work_in_session(CYCLED, DETACH_S):
            after = speeds(race(contenders.values(), options.seconds))
            costs = measure_windows(contenders[CYCLED], options.periods)
        changes = {name: [late / early for early, late in zip(before[name], after[name])]
                   for name in contenders}
        # No session has touched these.
        controls = changes[UNTRACED] + changes[UNGATED]
        print_change("The noise, in processes with no session", controls, controls)
        for name in STOPPED, CYCLED:
            check_traced(folder / name)
            print_change(name, changes[name], controls)
        print(f"A window of {WINDOW_MS} ms costs {statistics.mean(costs):.1f} ms "
              f"(each: {', '.join(f'{cost:.0f}' for cost in costs)})")
        print_change(f"In all, with a window every {USUAL_PERIOD_MS // 1000} s", changes[CYCLED],
                     controls, costs)


if __name__ == "__main__":
    main()
