/* The tables that say what the report is about: the selection, the devices and the processes. */
#include "analysis/metrics/metric.h"

struct selection_row {
	struct row row;
	const char *range;
	int64_t from_ns, to_ns, origin_ns;
};

#define SELECTION(...) COLUMN(selection_row, __VA_ARGS__)
static const struct table_def selection_table = {
	.key = "selection",
	.meaning = "The part of the trace that the report covers.",
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct selection_row),
	.columns = COLUMNS(SELECTION(range, UNIT_TEXT, NULL, "The range asked for"),
			   SELECTION(from_ns, UNIT_NS, NULL, "Start of the window asked for"),
			   SELECTION(to_ns, UNIT_NS, NULL, "End of the window asked for"),
			   SELECTION(origin_ns, UNIT_ID, NULL,
				     "The first GPU activity, in ns since 1970. Windows and all "
				     "`start_ns` count from it")),
};

struct device_row {
	struct row row;
	int64_t id;
	const char *label, *name, *uuid, *host, *link;
	double link_gb_per_s, memory_gb_per_s;
	int64_t memory_bytes, copy_engines;
};

#define DEVICE(...) COLUMN(device_row, __VA_ARGS__)
static const struct table_def device_table = {
	.key = "devices",
	.meaning = "Each physical device that did work, over all processes that used it. One "
		   "without a UUID is never merged with another process's.",
	.owner = OWNER_DEVICE,
	.shape = SHAPE_INLINE,
	.row_bytes = sizeof(struct device_row),
	.columns = COLUMNS(
		DEVICE(id, UNIT_ID, NULL,
		       "Its number in the first process that used it; two devices may have "
		       "the same"),
		DEVICE(label, UNIT_TEXT, NULL, "What the report calls it; unique"),
		DEVICE(name, UNIT_TEXT, NULL, "Its model"),
		DEVICE(uuid, UNIT_TEXT, NULL, "Its UUID"),
		DEVICE(host, UNIT_TEXT, NULL, "The host that it is in"),
		DEVICE(link, UNIT_TEXT, NULL, "Its link to the host"),
		DEVICE(link_gb_per_s, UNIT_GB_PER_S, NULL,
		       "The link's full rate in one direction, read when recording"),
		DEVICE(memory_gb_per_s, UNIT_GB_PER_S, NULL, "The nominal rate of its memory"),
		DEVICE(memory_bytes, UNIT_BYTES, NULL, "The size of its memory"),
		DEVICE(copy_engines, UNIT_COUNT, NULL, "Copies that it can run beside a kernel")),
};

struct process_row {
	struct row row;
	const char *label, *program;
	int64_t pid;
	const char *host, *rank;
	int64_t world_size;
	const char *source;
};

#define PROCESS(...) COLUMN(process_row, __VA_ARGS__)
static const struct table_def process_table = {
	.key = "processes",
	.meaning = "Each process in the trace.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_INLINE,
	.row_bytes = sizeof(struct process_row),
	.columns = COLUMNS(PROCESS(label, UNIT_TEXT, NULL, "What the report calls it; unique"),
			   PROCESS(program, UNIT_TEXT, NULL, "Its program"),
			   PROCESS(pid, UNIT_ID, NULL, "Its process id"),
			   PROCESS(host, UNIT_TEXT, NULL, "The host that it ran on"),
			   PROCESS(rank, UNIT_TEXT, NULL, "Its rank, as its launcher gave it"),
			   PROCESS(world_size, UNIT_COUNT, NULL, "How many ranks its job has"),
			   PROCESS(source, UNIT_TEXT, NULL,
				   "The tracer that saw it; none if it only annotated")),
};

static int64_t number(uint64_t value)
{
	return value ? (int64_t)value : NOT_TRACED;
}

static double rate(uint64_t bytes_per_s)
{
	return bytes_per_s ? (double)bytes_per_s / 1e9 : REAL_NOT_TRACED;
}

static void conclude(struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct selection selection = report->options.selection;
	report_add_row(report, &selection_table,
		       &(struct selection_row){ { 0 },
						selection.range,
						selection.from_ns,
						selection.to_ns,
						catalog->first_activity_ns });
	for (guint i = 0; i < catalog->devices->len; i++) {
		const struct device *device = catalog_device(catalog, i);
		struct device_row row = { { i },
					  device->ordinal,
					  device->label,
					  device->name,
					  device->uuid,
					  device->first_process->host,
					  device->link,
					  rate(device->link_bytes_per_s),
					  rate(device->memory_bytes_per_s),
					  number(device->memory_bytes),
					  number(device->copy_engines) };
		report_add_row(report, &device_table, &row);
	}
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		struct process_row row = { { i },
					   process->label,
					   process->program,
					   number(process->pid),
					   process->host,
					   process->rank,
					   number(process->world_size),
					   process->source };
		report_add_row(report, &process_table, &row);
	}
}

const struct metric subjects_metric = {
	.tables = TABLES(&selection_table, &device_table, &process_table),
	.conclude = conclude,
};
