/* The instants that the program marked. */
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/metric.h"

struct mark_row {
	struct row row;
	const char *name;
	int64_t count, first_ns, last_ns;
};

#define MARK(...) COLUMN(mark_row, __VA_ARGS__)

static const struct table_def mark_table = {
	.key = "marks",
	.title = "Marks",
	.meaning = "Marks from `cutide_mark` and NVTX by name, the earliest first.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct mark_row),
	.ranked = true,
	.columns =
		COLUMNS(MARK(name, UNIT_TEXT, "name", "Its name"),
			MARK(count, UNIT_COUNT, "count", "Times that it was made"),
			MARK(first_ns, UNIT_NS, "first at",
			     "When it was first made; negative before the first GPU activity",
			     ROLE_INSTANT),
			MARK(last_ns, UNIT_NS, "last at", "When it was last made", ROLE_INSTANT)),
};

/* The state is a table: process, name -> struct mark_row *, with times since the epoch. */
static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (record->kind != MARK_PLAIN || !sample->counted || record->untimed)
		return;
	struct mark_row *mark =
		pair_table_get_or_add(state, record->process, record->name, sizeof(*mark));
	if (mark->count++ == 0)
		mark->first_ns = record->time.start_ns;
	mark->last_ns = record->time.start_ns;
}

static int compare(const void *first, const void *second)
{
	const struct mark_row *a = first, *b = second;
	return ORDER(a->first_ns, b->first_ns) ?: g_strcmp0(a->name, b->name);
}

static void finish(void *state, struct report *report)
{
	int64_t origin_ns = report->catalog->first_activity_ns;
	void *key;
	const struct mark_row *mark;
	FOR_EACH_ENTRY(state, key, mark) {
		struct mark_row row = { { pair_first(key) },
					names_text(report->catalog->names, pair_second(key)),
					mark->count,
					mark->first_ns - origin_ns,
					mark->last_ns - origin_ns };
		report_add_row(report, &mark_table, &row);
	}
	report_sort(report, &mark_table, compare);
}

const struct metric marks_metric = {
	.tables = TABLES(&mark_table),
	.types = RECORD_BIT(RECORD_MARK),
	.free_entry = g_free,
	.add = add,
	.finish = finish,
};
