#include "analysis/order/thread_ranges.h"

#include "analysis/base/pair_cache.h"
#include "analysis/order/helper_threads.h"
#include "analysis/order/range_stack.h"

/* The ranges of further threads are never beside a call. */
#define MAX_ANNOTATED_THREADS 64
/* Rounded times let a range end this late inside the next, if that is so many times as long. */
#define ROUNDING_NS 1000
#define ROUNDING_FACTOR 1000

struct thread {
	struct range_stack ranges;
	bool initialized;
	enum thread_sign sign;
	bool annotated; /* it is in its process's list */
	bool launches;	/* it has launched a kernel */
};

struct process_state {
	struct range_stack steps;
	GHashTable *begun; /* range id -> struct record *, owned */
	/* Weak. The thread that helpers work for: the main one, unless only others launch. */
	struct thread *served;
	GPtrArray *annotated; /* struct thread *, weak: those that may have a range open */
};

struct thread_ranges {
	struct catalog *catalog;
	struct process_state *processes;
	GHashTable *threads; /* process, thread -> struct thread *, owned */
	struct pair_cache cache;
	GArray *signs[2]; /* enum range_sign by name; the second of operators */
};

static void thread_free(void *thread)
{
	range_stack_clear(&((struct thread *)thread)->ranges);
	g_free(thread);
}

static struct thread *get_or_add_thread(struct thread_ranges *ranges, uint32_t process, uint32_t id)
{
	struct thread *thread = pair_cache_get_or_add(&ranges->cache, ranges->threads, process, id,
						      sizeof(*thread));
	if (!thread->initialized)
		thread->sign = thread_sign(catalog_arrival(ranges->catalog, process), id);
	thread->initialized = true;
	return thread;
}

static struct thread *thread_of(struct thread_ranges *ranges, const struct record *record)
{
	return get_or_add_thread(ranges, record->process, record->thread);
}

struct thread_ranges *thread_ranges_new(struct catalog *catalog)
{
	struct thread_ranges *ranges = g_new0(struct thread_ranges, 1);
	ranges->catalog = catalog;
	ranges->processes = g_new0(struct process_state, catalog->arrivals->len);
	ranges->threads = pair_table_new(thread_free);
	for (size_t i = 0; i < G_N_ELEMENTS(ranges->signs); i++)
		ranges->signs[i] = g_array_new(false, true, sizeof(uint8_t));
	for (guint i = 0; i < catalog->arrivals->len; i++) {
		uint64_t pid = catalog_arrival(catalog, i)->pid;
		ranges->processes[i].begun = pair_table_new(g_free);
		ranges->processes[i].annotated = g_ptr_array_new();
		ranges->processes[i].served =
			pid ? get_or_add_thread(ranges, i, (uint32_t)pid) : NULL;
	}
	return ranges;
}

void thread_ranges_finish(struct thread_ranges *ranges)
{
	for (guint i = 0; i < ranges->catalog->arrivals->len; i++) {
		struct process_state *process = &ranges->processes[i];
		ranges->catalog->losses.unmatched_edges += g_hash_table_size(process->begun);
		g_hash_table_unref(process->begun);
		g_ptr_array_unref(process->annotated);
		range_stack_clear(&process->steps);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(ranges->signs); i++)
		g_array_unref(ranges->signs[i]);
	g_free(ranges->processes);
	g_hash_table_unref(ranges->threads);
	g_free(ranges);
}

static enum range_sign sign_of(struct thread_ranges *ranges, uint32_t name, enum range_kind kind)
{
	GArray *signs = ranges->signs[kind == RANGE_OPERATOR];
	if (name >= signs->len)
		g_array_set_size(signs, name + 1);
	uint8_t *sign = &g_array_index(signs, uint8_t, name);
	if (*sign == RANGE_SIGN_UNKNOWN)
		*sign = (uint8_t)range_sign(names_text(ranges->catalog->names, name) ?: "", kind);
	return *sign;
}

/* A bit for the sign of each range that is open on a thread. */
static unsigned open_signs(struct thread_ranges *ranges, struct thread *thread, int64_t now_ns)
{
	range_stack_expire(&thread->ranges, now_ns);
	unsigned signs = 0;
	for (guint i = 0; i < range_stack_depth(&thread->ranges); i++) {
		const struct open_range *range = range_stack_at(&thread->ranges, i);
		signs |= 1U << sign_of(ranges, range->name, range->kind);
	}
	return signs;
}

static bool has_own_range(unsigned signs)
{
	return (signs & (1U << RANGE_SIGN_OWN | 1U << RANGE_SIGN_BACKWARD)) != 0;
}

/*
 * Before version 2.3 PyTorch did not name its threads. One without a name is taken for one of them
 * while the program is in a range that it calls backward, until it issues work at any other time.
 */
static bool is_helping(struct thread_ranges *ranges, struct thread *thread, struct thread *served,
		       int64_t now_ns)
{
	if (!served || thread == served)
		return false;
	if (thread->sign != THREAD_UNNAMED)
		return thread->sign == THREAD_HELPER;
	return open_signs(ranges, served, now_ns) >> RANGE_SIGN_BACKWARD & 1 &&
	       !has_own_range(open_signs(ranges, thread, now_ns));
}

static uint32_t scope_inside(struct thread_ranges *ranges, struct range_stack *stack, uint32_t base,
			     int64_t now_ns)
{
	range_stack_expire(stack, now_ns);
	return range_stack_scope(stack, ranges->catalog->scopes, base);
}

/* The scope around all of a thread's own ranges. */
static uint32_t base_scope(struct thread_ranges *ranges, struct thread *thread, uint32_t index,
			   int64_t now_ns)
{
	struct process_state *process = &ranges->processes[index];
	uint32_t base = scope_inside(ranges, &process->steps, 0, now_ns);
	return is_helping(ranges, thread, process->served, now_ns)
		       ? scope_inside(ranges, &process->served->ranges, base, now_ns)
		       : base;
}

static uint32_t scope_at(struct thread_ranges *ranges, struct thread *thread,
			 const struct record *record)
{
	int64_t now_ns = record->time.start_ns;
	return scope_inside(ranges, &thread->ranges,
			    base_scope(ranges, thread, record->process, now_ns), now_ns);
}

/* The ranges that are open on a process's other threads, but for operators. */
static uint32_t scope_beside(struct thread_ranges *ranges, struct process_state *process,
			     const struct thread *thread, int64_t now_ns)
{
	uint32_t scope = 0;
	for (guint n = process->annotated->len; n-- > 0;) {
		struct thread *other = process->annotated->pdata[n];
		range_stack_expire(&other->ranges, now_ns);
		for (guint i = 0; other != thread && i < range_stack_depth(&other->ranges); i++) {
			const struct open_range *range = range_stack_at(&other->ranges, i);
			if (range->kind != RANGE_OPERATOR)
				scope = scopes_enter(ranges->catalog->scopes, scope, range->name,
						     range->kind);
		}
	}
	return scope;
}

static void note_annotated(struct process_state *process, struct thread *thread, int64_t now_ns)
{
	for (guint n = process->annotated->len;
	     process->annotated->len == MAX_ANNOTATED_THREADS && n-- > 0;) {
		struct thread *other = process->annotated->pdata[n];
		range_stack_expire(&other->ranges, now_ns);
		other->annotated = range_stack_depth(&other->ranges) > 0;
		if (!other->annotated)
			g_ptr_array_remove_index(process->annotated, n);
	}
	thread->annotated = process->annotated->len < MAX_ANNOTATED_THREADS;
	if (thread->annotated)
		g_ptr_array_add(process->annotated, thread);
}

/* A main thread that neither launches nor annotates has left the work to another. */
static void note_launch(struct thread_ranges *ranges, struct process_state *process,
			struct thread *thread, int64_t now_ns)
{
	struct thread *served = process->served;
	thread->launches = true;
	if (thread == served || thread->sign == THREAD_HELPER)
		return;
	if (thread->sign == THREAD_MAIN || !served ||
	    (!served->launches && !has_own_range(open_signs(ranges, served, now_ns))))
		process->served = thread;
}

bool thread_ranges_place(struct thread_ranges *ranges, struct record *record)
{
	struct thread *thread = thread_of(ranges, record);
	struct process_state *process = &ranges->processes[record->process];
	int64_t now_ns = record->time.start_ns;
	record->scope = scope_at(ranges, thread, record);
	if (!record_issues_work(record) || is_helping(ranges, thread, process->served, now_ns))
		return thread->sign == THREAD_HELPER;
	if (thread->sign == THREAD_UNNAMED)
		thread->sign = THREAD_OTHER;
	if (record->kind == CALL_LAUNCH)
		note_launch(ranges, process, thread, now_ns);
	/* The main thread works for no other, and nor does one inside a range of the program's. */
	if (thread->sign != THREAD_MAIN && !has_own_range(open_signs(ranges, thread, now_ns)))
		record->beside = scope_beside(ranges, process, thread, now_ns);
	return thread->sign == THREAD_HELPER;
}

static struct range_stack *stack_for(struct thread_ranges *ranges, const struct record *range)
{
	return range->kind == RANGE_STEP ? &ranges->processes[range->process].steps
					 : &thread_of(ranges, range)->ranges;
}

/* A thread of the program's that runs a backward pass itself has launched the forward pass. */
static void notice_autograd(struct thread_ranges *ranges, struct thread *thread,
			    const struct record *range)
{
	if (range->kind != RANGE_OPERATOR || thread->sign == THREAD_MAIN ||
	    thread->sign == THREAD_HELPER || thread->launches ||
	    sign_of(ranges, range->name, range->kind) != RANGE_SIGN_AUTOGRAD)
		return;
	thread->sign = THREAD_HELPER;
}

static void open_range(struct thread_ranges *ranges, const struct record *range, int64_t end_ns)
{
	struct range_stack *stack = stack_for(ranges, range);
	range_stack_expire(stack, range->time.start_ns);
	struct thread *thread = thread_of(ranges, range);
	if (range->kind != RANGE_STEP && range->kind != RANGE_OPERATOR && !thread->annotated)
		note_annotated(&ranges->processes[range->process], thread, range->time.start_ns);
	if (!range_stack_push(stack, (struct open_range){ range->range.id, end_ns, range->name,
							  range->kind }))
		ranges->catalog->losses.too_deep++;
}

static void complete_range(struct thread_ranges *ranges, struct record *range, uint32_t around)
{
	range->type = RECORD_RANGE;
	range->scope = scopes_enter(ranges->catalog->scopes, around, range->name, range->kind);
	ranges->catalog->losses.too_varied +=
		!scopes_contain(ranges->catalog->scopes, range->scope, range->name);
}

/* Returns the begin of the range that an edge names, to be freed, with the scope around it. */
static struct record *take_begin(struct thread_ranges *ranges, const struct record *edge)
{
	struct record *begin = NULL;
	if (!g_hash_table_steal_extended(ranges->processes[edge->process].begun,
					 (void *)edge->range.id, NULL, (void **)&begin))
		return NULL;
	uint32_t base = begin->kind == RANGE_STEP ? 0
						  : base_scope(ranges, thread_of(ranges, begin),
							       edge->process, edge->time.start_ns);
	begin->scope = range_stack_close(stack_for(ranges, begin), ranges->catalog->scopes, base,
					 edge->range.id);
	return begin;
}

static void add_begin(struct thread_ranges *ranges, const struct record *begin)
{
	g_autofree struct record *never_ended = take_begin(ranges, begin);
	if (never_ended || begin->range.id == 0)
		ranges->catalog->losses.unmatched_edges++;
	if (begin->range.id == 0)
		return;
	g_hash_table_insert(ranges->processes[begin->process].begun, (void *)begin->range.id,
			    g_memdup2(begin, sizeof(*begin)));
	open_range(ranges, begin, INT64_MAX);
}

static bool add_end(struct thread_ranges *ranges, struct record *end)
{
	g_autofree struct record *range = take_begin(ranges, end);
	if (!range || end->range.lost) {
		ranges->catalog->losses.unmatched_edges += range || !end->range.lost;
		return false;
	}
	range->time.end_ns = end->time.start_ns;
	*end = *range;
	complete_range(ranges, end, end->scope);
	return true;
}

bool thread_ranges_add(struct thread_ranges *ranges, struct record *record)
{
	if (record->type == RECORD_RANGE_END)
		return add_end(ranges, record);
	struct thread *thread = thread_of(ranges, record);
	notice_autograd(ranges, thread, record);
	if (record->type == RECORD_RANGE_BEGIN) {
		add_begin(ranges, record);
		return false;
	}
	int64_t rounding_ns = CLAMP(span_ns(record->time) / ROUNDING_FACTOR, 0, ROUNDING_NS);
	range_stack_expire(stack_for(ranges, record), record->time.start_ns + rounding_ns);
	uint32_t around = scope_at(ranges, thread, record);
	open_range(ranges, record, record->time.end_ns);
	complete_range(ranges, record, around);
	return true;
}
