/* Turns records into the steps, works and pagings of a piece. */
#include <string.h>

#include "analysis/advice/collector_state.h"
#include "analysis/base/pair_table.h"

/* Keeps sums over a piece from overflowing, whatever a damaged trace says. */
#define MAX_AMOUNT (INT64_C(1) << 43)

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

static enum work_kind kind_of_work(const struct record *record)
{
	if (record->type == RECORD_KERNEL)
		return record->class == CLASS_COMM ? WORK_COMMUNICATION : WORK_KERNEL;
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
	uint32_t lane = lane_of(collector, sample);
	struct work *work = PUSH(collector->works);
	*work = (struct work){
		.time = time,
		.call_start_ns = record->has_call ? record->call.start_ns : NO_VALUE,
		.thread = record->thread,
		.step = NONE,
		.lane = lane,
		.name = record->name,
		.scope = record->scope,
		.buffer = record->buffer,
		.kind = (uint8_t)kind_of_work(record),
		.in_graph = record->graph != 0,
	};
	if (record->type == RECORD_KERNEL) {
		void *name = pair(1, record->name);
		work->first_use = !pair_cache_lookup(sample->cache, collector->kernels, name) &&
				  g_hash_table_add(collector->kernels, name);
		double blocks = (double)record->kernel.grid_x * record->kernel.grid_y *
				record->kernel.grid_z;
		work->narrow = blocks > 0 &&
			       blocks < (double)catalog_device(collector->catalog, record->device)
						->multiprocessors;
	} else {
		work->bytes = MIN(record->data.bytes, MAX_AMOUNT);
		if (span_ns(time) < span_ns(record->time))
			work->bytes = (int64_t)((double)work->bytes * (double)span_ns(time) /
						(double)span_ns(record->time));
		uint8_t host = work->kind == WORK_UPLOAD ? record->data.src : record->data.dst;
		work->pageable = work_crosses_link(work) && host == MEMORY_PAGEABLE;
		work->pinned = work_crosses_link(work) && host == MEMORY_PINNED;
		work->async = record->data.async;
	}
	collector->work_until_ns = MAX(collector->work_until_ns, time.end_ns);
}

/* Takes a record that says more about a call. */
static void describe_call(struct collector *collector, const struct sample *sample)
{
	const struct record *record = sample->record;
	uint32_t index = record->has_call ? collector_find_step(collector, record->thread,
								record->call.start_ns)
					  : NONE;
	if (index >= EARLIER)
		return;
	struct step *step = &collector->steps.at[index];
	if (record->type == RECORD_ALLOCATION) {
		step->bytes = MIN(record->data.bytes, MAX_AMOUNT);
		return;
	}
	void *event = GUINT_TO_POINTER(record->sync.cuda_event), *point = NULL;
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
	struct thread *thread = collector_thread(collector, record->thread);
	if (stands_by(collector, thread, record))
		return;
	uint8_t kind = record->kind;
	if (record->type == RECORD_RANGE && record->kind != RANGE_CPU_WORK) {
		collector->range_until_ns = MAX(collector->range_until_ns, time.end_ns);
		thread_note_range(thread, (struct named_span){ time, record->name });
		return;
	}
	if (record->type != RECORD_CALL) {
		if (record->type == RECORD_RANGE)
			collector->range_until_ns = MAX(collector->range_until_ns, time.end_ns);
		if (time.start_ns < thread->free_ns)
			return;
		kind = record->type == RECORD_RANGE ? STEP_CPU_WORK : CALL_STARTUP;
	}
	*PUSH(collector->steps) = (struct step){ .time = time,
						 .trace_start_ns = record->time.start_ns,
						 .scope = record->scope,
						 .name = record->name,
						 .kind = kind,
						 .blocking = record->class == CLASS_BLOCKING_CALL };
	collector_place_step(collector, thread);
}

static bool is_modelled(const struct record *record)
{
	if (record->type == RECORD_OVERHEAD)
		return record->thread != 0 && record->kind != OVERHEAD_QUEUE_FULL;
	if (record->type == RECORD_MIGRATION)
		return record->kind != MIGRATION_EVICTION;
	return !record->nested && !record->paused;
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
	struct span gap = { collector->until_ns + collector->skipped_ns, time.start_ns };
	if (collector->in_range || gap_is_untraced(collector->process->pauses, gap))
		collector->skipped_ns += MAX(span_ns(gap), 0);
	time.start_ns -= collector->skipped_ns;
	time.end_ns -= collector->skipped_ns;
	collector->until_ns = MAX(collector->until_ns, time.end_ns);
	collector_cut_if_due(collector, record, time.start_ns);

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
