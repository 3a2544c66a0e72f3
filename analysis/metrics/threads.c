/* How long each thread was blocked in CUDA, and in which calls. */
#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/wall.h"

struct thread_row {
	struct row row;
	int64_t thread;
	const char *name;
	int64_t calls, cuda_ns, startup_ns, blocked_ns;
	double blocked_percent;
};

#define THREAD(...) COLUMN(thread_row, __VA_ARGS__)
static const struct table_def thread_table = {
	.key = "threads",
	.title = "Threads",
	.meaning = "Each thread that called CUDA, the most blocked first. Only calls that launch, "
		   "copy, allocate or wait are traced.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct thread_row),
	.ranked = true,
	.columns = COLUMNS(
		THREAD(thread, UNIT_ID, "thread", "Its system id"),
		THREAD(name, UNIT_TEXT, "name", "The name that the program gave it"),
		THREAD(calls, UNIT_COUNT, "calls",
		       "Its calls, but for those that another call made"),
		THREAD(cuda_ns, UNIT_NS, "in CUDA", "It was in a call or in start-up"),
		THREAD(startup_ns, UNIT_NS, "start-up", "The part of that spent on start-up"),
		THREAD(blocked_ns, UNIT_NS, "blocked",
		       "The part, less start-up, spent synchronising, allocating, freeing, "
		       "in a synchronous or pageable copy, or at a full launch queue"),
		THREAD(blocked_percent, UNIT_PERCENT, "of wall",
		       "`blocked_ns` as a share of the process's wall time")),
};

struct call_row {
	struct row row;
	const char *name;
	int64_t thread, count, total_ns, blocked_ns, median_ns, max_ns;
};

#define CALL(...) COLUMN(call_row, __VA_ARGS__)
static const struct table_def call_table = {
	.key = "calls",
	.title = "CUDA calls",
	.meaning = "Calls by thread and name, the greatest total first.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct call_row),
	.ranked = true,
	.columns = COLUMNS(
		CALL(name, UNIT_TEXT, "name", "The function"),
		CALL(thread, UNIT_ID, "thread", "The calling thread"),
		CALL(count, UNIT_COUNT, "count", "Calls"),
		CALL(total_ns, UNIT_NS, "total",
		     "The sum of their times, with any start-up that they set off"),
		CALL(blocked_ns, UNIT_NS, "blocked", "Their part of the thread's `blocked_ns`"),
		CALL(median_ns, UNIT_NS, "median", "Median duration"),
		CALL(max_ns, UNIT_NS, "max", "The longest duration")),
};

enum layer {
	LAYER_STARTUP,
	LAYER_BLOCKED,
	LAYER_OTHER,
	LAYER_COUNT
};

struct call {
	int64_t count, total_ns, blocked_ns;
	struct distribution durations;
};

struct thread {
	struct interval_union layers[LAYER_COUNT];
	GHashTable *calls;    /* name -> struct call *; NULL before the first */
	struct call *current; /* weak: the latest */
};

static void call_free(void *call)
{
	distribution_clear(&((struct call *)call)->durations);
	g_free(call);
}

static void thread_free(void *thread)
{
	g_clear_pointer(&((struct thread *)thread)->calls, g_hash_table_unref);
	g_free(thread);
}

static void add_call(struct thread *thread, const struct sample *sample)
{
	if (!thread->calls)
		thread->calls = pair_table_new(call_free);
	struct call *call = pair_cache_get_or_add(sample->cache, thread->calls, 0,
						  sample->record->name, sizeof(*call));
	call->count += sample->counted;
	add_capped(&call->total_ns, span_ns(sample->time));
	if (sample->counted && !sample->record->untimed)
		distribution_add(&call->durations, span_ns(sample->record->time));
	thread->current = call;
}

/* The state is a table: process, thread -> struct thread *. */
static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	enum layer layer = record_is_startup(record) ? LAYER_STARTUP
			   : record_blocks(record)   ? LAYER_BLOCKED
						     : LAYER_OTHER;
	if (record->type == RECORD_OVERHEAD && layer == LAYER_OTHER)
		return;
	struct thread *thread = pair_cache_get_or_add(sample->cache, state, record->process,
						      record->thread, sizeof(*thread));
	if (record->type == RECORD_CALL && !record->nested)
		add_call(thread, sample);
	/* Start-up inside a blocking call takes its time back from that call. */
	int64_t before_ns = layer_ns(thread->layers, LAYER_BLOCKED);
	layers_add(thread->layers, LAYER_COUNT, layer, sample->time);
	if (thread->current)
		thread->current->blocked_ns += layer_ns(thread->layers, LAYER_BLOCKED) - before_ns;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;
	return a->blocked_ns != b->blocked_ns ? ORDER(b->blocked_ns, a->blocked_ns)
					      : ORDER(a->thread, b->thread);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call_row *a = left, *b = right;
	int order = ORDER(b->total_ns, a->total_ns);
	order = order ? order : ORDER(a->thread, b->thread);
	return order ? order : strcmp(a->name, b->name);
}

static void add_thread(struct report *report, uint32_t process, uint32_t id,
		       const struct thread *thread)
{
	const struct wall_row *wall = report_row(report, &wall_table, process);
	struct thread_row row = {
		.row = { process },
		.thread = id,
		.name = g_hash_table_lookup(catalog_process(report->catalog, process)->threads,
					    GUINT_TO_POINTER(id)),
		.cuda_ns = thread->layers[LAYER_OTHER].total_ns,
		.startup_ns = wall->startup_ns == NOT_TRACED
				      ? NO_VALUE
				      : layer_ns(thread->layers, LAYER_STARTUP),
		.blocked_ns = layer_ns(thread->layers, LAYER_BLOCKED),
		.blocked_percent = percent(layer_ns(thread->layers, LAYER_BLOCKED), wall->wall_ns),
	};
	void *key;
	const struct call *call;
	FOR_EACH_ENTRY(thread->calls, key, call) {
		struct call_row calls = { row.row,
					  names_text(report->catalog->names, pair_second(key)),
					  id,
					  call->count,
					  call->total_ns,
					  CLAMP(call->blocked_ns, 0, call->total_ns),
					  distribution_percentile(&call->durations, 50),
					  distribution_percentile(&call->durations, 100) };
		report_add_row(report, &call_table, &calls);
		row.calls += call->count;
	}
	report_add_row(report, &thread_table, &row);
}

static void finish(void *state, struct report *report)
{
	void *key;
	const struct thread *thread;
	FOR_EACH_ENTRY(state, key, thread)
		if (thread->calls)
			add_thread(report, pair_first(key), pair_second(key), thread);
	report_sort(report, &thread_table, compare_threads);
	report_sort(report, &call_table, compare_calls);
}

const struct metric threads_metric = {
	.tables = TABLES(&thread_table, &call_table),
	.types = RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD),
	.free_entry = thread_free,
	.add = add,
	.finish = finish,
};
