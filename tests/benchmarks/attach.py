#!/usr/bin/env python3
"""What a loaded bridge costs with no session, after a session, and on a duty cycle. Needs a GPU.

No two processes run at quite the same speed. So a session's after-effect is how a process's speed
changes across it, against the change in processes that had none.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from overhead import turns
from overhead.contests import Launches, Training
from support import bridge, harness, lttng

UNTRACED, LOADED, STOPPED, CYCLED = "untraced", "no session", "after a session", "duty cycle"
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


def main():
    options = parse_options()
    contest = {"training": Training, "launches": Launches}[options.program]
    count = contest.count // 2
    contenders = [turns.Contender(name, None, contest.program, count)
                  for name in (UNTRACED, LOADED, STOPPED, CYCLED)]
    settings = {UNTRACED: {}, LOADED: bridge.ENVIRONMENT, STOPPED: bridge.ENVIRONMENT, CYCLED: {
        **bridge.ENVIRONMENT, "CUTIDE_DUTY_CYCLE": f"{WINDOW_MS}ms/{PERIOD_MS}ms"}}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        folder, daemons = Path(folder), {}
        for number, contender in enumerate(contenders):
            daemon = daemons[contender.name] = cleanup.enter_context(lttng.Daemon())
            for copy in range(1 if contender.name == CYCLED else options.processes):
                place = folder / f"{number}-{copy}"
                place.mkdir()
                contender.runners.append(turns.Runner(
                    place, daemon.command(*contest.program, env=settings[contender.name])))
                cleanup.callback(contender.runners[-1].stop)
        for contender in contenders:
            contender.attempt(turns.Runner.wait_until_ready)
        *steady, cycled = contenders

        before = race(steady, options.rounds)
        print(f"A pass of `{options.program}`, untraced, in µs: "
              + ", ".join(f"{time_ns / 1e3:.2f}" for time_ns in before[UNTRACED]))
        print_change("With no session", before[LOADED] + before[STOPPED], before[UNTRACED])

        with daemons[STOPPED].session(folder / "stopped"):
            time.sleep(ATTACH_S)
            for runner in steady[-1].runners:
                runner.turn(count)
            time.sleep(0.3)
        check_traced(folder / "stopped")
        after = race(steady, options.rounds)
        changes = {name: [late / early for early, late in zip(before[name], after[name])]
                   for name in after}
        controls = changes[UNTRACED] + changes[LOADED]
        print_change("After a session", changes[STOPPED], controls)
        print_change("  the noise, in processes that had none", controls, controls)

        with daemons[CYCLED].session(folder / "cycled"):
            time.sleep(PERIOD_MS / 1000)
            costs = window_costs_ms(*cycled.runners, max(count // 3, 1), options.periods)
        check_traced(folder / "cycled")
        print(f"A window of {WINDOW_MS} ms: {statistics.mean(costs):.1f} ms more (each: "
              f"{', '.join(f'{cost:.0f}' for cost in costs)}), which is "
              f"{statistics.mean(costs) / USUAL_PERIOD_MS:.2%} of a period of "
              f"{USUAL_PERIOD_MS // 1000} s, on top of what remains after a session")


if __name__ == "__main__":
    main()
