#include "analysis/order/thread_frames.h"

#include "analysis/base/pair_cache.h"

/* A helper's calls are not given to the backward pass of further threads. */
#define MAX_THREADS_TO_SEARCH 256

struct open_frame {
	int64_t end_ns;
	uint32_t definition;
	uint32_t stack; /* up to and with it, if it is among the thread's `placed` */
};

struct thread {
	GArray *open;	       /* struct open_frame, the outermost first */
	guint placed;	       /* how many of them have their `stack`, */
	uint32_t base;	       /* inside this one */
	int64_t too_deep_ns;   /* until then a frame is open that found no room */
	struct thread *before; /* weak: the one of its process that had a frame before it did */
};

struct thread_frames {
	struct stacks *stacks;
	GHashTable *threads;	/* process, thread -> struct thread *, owned */
	struct thread **latest; /* by process */
	struct pair_cache cache;
};

static void thread_free(void *thread)
{
	g_array_unref(((struct thread *)thread)->open);
	g_free(thread);
}

struct thread_frames *thread_frames_new(struct catalog *catalog)
{
	struct thread_frames *frames = g_new0(struct thread_frames, 1);
	frames->stacks = catalog->stacks;
	frames->threads = pair_table_new(thread_free);
	frames->latest = g_new0(struct thread *, catalog->arrivals->len);
	return frames;
}

void thread_frames_free(struct thread_frames *frames)
{
	g_hash_table_unref(frames->threads);
	g_free(frames->latest);
	g_free(frames);
}

/* Rounded times let a frame outlast its caller, so any of them may be the one that has ended. */
static void expire(struct thread *thread, int64_t now_ns)
{
	for (guint i = thread->open->len; i-- > 0;) {
		if (g_array_index(thread->open, struct open_frame, i).end_ns > now_ns)
			continue;
		g_array_remove_index(thread->open, i);
		thread->placed = MIN(thread->placed, i);
	}
}

void thread_frames_add(struct thread_frames *frames, const struct record *frame)
{
	if (stacks_is_hidden(frames->stacks, frame->stack))
		return;
	struct thread *thread = pair_cache_get_or_add(
		&frames->cache, frames->threads, frame->process, frame->thread, sizeof(*thread));
	if (!thread->open) {
		thread->open = g_array_new(false, false, sizeof(struct open_frame));
		thread->before = frames->latest[frame->process];
		frames->latest[frame->process] = thread;
	}
	expire(thread, frame->time.start_ns);
	struct open_frame open = { frame->time.end_ns, frame->stack };
	if (thread->open->len < MAX_STACK_DEPTH)
		g_array_append_val(thread->open, open);
	else
		thread->too_deep_ns = MAX(thread->too_deep_ns, open.end_ns);
}

/* Stacks are made only when a call needs one, since most frames make no call. */
static uint32_t stack_at(struct stacks *stacks, struct thread *thread, uint32_t base,
			 int64_t now_ns)
{
	expire(thread, now_ns);
	if (thread->too_deep_ns > now_ns)
		return STACK_UNKNOWN;
	thread->placed = base == thread->base ? thread->placed : 0;
	thread->base = base;
	struct open_frame *open = (void *)thread->open->data;
	uint32_t stack = thread->placed ? open[thread->placed - 1].stack : base;
	for (; thread->placed < thread->open->len; thread->placed++)
		stack = open[thread->placed].stack =
			stacks_enter(stacks, stack, open[thread->placed].definition);
	return stack;
}

/* 0 unless exactly one other thread is in a backward pass. */
static uint32_t backward_stack(struct thread_frames *frames, const struct thread *helper,
			       const struct record *call)
{
	uint32_t found = 0;
	struct thread *other = frames->latest[call->process];
	for (int i = 0; other && i < MAX_THREADS_TO_SEARCH; i++, other = other->before) {
		if (other == helper || other->base)
			continue;
		uint32_t stack = stack_at(frames->stacks, other, 0, call->time.start_ns);
		if (!stacks_in_backward(frames->stacks, stack))
			continue;
		if (found)
			return 0;
		found = stack;
	}
	return found;
}

void thread_frames_place(struct thread_frames *frames, struct record *call, bool on_helper)
{
	if (!call->stack && !frames->latest[call->process])
		return;
	struct thread *thread = pair_cache_lookup(&frames->cache, frames->threads,
						  pair(call->process, call->thread));
	uint32_t stack = on_helper ? backward_stack(frames, thread, call) : 0;
	/* A frame that ends in the first half of a call only seems to hold it, as clocks differ. */
	if (call->stack)
		stack = stacks_enter(frames->stacks, stack, call->stack);
	else if (thread)
		stack = stack_at(frames->stacks, thread, stack,
				 call->time.start_ns + span_ns(call->time) / 2);
	call->stack = stack == STACK_UNKNOWN ? 0 : stack;
}
