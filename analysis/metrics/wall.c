/* Where each process's wall time went. */
#include "analysis/metrics/wall.h"

#include "analysis/metrics/metric.h"

#define WALL(...) COLUMN(wall_row, __VA_ARGS__)
const struct table_def wall_table = {
	.key = "wall",
	.meaning = "Where the wall time went. Each instant counts once, for the first that applies "
		   "of: a kernel, a copy on the GPU, start-up, a copy call, allocation. So the "
		   "parts sum to the whole.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct wall_row),
	.columns =
		COLUMNS(WALL(wall_ns, UNIT_NS, NULL,
			     "From the process's start to its end, as far as the trace shows them, "
			     "less the time when tracing was off. "
			     "For a range: the time in which it was open or its GPU work ran"),
			WALL(startup_ns, UNIT_NS, NULL,
			     "Loading the driver, creating contexts, and loading and compiling GPU "
			     "code"),
			WALL(allocation_ns, UNIT_NS, NULL,
			     "In calls that allocate, register or free memory"),
			WALL(copy_ns, UNIT_NS, NULL,
			     "Its copies and memsets ran, or it was in a copy call"),
			WALL(kernel_ns, UNIT_NS, NULL, "Its kernels ran"),
			WALL(other_ns, UNIT_NS, NULL,
			     "The rest: the program's own work, launching, input and output")),
};

enum layer {
	LAYER_KERNEL,
	LAYER_GPU_COPY,
	LAYER_STARTUP,
	LAYER_COPY_CALL,
	LAYER_ALLOCATION,
	LAYER_OTHER,
	LAYER_COUNT
};

struct wall {
	struct interval_union layers[LAYER_COUNT];
	const GArray *pauses;
	int64_t untraced_ns; /* the part of LAYER_OTHER that lies in them */
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct wall *walls = g_new0(struct wall, catalog->processes->len);
	for (guint i = 0; i < catalog->processes->len; i++)
		walls[i].pauses = catalog_process(catalog, i)->pauses;
	return walls;
}

static enum layer layer_of(const struct record *record)
{
	if (record_is(record, RECORD_WORK))
		return record->type == RECORD_KERNEL ? LAYER_KERNEL : LAYER_GPU_COPY;
	if (record_is_startup(record))
		return LAYER_STARTUP;
	if (record->type != RECORD_CALL)
		return LAYER_OTHER;
	if (record->kind == CALL_COPY || record->kind == CALL_PREFETCH)
		return LAYER_COPY_CALL;
	return record->kind == CALL_ALLOCATE || record->kind == CALL_FREE ? LAYER_ALLOCATION
									  : LAYER_OTHER;
}

static void add(void *state, const struct sample *sample)
{
	struct wall *wall = (struct wall *)state + sample->record->process;
	enum layer layer = layer_of(sample->record);
	wall->untraced_ns +=
		spans_within_added_ns(wall->pauses, wall->layers[LAYER_OTHER], sample->time);
	if (layer != LAYER_OTHER)
		wall->untraced_ns -= spans_within_added_ns(
			wall->pauses, wall->layers[LAYER_OTHER - 1], sample->time);
	layers_add(wall->layers, LAYER_COUNT, layer, sample->time);
}

static void finish(void *state, struct report *report)
{
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		const struct interval_union *layers = ((struct wall *)state)[i].layers;
		int64_t untraced_ns = ((struct wall *)state)[i].untraced_ns;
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
			.kernel_ns = gpu_traced ? layer_ns(layers, LAYER_KERNEL) : NOT_TRACED,
			.other_ns = layer_ns(layers, LAYER_OTHER) - untraced_ns,
		};
		report_add_row(report, &wall_table, &row);
	}
}

const struct metric wall_metric = {
	.tables = TABLES(&wall_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_PROCESS) | RECORD_BIT(RECORD_RANGE) |
		 RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = g_free,
};
