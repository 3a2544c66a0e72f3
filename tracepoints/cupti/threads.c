#include "tracepoints/cupti/threads.h"

#include <inttypes.h>
#include <stdio.h>

#include "tracepoints/preload/opening.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/process/small_file.h"
#include "tracepoints/providers/gpu_provider.h"

#define SLOTS 1024
#define NAME_BYTES 32

static uint32_t defined[SLOTS];

/* Gives "" for a thread that has ended. */
static void read_name(uint32_t thread, char name[NAME_BYTES])
{
	char path[64];
	snprintf(path, sizeof path, "/proc/self/task/%" PRIu32 "/comm", thread);
	cutide_opening_begin();
	small_file_read(path, name, NAME_BYTES);
	cutide_opening_end();
	name[strcspn(name, "\n")] = '\0';
}

void threads_use(uint32_t thread)
{
	if (defined[thread % SLOTS] == thread)
		return;
	defined[thread % SLOTS] = thread;
	char name[NAME_BYTES], inherited[NAME_BYTES];
	read_name(thread, name);
	read_name((uint32_t)getpid(), inherited);
	if (name[0] && strcmp(name, inherited) != 0)
		EMIT(cutide, thread, .thread = thread, .name = name);
}

void threads_reset(void)
{
	memset(defined, 0, sizeof defined);
}
