/*
 * Converts the activity tables of an Nsight Systems export: kernels, copies, API calls, NVTX ranges
 * and so on. Their enumerations have Nsight Systems' own numbers, not CUPTI's.
 */
#include <string.h>

#include "analysis/base/pair_table.h"
#include "plugin/babeltrace2/import/nsys_tables.h"
#include "tracepoints/events/names.h"

#define DECODE(codes, code) ((uint64_t)(code) < G_N_ELEMENTS(codes) ? (codes)[code] : 0)

#define COPY_FIRST_UNIFIED 11
#define CALL_BACKTRACE 67
#define NVTX_THREAD_NAME 39
#define NVTX_DOMAIN 75
#define MAX_DOMAINS 65536
#define WHOLE_GRAPH "whole CUDA graph"
#define MPI_RANK_PREFIX "MPI Rank "

static const enum direction directions[] = {
	[1] = DIRECTION_H2D,  [2] = DIRECTION_D2H,  [3] = DIRECTION_H2D,  [4] = DIRECTION_D2H,
	[5] = DIRECTION_D2D,  [6] = DIRECTION_D2D,  [7] = DIRECTION_D2D,  [8] = DIRECTION_D2D,
	[9] = DIRECTION_H2H,  [10] = DIRECTION_P2P, [11] = DIRECTION_H2D, [12] = DIRECTION_D2H,
	[13] = DIRECTION_D2D,
};
static const enum memory_kind memories[] = {
	MEMORY_PAGEABLE, MEMORY_PINNED,	       MEMORY_DEVICE,	      MEMORY_ARRAY,
	MEMORY_MANAGED,	 MEMORY_DEVICE_STATIC, MEMORY_MANAGED_STATIC,
};
static const enum migration_cause causes[] = {
	MIGRATION_UNKNOWN,     MIGRATION_PREFETCH, MIGRATION_FAULT,
	MIGRATION_SPECULATIVE, MIGRATION_EVICTION, MIGRATION_ACCESS_COUNTERS,
};
static const enum sync_kind syncs[] = {
	SYNC_UNKNOWN, SYNC_EVENT, SYNC_STREAM_WAITS_EVENT, SYNC_STREAM, SYNC_DEVICE,
};
static const enum overhead_kind overheads[] = {
	[2] = OVERHEAD_COMPILE,	   [3] = OVERHEAD_TRACER,      [4] = OVERHEAD_TRACER,
	[5] = OVERHEAD_TRACER,	   [6] = OVERHEAD_MODULE_LOAD, [7] = OVERHEAD_MODULE_LOAD,
	[8] = OVERHEAD_QUEUE_FULL,
};
/* The eventType of push/pop and start/end ranges, from NVTX calls and from NVTXT files. */
static const bool nvtx_ranges[] = { [59] = true, [60] = true, [70] = true, [71] = true };

static const char *name_of(const struct nsys_row *row)
{
	return row->text ? row->text : row->other_text ? row->other_text : "";
}

static bool note_device_use(struct nsys_export *export, const struct nsys_row *row)
{
	struct nsys_process *process = nsys_get_or_add_process(export, row->global_id);
	void *ordinal = GUINT_TO_POINTER((uint32_t)row->event.device);
	g_hash_table_add(process->ordinals, ordinal);
	g_hash_table_insert(process->streams, GUINT_TO_POINTER((uint32_t)row->event.stream),
			    ordinal);
	return true;
}

static bool convert_kernel(struct nsys_export *export, struct nsys_row *row)
{
	const char *name = name_of(row);
	row->event.name_id = batch_name(export->batch, row->event.process, name, strlen(name));
	row->event.shared_bytes += row->dynamic_shared_bytes;
	return note_device_use(export, row);
}

static bool convert_copy(struct nsys_export *export, struct nsys_row *row)
{
	struct event *event = &row->event;
	event->direction = DECODE(directions, row->code);
	event->src = DECODE(memories, row->src_kind);
	event->dst = DECODE(memories, row->dst_kind);
	event->count = MAX(event->count, 1);
	if (event->direction == DIRECTION_P2P && row->src_device >= 0) {
		event->pulled = event->device != (uint64_t)row->src_device;
		note_device_use(export, row);
		event->device = row->src_device;
	}
	if (event->direction == DIRECTION_P2P && row->dst_device >= 0)
		event->peer_device = row->dst_device;
	if (row->code >= COPY_FIRST_UNIFIED && event->direction != DIRECTION_UNKNOWN) {
		event->type = EVENT_MIGRATION;
		event->kind = DECODE(causes, event->kind);
	}
	return note_device_use(export, row);
}

static bool convert_memset(struct nsys_export *export, struct nsys_row *row)
{
	row->event.dst = DECODE(memories, row->dst_kind);
	return note_device_use(export, row);
}

/* One kernel stands for all of its work, so that its time is not idle. */
static bool convert_whole_graph(struct nsys_export *export, struct nsys_row *row)
{
	row->text = WHOLE_GRAPH;
	export->whole_graphs++;
	return convert_kernel(export, row);
}

/* If backtraces were collected, a call has a second row around it, with its chain. */
static bool convert_call(struct nsys_export *export, struct nsys_row *row)
{
	row->event.stack_id = nsys_stack(export, row);
	if (row->code == CALL_BACKTRACE) {
		row->event.type = EVENT_FRAME;
		if (row->event.stack_id)
			batch_add(export->batch, &row->event);
		return false;
	}
	const char *name = name_of(row);
	row->event.name_id = batch_call_name(export->batch, row->event.process, name, strlen(name));
	return true;
}

/* A node matters only for the stack of its call. */
static bool convert_graph_node(struct nsys_export *export, struct nsys_row *row)
{
	return export->chains && row->event.graph_node;
}

static bool convert_sync(G_GNUC_UNUSED struct nsys_export *export, struct nsys_row *row)
{
	row->event.kind = DECODE(syncs, row->code);
	return true;
}

static bool convert_overhead(G_GNUC_UNUSED struct nsys_export *export, struct nsys_row *row)
{
	row->event.kind = DECODE(overheads, row->code);
	return true;
}

static bool convert_allocation(G_GNUC_UNUSED struct nsys_export *export, struct nsys_row *row)
{
	row->event.kind = row->code == 1 ? ALLOCATION_FREED : ALLOCATION_MADE;
	row->event.memory = DECODE(memories, row->dst_kind);
	return true;
}

/* A CPU fault is an instant, and its row does not say which device had the page. */
static bool convert_cpu_fault(G_GNUC_UNUSED struct nsys_export *export, struct nsys_row *row)
{
	row->event.kind = FAULT_CPU;
	row->event.count = 1;
	return true;
}

static void read_rank(struct nsys_export *export, const struct nsys_row *row)
{
	const char *name = name_of(row);
	if (!g_str_has_prefix(name, MPI_RANK_PREFIX))
		return;
	struct nsys_process *process = nsys_get_or_add_process(export, row->global_id);
	const char *rank = name + strlen(MPI_RANK_PREFIX);
	if (!process->rank && g_ascii_string_to_unsigned(rank, 10, 0, UINT32_MAX, NULL, NULL))
		process->rank = g_strdup(rank);
}

static void *domain_key(const struct nsys_row *row)
{
	return pair((uint32_t)(row->global_id >> NSYS_ID_BITS), (uint32_t)row->domain);
}

/* The prefix of a domain's names, as libcutide-nvtx.so writes it. */
static bool convert_domain(struct nsys_export *export, struct nsys_row *row)
{
	if (row->domain && g_hash_table_size(export->domains) < MAX_DOMAINS)
		g_hash_table_insert(export->domains, domain_key(row),
				    g_strdup_printf("%.256s:", name_of(row)));
	return false;
}

/*
 * PyTorch's emit_nvtx() numbers each range, as in "aten::mm, seq = 7, op_id = 12". Without the
 * numbers, the ranges of one operator share a name.
 */
static bool convert_nvtx(struct nsys_export *export, struct nsys_row *row)
{
	if (row->code == NVTX_THREAD_NAME)
		read_rank(export, row);
	if (!DECODE(nvtx_ranges, row->code))
		return false;
	if (row->end_ns == SQL_NO_NUMBER) {
		export->open_ranges++;
		return false;
	}

	const char *name = name_of(row);
	const char *prefix =
		row->domain ? g_hash_table_lookup(export->domains, domain_key(row)) : NULL;
	g_autofree char *prefixed =
		prefix ? g_strconcat(prefix, *name ? name : NAME_UNNAMED, NULL) : NULL;
	name = prefixed ?: name;
	nsys_add_collective(export, row, name);
	const char *sequence = strstr(name, ", seq = ");
	const char *numbers = sequence ? sequence : strstr(name, ", op_id = ");
	if (g_str_has_prefix(name, STEP_PREFIX))
		row->event.kind = RANGE_STEP;
	else if (sequence || (numbers && (g_str_has_prefix(name, "aten::") ||
					  g_str_has_prefix(name, "autograd::"))))
		row->event.kind = RANGE_OPERATOR;
	row->event.name_id = batch_name(export->batch, row->event.process, name,
					numbers ? (size_t)(numbers - name) : strlen(name));
	return true;
}

/* clang-format off */
#define NUMBER(name, member) NSYS_COLUMN(name, UNSIGNED, event.member)
#define CODE(name) NSYS_COLUMN(name, SIGNED, code)
#define START NSYS_REQUIRED("start", SIGNED, start_ns)
#define TIMES START, NSYS_REQUIRED("end", SIGNED, end_ns)
#define PROCESS NSYS_COLUMN("globalPid", UNSIGNED, global_id)
#define THREAD NSYS_COLUMN("globalTid", UNSIGNED, global_id)
#define CORRELATION NUMBER("correlationId", correlation)
#define DEVICE NSYS_REQUIRED("deviceId", UNSIGNED, event.device)
#define STREAM PROCESS, CORRELATION, DEVICE, NUMBER("streamId", stream)
#define WORK TIMES, STREAM, NUMBER("graphId", graph), NUMBER("graphNodeId", graph_node)
#define BYTES NSYS_COLUMN("bytes", BYTES, event.bytes)
#define CUDA_EVENT NUMBER("eventId", cuda_event), NUMBER("eventSyncId", recording)
#define GRAPH_NODE NSYS_COLUMN("start", SIGNED, start_ns), THREAD, NUMBER("graphNodeId", graph_node), \
	NUMBER("originalGraphNodeId", original_node)
#define NVTX_DOMAIN_ID NSYS_COLUMN("domainId", UNSIGNED, domain)
#define NVTX_NAME NSYS_COLUMN("text", TEXT, text), NSYS_COLUMN("textId", STRING_ID, other_text)

const struct nsys_table nsys_activities[] = {
	{ "CUPTI_ACTIVITY_KIND_KERNEL", EVENT_KERNEL, NSYS_COLUMNS(
		WORK, NSYS_COLUMN("demangledName", STRING_ID, text),
		NSYS_COLUMN("shortName", STRING_ID, other_text),
		NUMBER("gridX", grid_x), NUMBER("gridY", grid_y),
		NUMBER("gridZ", grid_z), NUMBER("blockX", block_x),
		NUMBER("blockY", block_y), NUMBER("blockZ", block_z),
		NUMBER("registersPerThread", registers),
		NUMBER("staticSharedMemory", shared_bytes),
		NSYS_COLUMN("dynamicSharedMemory", UNSIGNED, dynamic_shared_bytes),
		NUMBER("localMemoryPerThread", local_bytes)), convert_kernel },
	{ "CUPTI_ACTIVITY_KIND_MEMCPY", EVENT_COPY, NSYS_COLUMNS(
		WORK, BYTES, CODE("copyKind"), NUMBER("copyCount", count),
		NSYS_COLUMN("srcKind", SIGNED, src_kind), NSYS_COLUMN("dstKind", SIGNED, dst_kind),
		NSYS_COLUMN("srcDeviceId", SIGNED, src_device),
		NSYS_COLUMN("dstDeviceId", SIGNED, dst_device),
		NUMBER("migrationCause", kind)), convert_copy },
	{ "CUPTI_ACTIVITY_KIND_MEMSET", EVENT_MEMSET, NSYS_COLUMNS(
		WORK, BYTES, NSYS_COLUMN("memKind", SIGNED, dst_kind)), convert_memset },
	{ "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", EVENT_KERNEL, NSYS_COLUMNS(WORK), convert_whole_graph },
	{ "CUPTI_ACTIVITY_KIND_RUNTIME", EVENT_CALL, NSYS_COLUMNS(
		TIMES, THREAD, CORRELATION, CODE("eventClass"),
		NSYS_COLUMN("nameId", STRING_ID, text),
		NSYS_COLUMN("callchainId", SIGNED, chain),
		NUMBER("returnValue", result)), convert_call },
	{ "CUDA_GRAPH_NODE_EVENTS", EVENT_GRAPH_NODE, NSYS_COLUMNS(GRAPH_NODE), convert_graph_node },
	/* Its name in 2022.2. */
	{ "CUDA_GRAPH_EVENTS", EVENT_GRAPH_NODE, NSYS_COLUMNS(GRAPH_NODE), convert_graph_node },
	{ "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", EVENT_SYNC, NSYS_COLUMNS(
		TIMES, STREAM, CODE("syncType"), CUDA_EVENT), convert_sync },
	{ "CUPTI_ACTIVITY_KIND_CUDA_EVENT", EVENT_EVENT_RECORD, NSYS_COLUMNS(STREAM, CUDA_EVENT) },
	{ "CUPTI_ACTIVITY_KIND_OVERHEAD", EVENT_OVERHEAD, NSYS_COLUMNS(
		TIMES, THREAD, CODE("overheadType")), convert_overhead },
	{ "CUDA_GPU_MEMORY_USAGE_EVENTS", EVENT_ALLOCATION, NSYS_COLUMNS(
		START, PROCESS, CORRELATION, DEVICE, BYTES, CODE("memoryOperationType"),
		NUMBER("address", address),
		NSYS_COLUMN("memKind", SIGNED, dst_kind)), convert_allocation },
	{ "CUDA_UM_GPU_PAGE_FAULT_EVENTS", EVENT_FAULT, NSYS_COLUMNS(
		TIMES, PROCESS, DEVICE, NUMBER("numberOfPageFaults", count)) },
	{ "CUDA_UM_CPU_PAGE_FAULT_EVENTS", EVENT_FAULT, NSYS_COLUMNS(
		START, NSYS_REQUIRED("start", SIGNED, end_ns), PROCESS), convert_cpu_fault },
	{ "NVTX_PAYLOAD_SCHEMA_ENTRIES", EVENT_RANGE, NSYS_COLUMNS(
		NVTX_DOMAIN_ID, CODE("schemaId"), NSYS_COLUMN("name", TEXT, text),
		NUMBER("offset", bytes)), nsys_convert_payload_entry },
	{ "NVTX_EVENTS", EVENT_RANGE, NSYS_COLUMNS(
		{ "eventType", SQL_SIGNED, offsetof(struct nsys_row, code), .only = NVTX_DOMAIN },
		THREAD, NVTX_DOMAIN_ID, NVTX_NAME), convert_domain },
	{ "NVTX_EVENTS", EVENT_RANGE, NSYS_COLUMNS(
		TIMES, THREAD, CODE("eventType"), NVTX_DOMAIN_ID, NVTX_NAME,
		NSYS_COLUMN("binaryData", BLOB, payload)), convert_nvtx },
	{ NULL },
};
/* clang-format on */
