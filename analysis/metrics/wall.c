/* Where each process's wall time went. */
#include "analysis/metrics/wall.h"

#include "analysis/base/heap.h"
#include "analysis/metrics/metric.h"

#define WALL(...) COLUMN(wall_row, __VA_ARGS__)
const struct table_def wall_table = {
	.key = "wall",
	.meaning = "Where the wall time went. Each instant counts once, for the first that applies "
		   "of: a kernel, a copy on the GPU, start-up, a copy call, allocation. So the "
		   "parts sum to the whole, with `waiting_ns` inside `other_ns`.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct wall_row),
	.columns = COLUMNS(
		WALL(wall_ns, UNIT_NS, NULL,
		     "From the process's start to its end, as far as the trace shows them, "
		     "less the time when tracing was off. "
		     "For a range: the time in which it was open or its GPU work ran"),
		WALL(startup_ns, UNIT_NS, NULL,
		     "Loading the driver, creating contexts, and loading and compiling GPU "
		     "code"),
		WALL(allocation_ns, UNIT_NS, NULL,
		     "In calls that allocate, register or free memory"),
		WALL(copy_ns, UNIT_NS, NULL,
		     "Its copies and memsets ran, or it was in a copy call that no earlier work "
		     "held up"),
		WALL(kernel_ns, UNIT_NS, NULL, "Its kernels ran"),
		WALL(other_ns, UNIT_NS, NULL,
		     "The rest: the program's own work, launching, input and output, and waiting"),
		WALL(waiting_ns, UNIT_NS, NULL,
		     "The part of that in which a call waited for the GPU, which ran none of "
		     "the process's work that the trace has")),
};

enum layer {
	LAYER_KERNEL,
	LAYER_GPU_COPY,
	LAYER_STARTUP,
	LAYER_COPY_CALL,
	LAYER_ALLOCATION,
	LAYER_WAITING,
	LAYER_OTHER,
	LAYER_COUNT
};

struct wall {
	struct interval_union layers[LAYER_COUNT];
	const GArray *pauses;
	int64_t untraced_ns; /* the part of LAYER_OTHER that lies in them */
	bool has_kernels, lacks_work;
	struct heap copying; /* by start and end: what is left of copy calls after their waits */
};

static void wall_clear(void *wall)
{
	g_free(((struct wall *)wall)->copying.entries);
}

static void destroy(void *state)
{
	g_array_unref(state);
}

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	GArray *walls = g_array_new(false, true, sizeof(struct wall));
	g_array_set_clear_func(walls, wall_clear);
	g_array_set_size(walls, catalog->processes->len);
	for (guint i = 0; i < catalog->processes->len; i++)
		g_array_index(walls, struct wall, i).pauses = catalog_process(catalog, i)->pauses;
	return walls;
}

static enum layer layer_of(const struct record *record)
{
	if (record_is(record, RECORD_WORK))
		return record->type == RECORD_KERNEL ? LAYER_KERNEL : LAYER_GPU_COPY;
	if (record_is_startup(record))
		return LAYER_STARTUP;
	if (record->type == RECORD_CALL && !record->nested &&
	    (record->kind == CALL_COPY || record->kind == CALL_PREFETCH))
		return record->api.queued_ns > 0 ? LAYER_WAITING : LAYER_COPY_CALL;
	if (record->type == RECORD_CALL &&
	    (record->kind == CALL_ALLOCATE || record->kind == CALL_FREE))
		return LAYER_ALLOCATION;
	return record_blocks(record) ? LAYER_WAITING : LAYER_OTHER;
}

static void add_span(struct wall *wall, enum layer layer, struct span time)
{
	wall->untraced_ns += spans_within_added_ns(wall->pauses, wall->layers[LAYER_OTHER], time);
	if (layer != LAYER_OTHER)
		wall->untraced_ns -=
			spans_within_added_ns(wall->pauses, wall->layers[LAYER_OTHER - 1], time);
	layers_add(wall->layers, LAYER_COUNT, layer, time);
}

static void add_copying_until(struct wall *wall, int64_t until_ns)
{
	struct heap *heap = &wall->copying;
	for (; heap->count > 0 && (int64_t)heap->entries[0].key.major <= until_ns; heap_pop(heap))
		add_span(wall, LAYER_COPY_CALL,
			 (struct span){ (int64_t)heap->entries[0].key.major,
					(int64_t)heap->entries[0].key.minor });
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct wall *wall = &g_array_index((GArray *)state, struct wall, record->process);
	enum layer layer = layer_of(record);
	wall->has_kernels |= layer == LAYER_KERNEL;
	wall->lacks_work |= record->type == RECORD_MISSING;
	add_copying_until(wall, sample->time.start_ns);
	add_span(wall, layer, sample->time);
	if (layer != LAYER_WAITING || record->type != RECORD_CALL || record->kind != CALL_COPY ||
	    record->api.queued_ns == 0)
		return;
	int64_t start_ns =
		MAX(record->time.start_ns + record->api.queued_ns, sample->time.start_ns);
	if (start_ns < sample->time.end_ns)
		heap_push(&wall->copying, (struct heap_entry){ { start_ns, sample->time.end_ns } });
}

static void finish(void *state, struct report *report)
{
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		struct wall *wall = &g_array_index((GArray *)state, struct wall, i);
		add_copying_until(wall, INT64_MAX);
		const struct interval_union *layers = wall->layers;
		int64_t untraced_ns = wall->untraced_ns,
			waiting_ns = layer_ns(layers, LAYER_WAITING);
		bool gpu_traced = process->has_work ||
				  (process->source && !process_noticed(process, NOTICE_NO_GPU));
		int64_t startup_ns = layer_ns(layers, LAYER_STARTUP);
		struct wall_row row = {
			.row = { i },
			.wall_ns = layers[LAYER_OTHER].total_ns - untraced_ns,
			.startup_ns = process->started || startup_ns ? startup_ns : NOT_TRACED,
			.allocation_ns = process->has_calls ? layer_ns(layers, LAYER_ALLOCATION)
							    : NOT_TRACED,
			.copy_ns = gpu_traced || process->has_calls
					   ? layer_ns(layers, LAYER_GPU_COPY) +
						     layer_ns(layers, LAYER_COPY_CALL)
					   : NOT_TRACED,
			.kernel_ns = gpu_traced && (wall->has_kernels || !wall->lacks_work)
					     ? layer_ns(layers, LAYER_KERNEL)
					     : NOT_TRACED,
			.other_ns = layer_ns(layers, LAYER_OTHER) + waiting_ns - untraced_ns,
			.waiting_ns = process->has_calls ? waiting_ns : NOT_TRACED,
		};
		report_add_row(report, &wall_table, &row);
	}
}

const struct metric wall_metric = {
	.tables = TABLES(&wall_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_PROCESS) | RECORD_BIT(RECORD_RANGE) |
		 RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD) | RECORD_BIT(RECORD_MISSING),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
