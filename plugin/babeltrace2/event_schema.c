#include "plugin/babeltrace2/event_schema.h"

#include "analysis/base/labels.h"

/* clang-format off */
#define NUMBER(field) { #field, FIELD_UNSIGNED, offsetof(struct event, field), NULL }
#define NUMBER_IN(part, field) { #field, FIELD_UNSIGNED, offsetof(struct event, part.field), NULL }
#define SIGNED_IN(part, field) { #field, FIELD_SIGNED, offsetof(struct event, part.field), NULL }
#define TEXT_IN(part, field) { #field, FIELD_TEXT, offsetof(struct event, part.field), NULL }
#define TEXT(field) { field, FIELD_TEXT, offsetof(struct event, name), NULL }
#define ENUM(field, member, labels) { field, FIELD_ENUM, offsetof(struct event, member), labels }
#define TIME { "time_ns", FIELD_UNSIGNED, offsetof(struct event, start_ns), NULL }
#define TIMES NUMBER(start_ns), NUMBER(end_ns)
#define WORK NUMBER(correlation), TIMES, NUMBER(device), NUMBER(stream), NUMBER(graph), \
	NUMBER(graph_node), NUMBER(batch)
#define FIELDS(...) (const struct field_schema[]){ NUMBER(process), __VA_ARGS__, { NULL } }

const struct event_schema event_schemas[EVENT_TYPE_COUNT] = {
	[EVENT_PROCESS] = { "cutide:process", FIELDS(
		NUMBER_IN(process_info, pid), TEXT_IN(process_info, program),
		TEXT_IN(process_info, host), TEXT_IN(process_info, rank),
		TEXT_IN(process_info, source)) },
	[EVENT_THREAD] = { "cutide_app:thread", FIELDS(
		NUMBER(thread), TEXT("name"), NUMBER_IN(process_info, pid),
		TEXT_IN(process_info, program)) },
	[EVENT_SYSTEM_THREAD] = { "cutide:thread", FIELDS(NUMBER(thread), TEXT("name")) },
	[EVENT_DEVICE] = { "cutide:device", FIELDS(
		NUMBER(device), TEXT("name"), TEXT_IN(device_info, uuid), TEXT_IN(device_info, link),
		NUMBER_IN(device_info, link_bytes_per_s), NUMBER_IN(device_info, memory_bytes_per_s),
		NUMBER_IN(device_info, memory_bytes), NUMBER_IN(device_info, multiprocessors),
		NUMBER_IN(device_info, copy_engines), NUMBER_IN(device_info, integrated),
		NUMBER_IN(device_info, compute_major), NUMBER_IN(device_info, compute_minor)) },
	[EVENT_CALIBRATION] = { "cutide:calibration", FIELDS(
		NUMBER(device), ENUM("kind", kind, calibration_labels),
		NUMBER_IN(calibration, value)) },
	[EVENT_STREAM] = { "cutide:stream", FIELDS(
		NUMBER(device), NUMBER(stream), ENUM("kind", kind, stream_labels),
		SIGNED_IN(stream_info, priority)) },
	[EVENT_NAME] = { "cutide:name", FIELDS(NUMBER(name_id), TEXT("name")) },
	[EVENT_TIME_BASE] = { "cutide:time_base", FIELDS(SIGNED_IN(time_base, base_ns)) },

	[EVENT_PROCESS_START] = { "cutide:process_start", FIELDS(TIME) },
	[EVENT_PROCESS_END] = { "cutide:process_end", FIELDS(
		TIME, ENUM("kind", kind, ending_labels), NUMBER_IN(ending, code)) },
	[EVENT_LOST] = { "cutide:lost", FIELDS(NUMBER(count), TEXT("reason")) },
	[EVENT_NOTICE] = { "cutide:notice", FIELDS(
		ENUM("kind", kind, notice_labels), TEXT("text")) },
	[EVENT_WATERMARK] = { "cutide:watermark", FIELDS(
		TIME, NUMBER_IN(watermark, since_ns), NUMBER(batch), NUMBER(count)) },
	[EVENT_UNFINISHED] = { "cutide:unfinished", FIELDS(
		NUMBER(correlation), TIME, NUMBER_IN(watermark, since_ns), NUMBER(device),
		NUMBER(stream), TEXT("name")) },

	[EVENT_KERNEL] = { "cutide:kernel", FIELDS(
		WORK, NUMBER(name_id),
		NUMBER_IN(kernel, grid_x), NUMBER_IN(kernel, grid_y), NUMBER_IN(kernel, grid_z),
		NUMBER_IN(kernel, block_x), NUMBER_IN(kernel, block_y), NUMBER_IN(kernel, block_z),
		NUMBER_IN(kernel, registers), NUMBER_IN(kernel, shared_bytes),
		NUMBER_IN(kernel, local_bytes)) },
	[EVENT_COPY] = { "cutide:copy", FIELDS(
		WORK, NUMBER(bytes), ENUM("direction", copy.direction, direction_labels),
		ENUM("src", copy.src, memory_labels), ENUM("dst", copy.dst, memory_labels),
		NUMBER_IN(copy, peer_device), NUMBER_IN(copy, async), NUMBER(count)) },
	[EVENT_MEMSET] = { "cutide:memset", FIELDS(
		WORK, NUMBER(bytes), ENUM("dst", copy.dst, memory_labels)) },
	[EVENT_CALL] = { "cutide:call", FIELDS(
		NUMBER(thread), NUMBER(correlation), TIMES, NUMBER(name_id),
		NUMBER_IN(call, result)) },
	[EVENT_SYNC] = { "cutide:sync", FIELDS(
		NUMBER(correlation), TIMES, NUMBER(device), NUMBER(stream),
		ENUM("kind", kind, sync_labels), NUMBER_IN(sync, cuda_event),
		NUMBER_IN(sync, recording)) },
	[EVENT_EVENT_RECORD] = { "cutide:event_record", FIELDS(
		NUMBER(correlation), NUMBER(device), NUMBER(stream), NUMBER_IN(sync, cuda_event),
		NUMBER_IN(sync, recording)) },
	[EVENT_MIGRATION] = { "cutide:migration", FIELDS(
		TIMES, NUMBER(device), NUMBER(stream), NUMBER(bytes),
		ENUM("direction", copy.direction, direction_labels),
		ENUM("cause", kind, migration_labels)) },
	[EVENT_FAULT] = { "cutide:fault", FIELDS(
		TIMES, NUMBER(device), ENUM("side", kind, fault_labels), NUMBER(count)) },
	[EVENT_ALLOCATION] = { "cutide:allocation", FIELDS(
		NUMBER(correlation), TIME, NUMBER(device), ENUM("kind", kind, allocation_labels),
		ENUM("memory", allocation.memory, memory_labels), NUMBER_IN(allocation, address),
		NUMBER(bytes)) },
	[EVENT_OVERHEAD] = { "cutide:overhead", FIELDS(
		NUMBER(thread), TIMES, ENUM("kind", kind, overhead_labels)) },

	[EVENT_RANGE] = { "cutide:range", FIELDS(
		NUMBER(thread), TIMES, NUMBER(name_id), ENUM("kind", kind, range_labels)) },
	[EVENT_RANGE_BEGIN] = { "cutide_app:range_begin", FIELDS(
		NUMBER(thread), NUMBER(id), ENUM("kind", kind, range_labels), TEXT("name")), true },
	[EVENT_RANGE_END] = { "cutide_app:range_end", FIELDS(NUMBER(thread), NUMBER(id)), true },
	[EVENT_RANGE_LOST] = { "cutide_app:range_lost", FIELDS(NUMBER(thread), NUMBER(id)), true },
	[EVENT_MARK] = { "cutide_app:mark", FIELDS(
		NUMBER(thread), ENUM("kind", kind, mark_labels), TEXT("name")), true },
	[EVENT_LABEL] = { "cutide_app:label", FIELDS(
		NUMBER(thread), ENUM("memory", kind, memory_labels), TEXT("name")), true },
	[EVENT_TRAFFIC] = { "cutide_app:traffic", FIELDS(
		NUMBER(thread), ENUM("memory", kind, memory_labels), NUMBER(bytes)), true },
	[EVENT_SPIN] = { "cutide_app:spin", FIELDS(
		NUMBER(thread), NUMBER_IN(spin, duration_ns), TEXT("name")), true },
};
/* clang-format on */
