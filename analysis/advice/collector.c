#include "analysis/advice/collector_state.h"
#include "analysis/base/pair_table.h"

/* Records in a piece, and in those of all processes on a device unless there are very many. */
#define PIECE_CAP 131072U
#define ALL_PIECES_CAP 1048576U
#define LEAST_PIECE_CAP 2048U
/* No rule sees across the end of a piece, so a piece takes in many waits if it can. */
#define WAITS_WANTED 64
#define CALLS_TO_SEARCH 64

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

struct thread *collector_thread(struct collector *collector, uint32_t id)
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

uint32_t collector_find_step(struct collector *collector, uint32_t thread_id, int64_t wanted_ns)
{
	const struct step *steps = collector->steps.at;
	uint32_t thread = collector_thread(collector, thread_id)->index;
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

void thread_note_range(struct thread *thread, struct named_span range)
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

void collector_place_step(struct collector *collector, struct thread *thread)
{
	uint32_t index = collector->steps.count - 1;
	struct step *step = &collector->steps.at[index];
	if (thread->last_step != NONE) {
		struct span *before = &collector->steps.at[thread->last_step].time;
		before->end_ns = MIN(before->end_ns, step->time.start_ns);
	}
	step->thread = thread->index;
	step->gap_range = take_gap_range(thread, step->time.start_ns);
	step->lane = step->event.lane = step->first_work = step->last_work = NONE;
	step->work_count = 0;
	thread->last_step = index;
	thread->free_ns = step->time.end_ns;
	collector->waits += step->blocking;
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
			work->step =
				collector_find_step(collector, work->thread, work->call_start_ns);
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
		*PUSH(collector->steps) = steps.at[i];
		collector_place_step(collector, collector_thread(collector, thread->id));
	}
	for (uint32_t i = 0; i < works.count; i++)
		*PUSH(collector->works) = works.at[i];
	g_free(steps.at);
	g_free(works.at);
}

void collector_cut_if_due(struct collector *collector, const struct record *record, int64_t now_ns)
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

void collector_finish(struct collector *collector)
{
	if (!collector->begun)
		return;
	if (collector->in_range)
		hand_over(collector, collector->until_ns, collector->range_until_ns);
	else if (collector->works.count > 0)
		hand_over(collector, trim_tail(collector), 0);
}
