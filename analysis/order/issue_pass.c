#include "analysis/order/issue_pass.h"

#include <string.h>

#include "analysis/base/pair_cache.h"
#include "analysis/order/polling.h"
#include "analysis/order/time_key.h"

/* A blocking copy starts within this of its call, once it has prepared its host memory. */
#define MAX_COPY_DELAY_NS 500000
/* CUDA stages up to this much pageable memory before the copy starts, and ROCm pins it all. */
#define STAGED_BYTES (4 << 20)
#define PREPARED_BYTES_PER_NS 2
/* Shorter work of the driver explains no standstill. */
#define MIN_DRIVER_NS 50000
/* Work that ends this long after the wait for it has returned shows that the clocks disagree. */
#define SKEW_NS 20000
/* Any copy call takes this long, with or without work before it. */
#define MIN_QUEUED_NS 5000
#define OPEN_LAUNCHES 8

struct process_state {
	struct clue run; /* the latest work, to which more may be added */
	bool has_run;
	/* Launches with no work, while a call made inside one may yet turn out to have it. */
	struct clue launches[OPEN_LAUNCHES];
	unsigned launch_count;
	int64_t unnumbered; /* kernels with no correlation id, which any launch may have made */
	uint32_t device;    /* of the latest work */
	uint32_t holds[HOLD_EARLIER_WORK];	   /* how many were queued, by enum hold */
	uint32_t cleared_holds[HOLD_EARLIER_WORK]; /* those of them that are known to be over */
	uint32_t holds_at_work[HOLD_EARLIER_WORK]; /* those that came before the latest work */
	int64_t missing_ns;			   /* for the next clue */
	int64_t work_end_ns, least_delay_ns;
	int64_t call_work_end_ns; /* of the work of the call that comes next */
	int64_t queued_ns;	  /* and how long that call waited for earlier work */
	unsigned captures;	  /* that have begun and not ended */
	bool traces_captures, has_all_queries;
	bool drained; /* no work from before the trace is left */
	bool issued;  /* work or a launch came after the latest wait */
	bool clock_leads;
};

struct issue_pass {
	struct catalog *catalog;
	struct sorter *clues;
	sorted_consumer *emit;
	void *data;
	struct process_state *processes;
	struct process_facts *facts;
	GHashTable *pollers; /* process, thread -> struct poller *, owned */
	struct pair_cache cache;
};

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
				     pair_table_new(g_free) };
	for (guint i = 0; i < count; i++) {
		const struct process *process = catalog_process(catalog, i);
		const struct device *first =
			process->devices->len ? process->devices->pdata[0] : NULL;
		pass->processes[i] =
			(struct process_state){ .device = first ? first->index : 0,
						.missing_ns = NEVER,
						.least_delay_ns = NEVER,
						.has_all_queries =
							process_is_from_pytorch_profiler(process),
						.drained = process->started };
		pass->facts[i] = (struct process_facts){ pair_table_new(g_free), NEVER };
	}
	return pass;
}

void issue_pass_free(struct issue_pass *pass)
{
	for (guint i = 0; i < pass->catalog->processes->len; i++)
		g_hash_table_unref(pass->facts[i].streams);
	g_hash_table_unref(pass->pollers);
	g_free(pass->processes);
	g_free(pass->facts);
	g_free(pass);
}

static void add_clue(struct issue_pass *pass, const struct clue *clue)
{
	sorter_add(pass->clues,
		   (struct sort_key){ ~time_order(clue_time_ns(clue)),
				      (uint64_t)clue->type << 32 | clue->process },
		   clue);
}

static struct clue clue_of(const struct record *record, enum clue_type type, uint32_t device)
{
	return (struct clue){ .time = record->time,
			      .issued_ns = NEVER,
			      .missing_ns = NEVER,
			      .process = record->process,
			      .device = device,
			      .thread = record->thread,
			      .scope = record->scope,
			      .type = (uint8_t)type,
			      .hold = HOLD_NONE,
			      .role = record->type == RECORD_CALL ? record->api.role : 0 };
}

static void add_plain_clue(struct issue_pass *pass, const struct record *record,
			   enum clue_type type)
{
	struct clue clue = clue_of(record, type, pass->processes[record->process].device);
	add_clue(pass, &clue);
}

/* The first kind of hold that was queued after those in `known`. */
static enum hold hold_since(const struct process_state *state, const uint32_t *known)
{
	for (enum hold hold = 0; hold < HOLD_EARLIER_WORK; hold++)
		if (state->holds[hold] > MAX(known[hold], state->cleared_holds[hold]))
			return hold;
	return HOLD_NONE;
}

static enum hold follow_stream(struct process_state *state, struct stream_end *stream,
			       const struct record *work, int64_t issued_ns)
{
	bool first = stream->end_ns == 0;
	enum hold hold = hold_since(state, first ? state->holds_at_work : stream->holds);
	memcpy(stream->holds, state->holds, sizeof(state->holds));
	memcpy(state->holds_at_work, state->holds, sizeof(state->holds));
	stream->issued_ns = MAX(stream->issued_ns, issued_ns);
	stream->end_ns = MAX(stream->end_ns, work->time.end_ns);
	return hold == HOLD_NONE && (first || !work->has_call) && !state->drained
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

static void end_run(struct issue_pass *pass, struct process_state *state)
{
	if (state->has_run)
		add_clue(pass, &state->run);
	state->has_run = false;
}

static void note_missing(struct process_state *state, int64_t launch_ns)
{
	state->missing_ns = MIN(state->missing_ns, launch_ns);
	state->holds[HOLD_MISSING_WORK]++;
	state->issued = true;
}

/* Settles the launches that ended by the start of a call, or have that call and its work inside. */
static void close_launches(struct issue_pass *pass, uint32_t process, uint32_t thread,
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

static void add_work(struct issue_pass *pass, const struct record *work)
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
			close_launches(pass, work->process, work->thread, work->call.start_ns);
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
	state->device = work->device;
	state->issued = true;
	if (state->has_run && extend_run(&state->run, &clue))
		return;
	end_run(pass, state);
	state->run = clue;
	state->has_run = true;
}

static void add_wait(struct issue_pass *pass, const struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	const struct process_facts *facts = &pass->facts[call->process];
	struct clue clue = clue_of(call, CLUE_WAIT, state->device);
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
		return !state->traces_captures && process->watched;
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
		add_wait(pass, call);
	}
	facts->links_devices |= role == CALL_ROLE_EVENT_HOLD;
	facts->has_pool |= role == CALL_ROLE_POOL_FREE;
}

static void add_launch_without_work(struct issue_pass *pass, const struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	if (call->api.result != 0 || call->correlation == 0 || state->captures > 0)
		return;
	if (state->unnumbered > 0) {
		state->unnumbered--;
		return;
	}
	if (state->launch_count == OPEN_LAUNCHES)
		close_launches(pass, call->process, 0, NEVER);
	state->launches[state->launch_count++] = clue_of(call, CLUE_LAUNCH, state->device);
}

static void add_call(struct issue_pass *pass, struct record *call)
{
	struct process_state *state = &pass->processes[call->process];
	struct poller *poller = pair_cache_get_or_add(&pass->cache, pass->pollers, call->process,
						      call->thread, sizeof(*poller));
	poller->has_all_queries = state->has_all_queries;
	struct record loop;
	if (state->launch_count > 0)
		close_launches(pass, call->process, call->thread, call->time.start_ns);
	if (poller_add(poller, pass->catalog->names, call,
		       call->api.has_work ? state->call_work_end_ns : 0, &loop))
		pass->emit(pass->data, &loop);
	if (call->api.has_work) {
		call->api.queued_ns = state->queued_ns;
		state->call_work_end_ns = state->queued_ns = 0;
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

void issue_pass_add(struct issue_pass *pass, struct record *record)
{
	bool work = record_is(record, RECORD_BUSY);
	if (record->untimed) {
		if (work && record->has_call) {
			close_launches(pass, record->process, record->thread,
				       record->call.start_ns);
			pass->facts[record->process].has_launch_clues = true;
			note_missing(&pass->processes[record->process], record->call.start_ns);
		}
	} else if (work) {
		add_work(pass, record);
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
	void *key;
	struct poller *poller;
	struct record loop;
	FOR_EACH_ENTRY(pass->pollers, key, poller)
		if (poller_finish(poller, pass->catalog->names, &loop))
			pass->emit(pass->data, &loop);
	for (guint i = 0; i < pass->catalog->processes->len; i++) {
		struct process_state *state = &pass->processes[i];
		end_run(pass, state);
		close_launches(pass, i, 0, NEVER);
		if (state->clock_leads && state->least_delay_ns != NEVER)
			pass->facts[i].clock_lead_ns = MAX(state->least_delay_ns, 0);
	}
	return pass->facts;
}
