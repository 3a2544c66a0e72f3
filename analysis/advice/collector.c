#include "analysis/advice/collector.h"

#include <string.h>

#include "analysis/advice/vector.h"
#include "analysis/pair_table.h"

/* Records in a piece, and in those of all processes on a device unless there are very many. */
#define PIECE_CAP 131072U
#define ALL_PIECES_CAP 1048576U
#define LEAST_PIECE_CAP 2048U
/* No rule sees across the end of a piece, so a piece takes in many waits if it can. */
#define WAITS_WANTED 64
/* Keeps sums over a piece from overflowing, whatever a damaged trace says. */
#define MAX_AMOUNT (INT64_C(1) << 43)
#define CALLS_TO_SEARCH 64
#define GAP_RANGES 8

struct named_span {
	struct span time;
	uint32_t name;
};

struct thread {
	uint32_t id, index;
	uint64_t piece_number; /* in which the next two hold */
	uint32_t last_step;
	int64_t free_ns;
	struct named_span ranges[GAP_RANGES]; /* the longest that began after its last step */
	unsigned range_count;
	bool drives; /* it has issued work, or waited for some */
};

struct collector {
	const struct catalog *catalog;
	const struct process *process;
	bool in_range, begun;
	piece_consumer *consume;
	void *data;
	uint32_t cap, waits;
	uint64_t piece_number;
	int64_t skipped_ns; /* outside the range so far */
	int64_t start_ns, trace_start_ns;
	int64_t until_ns, range_until_ns, work_until_ns;
	VECTOR(struct step) steps;
	VECTOR(struct work) works;
	VECTOR(struct paging) pagings;
	VECTOR(struct lane) lanes;
	GPtrArray *threads;	  /* struct thread *, owned, by index */
	GHashTable *thread_by_id; /* weak */
	GHashTable *lane_by_id;	  /* device, stream -> index + 1 */
	GHashTable *events;	  /* CUDA's id -> lane, step */
	GHashTable *kernels;	  /* the names of those that have run */
	struct thread *last_thread;
	uint32_t last_found;
};

/* Only these are sure to be swept with it, and its pieces must not depend on any others. */
static uint32_t sharers(const struct catalog *catalog, uint32_t process)
{
	const GPtrArray *devices = catalog_process(catalog, process)->devices;
	uint32_t most = 1;
	for (guint i = 0; i < devices->len; i++)
		most = MAX(most, ((const struct device *)devices->pdata[i])->users);
	return most;
}

struct collector *collector_new(const struct catalog *catalog, uint32_t process, bool in_range,
				piece_consumer *consume, void *data)
{
	struct collector *collector = g_new(struct collector, 1);
	*collector = (struct collector){
		.catalog = catalog,
		.process = catalog_process(catalog, process),
		.in_range = in_range,
		.consume = consume,
		.data = data,
		.cap = CLAMP(ALL_PIECES_CAP / sharers(catalog, process), LEAST_PIECE_CAP,
			     PIECE_CAP),
		.piece_number = 1,
		.threads = g_ptr_array_new_with_free_func(g_free),
		.thread_by_id = pair_table_new(NULL),
		.lane_by_id = pair_table_new(NULL),
		.events = pair_table_new(NULL),
		.kernels = pair_table_new(NULL),
	};
	return collector;
}

void collector_free(struct collector *collector)
{
	g_free(collector->steps.at);
	g_free(collector->works.at);
	g_free(collector->pagings.at);
	g_free(collector->lanes.at);
	g_ptr_array_unref(collector->threads);
	g_hash_table_unref(collector->thread_by_id);
	g_hash_table_unref(collector->lane_by_id);
	g_hash_table_unref(collector->events);
	g_hash_table_unref(collector->kernels);
	g_free(collector);
}

static struct thread *thread_of(struct collector *collector, uint32_t id)
{
	struct thread *thread = collector->last_thread;
	if (!thread || thread->id != id)
		thread = g_hash_table_lookup(collector->thread_by_id, pair(0, id));
	if (!thread) {
		thread = g_new(struct thread, 1);
		*thread = (struct thread){ .id = id, .index = collector->threads->len };
		g_ptr_array_add(collector->threads, thread);
		g_hash_table_insert(collector->thread_by_id, pair(0, id), thread);
	}
	if (thread->piece_number != collector->piece_number) {
		thread->piece_number = collector->piece_number;
		thread->last_step = NONE;
		thread->free_ns = collector->start_ns;
	}
	return collector->last_thread = thread;
}

/* NONE if no work uses the device. */
static uint32_t lane_of(struct collector *collector, const struct sample *sample)
{
	const struct record *record = sample->record;
	/* A prefetch's record does not say which stream it was in. */
	uint32_t id = record_is_prefetch(record) ? NONE : record->stream;
	void *key = pair(record->ordinal, id);
	uint32_t found =
		GPOINTER_TO_UINT(pair_cache_lookup(sample->cache, collector->lane_by_id, key));
	if (!found) {
		const struct process *process = collector->process;
		const struct device *device =
			g_hash_table_lookup(process->ordinals, GUINT_TO_POINTER(record->ordinal));
		if (!device)
			return NONE;
		const struct stream *stream =
			g_hash_table_lookup(process->streams, GUINT_TO_POINTER(id));
		*PUSH(collector->lanes) =
			(struct lane){ device->index, stream ? stream->kind : STREAM_UNKNOWN };
		found = collector->lanes.count;
		g_hash_table_insert(collector->lane_by_id, key, GUINT_TO_POINTER(found));
	}
	return found - 1;
}

/* The step that is, or lies around, the call of a record. */
static uint32_t find_step(struct collector *collector, uint32_t thread_id, int64_t wanted_ns)
{
	const struct step *steps = collector->steps.at;
	uint32_t thread = thread_of(collector, thread_id)->index;
	uint32_t low = collector->last_found + 1, high = collector->steps.count;
	if (low < high && steps[low].trace_start_ns == wanted_ns && steps[low].thread == thread &&
	    steps[low].kind < CALL_KIND_COUNT)
		return collector->last_found = low;
	for (low = 0; low < high;) {
		uint32_t middle = (low + high) / 2;
		if (steps[middle].trace_start_ns <= wanted_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (uint32_t i = low; i > 0 && low - i < CALLS_TO_SEARCH; i--)
		if (steps[i - 1].thread == thread && steps[i - 1].kind < CALL_KIND_COUNT)
			return collector->last_found = i - 1;
	return wanted_ns <= collector->trace_start_ns ? EARLIER : NONE;
}

static uint32_t take_gap_range(struct thread *thread, int64_t now_ns)
{
	struct span gap = { thread->free_ns, now_ns };
	uint32_t name = 0;
	int64_t shortest_ns = INT64_MAX;
	for (unsigned i = 0; i < thread->range_count; i++) {
		struct named_span range = thread->ranges[i];
		if (span_overlap_ns(range.time, gap) > span_ns(gap) / 2 &&
		    span_ns(range.time) < shortest_ns) {
			shortest_ns = span_ns(range.time);
			name = range.name;
		}
	}
	thread->range_count = 0;
	return name;
}

static void note_range(struct thread *thread, struct named_span range)
{
	unsigned at = thread->range_count;
	if (at == GAP_RANGES) {
		at = 0;
		for (unsigned i = 1; i < GAP_RANGES; i++)
			if (span_ns(thread->ranges[i].time) < span_ns(thread->ranges[at].time))
				at = i;
	} else {
		thread->range_count++;
	}
	thread->ranges[at] = range;
}

static void add_step(struct collector *collector, struct thread *thread, struct step step)
{
	if (thread->last_step != NONE) {
		struct span *before = &collector->steps.at[thread->last_step].time;
		before->end_ns = MIN(before->end_ns, step.time.start_ns);
	}
	step.thread = thread->index;
	step.gap_range = take_gap_range(thread, step.time.start_ns);
	step.lane = step.event.lane = step.first_work = step.last_work = NONE;
	step.work_count = 0;
	thread->last_step = collector->steps.count;
	thread->free_ns = step.time.end_ns;
	collector->waits += step.blocking;
	*PUSH(collector->steps) = step;
}

/* Whole runs end with their last work, or with the wait for it. */
static int64_t trim_tail(struct collector *collector)
{
	while (collector->steps.count > 0 &&
	       collector->steps.at[collector->steps.count - 1].time.start_ns >=
		       collector->work_until_ns)
		collector->steps.count--;
	int64_t end_ns = collector->work_until_ns;
	for (uint32_t i = 0; i < collector->steps.count; i++)
		if (collector->steps.at[i].kind != STEP_CPU_WORK)
			end_ns = MAX(end_ns, collector->steps.at[i].time.end_ns);
	return end_ns;
}

static void tie_works(struct collector *collector)
{
	collector->last_found = NONE;
	for (uint32_t i = 0; i < collector->works.count; i++) {
		struct work *work = &collector->works.at[i];
		if (work->step == NONE && work->call_start_ns != NO_VALUE)
			work->step = find_step(collector, work->thread, work->call_start_ns);
		if (work->step >= EARLIER)
			continue;
		struct step *step = &collector->steps.at[work->step];
		if (step->work_count++ == 0)
			step->first_work = step->last_work = i;
		else if (work->time.end_ns >= collector->works.at[step->last_work].time.end_ns)
			step->last_work = i;
	}
}

static void hand_over(struct collector *collector, int64_t end_ns, int64_t host_end_ns)
{
	tie_works(collector);
	uint32_t thread = 0;
	int64_t latest_ns = collector->start_ns;
	for (uint32_t i = 0; i < collector->steps.count; i++) {
		struct step *step = &collector->steps.at[i];
		step->time.end_ns = MIN(step->time.end_ns, end_ns);
		if (step->time.end_ns >= latest_ns) {
			latest_ns = step->time.end_ns;
			thread = step->thread;
		}
	}
	host_end_ns = CLAMP(host_end_ns, latest_ns, end_ns);
	*PUSH(collector->steps) = (struct step){ .time = { host_end_ns, host_end_ns },
						 .thread = thread,
						 .kind = STEP_END,
						 .lane = NONE };
	if (collector->works.count > 0 || collector->in_range)
		collector->consume(collector->data,
				   &(struct piece){ collector->catalog,
						    collector->process,
						    { collector->start_ns, end_ns },
						    collector->steps.at,
						    collector->works.at,
						    collector->pagings.at,
						    collector->lanes.at,
						    collector->steps.count,
						    collector->works.count,
						    collector->pagings.count,
						    collector->lanes.count,
						    MAX(collector->threads->len, 1) });
}

/* Ends the piece at a time that no record so far starts after. */
static void cut(struct collector *collector, int64_t now_ns)
{
	VECTOR(struct step) steps = { 0 };
	VECTOR(struct work) works = { 0 };
	/* No GPU runs this much at once; the bound keeps a damaged trace from filling every piece.
	 */
	uint32_t most = collector->cap / 4;
	for (uint32_t i = 0; i < collector->steps.count && steps.count < most; i++)
		if (collector->steps.at[i].time.end_ns > now_ns)
			*PUSH(steps) = collector->steps.at[i];
	for (uint32_t i = 0; i < collector->works.count; i++) {
		struct work *work = &collector->works.at[i];
		if (work->time.end_ns <= now_ns)
			continue;
		struct work rest = *work;
		work->bytes =
			(int64_t)((double)work->bytes * (double)(now_ns - work->time.start_ns) /
				  (double)span_ns(work->time));
		work->time.end_ns = rest.time.start_ns = now_ns;
		rest.bytes -= work->bytes;
		rest.step = EARLIER;
		if (works.count < most)
			*PUSH(works) = rest;
	}
	hand_over(collector, now_ns, now_ns);

	collector->steps.count = collector->works.count = collector->pagings.count = 0;
	collector->waits = 0;
	collector->piece_number++;
	collector->start_ns = now_ns;
	collector->trace_start_ns = now_ns + collector->skipped_ns;
	g_hash_table_remove_all(collector->events);
	for (uint32_t i = 0; i < steps.count; i++) {
		const struct thread *thread = collector->threads->pdata[steps.at[i].thread];
		steps.at[i].time.start_ns = now_ns;
		add_step(collector, thread_of(collector, thread->id), steps.at[i]);
	}
	for (uint32_t i = 0; i < works.count; i++)
		*PUSH(collector->works) = works.at[i];
	g_free(steps.at);
	g_free(works.at);
}

static void cut_if_due(struct collector *collector, const struct record *record, int64_t now_ns)
{
	uint32_t size = collector->steps.count + collector->works.count + collector->pagings.count;
	if (size >= collector->cap) {
		cut(collector, now_ns);
		return;
	}
	if (size < collector->cap / (collector->waits < WAITS_WANTED ? 2 : 8) ||
	    record->type != RECORD_CALL || collector->steps.count == 0 ||
	    collector->works.count == 0)
		return;
	const struct step *last = &collector->steps.at[collector->steps.count - 1];
	bool waited_for_all = last->blocking && last->time.end_ns <= now_ns &&
			      last->time.end_ns >= collector->work_until_ns &&
			      (last->kind == CALL_WAIT || last->kind == CALL_COPY);
	if (waited_for_all)
		cut(collector, last->time.end_ns);
}

static enum work_kind kind_of_work(const struct record *record)
{
	if (record->type == RECORD_KERNEL)
		return record->communication ? WORK_COMMUNICATION : WORK_KERNEL;
	if (record_is_prefetch(record))
		return WORK_PREFETCH;
	if (record->type == RECORD_COPY && record->data.direction == DIRECTION_H2D)
		return WORK_UPLOAD;
	bool down = record->type == RECORD_COPY && record->data.direction == DIRECTION_D2H;
	return down ? WORK_DOWNLOAD : WORK_LOCAL;
}

static void add_work(struct collector *collector, const struct sample *sample, struct span time)
{
	const struct record *record = sample->record;
	struct work work = {
		.time = time,
		.call_start_ns = record->has_call ? record->call.start_ns : NO_VALUE,
		.thread = record->thread,
		.step = NONE,
		.lane = lane_of(collector, sample),
		.name = record->name,
		.scope = record->scope,
		.buffer = record->buffer,
		.kind = kind_of_work(record),
		.in_graph = record->graph != 0,
	};
	if (record->type == RECORD_KERNEL) {
		void *name = pair(1, record->name);
		work.first_use = !pair_cache_lookup(sample->cache, collector->kernels, name) &&
				 g_hash_table_add(collector->kernels, name);
		const uint32_t *grid = record->kernel.grid;
		double blocks = (double)grid[0] * grid[1] * grid[2];
		work.narrow = blocks > 0 &&
			      blocks < (double)catalog_device(collector->catalog, record->device)
					       ->multiprocessors;
	} else {
		work.bytes = MIN(record->data.bytes, MAX_AMOUNT);
		if (span_ns(time) < span_ns(record->time))
			work.bytes = (int64_t)((double)work.bytes * (double)span_ns(time) /
					       (double)span_ns(record->time));
		uint8_t host = work.kind == WORK_UPLOAD ? record->data.src : record->data.dst;
		work.pageable = work_crosses_link(&work) && host == MEMORY_PAGEABLE;
		work.pinned = work_crosses_link(&work) && host == MEMORY_PINNED;
		work.async = record->data.async;
	}
	collector->work_until_ns = MAX(collector->work_until_ns, time.end_ns);
	*PUSH(collector->works) = work;
}

/* Takes a record that says more about a call. */
static void describe_call(struct collector *collector, const struct sample *sample)
{
	const struct record *record = sample->record;
	uint32_t index = record->has_call
				 ? find_step(collector, record->thread, record->call.start_ns)
				 : NONE;
	if (index >= EARLIER)
		return;
	struct step *step = &collector->steps.at[index];
	if (record->type == RECORD_ALLOCATION) {
		step->bytes = MIN(record->data.bytes, MAX_AMOUNT);
		return;
	}
	void *event = (void *)record->sync.cuda_event, *point = NULL;
	uint32_t lane = lane_of(collector, sample);
	if (record->type == RECORD_EVENT_RECORD) {
		if (g_hash_table_size(collector->events) < collector->cap)
			g_hash_table_insert(collector->events, event, pair(lane, index));
		return;
	}
	step->sync = record->kind;
	step->lane = lane;
	if (event && g_hash_table_lookup_extended(collector->events, event, NULL, &point))
		step->event = (struct stream_point){ pair_first(point), pair_second(point) };
}

/*
 * A thread that only polls, or flushes the tracer's buffers, runs for as long as the others do. As
 * steps, its pauses would keep any fix from shortening the run.
 */
static bool stands_by(const struct collector *collector, struct thread *thread,
		      const struct record *record)
{
	if (record->type == RECORD_CALL)
		thread->drives |= call_issues_work(record->kind) || record->kind == CALL_WAIT;
	if (thread->drives || record->type == RECORD_RANGE)
		return false;
	if (record->type == RECORD_OVERHEAD)
		return true;
	const char *name = names_text(collector->catalog->names, record->name);
	return record->kind == CALL_OTHER && !(name && strstr(name, "WaitEvent"));
}

/* Takes a call, or a range or an overhead that stands in for one where there is none. */
static void add_host_time(struct collector *collector, const struct record *record,
			  struct span time)
{
	struct thread *thread = thread_of(collector, record->thread);
	if (stands_by(collector, thread, record))
		return;
	struct step step = { .time = time,
			     .trace_start_ns = record->time.start_ns,
			     .scope = record->scope,
			     .name = record->name,
			     .kind = record->kind,
			     .blocking = record->blocking };
	if (record->type == RECORD_RANGE && record->kind != RANGE_CPU_WORK) {
		collector->range_until_ns = MAX(collector->range_until_ns, time.end_ns);
		note_range(thread, (struct named_span){ time, record->name });
		return;
	}
	if (record->type != RECORD_CALL) {
		if (record->type == RECORD_RANGE)
			collector->range_until_ns = MAX(collector->range_until_ns, time.end_ns);
		if (time.start_ns < thread->free_ns)
			return;
		step.kind = record->type == RECORD_RANGE ? STEP_CPU_WORK : CALL_STARTUP;
	}
	add_step(collector, thread, step);
}

static bool is_modelled(const struct record *record)
{
	if (record->type == RECORD_OVERHEAD)
		return record->thread != 0 && record->kind != OVERHEAD_QUEUE_FULL;
	if (record->type == RECORD_MIGRATION)
		return record->kind != MIGRATION_EVICTION;
	return !record->nested;
}

void collector_add(struct collector *collector, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (record_is(record, RECORD_BIT(RECORD_SYNC) | RECORD_BIT(RECORD_EVENT_RECORD) |
				      RECORD_BIT(RECORD_ALLOCATION))) {
		describe_call(collector, sample);
		return;
	}
	if (record->untimed || !is_modelled(record))
		return;
	struct span time = sample->time;
	time.end_ns = time.start_ns + MIN(span_ns(time), MAX_AMOUNT);
	if (!collector->begun) {
		if (!collector->in_range && !record_is(record, RECORD_WORK) &&
		    !(record->type == RECORD_CALL && call_issues_work(record->kind)))
			return;
		collector->begun = true;
		collector->start_ns = collector->trace_start_ns = collector->until_ns =
			time.start_ns;
	}
	if (collector->in_range)
		collector->skipped_ns +=
			MAX(time.start_ns - collector->skipped_ns - collector->until_ns, 0);
	time.start_ns -= collector->skipped_ns;
	time.end_ns -= collector->skipped_ns;
	collector->until_ns = MAX(collector->until_ns, time.end_ns);
	cut_if_due(collector, record, time.start_ns);

	if (record_is(record, RECORD_WORK))
		add_work(collector, sample, time);
	else if (record->type == RECORD_FAULT)
		*PUSH(collector->pagings) = (struct paging){ time, 0, record->kind == FAULT_CPU };
	else if (record->type == RECORD_MIGRATION)
		*PUSH(collector->pagings) =
			(struct paging){ time, MIN(record->data.bytes, MAX_AMOUNT),
					 record->data.direction == DIRECTION_D2H };
	else
		add_host_time(collector, record, time);
}

void collector_finish(struct collector *collector)
{
	if (!collector->begun)
		return;
	if (collector->in_range)
		hand_over(collector, collector->until_ns, collector->range_until_ns);
	else if (collector->works.count > 0)
		hand_over(collector, trim_tail(collector), 0);
}
