/* The arguments of the `cutide` provider's larger events. Members are named after the fields. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Raw values of the trace's clock; both 0 for a record without times. */
struct times {
	uint64_t start_ns, end_ns;
};

/* What kernels, copies and memsets share. */
struct work_payload {
	struct times times;
	uint32_t correlation, device, stream, graph;
	uint64_t graph_node;
	uint32_t batch;
};

struct kernel_payload {
	uint64_t name_id;
	uint32_t grid[3], block[3];
	uint32_t registers, shared_bytes, local_bytes;
};

struct copy_payload {
	uint64_t bytes, count;
	uint32_t peer_device;
	uint8_t direction, src, dst;
	bool async;
};

/* Of waits and of event records, which have no times and no kind. */
struct sync_payload {
	struct times times;
	uint32_t correlation, device, stream, cuda_event;
	uint64_t recording;
	uint8_t kind;
};

struct allocation_payload {
	uint64_t time_ns, address, bytes;
	uint32_t correlation, device;
	uint8_t kind, memory;
};

struct device_payload {
	char name[128], uuid[48], link[32];
	uint64_t link_bytes_per_s, memory_bytes_per_s, memory_bytes;
	uint32_t device, multiprocessors, copy_engines, integrated, compute_major, compute_minor;
};

/* Whether any session took an event; see cutide:process. */
struct hearing {
	bool heard, before;
};
