/*
 * One event of a trace, as every source speaks it: the input of the analysis. event_schema.c says
 * which fields each type has; docs/events.md says what they mean. A field that a type or a trace
 * lacks is 0 or NULL. Strings are borrowed, may hold any bytes, and are NULL when unknown.
 */
#pragma once

#include <stdint.h>

#include "tracepoints/events/enums.h"

enum event_type {
	/* Definitions. They may repeat, and may follow their use. */
	EVENT_PROCESS,
	EVENT_THREAD,
	EVENT_SYSTEM_THREAD, /* gives way to a name that the program chose */
	EVENT_DEVICE,
	EVENT_CALIBRATION,
	EVENT_STREAM,
	EVENT_NAME,
	EVENT_TIME_BASE,
	/* The state of the recording. */
	EVENT_PROCESS_START,
	EVENT_PROCESS_END,
	EVENT_LOST,
	EVENT_NOTICE,
	EVENT_WATERMARK,
	EVENT_UNFINISHED,
	/* What CUDA did. */
	EVENT_KERNEL,
	EVENT_COPY,
	EVENT_MEMSET,
	EVENT_CALL,
	EVENT_SYNC,
	EVENT_EVENT_RECORD,
	EVENT_MIGRATION,
	EVENT_FAULT,
	EVENT_ALLOCATION,
	EVENT_OVERHEAD,
	/* What the program said. EVENT_RANGE is a whole range, as importers know it. */
	EVENT_RANGE,
	EVENT_RANGE_BEGIN,
	EVENT_RANGE_END,
	EVENT_RANGE_LOST,
	EVENT_MARK,
	EVENT_LABEL,
	EVENT_TRAFFIC,
	EVENT_SPIN,
	EVENT_TYPE_COUNT
};

struct event {
	enum event_type type;
	/* The offset of the trace's clock, which turns its raw times into times since the epoch. */
	int64_t clock_offset_ns;
	uint64_t process, thread, correlation, device, stream;
	/* Raw times. An instant has only the start. Both 0 means that it has no times. */
	uint64_t start_ns, end_ns;
	uint64_t name_id;
	const char *name;
	uint64_t kind; /* of the enumeration that goes with the type */
	uint64_t id;
	uint64_t bytes; /* 0 when unknown */
	uint64_t count;
	uint64_t graph, graph_node;
	uint64_t batch; /* ties GPU work to the watermark that counts it */
	union {
		struct {
			uint64_t grid_x, grid_y, grid_z, block_x, block_y, block_z;
			uint64_t registers, shared_bytes, local_bytes;
		} kernel;
		struct {
			uint64_t direction, src, dst, peer_device, async;
		} copy; /* migrations too */
		struct {
			uint64_t result;
		} call;
		struct {
			uint64_t cuda_event, recording;
		} sync; /* event records too */
		struct {
			uint64_t memory, address;
		} allocation;
		struct {
			uint64_t duration_ns;
		} spin;
		struct {
			uint64_t pid;
			const char *program, *host, *source;
			const char *rank; /* as the launcher wrote it */
		} process_info;		  /* threads too */
		struct {
			const char *uuid, *link;
			uint64_t link_bytes_per_s, memory_bytes_per_s, memory_bytes;
			uint64_t multiprocessors, copy_engines, integrated;
			uint64_t compute_major, compute_minor;
		} device_info;
		struct {
			uint64_t value;
		} calibration;
		struct {
			int64_t priority;
		} stream_info;
		struct {
			int64_t base_ns; /* to add to every time of the process */
		} time_base;
		struct {
			uint64_t since_ns;
		} watermark; /* unfinished kernels too */
		struct {
			uint64_t code;
		} ending;
	};
};
