/*
 * libcutide: the functions of cutide.h. Their names are in parentheses, so that the header's macros
 * of the same names do not expand.
 */
#include <cutide/cutide.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "tracepoints/annotations/collective.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/app_provider.h"

#define ENABLED(event) lttng_ust_tracepoint_enabled(cutide_app, event)
#define FLAG_OF(event) (&lttng_ust_tracepoint_cutide_app___##event.state)
#define OUT_OF_LINE __attribute__((noinline)) static

/* A range pushed deeper than this has an end that matches nothing, which the report counts. */
#define MAX_DEPTH 256
#define MAX_LOST 64
#define THREAD_NAME_BYTES 128
/* A thread takes this many range ids at once, so that threads do not contend for each. */
#define ID_BLOCK 1024

struct thread {
	struct thread_identity identity;
	uint64_t announce_at_ns, next_id, ids_left;
	size_t depth, lost_count;
	uint64_t ranges[MAX_DEPTH];
	uint64_t lost[MAX_LOST]; /* ranges whose begins were recorded, and their ends not */
	char name[THREAD_NAME_BYTES];
};

static _Atomic uint64_t free_ids;

const int *cutide_gates_[] = {
	[CUTIDE_GATE_PUSH_] = FLAG_OF(range_begin),  [CUTIDE_GATE_POP_] = FLAG_OF(range_end),
	[CUTIDE_GATE_START_] = FLAG_OF(range_begin), [CUTIDE_GATE_END_] = FLAG_OF(range_end),
	[CUTIDE_GATE_MARK_] = FLAG_OF(mark),	     [CUTIDE_GATE_LABEL_] = FLAG_OF(label),
	[CUTIDE_GATE_BYTES_] = FLAG_OF(traffic),     [CUTIDE_GATE_SPIN_] = FLAG_OF(spin),
};

/* Out of line, or the compiler would look the address up again for each use. */
OUT_OF_LINE struct thread *this_thread(void)
{
	static _Thread_local struct thread self;
	return &self;
}

/*
 * Writes this thread's identity, which is repeated each second so that any part of a trace can be
 * read alone. Also names the ranges whose ends were not recorded.
 */
OUT_OF_LINE void announce_thread(struct thread *self, uint64_t now_ns)
{
	self->announce_at_ns = now_ns + NS_PER_S;
	self->identity =
		(struct thread_identity){ identity_run(), identity_process(), identity_thread() };
	EMIT(cutide_app, thread, &self->identity, .name = self->name, .pid = (uint32_t)getpid(),
	     .program = program_invocation_short_name);
	for (size_t i = 0; i < self->lost_count; i++)
		EMIT(cutide_app, range_lost, &self->identity, .id = self->lost[i]);
	self->lost_count = 0;
}

/* LTTng may make system calls, and programs annotate between a call and their test of errno. */
#define ANNOTATE(self, event, ...)                                       \
	do {                                                             \
		int saved_errno = errno;                                 \
		uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE); \
		if (now_ns >= (self)->announce_at_ns)                    \
			announce_thread(self, now_ns);                   \
		EMIT(cutide_app, event, &(self)->identity, __VA_ARGS__); \
		errno = saved_errno;                                     \
	} while (0)

static uint8_t known_memory(enum cutide_memory memory)
{
	return (unsigned)memory < MEMORY_KIND_COUNT ? (uint8_t)memory : MEMORY_UNKNOWN;
}

static uint64_t begin(struct thread *self, enum range_kind kind, const char *name)
{
	if (!ENABLED(range_begin))
		return 0;
	if (!self->ids_left) {
		self->next_id = atomic_fetch_add(&free_ids, ID_BLOCK);
		self->ids_left = ID_BLOCK;
	}
	self->ids_left--;
	uint64_t id = self->next_id++;
	struct name_buffer buffer;
	ANNOTATE(self, range_begin, .id = id, .kind = (uint8_t)kind,
		 .name = name_for_event(name, &buffer));
	return id;
}

static void end(struct thread *self, uint64_t id)
{
	if (ENABLED(range_end)) {
		ANNOTATE(self, range_end, .id = id);
	} else if (id && self->lost_count < MAX_LOST) {
		/* Remember it, or the range would own all later work if its session restarts. */
		self->lost[self->lost_count++] = id;
		self->announce_at_ns = 0;
	}
}

/*
 * Makes every later push and pop reach the library, even while nothing records, so that the stacks
 * of ranges stay right. Pushes before the first recorded one need no entry: they lie below all
 * others, so their pops find the stack empty.
 */
static void keep_stacks(void)
{
	static const int always = 1;
	if (__atomic_load_n(&cutide_gates_[CUTIDE_GATE_PUSH_], __ATOMIC_ACQUIRE) == &always)
		return;
	__atomic_store_n(&cutide_gates_[CUTIDE_GATE_POP_], &always, __ATOMIC_RELAXED);
	__atomic_store_n(&cutide_gates_[CUTIDE_GATE_PUSH_], &always, __ATOMIC_RELEASE);
}

static void push(enum range_kind kind, const char *name)
{
	if (!CUTIDE_OPEN_(PUSH))
		return;
	keep_stacks();
	struct thread *self = this_thread();
	uint64_t id = begin(self, kind, name);
	if (self->depth < MAX_DEPTH)
		self->ranges[self->depth] = id;
	self->depth++;
}

static void mark(enum mark_kind kind, const char *name)
{
	if (!ENABLED(mark))
		return;
	struct thread *self = this_thread();
	struct name_buffer buffer;
	ANNOTATE(self, mark, .kind = (uint8_t)kind, .name = name_for_event(name, &buffer));
}

int cutide_is_recording(void)
{
	return ENABLED(range_begin) || ENABLED(mark);
}

void(cutide_range_push)(const char *name)
{
	push(RANGE_PLAIN, name);
}

void(cutide_cpu_work_push)(const char *name)
{
	push(RANGE_CPU_WORK, name);
}

void(cutide_wait_push)(const char *name)
{
	push(RANGE_WAIT, name);
}

void(cutide_range_pop)(void)
{
	if (!CUTIDE_OPEN_(POP))
		return;
	struct thread *self = this_thread();
	end(self, self->depth && --self->depth < MAX_DEPTH ? self->ranges[self->depth] : 0);
}

uint64_t(cutide_range_start)(const char *name)
{
	return ENABLED(range_begin) ? begin(this_thread(), RANGE_PLAIN, name) : 0;
}

void(cutide_range_end)(uint64_t range)
{
	if (range || ENABLED(range_end))
		end(this_thread(), range);
}

void(cutide_mark)(const char *name)
{
	mark(MARK_PLAIN, name);
}

void(cutide_signal)(const char *name)
{
	mark(MARK_SIGNAL, name);
}

void cutide_name_thread(const char *name)
{
	/* Kept even while nothing records, for a session that starts later. */
	int saved_errno = errno;
	struct thread *self = this_thread();
	if (snprintf(self->name, sizeof self->name, "%s", name ? name : "") >= THREAD_NAME_BYTES)
		memcpy(self->name + sizeof self->name - sizeof NAME_CUT_MARK, NAME_CUT_MARK,
		       sizeof NAME_CUT_MARK);
	self->announce_at_ns = 0;
	if (ENABLED(thread))
		announce_thread(self, clock_read_ns(CLOCK_MONOTONIC_COARSE));
	errno = saved_errno;
}

void(cutide_label_next)(const char *buffer, enum cutide_memory memory)
{
	if (!ENABLED(label))
		return;
	struct thread *self = this_thread();
	struct name_buffer cut;
	ANNOTATE(self, label, .memory = known_memory(memory), .name = name_for_event(buffer, &cut));
}

void(cutide_declare_bytes)(enum cutide_memory memory, uint64_t bytes)
{
	if (!ENABLED(traffic))
		return;
	struct thread *self = this_thread();
	ANNOTATE(self, traffic, .memory = known_memory(memory), .bytes = bytes);
}

void(cutide_declare_spin)(const char *name, uint64_t duration_ns)
{
	if (!ENABLED(spin))
		return;
	struct thread *self = this_thread();
	struct name_buffer buffer;
	ANNOTATE(self, spin, .duration_ns = duration_ns, .name = name_for_event(name, &buffer));
}

#define FROM_COLLECTIVE(name, form, type, meaning) .name = collective->name,

void cutide_declare_collective_(const struct collective *collective)
{
	if (!ENABLED(collective))
		return;
	struct thread *self = this_thread();
	ANNOTATE(self, collective, COLLECTIVE_EVENT(FROM_COLLECTIVE));
}

static void announce_in_child(void)
{
	this_thread()->announce_at_ns = 0;
}

__attribute__((constructor)) static void annotations_init(void)
{
	/* A process keeps its id across exec(), so its range ids must not start over. */
	free_ids = clock_now_ns();
	pthread_atfork(NULL, NULL, announce_in_child);
	/* C promises this to main(), and LTTng-UST has by now left another value. */
	errno = 0;
}
