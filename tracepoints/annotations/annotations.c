/* The functions of cutide.h. Each tests a flag and, if it is set, calls a writer out of line. */
#include <cutide/cutide.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "tracepoints/events/app_provider.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

#define ENABLED(event) lttng_ust_tracepoint_enabled(cutide_app, event)
#define WRITER __attribute__((noinline)) static

/* A range pushed deeper than this has an end that matches nothing, which the report counts. */
#define MAX_DEPTH 256
#define THREAD_NAME_BYTES 128

static _Thread_local struct {
	uint64_t ranges[MAX_DEPTH];
	size_t depth;
	uint64_t introduce_at_ns;
	char name[THREAD_NAME_BYTES];
} self;

/*
 * Set by the first push that is recorded. Pushes before it lie below every stack and so need no
 * entry: their pops find the stack empty.
 */
static atomic_bool keeping_stacks;
static _Atomic uint64_t last_range;

/* Says who this thread is about once a second, so that any part of a trace stands alone. */
static void introduce_thread(void)
{
	uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
	if (now_ns < self.introduce_at_ns)
		return;
	self.introduce_at_ns = now_ns + NS_PER_S;
	EMIT(cutide_app, thread, self.name, (uint32_t)getpid(), program_invocation_short_name);
}

/* LTTng may make system calls, and programs annotate between a call and their test of errno. */
#define ANNOTATE(event, ...)                          \
	do {                                          \
		int saved_errno = errno;              \
		introduce_thread();                   \
		EMIT(cutide_app, event, __VA_ARGS__); \
		errno = saved_errno;                  \
	} while (0)

static uint8_t known_memory(enum cutide_memory memory)
{
	return (unsigned)memory < MEMORY_KIND_COUNT ? (uint8_t)memory : MEMORY_UNKNOWN;
}

WRITER uint64_t write_begin(enum range_kind kind, const char *name)
{
	struct name_buffer buffer;
	uint64_t id = atomic_fetch_add_explicit(&last_range, 1, memory_order_relaxed) + 1;
	ANNOTATE(range_begin, id, kind, name_for_event(name, &buffer));
	return id;
}

WRITER void write_end(uint64_t id)
{
	ANNOTATE(range_end, id);
}

WRITER void write_mark(enum mark_kind kind, const char *name)
{
	struct name_buffer buffer;
	ANNOTATE(mark, kind, name_for_event(name, &buffer));
}

WRITER void write_label(enum cutide_memory memory, const char *name)
{
	struct name_buffer buffer;
	ANNOTATE(label, known_memory(memory), name_for_event(name, &buffer));
}

WRITER void write_traffic(enum cutide_memory memory, uint64_t bytes)
{
	ANNOTATE(traffic, known_memory(memory), bytes);
}

WRITER void write_spin(uint64_t duration_ns, const char *name)
{
	struct name_buffer buffer;
	ANNOTATE(spin, duration_ns, name_for_event(name, &buffer));
}

static bool has_stacks(void)
{
	return atomic_load_explicit(&keeping_stacks, memory_order_relaxed);
}

WRITER void write_push(enum range_kind kind, const char *name)
{
	if (!has_stacks())
		keeping_stacks = true;
	uint64_t id = ENABLED(range_begin) ? write_begin(kind, name) : 0;
	if (self.depth < MAX_DEPTH)
		self.ranges[self.depth] = id;
	self.depth++;
}

WRITER void write_pop(void)
{
	uint64_t id = 0;
	if (self.depth && --self.depth < MAX_DEPTH)
		id = self.ranges[self.depth];
	if (ENABLED(range_end))
		write_end(id);
}

static void push(enum range_kind kind, const char *name)
{
	if (ENABLED(range_begin) || has_stacks())
		write_push(kind, name);
}

int cutide_is_recording(void)
{
	return ENABLED(range_begin) || ENABLED(mark);
}

void cutide_range_push(const char *name)
{
	push(RANGE_PLAIN, name);
}

void cutide_cpu_work_push(const char *name)
{
	push(RANGE_CPU_WORK, name);
}

void cutide_wait_push(const char *name)
{
	push(RANGE_WAIT, name);
}

void cutide_range_pop(void)
{
	if (ENABLED(range_end) || has_stacks())
		write_pop();
}

uint64_t cutide_range_start(const char *name)
{
	return ENABLED(range_begin) ? write_begin(RANGE_PLAIN, name) : 0;
}

void cutide_range_end(uint64_t range)
{
	if (ENABLED(range_end))
		write_end(range);
}

void cutide_mark(const char *name)
{
	if (ENABLED(mark))
		write_mark(MARK_PLAIN, name);
}

void cutide_signal(const char *name)
{
	if (ENABLED(mark))
		write_mark(MARK_SIGNAL, name);
}

void cutide_name_thread(const char *name)
{
	/* Kept even while nothing records, for a session that starts later. */
	int saved_errno = errno;
	if (snprintf(self.name, sizeof self.name, "%s", name ? name : "") >= THREAD_NAME_BYTES)
		memcpy(self.name + sizeof self.name - sizeof NAME_CUT_MARK, NAME_CUT_MARK,
		       sizeof NAME_CUT_MARK);
	self.introduce_at_ns = 0;
	if (ENABLED(thread))
		introduce_thread();
	errno = saved_errno;
}

void cutide_label_next(const char *buffer, enum cutide_memory memory)
{
	if (ENABLED(label))
		write_label(memory, buffer);
}

void cutide_declare_bytes(enum cutide_memory memory, uint64_t bytes)
{
	if (ENABLED(traffic))
		write_traffic(memory, bytes);
}

void cutide_declare_spin(const char *name, uint64_t duration_ns)
{
	if (ENABLED(spin))
		write_spin(duration_ns, name);
}

static void introduce_child(void)
{
	self.introduce_at_ns = 0;
}

__attribute__((constructor)) static void annotations_init(void)
{
	/* A process keeps its id across exec(), so its range ids must not start over. */
	last_range = clock_now_ns();
	pthread_atfork(NULL, NULL, introduce_child);
}
