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
	return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

static enum call_kind kind_of_call(const char *name)
{
	const char *rest = after(name, "cuda");
	rest = rest ? rest : after(name, "cu");
	rest = rest ? rest : after(name, "hip");
	for (size_t i = 0; rest && i < G_N_ELEMENTS(calls); i++)
		if (g_pattern_match_simple(calls[i].pattern, rest))
			return calls[i].kind;
	return CALL_OTHER;
}

struct name_class classify_name(const char *name, const struct communication_globs *globs)
{
	enum call_kind kind = kind_of_call(name);
	bool may_block = kind == CALL_COPY || kind == CALL_ALLOCATE || kind == CALL_FREE;
	return (struct name_class){
		.call_kind = kind,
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
	if (record->type == RECORD_CALL)
		record->kind = (uint8_t)name.call_kind;
	record->class = (uint8_t)class_of(record, name);
}

void classify_call_by_work(struct record *call, const struct record *work)
{
	/* The driver stages pageable memory inside the call, however asynchronous its name. */
	if (work->type == RECORD_COPY && call->kind == CALL_COPY &&
	    (work->data.src == MEMORY_PAGEABLE || work->data.dst == MEMORY_PAGEABLE))
		call->class = CLASS_BLOCKING_CALL;
}
