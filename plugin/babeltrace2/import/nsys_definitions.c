/*
 * Converts the tables of an Nsight Systems export that describe processes, threads, streams and
 * GPUs. Only those that had events are defined.
 */
#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "plugin/babeltrace2/import/nsys_tables.h"
#include "plugin/babeltrace2/import/reader.h"

#define MAX_GPUS 1024

struct nsys_gpu {
	int64_t id, ordinal;
	struct event event; /* whose texts we own */
};

static void process_free(void *data)
{
	struct nsys_process *process = data;
	g_free(process->program);
	g_free(process->rank);
	g_hash_table_unref(process->streams);
	g_hash_table_unref(process->ordinals);
	g_hash_table_unref(process->gpus);
	g_free(process);
}

static void gpu_clear(void *data)
{
	struct nsys_gpu *gpu = data;
	g_free((char *)gpu->event.name);
	g_free((char *)gpu->event.uuid);
}

static int compare_ids(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	return ORDER((uintptr_t)a, (uintptr_t)b);
}

void nsys_export_init(struct nsys_export *export, struct batch *batch)
{
	*export = (struct nsys_export){
		.batch = batch,
		.processes = g_tree_new_full(compare_ids, NULL, NULL, process_free),
		.gpus = g_array_new(false, false, sizeof(struct nsys_gpu)),
		.domains = pair_table_new(g_free),
		.schemas = pair_table_new(g_free),
		.group_sizes = pair_table_new(NULL),
	};
	g_array_set_clear_func(export->gpus, gpu_clear);
}

void nsys_export_release(struct nsys_export *export)
{
	g_tree_unref(export->processes);
	g_array_unref(export->gpus);
	g_hash_table_unref(export->domains);
	g_hash_table_unref(export->schemas);
	g_hash_table_unref(export->group_sizes);
	g_clear_pointer(&export->warnings, g_array_unref);
}

struct nsys_process *nsys_find_process(const struct nsys_export *export, uint64_t global_id)
{
	return g_tree_lookup(export->processes, (void *)(global_id >> NSYS_ID_BITS));
}

struct nsys_process *nsys_get_or_add_process(struct nsys_export *export, uint64_t global_id)
{
	struct nsys_process *process = nsys_find_process(export, global_id);
	if (!process) {
		process = g_new(struct nsys_process, 1);
		*process = (struct nsys_process){
			.id = global_id >> NSYS_ID_BITS,
			.streams = g_hash_table_new(NULL, NULL),
			.ordinals = g_hash_table_new(NULL, NULL),
			.gpus = g_hash_table_new(NULL, NULL),
		};
		g_tree_insert(export->processes, (void *)process->id, process);
	}
	return process;
}

/* Keeps only the program's file name, since a folder or an argument may be private. */
static bool convert_process(struct nsys_export *export, struct nsys_row *row)
{
	struct nsys_process *process = nsys_find_process(export, row->global_id);
	if (process && !process->program && row->text && *row->text) {
		g_autofree char *path = g_strndup(row->text, strcspn(row->text, " "));
		process->program = g_path_get_basename(path);
	}
	return false;
}

static bool convert_thread(struct nsys_export *export, struct nsys_row *row)
{
	const struct nsys_process *process = nsys_find_process(export, row->global_id);
	row->event.process = process ? process->id : 0;
	row->event.thread = row->global_id & NSYS_ID_MASK;
	row->event.name = process ? batch_string(export->batch, row->text) : NULL;
	return row->event.name;
}

static bool convert_stream(struct nsys_export *export, struct nsys_row *row)
{
	static const enum stream_kind kinds[] = { STREAM_UNKNOWN, STREAM_BLOCKING,
						  STREAM_NON_BLOCKING, STREAM_LEGACY };
	const struct nsys_process *process = nsys_find_process(
		export, row->hardware << 56 | row->machine << 48 | row->pid << NSYS_ID_BITS);
	void *ordinal;
	if (!process || !g_hash_table_lookup_extended(process->streams,
						      GUINT_TO_POINTER((uint32_t)row->event.stream),
						      NULL, &ordinal))
		return false;
	row->event.process = process->id;
	row->event.device = GPOINTER_TO_UINT(ordinal);
	row->event.kind = row->event.kind < G_N_ELEMENTS(kinds) ? kinds[row->event.kind] : 0;
	/* The export stores a negative priority as an unsigned 32-bit number. */
	row->event.priority = (int32_t)row->event.priority;
	return true;
}

static bool convert_gpu(struct nsys_export *export, struct nsys_row *row)
{
	if (export->gpus->len == MAX_GPUS)
		return false;
	struct nsys_gpu gpu = { row->code, row->src_device, row->event };
	gpu.event.name = g_strdup(row->text);
	gpu.event.integrated = row->dst_kind == 0;
	if (row->other_text && *row->other_text)
		gpu.event.uuid = g_strconcat("GPU-", row->other_text, NULL);
	g_array_append_val(export->gpus, gpu);
	return false;
}

/* This table gives a pid but no machine, so the machine of the first process is assumed. */
static bool convert_ordinal(struct nsys_export *export, struct nsys_row *row)
{
	GTreeNode *first = g_tree_node_first(export->processes);
	uint64_t machine = first ? (uintptr_t)g_tree_node_key(first) & ~(uint64_t)NSYS_ID_MASK : 0;
	struct nsys_process *process =
		nsys_find_process(export, (machine | row->pid) << NSYS_ID_BITS);
	if (process)
		g_hash_table_insert(process->gpus, GUINT_TO_POINTER((uint32_t)row->event.device),
				    (void *)row->code);
	return false;
}

/* clang-format off */
#define DEVICE_INFO(name, member) NSYS_COLUMN(name, UNSIGNED, event.member)

const struct nsys_table nsys_definitions[] = {
	{ "PROCESSES", EVENT_PROCESS, NSYS_COLUMNS(
		NSYS_COLUMN("globalPid", UNSIGNED, global_id),
		NSYS_COLUMN("name", TEXT, text)), convert_process },
	{ "ThreadNames", EVENT_SYSTEM_THREAD, NSYS_COLUMNS(
		NSYS_COLUMN("globalTid", UNSIGNED, global_id),
		NSYS_COLUMN("nameId", STRING_ID, text)), convert_thread },
	{ "TARGET_INFO_CUDA_STREAM", EVENT_STREAM, NSYS_COLUMNS(
		NSYS_COLUMN("hwId", UNSIGNED, hardware), NSYS_COLUMN("vmId", UNSIGNED, machine),
		NSYS_COLUMN("processId", UNSIGNED, pid),
		NSYS_COLUMN("streamId", UNSIGNED, event.stream),
		NSYS_COLUMN("priority", UNSIGNED, event.priority),
		NSYS_COLUMN("flag", UNSIGNED, event.kind)), convert_stream },
	{ "TARGET_INFO_GPU", EVENT_DEVICE, NSYS_COLUMNS(
		NSYS_COLUMN("id", SIGNED, code), NSYS_COLUMN("cuDevice", SIGNED, src_device),
		NSYS_COLUMN("name", TEXT, text), NSYS_COLUMN("uuid", TEXT, other_text),
		NSYS_COLUMN("isDiscrete", SIGNED, dst_kind),
		DEVICE_INFO("totalMemory", memory_bytes),
		DEVICE_INFO("memoryBandwidth", memory_bytes_per_s),
		DEVICE_INFO("smCount", multiprocessors), DEVICE_INFO("asyncEngines", copy_engines),
		DEVICE_INFO("computeMajor", compute_major),
		DEVICE_INFO("computeMinor", compute_minor)), convert_gpu },
	{ "TARGET_INFO_CUDA_DEVICE", EVENT_DEVICE, NSYS_COLUMNS(
		NSYS_COLUMN("pid", UNSIGNED, pid), NSYS_COLUMN("cudaId", UNSIGNED, event.device),
		NSYS_COLUMN("gpuId", SIGNED, code)), convert_ordinal },
	{ "DIAGNOSTIC_EVENT", EVENT_NOTICE, NSYS_COLUMNS(
		NSYS_COLUMN("globalPid", UNSIGNED, global_id), NSYS_COLUMN("severity", SIGNED, code),
		NSYS_COLUMN("text", TEXT, text)), nsys_convert_diagnostic },
	{ NULL },
};
/* clang-format on */

/* The GPU whose id or CUDA ordinal is `number`; NULL unless exactly one matches. */
static const struct nsys_gpu *find_gpu(const struct nsys_export *export, bool by_id, int64_t number)
{
	const struct nsys_gpu *found = NULL;
	for (guint i = 0; i < export->gpus->len; i++) {
		const struct nsys_gpu *gpu = &g_array_index(export->gpus, struct nsys_gpu, i);
		if ((by_id ? gpu->id : gpu->ordinal) != number)
			continue;
		if (found)
			return NULL;
		found = gpu;
	}
	return found;
}

/* For each device ordinal that the export ties to no GPU, counts the processes that use it. */
static GHashTable *count_processes_by_ordinal(const struct nsys_export *export)
{
	GHashTable *users = g_hash_table_new(NULL, NULL);
	for (GTreeNode *node = g_tree_node_first(export->processes); node;
	     node = g_tree_node_next(node)) {
		const struct nsys_process *process = g_tree_node_value(node);
		GHashTableIter ordinals;
		g_hash_table_iter_init(&ordinals, process->ordinals);
		for (void *ordinal; g_hash_table_iter_next(&ordinals, &ordinal, NULL);) {
			size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(users, ordinal));
			if (!g_hash_table_contains(process->gpus, ordinal))
				g_hash_table_insert(users, ordinal, GSIZE_TO_POINTER(count + 1));
		}
	}
	return users;
}

static void define_device(struct nsys_export *export, const struct nsys_process *process,
			  void *ordinal, bool assumed_shared)
{
	void *id = ordinal;
	bool by_id = g_hash_table_lookup_extended(process->gpus, ordinal, NULL, &id);
	int64_t number = (intptr_t)id;
	const struct nsys_gpu *gpu = find_gpu(export, by_id, number);
	struct event event = gpu ? gpu->event : (struct event){ .type = EVENT_DEVICE };
	event.process = process->id;
	event.device = GPOINTER_TO_UINT(ordinal);
	event.name = batch_string(export->batch, event.name);

	/* The analysis knows a shared device by its UUID, so invent one if it is missing. */
	g_autofree char *key = g_strdup_printf("nsys-%" G_GINT64_FORMAT "-%s-%" G_GINT64_FORMAT,
					       export->epoch_ns, by_id ? "gpu" : "device", number);
	const char *uuid = event.uuid;
	event.uuid = batch_string(export->batch, uuid || !(by_id || assumed_shared) ? uuid : key);
	batch_add(export->batch, &event);
	if (assumed_shared)
		batch_notice(export->batch, process->id, NOTICE_REMARK,
			     "Several processes use device %" G_GUINT64_FORMAT
			     ", and are taken to share it: the export does not say whether each "
			     "had its own CUDA_VISIBLE_DEVICES.",
			     event.device);
}

static void define_process(struct nsys_export *export, const struct nsys_process *process,
			   GHashTable *users)
{
	struct event event = { .type = EVENT_PROCESS, .process = process->id };
	event.pid = process->id & NSYS_ID_MASK;
	event.program = batch_string(export->batch, process->program);
	event.rank = batch_string(export->batch, process->rank);
	event.source = nsys_reader.name;
	batch_add(export->batch, &event);

	GHashTableIter ordinals;
	g_hash_table_iter_init(&ordinals, process->ordinals);
	for (void *ordinal; g_hash_table_iter_next(&ordinals, &ordinal, NULL);)
		define_device(export, process, ordinal,
			      !g_hash_table_contains(process->gpus, ordinal) &&
				      GPOINTER_TO_SIZE(g_hash_table_lookup(users, ordinal)) > 1);
	batch_add(export->batch, &(struct event){ .type = EVENT_PROCESS_END,
						  .process = process->id,
						  .start_ns = process->last_ns });
}

void nsys_define(struct nsys_export *export)
{
	/* An export with no events is a trace of one process that did nothing. */
	if (!g_tree_nnodes(export->processes))
		nsys_get_or_add_process(export, 0);

	g_autoptr(GHashTable) users = count_processes_by_ordinal(export);
	GTreeNode *node = g_tree_node_first(export->processes);
	uint64_t first = (uintptr_t)g_tree_node_key(node);
	for (; node; node = g_tree_node_next(node))
		define_process(export, g_tree_node_value(node), users);

	nsys_add_warnings(export, first);
	if (export->whole_graphs)
		batch_notice(
			export->batch, first, NOTICE_INCOMPLETE,
			"Graph launches that Nsight Systems traced as a whole: %" G_GINT64_FORMAT
			". Each counts as one kernel, with any copies, communication and gaps "
			"inside "
			"it. Profile with --cuda-graph-trace=node.",
			export->whole_graphs);
	if (export->open_ranges)
		batch_notice(export->batch, first, NOTICE_REMARK,
			     "NVTX ranges that never ended, and are left out: %" G_GINT64_FORMAT
			     ".",
			     export->open_ranges);
}
