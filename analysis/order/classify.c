#include "analysis/order/classify.h"

#include <glib.h>
#include <string.h>

/* Patterns for what follows "cuda", "cu" or "hip". The first that matches decides. */
static const struct {
	const char *pattern;
	enum call_kind kind;
} calls[] = {
	{ "*Synchronize*", CALL_WAIT },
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

static bool is_communication(const char *name)
{
	if (after(name, "void "))
		name = after(name, "void ");
	return (after(name, "nccl") || after(name, "rccl") || after(name, "msccl")) &&
	       g_strstr_len(name, (gssize)strcspn(name, "<("), "Kernel");
}

struct name_class classify_name(const char *name)
{
	enum call_kind kind = kind_of_call(name);
	bool may_block = kind == CALL_COPY || kind == CALL_ALLOCATE || kind == CALL_FREE;
	return (struct name_class){
		.call_kind = kind,
		.blocking = kind == CALL_WAIT || (may_block && !strstr(name, "Async")),
		.communication = is_communication(name),
	};
}
