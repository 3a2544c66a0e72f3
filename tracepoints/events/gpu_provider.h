/*
 * The LTTng-UST provider `cutide`: what CUDA did. An event's own timestamp says only when it was
 * delivered. Events and fields are only ever added; docs/events.md gives their meaning.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cutide

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/events/gpu_provider.h"

#if !defined(CUTIDE_GPU_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CUTIDE_GPU_PROVIDER_H

#include <lttng/tracepoint.h>

#include "tracepoints/events/fields.h"
#include "tracepoints/events/gpu_payloads.h"

/* clang-format off */
#define FIELDS_TIMES(times) \
	lttng_ust_field_integer(uint64_t, start_ns, (times).start_ns) \
	lttng_ust_field_integer(uint64_t, end_ns, (times).end_ns)

#define FIELDS_WORK(work) FIELDS_COMMON \
	lttng_ust_field_integer(uint32_t, correlation, (work)->correlation) \
	FIELDS_TIMES((work)->times) \
	lttng_ust_field_integer(uint16_t, device, (work)->device) \
	lttng_ust_field_integer(uint32_t, stream, (work)->stream) \
	lttng_ust_field_integer(uint32_t, graph, (work)->graph) \
	lttng_ust_field_integer(uint64_t, graph_node, (work)->graph_node) \
	lttng_ust_field_integer(uint32_t, batch, (work)->batch)

#define GPU_ENUM(name, list) \
	LTTNG_UST_TRACEPOINT_ENUM(cutide, name, LTTNG_UST_TP_ENUM_VALUES(list(ENUM_VALUE)))

GPU_ENUM(direction, DIRECTIONS)
GPU_ENUM(memory, MEMORY_KINDS)
GPU_ENUM(stream_kind, STREAM_KINDS)
GPU_ENUM(sync_kind, SYNC_KINDS)
GPU_ENUM(migration_cause, MIGRATION_CAUSES)
GPU_ENUM(fault_side, FAULT_SIDES)
GPU_ENUM(allocation_kind, ALLOCATION_KINDS)
GPU_ENUM(overhead_kind, OVERHEAD_KINDS)
GPU_ENUM(ending, ENDINGS)
GPU_ENUM(notice_kind, NOTICE_KINDS)
GPU_ENUM(calibration, CALIBRATIONS)

/*
 * LTTng does not say whether a session's filter let an event through, so this one finds out. A filter
 * reads all fields, and the last then undoes what the others did to `hearing`. Writing, or trying to,
 * reads only the fields that are written.
 */
LTTNG_UST_TRACEPOINT_EVENT(cutide, process,
	LTTNG_UST_TP_ARGS(uint32_t, pid, const char *, program, const char *, host,
		const char *, rank, const char *, source, struct hearing *, hearing),
	LTTNG_UST_TP_FIELDS(
		FIELDS_FROM((hearing->before = hearing->heard, identity_run()), identity_process())
		lttng_ust_field_integer(uint32_t, pid, pid)
		lttng_ust_field_string(program, text_for_event(program))
		lttng_ust_field_string(host, text_for_event(host))
		lttng_ust_field_string(rank, text_for_event(rank))
		lttng_ust_field_string(source, (hearing->heard = true, text_for_event(source)))
		lttng_ust_field_integer_nowrite(uint8_t, heard, (hearing->heard = hearing->before))))

LTTNG_UST_TRACEPOINT_EVENT(cutide, thread,
	LTTNG_UST_TP_ARGS(uint32_t, thread, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, thread, thread)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, device,
	LTTNG_UST_TP_ARGS(const struct device_payload *, device),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint16_t, device, device->device)
		lttng_ust_field_string(name, text_for_event(device->name))
		lttng_ust_field_string(uuid, text_for_event(device->uuid))
		lttng_ust_field_string(link, text_for_event(device->link))
		lttng_ust_field_integer(uint64_t, link_bytes_per_s, device->link_bytes_per_s)
		lttng_ust_field_integer(uint64_t, memory_bytes_per_s, device->memory_bytes_per_s)
		lttng_ust_field_integer(uint64_t, memory_bytes, device->memory_bytes)
		lttng_ust_field_integer(uint16_t, multiprocessors, device->multiprocessors)
		lttng_ust_field_integer(uint8_t, copy_engines, device->copy_engines)
		lttng_ust_field_integer(uint8_t, integrated, device->integrated)
		lttng_ust_field_integer(uint8_t, compute_major, device->compute_major)
		lttng_ust_field_integer(uint8_t, compute_minor, device->compute_minor)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, calibration,
	LTTNG_UST_TP_ARGS(uint32_t, device, uint8_t, kind, uint64_t, value),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint16_t, device, device)
		lttng_ust_field_enum(cutide, calibration, uint8_t, kind, kind)
		lttng_ust_field_integer(uint64_t, value, value)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, stream,
	LTTNG_UST_TP_ARGS(uint32_t, device, uint32_t, stream, uint8_t, kind, int32_t, priority),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint16_t, device, device)
		lttng_ust_field_integer(uint32_t, stream, stream)
		lttng_ust_field_enum(cutide, stream_kind, uint8_t, kind, kind)
		lttng_ust_field_integer(int32_t, priority, priority)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, name,
	LTTNG_UST_TP_ARGS(uint64_t, name_id, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer_hex(uint64_t, name_id, name_id)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, process_start,
	LTTNG_UST_TP_ARGS(uint64_t, time_ns),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint64_t, time_ns, time_ns)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, process_end,
	LTTNG_UST_TP_ARGS(uint64_t, time_ns, uint8_t, kind, uint8_t, code),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint64_t, time_ns, time_ns)
		lttng_ust_field_enum(cutide, ending, uint8_t, kind, kind)
		lttng_ust_field_integer(uint8_t, code, code)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, watermark,
	LTTNG_UST_TP_ARGS(uint64_t, time_ns, uint64_t, since_ns, uint32_t, batch, uint32_t, count),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint64_t, time_ns, time_ns)
		lttng_ust_field_integer(uint64_t, since_ns, since_ns)
		lttng_ust_field_integer(uint32_t, batch, batch)
		lttng_ust_field_integer(uint32_t, count, count)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, unfinished,
	LTTNG_UST_TP_ARGS(const struct work_payload *, work, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, correlation, work->correlation)
		lttng_ust_field_integer(uint64_t, time_ns, work->times.end_ns)
		lttng_ust_field_integer(uint64_t, since_ns, work->times.start_ns)
		lttng_ust_field_integer(uint16_t, device, work->device)
		lttng_ust_field_integer(uint32_t, stream, work->stream)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, lost,
	LTTNG_UST_TP_ARGS(uint64_t, count, const char *, reason),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint64_t, count, count)
		lttng_ust_field_string(reason, text_for_event(reason))))

LTTNG_UST_TRACEPOINT_EVENT(cutide, notice,
	LTTNG_UST_TP_ARGS(uint8_t, kind, const char *, text),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_enum(cutide, notice_kind, uint8_t, kind, kind)
		lttng_ust_field_string(text, text_for_event(text))))

LTTNG_UST_TRACEPOINT_EVENT(cutide, kernel,
	LTTNG_UST_TP_ARGS(const struct work_payload *, work, const struct kernel_payload *, kernel),
	LTTNG_UST_TP_FIELDS(FIELDS_WORK(work)
		lttng_ust_field_integer_hex(uint64_t, name_id, kernel->name_id)
		lttng_ust_field_integer(uint32_t, grid_x, kernel->grid[0])
		lttng_ust_field_integer(uint32_t, grid_y, kernel->grid[1])
		lttng_ust_field_integer(uint32_t, grid_z, kernel->grid[2])
		lttng_ust_field_integer(uint16_t, block_x, kernel->block[0])
		lttng_ust_field_integer(uint16_t, block_y, kernel->block[1])
		lttng_ust_field_integer(uint16_t, block_z, kernel->block[2])
		lttng_ust_field_integer(uint16_t, registers, kernel->registers)
		lttng_ust_field_integer(uint32_t, shared_bytes, kernel->shared_bytes)
		lttng_ust_field_integer(uint32_t, local_bytes, kernel->local_bytes)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, copy,
	LTTNG_UST_TP_ARGS(const struct work_payload *, work, const struct copy_payload *, copy),
	LTTNG_UST_TP_FIELDS(FIELDS_WORK(work)
		lttng_ust_field_integer(uint64_t, bytes, copy->bytes)
		lttng_ust_field_enum(cutide, direction, uint8_t, direction, copy->direction)
		lttng_ust_field_enum(cutide, memory, uint8_t, src, copy->src)
		lttng_ust_field_enum(cutide, memory, uint8_t, dst, copy->dst)
		lttng_ust_field_integer(uint16_t, peer_device, copy->peer_device)
		lttng_ust_field_integer(uint8_t, async, copy->async)
		lttng_ust_field_integer(uint32_t, count, copy->count)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, memset,
	LTTNG_UST_TP_ARGS(const struct work_payload *, work, uint64_t, bytes, uint8_t, dst),
	LTTNG_UST_TP_FIELDS(FIELDS_WORK(work)
		lttng_ust_field_integer(uint64_t, bytes, bytes)
		lttng_ust_field_enum(cutide, memory, uint8_t, dst, dst)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, call,
	LTTNG_UST_TP_ARGS(uint32_t, thread, uint32_t, correlation, struct times, times,
		uint64_t, name_id, uint32_t, result),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, thread, thread)
		lttng_ust_field_integer(uint32_t, correlation, correlation)
		FIELDS_TIMES(times)
		lttng_ust_field_integer_hex(uint64_t, name_id, name_id)
		lttng_ust_field_integer(uint32_t, result, result)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, sync,
	LTTNG_UST_TP_ARGS(const struct sync_payload *, sync),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, correlation, sync->correlation)
		FIELDS_TIMES(sync->times)
		lttng_ust_field_integer(uint16_t, device, sync->device)
		lttng_ust_field_integer(uint32_t, stream, sync->stream)
		lttng_ust_field_enum(cutide, sync_kind, uint8_t, kind, sync->kind)
		lttng_ust_field_integer(uint32_t, cuda_event, sync->cuda_event)
		lttng_ust_field_integer(uint64_t, recording, sync->recording)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, event_record,
	LTTNG_UST_TP_ARGS(const struct sync_payload *, sync),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, correlation, sync->correlation)
		lttng_ust_field_integer(uint16_t, device, sync->device)
		lttng_ust_field_integer(uint32_t, stream, sync->stream)
		lttng_ust_field_integer(uint32_t, cuda_event, sync->cuda_event)
		lttng_ust_field_integer(uint64_t, recording, sync->recording)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, migration,
	LTTNG_UST_TP_ARGS(const struct work_payload *, work, uint64_t, bytes, uint8_t, direction,
		uint8_t, cause),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		FIELDS_TIMES(work->times)
		lttng_ust_field_integer(uint16_t, device, work->device)
		lttng_ust_field_integer(uint32_t, stream, work->stream)
		lttng_ust_field_integer(uint64_t, bytes, bytes)
		lttng_ust_field_enum(cutide, direction, uint8_t, direction, direction)
		lttng_ust_field_enum(cutide, migration_cause, uint8_t, cause, cause)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, fault,
	LTTNG_UST_TP_ARGS(struct times, times, uint32_t, device, uint8_t, side, uint64_t, count),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		FIELDS_TIMES(times)
		lttng_ust_field_integer(uint16_t, device, device)
		lttng_ust_field_enum(cutide, fault_side, uint8_t, side, side)
		lttng_ust_field_integer(uint32_t, count, count)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, allocation,
	LTTNG_UST_TP_ARGS(const struct allocation_payload *, allocation),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, correlation, allocation->correlation)
		lttng_ust_field_integer(uint64_t, time_ns, allocation->time_ns)
		lttng_ust_field_integer(uint16_t, device, allocation->device)
		lttng_ust_field_enum(cutide, allocation_kind, uint8_t, kind, allocation->kind)
		lttng_ust_field_enum(cutide, memory, uint8_t, memory, allocation->memory)
		lttng_ust_field_integer_hex(uint64_t, address, allocation->address)
		lttng_ust_field_integer(uint64_t, bytes, allocation->bytes)))

LTTNG_UST_TRACEPOINT_EVENT(cutide, overhead,
	LTTNG_UST_TP_ARGS(uint32_t, thread, struct times, times, uint8_t, kind),
	LTTNG_UST_TP_FIELDS(FIELDS_COMMON
		lttng_ust_field_integer(uint32_t, thread, thread)
		FIELDS_TIMES(times)
		lttng_ust_field_enum(cutide, overhead_kind, uint8_t, kind, kind)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
