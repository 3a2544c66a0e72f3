#!/usr/bin/env python3
"""What a loaded bridge costs with no session, after a session, and on a duty cycle. Needs a GPU.

No two processes run at quite the same speed. So a session's after-effect is how a process's speed
changes across it, against the change in untraced processes.
"""

import argparse
import contextlib
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from overhead import turns
from overhead.contests import Launches, Training
from support import bridge, harness, lttng

UNTRACED, STOPPED, CYCLED = "Untraced", "After a session", "Between windows"
LEVELS = {"full": "cutide*", "gpu": f"{bridge.GPU_LEVEL},cutide:name,cutide:device"}
WINDOW_MS, PERIOD_MS, USUAL_PERIOD_MS = 100, 1000, 10000
ATTACH_S = 1.0


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=("training", "launches"))
    parser.add_argument("--processes", type=int, default=3, help="for each contender (default: 3)")
    parser.add_argument("--rounds", type=int, default=15, help="turns of a process (default: 15)")
    parser.add_argument("--periods", type=int, default=10, help="of the duty cycle (default: 10)")
    return parser.parse_args()


def race(contenders, rounds):
    """The median time of each process, by contender."""
    for contender in contenders:
        for runner in contender.runners:
            runner.times_ns.clear()
    turns.race(contenders, rounds)
    for contender in contenders:
        if contender.failure:
            sys.exit(f"{contender.name}: {contender.failure}")
    return {contender.name: [statistics.median(runner.times_ns) for runner in contender.runners]
            for contender in contenders}


def print_change(what, ratios, baseline):
    changes = [ratio / statistics.mean(baseline) - 1 for ratio in ratios]
    print(f"{what}: {statistics.mean(changes):+.1%} (each process: "
          f"{', '.join(f'{change:+.1%}' for change in changes)})", flush=True)


def check_traced(trace):
    if not any(device["kernels"] for device in harness.report(trace)["devices"]):
        sys.exit(f"the session traced no kernel: {harness.report(trace)['quality']}")


def window_costs_ms(runner, count, periods):
    """For each period, how much longer it took than the speed of its last third would give."""
    passes = {}
    while len(passes) < periods + 2:
        period, phase_ms = divmod(time.time_ns() // 10**6, PERIOD_MS)
        passes.setdefault(period, []).append((phase_ms, runner.turn(count) * count / 1e6))
    costs = []
    for period in sorted(passes)[1:-1]:
        calm = [ms for phase_ms, ms in passes[period] if 0.6 < phase_ms / PERIOD_MS < 0.95]
        costs.append(sum(ms - statistics.mean(calm) for _, ms in passes[period]))
    return costs


def start(contenders, processes, folder, cleanup):
    """Returns each contender's daemon, by name."""
    cycle = {**bridge.ENVIRONMENT, "CUTIDE_DUTY_CYCLE": f"{WINDOW_MS}ms/{PERIOD_MS}ms"}
    settings = {UNTRACED: {}, STOPPED: bridge.ENVIRONMENT, CYCLED: cycle}
    daemons = {}
    for number, contender in enumerate(contenders):
        daemon = daemons[contender.name] = cleanup.enter_context(lttng.Daemon())
        for copy in range(processes):
            place = folder / f"{number}-{copy}"
            place.mkdir()
            contender.runners.append(turns.Runner(
                place, daemon.command(*contender.program, env=settings[contender.name[0]])))
            cleanup.callback(contender.runners[-1].stop)
    for contender in contenders:
        contender.attempt(turns.Runner.wait_until_ready)
    return daemons


def main():
    options = parse_options()
    contest = {"training": Training, "launches": Launches}[options.program]
    count = contest.count // 2
    names = [(UNTRACED, None), *itertools.product((STOPPED, CYCLED), LEVELS)]
    contenders = {name: turns.Contender(name, None, contest.program, count) for name in names}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        folder = Path(folder)
        daemons = start(contenders.values(), options.processes, folder, cleanup)

        def session(kind, level):
            return daemons[kind, level].session(folder / f"{kind}, {level}", LEVELS[level])

        before = race(contenders.values(), options.rounds)
        untraced, *loaded = before.values()
        print(f"A pass of `{options.program}`, untraced, in µs: "
              + ", ".join(f"{time_ns / 1e3:.2f}" for time_ns in untraced))
        print_change("With no session", list(itertools.chain(*loaded)), untraced)

        with contextlib.ExitStack() as cycles:
            for level in LEVELS:
                cycles.enter_context(session(CYCLED, level))
                with session(STOPPED, level):
                    time.sleep(ATTACH_S)
                    contenders[STOPPED, level].attempt(turns.Runner.turn, count)
                    time.sleep(0.3)
            # A median over turns is that of the time between the windows.
            after = race(contenders.values(), options.rounds)
            costs = {level: window_costs_ms(contenders[CYCLED, level].runners[0],
                                            max(count // 3, 1), options.periods)
                     for level in LEVELS}
        changes = {name: [late / early for early, late in zip(before[name], after[name])]
                   for name in names}
        controls = changes.pop((UNTRACED, None))
        print_change("The noise, in untraced processes", controls, controls)
        for (kind, level), ratios in changes.items():
            check_traced(folder / f"{kind}, {level}")
            print_change(f"{kind}, level {level}", ratios, controls)
        for level, each in costs.items():
            print(f"A window of {WINDOW_MS} ms, level {level}: {statistics.mean(each):.1f} ms more "
                  f"(each: {', '.join(f'{cost:.0f}' for cost in each)}), which is "
                  f"{statistics.mean(each) / USUAL_PERIOD_MS:.2%} of a period of "
                  f"{USUAL_PERIOD_MS // 1000} s")


if __name__ == "__main__":
    main()
