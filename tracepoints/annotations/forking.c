/*
 * Reconnects a forked child to LTTng's session daemon, where that is needed. LTTng-UST's threads do
 * not survive fork(). A child that only annotates does without them. But one that goes on to start
 * CUDA loads the bridge, and would register its events over a connection that its siblings share,
 * with no thread to learn of later sessions. So where a child may do that, it connects anew, as it
 * would with liblttng-ust-fork preloaded.
 */
#include <link.h>
#include <lttng/ust-fork.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/process/cancellation.h"

#define BRIDGE "libcutide-cupti"

static _Thread_local bool reconnecting;
static _Thread_local sigset_t signals;
static _Thread_local int cancel_state;

/* A process that has the bridge has started CUDA, which its forked children then cannot use. */
static int makes_reconnect_needless(struct dl_phdr_info *library, size_t size, void *unused)
{
	(void)size, (void)unused;
	return strstr(library->dlpi_name, BRIDGE) ||
	       strstr(library->dlpi_name, "liblttng-ust-fork");
}

static void before_fork(void)
{
	cancel_state = cancellation_disable();
	reconnecting = !dl_iterate_phdr(makes_reconnect_needless, NULL);
	if (reconnecting)
		lttng_ust_before_fork(&signals);
}

static void in_parent(void)
{
	if (reconnecting)
		lttng_ust_after_fork_parent(&signals);
	cancellation_restore(cancel_state);
}

static void in_child(void)
{
	if (reconnecting)
		lttng_ust_after_fork_child(&signals);
	cancellation_restore(cancel_state);
}

/*
 * This runs before the fork gate's constructor, and so at a fork() the gate closes first: no thread
 * is in a tracepoint when LTTng-UST takes its locks.
 */
__attribute__((constructor(101))) static void forking_init(void)
{
	const char *injection = getenv("CUDA_INJECTION64_PATH");
	if (injection && strstr(injection, BRIDGE))
		pthread_atfork(before_fork, in_parent, in_child);
}
