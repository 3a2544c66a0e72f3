/* Whether the host worked or waited while its GPU work ran. */
#include "analysis/metrics/host.h"

#include "analysis/metrics/metric.h"

#define HOST(...) COLUMN(host_row, __VA_ARGS__)
const struct table_def host_table = {
	.key = "host_and_gpu",
	.title = "Host and GPU",
	.meaning = "What the host did while the process's GPU work ran.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct host_row),
	.columns = COLUMNS(
		HOST(gpu_busy_ns, UNIT_NS, "GPU busy",
		     "Any of its kernels, copies and memsets ran"),
		HOST(waiting_ns, UNIT_NS, "host waiting",
		     "The part of that in which one of its threads was blocked in CUDA or "
		     "in a declared wait, and none declared CPU work"),
		HOST(both_ns, UNIT_NS, "both working",
		     "The rest of it. An upper bound: a trace does not show a thread that "
		     "sleeps"),
		HOST(cpu_work_ns, UNIT_NS, "declared CPU work", "A range of CPU work was open"),
		HOST(cpu_work_hidden_ns, UNIT_NS, "beside GPU",
		     "The part of that in which its GPU work ran"),
		HOST(cpu_work_hidden_percent, UNIT_PERCENT, "share",
		     "`cpu_work_hidden_ns` as a share of `cpu_work_ns`")),
};

enum layer {
	LAYER_CPU_WORK,
	LAYER_WAITING,
	LAYER_COUNT
};

struct host {
	struct interval_union gpu, layers[LAYER_COUNT], layers_or_gpu[LAYER_COUNT];
	const GArray *pauses;
	int64_t untraced_work_ns; /* CPU work in them, and not beside GPU work */
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct host *hosts = g_new0(struct host, catalog->processes->len);
	for (guint i = 0; i < catalog->processes->len; i++)
		hosts[i].pauses = catalog_process(catalog, i)->pauses;
	return hosts;
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct host *host = (struct host *)state + record->process;
	bool cpu_work = record->class == CLASS_CPU_WORK;
	if (record_is(record, RECORD_WORK) || cpu_work)
		host->untraced_work_ns += spans_within_added_ns(
			host->pauses, host->layers_or_gpu[LAYER_CPU_WORK], sample->time);
	if (record_is(record, RECORD_WORK)) {
		host->untraced_work_ns -=
			spans_within_added_ns(host->pauses, host->gpu, sample->time);
		union_add(&host->gpu, sample->time);
		layers_add(host->layers_or_gpu, LAYER_COUNT, 0, sample->time);
	} else if (cpu_work || record->class == CLASS_DECLARED_WAIT || record_blocks(record)) {
		enum layer layer = cpu_work ? LAYER_CPU_WORK : LAYER_WAITING;
		layers_add(host->layers, LAYER_COUNT, layer, sample->time);
		layers_add(host->layers_or_gpu, LAYER_COUNT, layer, sample->time);
	}
}

static void finish(void *state, struct report *report)
{
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		const struct host *host = (struct host *)state + i;
		if (!process->has_work)
			continue;
		int64_t beside_ns[LAYER_COUNT];
		for (int layer = 0; layer < LAYER_COUNT; layer++)
			beside_ns[layer] = union_shared_ns(host->layers[layer], host->gpu,
							   host->layers_or_gpu[layer]);
		int64_t waiting_ns = beside_ns[LAYER_WAITING] - beside_ns[LAYER_CPU_WORK];
		int64_t cpu_work_ns =
			host->layers[LAYER_CPU_WORK].total_ns - host->untraced_work_ns;
		struct host_row row = {
			.row = { i },
			.gpu_busy_ns = host->gpu.total_ns,
			.waiting_ns = process->has_calls ? waiting_ns : NOT_TRACED,
			.both_ns =
				process->has_calls ? host->gpu.total_ns - waiting_ns : NOT_TRACED,
			.cpu_work_ns = cpu_work_ns ? cpu_work_ns : NO_VALUE,
			.cpu_work_hidden_ns = cpu_work_ns ? beside_ns[LAYER_CPU_WORK] : NO_VALUE,
			.cpu_work_hidden_percent = percent(beside_ns[LAYER_CPU_WORK], cpu_work_ns),
		};
		report_add_row(report, &host_table, &row);
	}
}

const struct metric host_metric = {
	.tables = TABLES(&host_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD) |
		 RECORD_BIT(RECORD_RANGE),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = g_free,
};
