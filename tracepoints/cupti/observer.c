#include "tracepoints/cupti/observer.h"

#include <pthread.h>
#include <string.h>

#include "tracepoints/contents/contents.h"
#include "tracepoints/contents/copy.h"
#include "tracepoints/cupti/call_log.h"
#include "tracepoints/cupti/driver_functions.h"
#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/graph_nodes.h"
#include "tracepoints/cupti/host_functions.h"
#include "tracepoints/cupti/library.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/stacks/stacks.h"

#define OBSERVED_KINDS (ENABLED_HOST_FUNCTIONS | ENABLED_STACKS | ENABLED_ADDRESSES)

static struct gate *gate;
static atomic_uint kinds;

static int call(const struct target *target, void *words[CALL_WORDS])
{
	bool queues = target->role == ROLE_HOST_FUNCTION || target->role == ROLE_CALLBACK;
	if (queues && kinds & ENABLED_HOST_FUNCTIONS)
		return host_functions_call(target, words);
	if (queues)
		contents_note_unseen_host_function();
	return target_call(target, words);
}

static bool may_make_nodes(enum role role)
{
	return role == ROLE_COPY_GRAPH ||
	       (gate->captures &&
		(role == ROLE_LAUNCH || role == ROLE_COPY || role == ROLE_MEMSET));
}

static bool downloads(const struct target *target)
{
	return target->role == ROLE_COPY && strstr(target->name, "DtoH");
}

/* Of all queries, only one that ends a polling loop becomes an event. */
static bool ends_polling(int result)
{
	static _Thread_local bool polling;
	bool ends = polling && result != CUDA_ERROR_NOT_READY;
	polling = result == CUDA_ERROR_NOT_READY;
	return ends;
}

static int observe(const struct target *target, void *words[CALL_WORDS])
{
	enum role role = target->role;
	bool stacks = kinds & ENABLED_STACKS, addresses = kinds & ENABLED_ADDRESSES;
	if (!stacks && !addresses)
		return call(target, words);
	if (addresses)
		contents_before_call(target, words);
	uint64_t stack_id = stacks && role != ROLE_QUERY ? stacks_capture(downloads(target)) : 0;
	struct times times = { clock_now_ns() };
	bool makes_nodes = stacks && may_make_nodes(role);
	int result = makes_nodes ? graph_nodes_call(target, words,
						    role == ROLE_COPY_GRAPH ? 0 : stack_id)
				 : call(target, words);
	/* The capture may be another thread's, and have ended during this call. */
	if (role == ROLE_END_CAPTURE || (makes_nodes && !gate->captures))
		graph_nodes_stop_listening();
	if (stacks && role == ROLE_QUERY && ends_polling(result))
		stack_id = stacks_capture(false);
	times.end_ns = clock_now_ns();
	if (stack_id)
		call_log_add(times, stack_id);
	if (addresses && result == CUDA_SUCCESS)
		contents_after_call(target, words, times.end_ns, stack_id, gate->captures > 0);
	return result;
}

/* A forked child has no bridge, and another thread may have held a lock. */
static void stop_in_child(void)
{
	gate->observer = NULL;
}

void observer_init(struct gate *found)
{
	gate = found && pthread_atfork(NULL, NULL, stop_in_child) == 0 ? found : NULL;
	copy_init(driver.bound ? driver.cuPointerGetAttributes : NULL);
	call_log_init();
	stacks_init();
}

void observer_prepare(unsigned enabled)
{
	if (gate && enabled & ~kinds & ENABLED_STACKS)
		stacks_prepare();
}

void observer_select(unsigned enabled)
{
	if (!gate)
		return;
	contents_select(enabled & ENABLED_CONTENTS);
	kinds = enabled;
	gate->observer = enabled & OBSERVED_KINDS ? observe : NULL;
}
