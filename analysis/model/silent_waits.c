#include "analysis/model/silent_waits.h"

#include "analysis/order/clue.h"

#define MAX_HELPER_CALLS 64
/* A call is a wait only if it seems one this often. Otherwise the function ran then by chance. */
#define USUAL_PERCENT 75
#define STACK_SLOTS 256
/* A host function wakes a helper, which wakes the sleeping thread. */
#define WAKES 2

/* The time between two ops of one thread, and the ops of other threads between them. */
struct silence {
	struct host_op *before, *after;
	int64_t woken_ns; /* when the last host function in it ended */
};

struct host_functions {
	const struct span *times;
	uint32_t count;
};

/* Whether the other threads did nothing but copy to the host, all before the last host function. */
static bool only_reads_back(struct silence silence, const struct gpu_op *gpu_ops)
{
	bool reads = false;
	for (const struct host_op *op = silence.before + 1; op < silence.after; op++) {
		if (op->time.start_ns < silence.before->time.end_ns)
			return false;
		if (op->kind == CALL_OTHER && op->gpu_op_count == 0)
			continue;
		const struct gpu_op *copy =
			op->gpu_op_count == 1 ? &gpu_ops[op->first_gpu_op] : NULL;
		if (!copy || copy->kind != GPU_OP_D2H || copy->time.end_ns > silence.woken_ns)
			return false;
		reads = true;
	}
	return reads;
}

/* The copies become blocking calls of the sleeping thread, and the helpers' other calls instants.
 */
static void adopt_read_backs(struct silence silence, const struct gpu_op *gpu_ops)
{
	struct host_op *last = silence.after - 1;
	while (last->gpu_op_count == 0)
		last--;
	int64_t now_ns = silence.before->time.end_ns;
	for (struct host_op *op = silence.before + 1; op < silence.after; op++) {
		op->thread = silence.before->thread;
		op->by_helper = op->stack == 0;
		op->stack = op->stack ?: silence.before->stack;
		op->time.start_ns = now_ns;
		op->blocking = op->gpu_op_count > 0;
		if (op->blocking)
			now_ns = op == last ? silence.woken_ns
					    : MAX(now_ns, gpu_ops[op->first_gpu_op].time.end_ns);
		op->time.end_ns = now_ns;
	}
}

static bool seems_a_wait(struct silence silence)
{
	int64_t resume_ns = silence.after->time.start_ns - silence.woken_ns;
	return resume_ns <= MAX_RESUME_NS &&
	       resume_ns < silence.woken_ns - silence.before->time.end_ns;
}

/* The call that queued a host function becomes a wait for the work that ended last. */
static void extend_to_wait(struct silence silence)
{
	struct host_op *op = silence.before;
	op->kind = CALL_WAIT;
	op->sync = SYNC_EVENT;
	op->blocking = true;
	op->time.end_ns = silence.woken_ns;
}

/* The next op of the same thread; NULL if too many of others come first. */
static struct host_op *next_of_thread(struct host_op *op, const struct host_op *end)
{
	for (struct host_op *next = op + 1; next < end && next - op <= MAX_HELPER_CALLS; next++)
		if (next->thread == op->thread)
			return next;
	return NULL;
}

/* The end of the last host function that ran within a span; else its start. */
static int64_t last_end_ns(struct host_functions all, struct span within)
{
	const struct span *functions = all.times;
	uint32_t low = 0;
	for (uint32_t high = all.count; low < high;) {
		uint32_t middle = (low + high) / 2;
		if (functions[middle].start_ns < within.end_ns)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == 0 || functions[low - 1].start_ns <= within.start_ns)
		return within.start_ns;
	return MIN(functions[low - 1].end_ns, within.end_ns);
}

/* Its `after` is NULL if there is none. */
static struct silence silence_after(struct host_op *op, const struct host_op *end,
				    struct host_functions functions)
{
	struct silence silence = { op, next_of_thread(op, end) };
	if (silence.after)
		silence.woken_ns = last_end_ns(
			functions, (struct span){ op->time.end_ns, silence.after->time.start_ns });
	return silence;
}

/* The time that the sleeping thread needs to wake, by how long the helper did. */
static int64_t wake_ns(struct silence silence, struct host_functions functions)
{
	struct span asleep = { silence.before->time.end_ns, silence.before[1].time.start_ns };
	int64_t called_ns = last_end_ns(functions, asleep);
	int64_t helper_ns = called_ns > asleep.start_ns ? asleep.end_ns - called_ns : 0;
	return MIN(WAKES * helper_ns, (silence.after->time.start_ns - silence.woken_ns) / 2);
}

static void reveal_read_backs(struct host_op *ops, const struct host_op *end,
			      const struct gpu_op *gpu_ops, struct host_functions functions)
{
	for (struct host_op *op = ops; op < end; op++) {
		struct silence silence = silence_after(op, end, functions);
		if (!silence.after || !only_reads_back(silence, gpu_ops))
			continue;
		silence.woken_ns += wake_ns(silence, functions);
		adopt_read_backs(silence, gpu_ops);
		op = silence.after - 1;
	}
}

static void reveal_plain_waits(struct host_op *ops, const struct host_op *end,
			       struct host_functions functions)
{
	struct {
		int64_t calls, waits;
	} by_stack[STACK_SLOTS] = { 0 };
	for (int counting = 1; counting >= 0; counting--) {
		for (struct host_op *op = ops; op + 1 < end; op++) {
			if (!op->queues_host_function || op[1].thread != op->thread)
				continue;
			struct silence silence = silence_after(op, end, functions);
			uint32_t slot = op->stack % STACK_SLOTS;
			bool waits = silence.after && seems_a_wait(silence);
			by_stack[slot].calls += counting;
			by_stack[slot].waits += counting && waits;
			if (!counting && waits &&
			    100 * by_stack[slot].waits >= USUAL_PERCENT * by_stack[slot].calls)
				extend_to_wait(silence);
		}
	}
}

void reveal_silent_waits(struct host_op *ops, uint32_t count, const struct gpu_op *gpu_ops,
			 const struct span *host_functions, uint32_t host_function_count)
{
	struct host_functions functions = { host_functions, host_function_count };
	if (count == 0 || functions.count == 0)
		return;
	reveal_plain_waits(ops, ops + count, functions);
	reveal_read_backs(ops, ops + count, gpu_ops, functions);
}
