/* Turns kernels, copies and memsets into clues, and works out what each may have waited for. */
#include <string.h>

#include "analysis/order/issue_state.h"

/* CUDA stages up to this much pageable memory before the copy starts, and ROCm pins it all. */
#define STAGED_BYTES (4 << 20)
#define PREPARED_BYTES_PER_NS 2
/* Any copy call takes this long, with or without work before it. */
#define MIN_QUEUED_NS 5000

static enum hold follow_stream(struct process_state *state, struct stream_end *stream,
			       const struct record *work, int64_t issued_ns)
{
	bool first = stream->end_ns == 0;
	enum hold hold = hold_since(state, first ? state->holds_at_work : stream->holds);
	memcpy(stream->holds, state->holds, sizeof(state->holds));
	memcpy(state->holds_at_work, state->holds, sizeof(state->holds));
	stream->issued_ns = MAX(stream->issued_ns, issued_ns);
	stream->end_ns = MAX(stream->end_ns, work->time.end_ns);
	return hold >= HOLD_COPY_CALL && (first || !work->has_call) && !state->drained
		       ? HOLD_EARLIER_WORK
		       : hold;
}

static uint32_t allowed_delay_ns(const struct record *work)
{
	if (!work->call_blocks)
		return MAX_START_DELAY_NS;
	int64_t bytes = 0;
	if (work->data.src == MEMORY_PAGEABLE)
		bytes = MIN(work->data.bytes, STAGED_BYTES);
	else if (work->data.src == MEMORY_HOST || work->data.dst == MEMORY_HOST)
		bytes = work->data.bytes;
	return (uint32_t)MIN(MAX_COPY_DELAY_NS + bytes / PREPARED_BYTES_PER_NS, UINT32_MAX);
}

/* An asynchronous call waits only for room in the queue, and then it takes far longer than usual.
 */
static int64_t time_queued_ns(const struct process_state *state, const struct stream_end *stream,
			      const struct record *copy)
{
	int64_t start_ns = copy->time.start_ns;
	if (!copy->call_blocks && span_ns(copy->call) < MAX_START_DELAY_NS)
		return 0;
	int64_t free_ns =
		state->work_end_ns <= start_ns + SKEW_NS ? state->work_end_ns : stream->end_ns;
	if (start_ns - MAX(free_ns, copy->call.start_ns) >= allowed_delay_ns(copy))
		free_ns = start_ns;
	int64_t queued_ns = MIN(MIN(free_ns, start_ns), copy->call.end_ns) - copy->call.start_ns;
	return queued_ns < MIN_QUEUED_NS ? 0 : queued_ns;
}

/* Work that follows the last so closely that nothing can be found between them joins its clue. */
static bool extend_run(struct clue *run, const struct clue *work)
{
	if (work->device != run->device || work->time.start_ns < run->time.start_ns ||
	    work->time.start_ns - run->time.end_ns >= MAX_START_DELAY_NS ||
	    work->issued_ns < run->issued_ns || work->missing_ns != NEVER)
		return false;
	run->time.end_ns = MAX(run->time.end_ns, work->time.end_ns);
	if (work->kernel || !run->kernel)
		run->last_issued_ns = MAX(run->last_issued_ns, work->last_issued_ns);
	run->kernel |= work->kernel;
	return true;
}

void issue_add_work(struct issue_pass *pass, const struct record *work)
{
	struct process_state *state = &pass->processes[work->process];
	struct process_facts *facts = &pass->facts[work->process];
	struct clue clue = clue_of(work, CLUE_WORK, work->device);
	facts->first_work_ns = MIN(facts->first_work_ns, work->time.start_ns);
	facts->links_devices |= work->class == CLASS_COPY + DIRECTION_P2P;
	/* Neither comes in the order of issue. The stream of a pulled copy is its peer's. */
	if (record_is_prefetch(work) || record_is_pulled(work)) {
		clue.passive = true;
		add_clue(pass, &clue);
		return;
	}
	struct stream_end *stream = pair_cache_get_or_add(
		&pass->cache, facts->streams, work->ordinal, work->stream, sizeof(*stream));
	if (work->has_call) {
		if (state->launch_count > 0)
			issue_close_launches(pass, work->process, work->thread,
					     work->call.start_ns);
		/* The copy may have the id of a call inside its own. */
		if (work->call.start_ns >= state->copy_call.start_ns &&
		    work->call.start_ns < state->copy_call.end_ns) {
			state->holds[HOLD_COPY_CALL]--;
			state->copy_call = (struct span){ 0 };
		}
		if (work->type != RECORD_KERNEL && state->call_work_end_ns == 0)
			state->queued_ns = time_queued_ns(state, stream, work);
		clue.issued_ns = work->call_blocks ? work->call.start_ns : work->call.end_ns;
		clue.last_issued_ns = work->call.start_ns;
		clue.missing_ns = state->missing_ns;
		state->missing_ns = NEVER;
		state->least_delay_ns =
			MIN(state->least_delay_ns, work->time.start_ns - work->call.start_ns);
		state->call_work_end_ns = MAX(state->call_work_end_ns, work->time.end_ns);
	}
	clue.hold = (uint8_t)follow_stream(state, stream, work, clue.last_issued_ns);
	clue.allowed_ns = allowed_delay_ns(work);
	clue.blocks = work->call_blocks;
	clue.kernel = work->type == RECORD_KERNEL && work->has_call;
	state->unnumbered += work->type == RECORD_KERNEL && work->correlation == 0;
	facts->longest_work_ns = MAX(facts->longest_work_ns, span_ns(work->time));
	state->work_end_ns = MAX(state->work_end_ns, work->time.end_ns);
	state->late_launches = 0;
	state->device = work->device;
	state->issued = true;
	if (state->has_run && extend_run(&state->run, &clue))
		return;
	end_run(pass, state);
	state->run = clue;
	state->has_run = true;
}
