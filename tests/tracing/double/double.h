/* The control interface of the CUPTI test double, by which a test program simulates CUDA. */
#pragma once

#include <cupti_activity.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* The double's numbers for calls, in both APIs. */
enum {
	DOUBLE_LAUNCH = 1,
	DOUBLE_VERSION,
	DOUBLE_COPY,
	DOUBLE_MEMSET,
	DOUBLE_GRAPH_LAUNCH,
	DOUBLE_SYNCHRONIZE,
	DOUBLE_EVENT_RECORD,
	DOUBLE_MALLOC,
	DOUBLE_RESET,
	DOUBLE_QUERY,
	DOUBLE_GET_DEVICE,
	DOUBLE_POLL,
	DOUBLE_HOST_FUNCTION,
	DOUBLE_REMOVED, /* has a name, but cannot be enabled */
	DOUBLE_CALL_END
};

/* libcupti exports this as `cupti_double`. */
struct cupti_double {
	uint32_t (*version)(void);
	/*
	 * Appends a record to the open buffer if its kind or call is enabled. An unfinished one
	 * holds back every buffer until finish() or a forced flush. Returns the copy, or NULL.
	 */
	void *(*submit)(const void *record, size_t size, bool unfinished);
	void (*finish)(void);
	void (*drop)(size_t count);
	bool (*is_tracing)(void);
	/*
	 * Prints one line: the kinds that it records, "torn" if a hook was removed while a context
	 * existed, and "on", "off", "detached" or "untouched".
	 */
	void (*describe)(void);
	unsigned (*flushes)(void);
	bool (*hooks_queries)(void);
	bool (*is_attached)(void);
	unsigned (*finalizations)(void);
	/* Tells the subscriber of a graph's new node, which is a copy unless `original` is 0. */
	void (*make_node)(uint64_t id, uint64_t original);
};

/* libcuda has these. As the duration of a kernel, this makes it wait for double_release(). */
#define DOUBLE_UNTIL_RELEASED UINT64_MAX
EXPORT void double_release(void);

/* Loads a kernel, as through a private interface of the driver. */
EXPORT void double_load(unsigned duration_ms);

/* What CUPTI does to the driver when a kind is switched, for which it may take the driver's lock.
 */
EXPORT __attribute__((weak)) void double_switch(bool locks);

/* What CUPTI does to the driver when it starts, and when it is finalized. */
EXPORT __attribute__((weak)) void double_freeze(void);
