"""Reads back what `cutide timeline` wrote, as a viewer would, and makes traces to give it."""

import random
import struct
from collections import defaultdict
from types import SimpleNamespace

from support import ctf, harness

PROVIDER = "cutide_timeline:"


def retime(trace, *options):
    output = trace.with_name(trace.name + "-retimed")
    harness.cutide("timeline", trace, "-o", output, *options)
    return output


def drawn(events, name):
    return [event for event in events if event["event"] == PROVIDER + name]


def slices(events, cut=False):
    """Pairs begins and ends as a viewer does, with a stack for each row, and checks each pair."""
    stacks, found = defaultdict(list), []
    for event in events:
        stack = stacks[event.get("group"), event.get("row")]
        if event["event"] == PROVIDER + "begin":
            found.append(SimpleNamespace(**event, start=event["timestamp"], depth=len(stack)))
            stack.append(found[-1])
        elif event["event"] == PROVIDER + "end":
            begin = stack.pop()
            begin.end = event["timestamp"]
            assert begin.id == event["id"], f"{event} closes {begin}"
            assert cut or begin.end - begin.start == max(1, begin.duration_ns), begin
            assert event["resumes"] == (stack[-1].kind if stack else "none"), event
    assert not any(stacks.values()), "a slice never ends"
    return found


def activity_ns(events):
    """The time that each device spent in each state, as {(device, state): ns}."""
    totals, last = defaultdict(int), {}
    for event in drawn(events, "activity"):
        if before := last.get(event["group"]):
            totals[event["group"], before["state"]] += event["timestamp"] - before["timestamp"]
        last[event["group"]] = event
    return dict(totals)


def random_events(seed, count=150):
    """Events of every sort, crowded into little time and in no order, some of them untimed."""
    chance = random.Random(seed)
    events = []
    for number in range(1, count + 1):
        start = chance.randrange(1000, 4000)
        end = start + chance.choice([0, 1, 20, 100, 700])
        owner = {"process": chance.choice([1, 2])}
        thread = {"thread": chance.choice([1, 2]), **owner}
        work = {"stream": chance.choice([1, 2, 3]), "device": chance.choice([0, 1]),
                "correlation": number, **owner}
        name = chance.choice(["gemm", "relu", "ncclKernel_AllReduce"])
        times = chance.choice([(start, end)] * 18 + [(0, 0), (start, 0)])
        events += chance.choice([
            [ctf.kernel(*times, name, **work),
             ctf.call("cudaLaunchKernel", start - chance.randrange(50), start, number, **thread)],
            [ctf.copy(*times, chance.choice(["h2d", "d2h"]), bytes=chance.randrange(9999), **work),
             ctf.call("cudaMemcpy", start - 5, end + 5, number, **thread)],
            [ctf.memset(*times, **work)],
            [ctf.whole_range(name, start, end, chance.choice(ctf.RANGE_KINDS), **thread)],
            [ctf.range_begin(chance.choice([name, ""]), start, number, **thread),
             ctf.range_end(end + 1, number, **thread)],
            [ctf.instant("mark", start, name=name, kind=0, **thread)],
            [ctf.event("cutide:migration", start_ns=start, end_ns=end, bytes=4096, direction=1,
                       cause=chance.choice([1, 2]), **owner)],
        ])
    for process in (1, 2):
        events += [ctf.event("cutide:process", process, pid=process, program="app", host="h"),
                   ctf.event("cutide:device", process, device=0, name="", uuid="GPU-shared")]
    events += [ctf.event("cutide:time_base", 2, base_ns=chance.choice([0, -300, 500])),
               ctf.event("cutide:lost", count=chance.randrange(3), reason="full"),
               ctf.event("other:event", value=7), ctf.discarded(5), ctf.lost_packets(2)]
    chance.shuffle(events)
    return [ctf.event("other:event", value=0)] + events


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def _message(data):
    """The fields of a Protocol Buffers message, as {number: [values]}."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = _varint(data, at)
        value, at = (8, at) if tag & 7 == 1 else _varint(data, at)
        if tag & 7:
            assert tag & 7 in (1, 2) and at + value <= len(data)
            value, at = data[at:at + value], at + value
        fields[tag >> 3].append(value)
    return fields


def read_perfetto(path):
    """The slices, instants, arrows and counters of a Perfetto trace."""
    trace = SimpleNamespace(slices=[], instants=[], arrows=[], counters=defaultdict(list))
    tracks, words, stacks, sources = {}, {}, defaultdict(list), {}
    for packet in map(_message, _message(path.read_bytes())[1]):
        for interned in map(_message, packet[12]):
            for kind, entries in interned.items():
                words.update(((kind, entry[1][0]), entry[2][0].decode())
                             for entry in map(_message, entries))
        for track in map(_message, packet[60]):
            parent = tracks[track[5][0]] if track[5] else ()
            tracks[track[1][0]] = (*parent, track[2][0].decode())
        for item in map(_message, packet[11]):
            time, kind, track = packet[8][0], item[9][0], tracks[item[11][0]]
            if kind == 4:
                trace.counters[track[-1]].append((time, *struct.unpack("<d", item[44][0])))
            elif kind == 2:
                stacks[track].pop().end = time
            else:
                begun = SimpleNamespace(
                    group=track[0], row=track[1], name=words[2, item[10][0]], start=time,
                    kind=words[1, item[3][0]] if item[3] else None,
                    arguments={words[3, note[1][0]]: words[29, note[17][0]] if note[17] else
                               (note[3] or struct.unpack("<d", *note[5]))[0]
                               for note in map(_message, item[4])})
                (trace.slices if kind == 1 else trace.instants).append(begun)
                stacks[track] += [begun] * (kind == 1)
                sources.update((flow, begun) for flow in item[47])
                trace.arrows += [(sources.pop(flow), begun) for flow in item[48]]
    assert not sources and not any(stacks.values()), "an arrow or a slice never ends"
    return trace
