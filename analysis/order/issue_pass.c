#include "analysis/order/issue_pass.h"

#include <string.h>

#include "analysis/order/issue_state.h"
#include "analysis/order/polling.h"

/* Shorter work of the driver explains no standstill. */
#define MIN_DRIVER_NS 50000
/* A tracer leaves out work that runs past its end. Such work is taken to last at most this. */
#define LONGEST_WORK_FACTOR 2
#define MIN_LAST_WORK_NS 1000000
/* The tracer has stopped if so many launches go on for so many times that after the last work. */
#define STOPPED_FACTOR 5
#define STOPPED_LAUNCHES 10

static struct process_state first_state(const struct process *process)
{
	const struct device *first = process->devices->len ? process->devices->pdata[0] : NULL;
	return (struct process_state){ .device = first ? first->index : 0,
				       .missing_ns = NEVER,
				       .least_delay_ns = NEVER,
				       .has_all_queries = process_is_from_pytorch_profiler(process),
				       .drained = process->started };
}

struct issue_pass *issue_pass_new(struct catalog *catalog, struct sorter *clues,
				  sorted_consumer *emit, void *data)
{
	guint count = catalog->processes->len;
	struct issue_pass *pass = g_new(struct issue_pass, 1);
	*pass = (struct issue_pass){ catalog,
				     clues,
				     emit,
				     data,
				     g_new0(struct process_state, count),
				     g_new0(struct process_facts, count),
				     g_ptr_array_new_with_free_func(pair_table_free) };
	for (guint i = 0; i < count; i++) {
		pass->processes[i] = first_state(catalog_process(catalog, i));
		g_ptr_array_add(pass->pollers, pair_table_new(g_free));
		pass->facts[i] = (struct process_facts){ pair_table_new(g_free), NEVER };
	}
	return pass;
}

void issue_pass_free(struct issue_pass *pass)
{
	for (guint i = 0; i < pass->catalog->processes->len; i++)
		g_hash_table_unref(pass->facts[i].streams);
	g_ptr_array_unref(pass->pollers);
	g_free(pass->processes);
	g_free(pass->facts);
	g_free(pass);
}

static void add_plain_clue(struct issue_pass *pass, const struct record *record,
			   enum clue_type type)
{
	struct clue clue = clue_of(record, type, pass->processes[record->process].device);
	add_clue(pass, &clue);
}

static void note_missing(struct process_state *state, int64_t launch_ns)
{
	state->missing_ns = MIN(state->missing_ns, launch_ns);
	state->holds[HOLD_MISSING_WORK]++;
	state->issued = true;
}

void issue_close_launches(struct issue_pass *pass, uint32_t process, uint32_t thread,
			  int64_t call_ns)
{
	struct process_state *state = &pass->processes[process];
	unsigned kept = 0;
	for (unsigned i = 0; i < state->launch_count; i++) {
		const struct clue *launch = &state->launches[i];
		if (call_ns >= launch->time.end_ns ||
		    (call_ns < launch->time.start_ns && thread == launch->thread)) {
			pass->facts[process].has_launch_clues = true;
			note_missing(state, launch->time.start_ns);
			add_clue(pass, launch);
		} else if (thread != launch->thread) {
			state->launches[kept++] = *launch;
		}
	}
	state->launch_count = kept;
}

/* `role` is the kind of wait that the call counts as. */
static void add_wait(struct issue_pass *pass, const struct record *call, enum call_role role)
{
	struct process_state *state = &pass->processes[call->process];
	const struct process_facts *facts = &pass->facts[call->process];
	struct clue clue = clue_of(call, CLUE_WAIT, state->device);
	clue.role = (uint8_t)role;
	clue.hold = (uint8_t)hold_since(state, state->holds_at_work);
	clue.missing_ns = state->missing_ns;
	clue.follows = state->issued;
	bool whole_device = clue.role == CALL_ROLE_DEVICE_WAIT &&
			    catalog_process(pass->catalog, call->process)->devices->len <= 1;
	state->drained |= whole_device;
	if (whole_device ||
	    (clue.role == CALL_ROLE_STREAM_WAIT && g_hash_table_size(facts->streams) <= 1)) {
		memcpy(state->cleared_holds, state->holds, sizeof(state->holds));
		state->clock_leads |= state->work_end_ns > call->time.end_ns + SKEW_NS;
		state->missing_ns = NEVER;
		state->issued = false;
	}
	if (facts->has_launch_clues || span_ns(call->time) >= MAX_START_DELAY_NS)
		add_clue(pass, &clue);
}

/*
 * A trace may begin inside a capture, and some tracers leave captures out. The bridge's first
 * release leaves out the update of a graph too, so there only its launch shows.
 */
static bool follows_unseen_capture(const struct process_state *state, const struct process *process,
				   enum call_role role)
{
	if (role == CALL_ROLE_CAPTURE_END)
		return state->captures == 0;
	if (role == CALL_ROLE_GRAPH_LAUNCH)
		return !state->traces_captures && has_watermarks(process);
	return role == CALL_ROLE_INSTANTIATE && !state->traces_captures;
}

static void follow_role(struct issue_pass *pass, const struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	struct process_facts *facts = &pass->facts[call->process];
	enum call_role role = call->api.role;
	if (facts->has_launch_clues &&
	    follows_unseen_capture(state, catalog_process(pass->catalog, call->process), role)) {
		add_plain_clue(pass, call, CLUE_GRAPH);
		state->cleared_holds[HOLD_MISSING_WORK] = state->holds[HOLD_MISSING_WORK];
		state->missing_ns = NEVER;
	}
	if (role == CALL_ROLE_CAPTURE_END)
		state->captures -= state->captures > 0;
	if (call->api.result != 0)
		return;
	if (role == CALL_ROLE_CAPTURE_BEGIN) {
		state->captures++;
		state->traces_captures = true;
	} else if (role == CALL_ROLE_HOST_FUNCTION || role == CALL_ROLE_VALUE_HOLD) {
		state->holds[role == CALL_ROLE_VALUE_HOLD ? HOLD_VALUE : HOLD_HOST_FUNCTION] +=
			state->captures == 0;
		state->issued = true;
	} else if (role >= CALL_ROLE_DEVICE_WAIT && role <= CALL_ROLE_EVENT_WAIT) {
		add_wait(pass, call, role);
	}
	facts->links_devices |= role == CALL_ROLE_EVENT_HOLD;
	facts->has_pool |= role == CALL_ROLE_POOL_FREE;
}

static void add_launch_without_work(struct issue_pass *pass, const struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	if (call->api.result != 0 || call->correlation == 0 || state->captures > 0)
		return;
	/* A graph may be empty, or hold only host functions. The bridge counts what it loses. */
	if (call->api.role == CALL_ROLE_GRAPH_LAUNCH &&
	    has_watermarks(catalog_process(pass->catalog, call->process)))
		return;
	if (state->unnumbered > 0) {
		state->unnumbered--;
		return;
	}
	if (state->launch_count == OPEN_LAUNCHES)
		issue_close_launches(pass, call->process, 0, NEVER);
	state->late_launches += call->time.start_ns >= state->work_end_ns;
	state->last_launch_ns = call->time.start_ns;
	state->launches[state->launch_count++] = clue_of(call, CLUE_LAUNCH, state->device);
}

static void add_copy_call_without_work(struct issue_pass *pass, struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	bool issued = call->api.result == 0 && call->correlation != 0 && state->captures == 0;
	if (hold_since(state, state->cleared_holds) == HOLD_MISSING_WORK) {
		/* Its copy is missing like the kernels before it, and it waited for those. */
		call->api.queued_ns = span_ns(call->time);
		if (issued && span_ns(call->time) >= MAX_COPY_DELAY_NS)
			add_wait(pass, call, CALL_ROLE_EVENT_WAIT);
	} else if (issued && !has_watermarks(catalog_process(pass->catalog, call->process))) {
		/* The bridge counts the records that it drops, and other tracers may not. */
		state->holds[HOLD_COPY_CALL]++;
		state->copy_call = call->time;
		state->issued = true;
	}
}

static void add_call(struct issue_pass *pass, struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	struct poller *poller =
		pair_cache_get_or_add(&pass->cache, pass->pollers->pdata[call->process], 0,
				      call->thread, sizeof(*poller));
	poller->has_all_queries = state->has_all_queries;
	struct record loop;
	if (state->launch_count > 0)
		issue_close_launches(pass, call->process, call->thread, call->time.start_ns);
	if (poller_add(poller, pass->catalog->names, call,
		       call->api.has_work ? state->call_work_end_ns : 0, &loop))
		pass->emit(pass->data, &loop);
	if (call->api.has_work) {
		call->api.queued_ns = state->queued_ns;
		state->call_work_end_ns = state->queued_ns = 0;
	} else if (call->kind == CALL_COPY) {
		add_copy_call_without_work(pass, call);
	}
	if (call->api.role != CALL_ROLE_NONE)
		follow_role(pass, call);
	if (call->kind == CALL_LAUNCH) {
		if (!call->api.has_work)
			add_launch_without_work(pass, call);
	} else if (span_ns(call->time) >= MIN_DRIVER_NS &&
		   (call->kind == CALL_ALLOCATE || call->kind == CALL_FREE ||
		    call->kind == CALL_STARTUP)) {
		add_plain_clue(pass, call, CLUE_DRIVER);
	}
}

static int64_t last_work_ns(const struct process_facts *facts)
{
	return MAX(MIN(facts->longest_work_ns, INT64_MAX / 16) * LONGEST_WORK_FACTOR,
		   MIN_LAST_WORK_NS);
}

/* As when it runs out of buffers for the GPU's records, and still has the calls. */
static bool tracer_has_stopped(const struct process_state *state, const struct process_facts *facts)
{
	return state->work_end_ns > 0 && state->late_launches >= STOPPED_LAUNCHES &&
	       state->last_launch_ns - state->work_end_ns > STOPPED_FACTOR * last_work_ns(facts);
}

/* No launch says which stream it is in, so later work in another stream may have passed it. */
static int64_t queued_from_ns(const struct process_facts *facts, int64_t end_ns)
{
	int64_t late_ns = end_ns - last_work_ns(facts), from_ns = NEVER;
	void *key;
	const struct stream_end *stream;
	FOR_EACH_ENTRY(facts->streams, key, stream)
		if (stream->end_ns > 0)
			from_ns = MIN(from_ns, stream->end_ns >= late_ns
						       ? stream->issued_ns
						       : MAX(stream->issued_ns, late_ns));
	return from_ns;
}

static void end_cycle(struct issue_pass *pass, uint32_t index)
{
	const struct process *process = catalog_process(pass->catalog, index);
	struct process_state *state = &pass->processes[index];
	struct process_facts *facts = &pass->facts[index];
	void *key;
	struct poller *poller;
	struct record loop;
	FOR_EACH_ENTRY(pass->pollers->pdata[index], key, poller) {
		if (poller_finish(poller, pass->catalog->names, &loop))
			pass->emit(pass->data, &loop);
		*poller = (struct poller){ 0 };
	}
	end_run(pass, state);
	issue_close_launches(pass, index, 0, NEVER);
	if (state->clock_leads && state->least_delay_ns != NEVER)
		facts->clock_lead_ns = MAX(state->least_delay_ns, facts->clock_lead_ns);
	/* The bridge gets records in the order of issue, so there nothing is passed. */
	if (!has_watermarks(process))
		add_clue(pass, &(struct clue){ .type = CLUE_END,
					       .time = { state->end_ns, state->end_ns },
					       .issued_ns = queued_from_ns(facts, state->end_ns),
					       .last_issued_ns =
						       tracer_has_stopped(state, facts) ? NEVER : 0,
					       .process = index,
					       .device = state->device });
	struct stream_end *stream;
	FOR_EACH_ENTRY(facts->streams, key, stream)
		*stream = (struct stream_end){ 0 };
	*state = first_state(process);
}

void issue_pass_add(struct issue_pass *pass, struct record *record, uint32_t arrival)
{
	struct process_state *state = &pass->processes[record->process];
	bool work = record_is(record, RECORD_BUSY);
	bool joined =
		work ? !record_is_prefetch(record) : record->type == RECORD_CALL && !record->nested;
	if (joined && !record->untimed) {
		if (state->arrival != arrival && state->end_ns > 0)
			end_cycle(pass, record->process);
		state->arrival = arrival;
		state->end_ns = MAX(state->end_ns, record->time.end_ns);
	}
	if (record->untimed) {
		if (work && record->has_call) {
			issue_close_launches(pass, record->process, record->thread,
					     record->call.start_ns);
			pass->facts[record->process].has_launch_clues = true;
			note_missing(state, record->call.start_ns);
		}
	} else if (work) {
		issue_add_work(pass, record);
	} else if (record->type == RECORD_CALL) {
		if (!record->nested)
			add_call(pass, record);
	} else if (record->type == RECORD_OVERHEAD) {
		if (record->class != CLASS_QUEUE_FULL && span_ns(record->time) >= MIN_DRIVER_NS)
			add_plain_clue(pass, record, CLUE_DRIVER);
	} else if (record->type == RECORD_MIGRATION || record->type == RECORD_FAULT) {
		add_plain_clue(pass, record, CLUE_PAGING);
	} else if (record->type == RECORD_HOST_FUNCTION) {
		pass->facts[record->process].times_host_functions = true;
		add_plain_clue(pass, record, CLUE_HOST_FUNCTION);
	}
}

const struct process_facts *issue_pass_finish(struct issue_pass *pass)
{
	for (guint i = 0; i < pass->catalog->processes->len; i++)
		end_cycle(pass, i);
	return pass->facts;
}
