#include "analysis/order/gap_pass.h"

#include "analysis/order/missing_work.h"

/* A thread that waits for the GPU wakes within this of the work's end. */
#define MAX_WAKE_NS 200000
/* A shorter pause between the wait for missing work and what follows is taken with that work. */
#define MIN_PAUSE_NS 1000000
/* The driver needs up to this to start a host function, and to go on after it. */
#define HOST_FUNCTION_DELAY_NS 1000000

/* A span that may become a gap. The work before it, which is not yet known, may cut its start. */
struct candidate {
	struct span time; /* empty for none */
	int64_t least_ns; /* if it ends up shorter, it is no gap */
	struct clue cause;
	int64_t host_function_ns; /* that ran in it */
};

struct device_state {
	int64_t start_ns;    /* of the earliest work so far */
	int64_t issued_ns;   /* when the first of all that work was issued */
	uint8_t hold;	     /* what may have held that one up */
	int64_t missing_ns;  /* a launch that came before that work, and whose own is missing */
	int64_t last_gap_ns; /* the start of the earliest gap so far */
	struct candidate open;
};

struct gap_pass {
	const struct catalog *catalog;
	struct launch_judge *judges; /* by process */
	struct device_state *devices;
	sorted_consumer *emit;
	void *data;
};

/* Whether the process may have been waiting for another of its GPUs. */
static bool waits_for_peer(const struct gap_pass *pass, const struct candidate *open)
{
	const struct launch_judge *judge = &pass->judges[open->cause.process];
	if (open->cause.type == CLUE_WORK && !open->cause.blocks && !judge->facts->links_devices)
		return false;
	const GPtrArray *used = judge->process->devices;
	for (guint i = 0; i < used->len; i++) {
		uint32_t index = ((const struct device *)used->pdata[i])->index;
		if (index != open->cause.device &&
		    pass->devices[index].start_ns < open->time.end_ns)
			return true;
	}
	return false;
}

/* `after_work` says that the candidate begins where work ended. GAP_CAUSE_COUNT means no gap. */
static enum gap_cause cause_of(const struct gap_pass *pass, const struct candidate *open,
			       bool after_work)
{
	const struct process_facts *facts = pass->judges[open->cause.process].facts;
	if (open->cause.hold == HOLD_MISSING_WORK && open->least_ns == 0)
		return GAP_MISSING_WORK;
	if (open->cause.hold == HOLD_VALUE || waits_for_peer(pass, open))
		return GAP_CAUSE_COUNT;
	int64_t rest_ns = span_ns(open->time) - open->host_function_ns;
	if (open->host_function_ns > 0
		    ? rest_ns <= MAX(open->host_function_ns, HOST_FUNCTION_DELAY_NS)
		    : open->cause.hold == HOLD_HOST_FUNCTION &&
			      (!facts->times_host_functions || rest_ns <= HOST_FUNCTION_DELAY_NS))
		return GAP_HOST_FUNCTION;
	if (open->cause.hold == HOLD_MISSING_WORK || open->cause.hold == HOLD_COPY_CALL)
		return GAP_MISSING_WORK;
	if (open->cause.hold == HOLD_EARLIER_WORK)
		return GAP_EARLIER_WORK;
	return after_work || open->cause.type == CLUE_WAIT ? GAP_UNSEEN_WORK : GAP_LATE_START;
}

static void emit_missing(struct gap_pass *pass, const struct clue *clue, struct span time)
{
	pass->emit(pass->data, &(struct record){ .type = RECORD_MISSING,
						 .time = time,
						 .process = clue->process,
						 .thread = clue->thread,
						 .scope = clue->scope });
}

/* Ends the open candidate. No work ran on the device from `free_ns` until its end. */
static void close_candidate(struct gap_pass *pass, struct device_state *device, int64_t free_ns)
{
	struct candidate open = device->open;
	device->open.time = (struct span){ 0 };
	bool after_work = open.time.start_ns <= free_ns;
	open.time.start_ns = MAX(open.time.start_ns, free_ns);
	if (span_ns(open.time) < MAX(open.least_ns, 1) ||
	    gap_is_untraced(catalog_device(pass->catalog, open.cause.device)->pauses, open.time))
		return;
	enum gap_cause cause = cause_of(pass, &open, after_work);
	if (cause == GAP_CAUSE_COUNT)
		return;
	/* A wait that no work in the trace explains was for the work that is not in it. */
	if (open.cause.type == CLUE_WAIT && open.cause.hold == HOLD_MISSING_WORK &&
	    cause == GAP_MISSING_WORK)
		pass->judges[open.cause.process].all_ran = true;
	/* Only a standstill shows that a copy call with no record had something to copy. */
	if (open.cause.hold == HOLD_COPY_CALL && cause == GAP_MISSING_WORK)
		emit_missing(pass, &open.cause,
			     (struct span){ open.time.start_ns, open.time.start_ns });
	device->last_gap_ns = open.time.start_ns;
	pass->emit(pass->data, &(struct record){ .type = RECORD_GAP,
						 .kind = (uint8_t)cause,
						 .time = open.time,
						 .process = open.cause.process,
						 .device = open.cause.device,
						 .thread = open.cause.thread,
						 .scope = open.cause.scope });
}

static bool is_open(const struct device_state *device)
{
	return device->open.time.end_ns > device->open.time.start_ns;
}

/* All work that ended after `now_ns` has been seen, so a candidate that lies after it is whole. */
static void advance(struct gap_pass *pass, struct device_state *device, int64_t now_ns)
{
	if (is_open(device) && device->open.time.start_ns > now_ns)
		close_candidate(pass, device, now_ns);
}

static void add_candidate(struct device_state *device, struct candidate more)
{
	more.time.end_ns = MIN(more.time.end_ns, MIN(device->start_ns, device->last_gap_ns));
	if (span_ns(more.time) <= 0)
		return;
	if (is_open(device)) {
		bool missing = more.least_ns == 0;
		more.time.start_ns = MIN(more.time.start_ns, device->open.time.start_ns);
		more.time.end_ns = MAX(more.time.end_ns, device->open.time.end_ns);
		more.least_ns = MIN(more.least_ns, device->open.least_ns);
		more.cause = missing ? more.cause : device->open.cause;
		more.host_function_ns = device->open.host_function_ns;
	}
	device->open = more;
}

static void add_missing(struct device_state *device, const struct clue *clue, int64_t end_ns)
{
	struct candidate missing = { { device->missing_ns, end_ns }, 0, *clue };
	missing.cause.hold = HOLD_MISSING_WORK;
	add_candidate(device, missing);
}

static void note_missing(struct device_state *device, const struct launch_judge *judge,
			 const struct clue *clue)
{
	if (clue->missing_ns != NEVER && launch_has_run(judge, clue->missing_ns))
		device->missing_ns = MIN(device->missing_ns, clue->missing_ns);
}

static void add_work(struct gap_pass *pass, struct device_state *device, const struct clue *work)
{
	const struct launch_judge *judge = &pass->judges[work->process];
	/* The driver maps the pages of a prefetch before and after its records. */
	if (work->passive && device->open.least_ns > 0)
		device->open.time = (struct span){ 0 };
	if (work->issued_ns < device->issued_ns) {
		device->issued_ns = work->issued_ns;
		device->hold = work->hold;
	}
	if (work->last_issued_ns < device->missing_ns && work->issued_ns != NEVER)
		device->missing_ns = NEVER;
	note_missing(device, judge, work);
	if (work->time.start_ns >= device->start_ns)
		return;
	if (is_open(device))
		close_candidate(pass, device, work->time.end_ns);
	device->start_ns = work->time.start_ns;

	struct candidate still = { { device->issued_ns, device->start_ns },
				   work->allowed_ns,
				   *work };
	still.cause.hold = MIN(work->hold, device->hold);
	still.least_ns += judge->facts->clock_lead_ns;
	if (!work->passive && span_ns(still.time) >= still.least_ns)
		add_candidate(device, still);
	if (device->missing_ns != NEVER)
		add_missing(device, work, device->start_ns);
}

static void add_wait(struct device_state *device, const struct launch_judge *judge,
		     const struct clue *wait)
{
	int64_t next_ns = MIN(device->start_ns, device->last_gap_ns), end_ns = wait->time.end_ns;
	if (is_open(device))
		next_ns = device->open.time.start_ns;
	note_missing(device, judge, wait);
	if (device->missing_ns < end_ns)
		add_missing(device, wait,
			    next_ns - end_ns < MIN_PAUSE_NS ? MAX(next_ns, end_ns) : end_ns);
	else if (wait->follows && !judge->facts->has_pool && end_ns <= device->start_ns &&
		 wait->time.end_ns > judge->facts->first_work_ns)
		add_candidate(device, (struct candidate){ wait->time, MAX_WAKE_NS, *wait });
}

/* What the trace explains is no gap. It must be longer than the rest of the candidate after it. */
static void explain(struct device_state *device, const struct clue *clue)
{
	struct candidate *open = &device->open;
	bool in_call = open->cause.blocks || open->cause.type == CLUE_WAIT;
	if (!is_open(device) || open->least_ns == 0)
		return;
	if (clue->type == CLUE_PAGING ||
	    (in_call && span_ns(clue->time) >= open->time.end_ns - clue->time.end_ns))
		open->time.start_ns = MAX(open->time.start_ns, clue->time.end_ns);
}

/* With nothing queued behind it and no wait, it holds the GPU up if work is issued as it ends. */
static void add_host_function(struct device_state *device, const struct clue *function)
{
	int64_t next_ns = MIN(device->issued_ns, device->last_gap_ns);
	if (!is_open(device) && next_ns >= function->time.end_ns &&
	    next_ns - function->time.end_ns <= MAX_RESUME_NS)
		add_candidate(device,
			      (struct candidate){ function->time, MAX_START_DELAY_NS, *function });
	device->open.host_function_ns += span_overlap_ns(function->time, device->open.time);
}

static void add_device_clue(struct gap_pass *pass, struct device_state *device,
			    const struct clue *clue)
{
	if (clue->type == CLUE_WORK)
		add_work(pass, device, clue);
	else if (clue->type == CLUE_WAIT)
		add_wait(device, &pass->judges[clue->process], clue);
	else if (clue->type == CLUE_DRIVER || clue->type == CLUE_PAGING)
		explain(device, clue);
	else if (clue->type == CLUE_HOST_FUNCTION)
		add_host_function(device, clue);
}

static void add_clue(struct gap_pass *pass, const struct clue *clue)
{
	struct launch_judge *judge = &pass->judges[clue->process];
	struct device_state *device =
		judge->process->devices->len > 0 ? &pass->devices[clue->device] : NULL;
	if (device && clue->type != CLUE_WORK)
		advance(pass, device, clue_time_ns(clue));
	if (judge->facts->has_launch_clues && launch_judge_add(judge, clue))
		emit_missing(pass, clue, clue->time);
	if (device)
		add_device_clue(pass, device, clue);
}

void gap_pass(const struct catalog *catalog, const struct process_facts *facts,
	      struct sorter *clues, sorted_consumer *emit, void *data)
{
	g_autofree struct launch_judge *judges =
		g_new(struct launch_judge, catalog->processes->len);
	g_autofree struct device_state *devices = g_new(struct device_state, catalog->devices->len);
	for (guint i = 0; i < catalog->processes->len; i++)
		judges[i] = launch_judge_new(catalog_process(catalog, i), &facts[i]);
	for (guint i = 0; i < catalog->devices->len; i++)
		devices[i] = (struct device_state){ NEVER, NEVER, HOLD_NONE, NEVER, NEVER };
	struct gap_pass pass = { catalog, judges, devices, emit, data };
	for (const struct clue *clue; (clue = sorter_next(clues));)
		add_clue(&pass, clue);
	for (guint i = 0; i < catalog->devices->len; i++)
		advance(&pass, &devices[i], -1);
}
