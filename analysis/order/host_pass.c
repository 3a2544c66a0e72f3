#include "analysis/order/host_pass.h"

#include "analysis/base/capped.h"
#include "analysis/base/pair_cache.h"
#include "analysis/order/range_stack.h"
#include "analysis/order/time_key.h"

struct label {
	uint32_t buffer;
	uint8_t memory;
};

struct thread {
	struct range_stack ranges;
	struct thread
		*served_thread; /* weak: the one whose ranges own this one's work too, if any */
	bool initialized;
	struct record outer_call; /* the latest call that was not inside another */
	struct label next_label;
	int64_t next_traffic_bytes[MEMORY_KIND_COUNT];
	bool has_next_traffic;
	struct record next_collective; /* all that the next launch performs; else of another type */
	uint32_t last_launch;	       /* its correlation id */
	int64_t last_launch_ns;
};

struct process_state {
	struct range_stack steps;
	GHashTable *begun; /* range id -> struct record *, owned */
	struct record last_prefetch;
};

struct host_pass {
	struct catalog *catalog;
	record_consumer *emit;
	void *data;
	struct process_state *processes;
	GHashTable *threads; /* process, thread -> struct thread *, owned */
	struct pair_cache cache;
};

static void thread_free(void *thread)
{
	range_stack_clear(&((struct thread *)thread)->ranges);
	g_free(thread);
}

struct host_pass *host_pass_new(struct catalog *catalog, record_consumer *emit, void *data)
{
	struct host_pass *pass = g_new(struct host_pass, 1);
	*pass = (struct host_pass){ catalog, emit, data,
				    g_new0(struct process_state, catalog->processes->len),
				    pair_table_new(thread_free) };
	for (guint i = 0; i < catalog->processes->len; i++)
		pass->processes[i].begun = pair_table_new(g_free);
	return pass;
}

void host_pass_finish(struct host_pass *pass)
{
	for (guint i = 0; i < pass->catalog->processes->len; i++) {
		pass->catalog->losses.unmatched_edges +=
			g_hash_table_size(pass->processes[i].begun);
		g_hash_table_unref(pass->processes[i].begun);
		range_stack_clear(&pass->processes[i].steps);
	}
	g_free(pass->processes);
	g_hash_table_unref(pass->threads);
	g_free(pass);
}

/*
 * At one instant: begins precede ends, so that an empty range pairs; inner ranges, whose ids are
 * higher, end first; and a call comes after the edges and the annotations that concern it.
 */
struct sort_key host_pass_key(const struct record *record, uint64_t tie)
{
	switch (record->type) {
	case RECORD_RANGE_BEGIN:
		return time_key(record->time, 0, record->range.id);
	case RECORD_RANGE_END:
		return time_key(record->time, 1, ~record->range.id);
	case RECORD_RANGE:
		return time_key(record->time, record->kind == RANGE_STEP ? 2 : 3, tie);
	case RECORD_LABEL:
	case RECORD_TRAFFIC:
	case RECORD_COLLECTIVE:
		return time_key(record->time, 4, tie);
	case RECORD_CALL:
		return time_key(record->time, 5, tie ^ record->correlation);
	default:
		return time_key(record->time, 6, tie);
	}
}

/* PyTorch runs a backward pass on such threads, while the main one waits in backward(). */
static bool serves_main_thread(const struct process *process, uint32_t thread)
{
	const char *name = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(thread));
	return name && g_str_has_prefix(name, "pt_autograd_") && process->pid &&
	       process->pid != thread;
}

static struct thread *thread_of(struct host_pass *pass, const struct record *record)
{
	struct thread *thread = pair_cache_get_or_add(&pass->cache, pass->threads, record->process,
						      record->thread, sizeof(*thread));
	if (thread->initialized)
		return thread;
	thread->initialized = true;
	const struct process *process = catalog_process(pass->catalog, record->process);
	if (serves_main_thread(process, record->thread))
		thread->served_thread =
			pair_cache_get_or_add(&pass->cache, pass->threads, record->process,
					      (uint32_t)process->pid, sizeof(*thread));
	return thread;
}

static uint32_t step_scope(struct host_pass *pass, uint32_t process, int64_t now_ns)
{
	range_stack_expire(&pass->processes[process].steps, now_ns);
	return range_stack_scope(&pass->processes[process].steps, pass->catalog->scopes, 0);
}

static uint32_t scope_inside(struct host_pass *pass, struct thread *thread, uint32_t base,
			     int64_t now_ns)
{
	range_stack_expire(&thread->ranges, now_ns);
	return range_stack_scope(&thread->ranges, pass->catalog->scopes, base);
}

/* The scope around all of a thread's own ranges. */
static uint32_t base_scope(struct host_pass *pass, const struct thread *thread, uint32_t process,
			   int64_t now_ns)
{
	uint32_t base = step_scope(pass, process, now_ns);
	return thread->served_thread ? scope_inside(pass, thread->served_thread, base, now_ns)
				     : base;
}

static uint32_t scope_at(struct host_pass *pass, struct thread *thread, const struct record *record)
{
	int64_t now_ns = record->time.start_ns;
	return scope_inside(pass, thread, base_scope(pass, thread, record->process, now_ns),
			    now_ns);
}

static struct range_stack *stack_for(struct host_pass *pass, const struct record *range)
{
	return range->kind == RANGE_STEP ? &pass->processes[range->process].steps
					 : &thread_of(pass, range)->ranges;
}

static void open_range(struct host_pass *pass, const struct record *range, int64_t end_ns)
{
	struct range_stack *stack = stack_for(pass, range);
	range_stack_expire(stack, range->time.start_ns);
	if (!range_stack_push(stack, (struct open_range){ range->range.id, end_ns, range->name,
							  range->kind }))
		pass->catalog->losses.too_deep++;
}

static void emit_range(struct host_pass *pass, struct record *range, uint32_t around)
{
	range->type = RECORD_RANGE;
	range->scope = scopes_enter(pass->catalog->scopes, around, range->name, range->kind);
	pass->catalog->losses.too_varied +=
		!scopes_contain(pass->catalog->scopes, range->scope, range->name);
	pass->emit(pass->data, range);
}

/* Returns the begin of the range that an edge names, to be freed, with the scope around it. */
static struct record *take_begin(struct host_pass *pass, const struct record *edge)
{
	struct record *begin = NULL;
	if (!g_hash_table_steal_extended(pass->processes[edge->process].begun,
					 (void *)edge->range.id, NULL, (void **)&begin))
		return NULL;
	uint32_t base = begin->kind == RANGE_STEP ? 0
						  : base_scope(pass, thread_of(pass, begin),
							       edge->process, edge->time.start_ns);
	begin->scope = range_stack_close(stack_for(pass, begin), pass->catalog->scopes, base,
					 edge->range.id);
	return begin;
}

static void add_begin(struct host_pass *pass, const struct record *begin)
{
	g_autofree struct record *never_ended = take_begin(pass, begin);
	if (never_ended || begin->range.id == 0)
		pass->catalog->losses.unmatched_edges++;
	if (begin->range.id == 0)
		return;
	g_hash_table_insert(pass->processes[begin->process].begun, (void *)begin->range.id,
			    g_memdup2(begin, sizeof(*begin)));
	open_range(pass, begin, INT64_MAX);
}

static void add_end(struct host_pass *pass, const struct record *end)
{
	g_autofree struct record *range = take_begin(pass, end);
	if (!range || end->range.lost) {
		pass->catalog->losses.unmatched_edges += range || !end->range.lost;
		return;
	}
	range->time.end_ns = end->time.start_ns;
	emit_range(pass, range, range->scope);
}

static void emit_traffic(struct host_pass *pass, struct thread *thread, const struct record *launch)
{
	for (int memory = 0; thread->has_next_traffic && memory < MEMORY_KIND_COUNT; memory++) {
		if (thread->next_traffic_bytes[memory] == 0)
			continue;
		struct record traffic = *launch;
		traffic.type = RECORD_TRAFFIC;
		traffic.kind = (uint8_t)memory;
		traffic.data =
			(__typeof__(traffic.data)){ .bytes = thread->next_traffic_bytes[memory],
						    .count = 1 };
		thread->next_traffic_bytes[memory] = 0;
		pass->emit(pass->data, &traffic);
	}
	thread->has_next_traffic = false;
}

static bool is_point_to_point(enum collective_kind kind)
{
	return kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV || kind == COLLECTIVE_SEND_RECV;
}

/* NCCL runs the calls of a group in one kernel. */
static void add_collective(struct thread *thread, const struct record *collective)
{
	struct record *all = &thread->next_collective;
	if (all->type != RECORD_COLLECTIVE ||
	    all->collective.communicator != collective->collective.communicator) {
		*all = *collective;
		return;
	}
	add_capped(&all->collective.bytes, collective->collective.bytes);
	if (all->kind != collective->kind)
		all->kind = is_point_to_point(all->kind) && is_point_to_point(collective->kind)
				    ? COLLECTIVE_SEND_RECV
				    : COLLECTIVE_UNKNOWN;
}

static void emit_collective(struct host_pass *pass, struct thread *thread,
			    const struct record *launch)
{
	struct record *collective = &thread->next_collective;
	if (collective->type != RECORD_COLLECTIVE)
		return;
	collective->correlation = launch->correlation;
	collective->time = launch->time;
	pass->emit(pass->data, collective);
	*collective = (struct record){ 0 };
}

static void add_call(struct host_pass *pass, struct thread *thread, struct record *call)
{
	const struct record *outer = &thread->outer_call;
	call->scope = scope_at(pass, thread, call);
	call->nested = outer->type == RECORD_CALL && call->time.start_ns < outer->time.end_ns &&
		       call->time.end_ns <= outer->time.end_ns;
	if (call->nested) {
		call->buffer = outer->buffer;
		call->buffer_memory = outer->buffer_memory;
		call->echo = call->correlation == outer->correlation;
		pass->emit(pass->data, call);
		return;
	}
	if (call->kind == CALL_LAUNCH || call->kind == CALL_COPY || call->kind == CALL_MEMSET ||
	    call->kind == CALL_PREFETCH) {
		call->buffer = thread->next_label.buffer;
		call->buffer_memory = thread->next_label.memory;
		thread->next_label = (struct label){ 0 };
	}
	if (call->kind == CALL_LAUNCH) {
		emit_traffic(pass, thread, call);
		emit_collective(pass, thread, call);
		thread->last_launch = call->correlation;
		thread->last_launch_ns = call->time.start_ns;
	}
	if (call->kind == CALL_PREFETCH)
		pass->processes[call->process].last_prefetch = *call;
	thread->outer_call = *call;
	pass->emit(pass->data, call);
}

/* A prefetch has no correlation id, so it is taken to come from the latest call for one. */
static void add_prefetch(struct host_pass *pass, struct record *copy)
{
	const struct record *call = &pass->processes[copy->process].last_prefetch;
	copy->has_call = call->type == RECORD_CALL;
	copy->call = call->time;
	copy->thread = call->thread;
	copy->scope = call->scope;
	pass->emit(pass->data, copy);
}

void host_pass_add(struct host_pass *pass, struct record *record)
{
	struct thread *thread = thread_of(pass, record);
	switch (record->type) {
	case RECORD_RANGE_BEGIN:
		add_begin(pass, record);
		break;
	case RECORD_RANGE_END:
		add_end(pass, record);
		break;
	case RECORD_RANGE: {
		uint32_t around = scope_at(pass, thread, record);
		open_range(pass, record, record->time.end_ns);
		emit_range(pass, record, around);
		break;
	}
	case RECORD_LABEL:
		thread->next_label = (struct label){ record->name, record->kind };
		break;
	case RECORD_TRAFFIC:
		add_capped(&thread->next_traffic_bytes[record->kind], record->data.bytes);
		thread->has_next_traffic = true;
		break;
	case RECORD_COLLECTIVE:
		add_collective(thread, record);
		break;
	case RECORD_SPIN:
		record->correlation = thread->last_launch;
		record->time = (struct span){ thread->last_launch_ns, thread->last_launch_ns };
		pass->emit(pass->data, record);
		break;
	case RECORD_CALL:
		add_call(pass, thread, record);
		break;
	case RECORD_COPY:
		add_prefetch(pass, record);
		break;
	default:
		record->scope = scope_at(pass, thread, record);
		pass->emit(pass->data, record);
	}
}
