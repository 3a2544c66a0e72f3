#include "analysis/order/classify.h"

#include <glib.h>
#include <string.h>

/* Patterns for what follows "cuda", "cu" or "hip". The first that matches decides. */
static const struct {
	const char *pattern;
	enum call_kind kind;
} calls[] = {
	{ "*Synchronize*", CALL_WAIT },
	{ "*Query loop", CALL_WAIT },
	{ "LaunchHostFunc*", CALL_OTHER },
	{ "*Launch*", CALL_LAUNCH },
	{ "Mem*Prefetch*", CALL_PREFETCH },
	{ "Memcpy*", CALL_COPY },
	{ "Memset*", CALL_MEMSET },
	{ "*Malloc*", CALL_ALLOCATE },
	{ "MemAlloc*", CALL_ALLOCATE },
	{ "*HostAlloc*", CALL_ALLOCATE },
	{ "*HostRegister*", CALL_ALLOCATE },
	{ "*Array*Create*", CALL_ALLOCATE },
	{ "MemCreate*", CALL_ALLOCATE },
	{ "MemMap*", CALL_ALLOCATE },
	{ "MemSetAccess*", CALL_ALLOCATE },
	{ "*Free*", CALL_FREE },
	{ "*HostUnregister*", CALL_FREE },
	{ "*ArrayDestroy*", CALL_FREE },
	{ "MemRelease*", CALL_FREE },
	{ "MemUnmap*", CALL_FREE },
	{ "Init*", CALL_STARTUP },
	{ "CtxCreate*", CALL_STARTUP },
	{ "DevicePrimaryCtxRetain*", CALL_STARTUP },
};

static const char *after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static enum call_kind kind_of_call(const char *rest)
{
	for (size_t i = 0; rest && i < G_N_ELEMENTS(calls); i++)
		if (g_pattern_match_simple(calls[i].pattern, rest))
			return calls[i].kind;
	return CALL_OTHER;
}

struct name_class classify_name(const char *name, const struct communication_globs *globs)
{
	const char *rest = after(name, "cuda") ?: after(name, "cu") ?: after(name, "hip");
	enum call_kind kind = kind_of_call(rest);
	bool may_block = kind == CALL_COPY || kind == CALL_ALLOCATE || kind == CALL_FREE;
	return (struct name_class){
		.call_kind = kind,
		.role = rest ? call_role_of(rest) : CALL_ROLE_NONE,
		.synchronous = !strstr(name, "Async"),
		.hip = after(name, "hip") != NULL,
		.blocking = kind == CALL_WAIT || (may_block && !strstr(name, "Async")),
		.communication = kernel_communicates(name, globs),
	};
}

static enum record_class class_of(const struct record *record, struct name_class name)
{
	switch (record->type) {
	case RECORD_KERNEL:
	case RECORD_COLLECTIVE:
		return name.communication ? CLASS_COMM : CLASS_COMPUTE;
	case RECORD_COPY:
		return CLASS_COPY + record->data.direction;
	case RECORD_MEMSET:
		return CLASS_MEMSET;
	case RECORD_MIGRATION:
		return CLASS_MIGRATION;
	case RECORD_FAULT:
		return CLASS_FAULT;
	case RECORD_CALL:
		if (name.call_kind == CALL_STARTUP)
			return CLASS_STARTUP_CALL;
		return name.blocking ? CLASS_BLOCKING_CALL : CLASS_CALL;
	case RECORD_OVERHEAD:
		if (record->kind == OVERHEAD_STARTUP || record->kind == OVERHEAD_MODULE_LOAD ||
		    record->kind == OVERHEAD_COMPILE)
			return CLASS_STARTUP;
		return record->kind == OVERHEAD_QUEUE_FULL ? CLASS_QUEUE_FULL : CLASS_OVERHEAD;
	case RECORD_RANGE:
		if (record->kind == RANGE_WAIT)
			return CLASS_DECLARED_WAIT;
		return record->kind == RANGE_CPU_WORK ? CLASS_CPU_WORK : CLASS_RANGE;
	default:
		return CLASS_NONE;
	}
}

void classify_record(struct record *record, struct name_class name)
{
	if (record->type == RECORD_CALL) {
		record->kind = (uint8_t)name.call_kind;
		record->api.role = (uint8_t)name.role;
		record->api.synchronous = name.synchronous;
		record->api.hip = name.hip;
	}
	record->class = (uint8_t)class_of(record, name);
}

static bool is_host_visible(enum memory_kind memory)
{
	return memory == MEMORY_PINNED || memory == MEMORY_MANAGED ||
	       memory == MEMORY_MANAGED_STATIC || memory == MEMORY_HOST;
}

/* The rules are those of CUDA's "API synchronization behavior". */
static bool blocks_for(const struct record *call, const struct record *work)
{
	if (work->type == RECORD_MEMSET)
		return call->api.synchronous && is_host_visible(work->data.dst);
	/* The driver stages pageable memory inside the call, however asynchronous its name. */
	if (work->data.src == MEMORY_PAGEABLE || work->data.dst == MEMORY_PAGEABLE)
		return true;
	if (!call->api.synchronous)
		return false;
	if ((work->data.direction != DIRECTION_D2D && work->data.direction != DIRECTION_P2P) ||
	    is_host_visible(work->data.src) || is_host_visible(work->data.dst))
		return true;
	/* Between devices, HIP waits in some of its calls and releases. */
	return call->api.hip && work->time.end_ns <= call->time.end_ns;
}

void classify_call_by_work(struct record *call, struct record *work)
{
	if (!record_is(work, RECORD_WORK))
		return;
	bool first = !call->api.has_work;
	call->api.has_work = true;
	if (call->kind != (work->type == RECORD_COPY ? CALL_COPY : CALL_MEMSET) ||
	    work->type == RECORD_KERNEL)
		return;
	if (!blocks_for(call, work)) {
		call->class = first ? CLASS_CALL : call->class;
		return;
	}
	call->class = CLASS_BLOCKING_CALL;
	work->call_blocks = first && call->api.role != CALL_ROLE_SYMBOL_COPY;
}
