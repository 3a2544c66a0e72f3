"""Writes small CTF traces of made-up events, so that tests can state their input exactly.

    write_trace(folder, [kernel(100, 200), copy(150, 300, bytes=4096), call("cudaMemcpy", 90, 310)])

Events are stored in the order given, with only the fields given. Integers are 64-bit, and str or
bytes values are strings. An event's timestamp is its place in the list, or its `at`.
"""

import struct
from pathlib import Path

DIRECTIONS = ["unknown", "h2d", "d2h", "d2d", "h2h", "p2p"]
MEMORIES = ["unknown", "pageable", "pinned", "device", "array", "managed", "device_static",
            "managed_static", "host", "registered", "write_combined", "mapped", "pool", "constant",
            "texture", "shared", "local", "register"]
RANGE_KINDS = ["range", "cpu_work", "wait", "step", "operator"]

HEADER = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := i64;
trace { major = 1; minor = 8; byte_order = le;
  packet.header := struct { integer { size = 32; align = 8; signed = false; } magic;
                            u64 stream_id; u64 stream_instance_id; }; };
env { hostname = "test"; domain = "ust"; };
clock { name = monotonic; freq = 1000000000; offset_s = %d; offset = %d; absolute = true; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
stream { id = 0;
  event.header := struct { u64 id; time timestamp; };
  packet.context := struct { time timestamp_begin; time timestamp_end; u64 content_size;
                             u64 packet_size; u64 packet_seq_num; u64 events_discarded; }; };
"""


def event(event_name, /, process=1, **fields):
    return event_name, {"process": process, **fields}


class Named(str):
    """A name that the trace carries as an id, with a definition of its own."""


def name_id(text):
    value = 0xCBF29CE484222325
    for byte in encode(text):
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def encode(text):
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


def kernel(start, end, name="k", device=0, stream=1, **fields):
    return event("cutide:kernel", start_ns=start, end_ns=end, device=device, stream=stream,
                 name_id=Named(name), **fields)


def copy(start, end, direction="h2d", src="pinned", dst="device", device=0, stream=1, **fields):
    return event("cutide:copy", start_ns=start, end_ns=end, device=device, stream=stream,
                 direction=DIRECTIONS.index(direction), src=MEMORIES.index(src),
                 dst=MEMORIES.index(dst), **{"bytes": 1000, **fields})


def memset(start, end, device=0, stream=1, **fields):
    return event("cutide:memset", start_ns=start, end_ns=end, device=device, stream=stream,
                 **{"bytes": 1000, **fields})


def call(name, start, end, correlation=0, thread=1, **fields):
    return event("cutide:call", thread=thread, correlation=correlation, start_ns=start, end_ns=end,
                 name_id=Named(name), **fields)


def whole_range(name, start, end, kind="range", thread=1, **fields):
    return event("cutide:range", thread=thread, start_ns=start, end_ns=end, name_id=Named(name),
                 kind=RANGE_KINDS.index(kind), **fields)


def instant(event_name, time, /, thread=1, **fields):
    """An annotation. It carries its time as a field, so it may stand anywhere in the list."""
    return event(f"cutide_app:{event_name}", start_ns=time, thread=thread, **fields)


def range_begin(name, time, range_id, kind="range", **fields):
    return instant("range_begin", time, id=range_id, name=name, kind=RANGE_KINDS.index(kind),
                   **fields)


def range_end(time, range_id, **fields):
    return instant("range_end", time, id=range_id, **fields)


def discarded(count):
    """LTTng had no room for `count` events here."""
    return "discarded", {"count": count}


def lost_packets(count):
    return "lost_packets", {"count": count}


def with_names(events):
    """Replaces each Named by its id, and defines the names last."""
    names = set()
    for event_name, fields in events:
        names.update(value for value in fields.values() if isinstance(value, Named))
        yield event_name, {key: name_id(value) if isinstance(value, Named) else value
                           for key, value in fields.items()}
    for name in sorted(names):
        yield event("cutide:name", process=events[0][1].get("process", 1), name_id=name_id(name),
                    name=str(name))


def field_type(value):
    return "string" if isinstance(value, (str, bytes)) else "i64" if value < 0 else "u64"


def field_bytes(value):
    if isinstance(value, (str, bytes)):
        return encode(value) + b"\0"
    return struct.pack("<Q", value % 2**64)


def write_trace(folder, events, clock_offset_ns=0):
    """Writes the trace into a new folder and returns its path."""
    classes, stream, body = {}, bytearray(), bytearray()
    begin = now = sequence = discards = 0

    def end_packet():
        nonlocal begin, sequence
        bits = (68 + len(body)) * 8
        stream.extend(struct.pack("<I8Q", 0xC1FC1FC1, 0, 0, begin, now, bits, bits, sequence,
                                  discards) + body)
        body.clear()
        begin, sequence = now, sequence + 1

    for event_name, fields in with_names(list(events)):
        now = fields.pop("at", now + 1)
        if event_name in ("discarded", "lost_packets"):
            end_packet()
            discards += fields["count"] * (event_name == "discarded")
            sequence += fields["count"] * (event_name == "lost_packets")
            continue
        layout = " ".join(f"{field_type(value)} _{key};" for key, value in fields.items())
        body += struct.pack("<2Q", classes.setdefault((event_name, layout), len(classes)), now)
        body += b"".join(map(field_bytes, fields.values()))
    end_packet()

    folder = Path(folder)
    folder.mkdir(parents=True)
    (folder / "stream").write_bytes(stream)
    (folder / "metadata").write_text(HEADER % divmod(clock_offset_ns, 10**9) + "".join(
        f'event {{ name = "{event_name}"; id = {number}; stream_id = 0; '
        f"fields := struct {{ {layout} }}; }};\n"
        for (event_name, layout), number in classes.items()))
    return folder
