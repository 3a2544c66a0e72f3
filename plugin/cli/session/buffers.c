#include "plugin/cli/session/buffers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "plugin/cli/base/say.h"
#include "tracepoints/events/names.h"

#define SHM "/dev/shm"
#define MIB (UINT64_C(1) << 20)

/* LTTng drops an event that outgrows a sub-buffer. */
#define SMALLEST_SUBBUFFER_BYTES (UINT64_C(4) * NAME_MAX_BYTES)
#define MIN_SUBBUFFERS 2
#define MAX_SUBBUFFERS 16
#define DEFAULT_BYTES (32 * MIB)
#define DEFAULT_TOTAL_BYTES (1024 * MIB)

/* Each ring's counters, and its share of the metadata ring. */
#define OVERHEAD_BYTES (UINT64_C(16) << 10)

/* LTTng-UST counts up to the highest possible CPU, which may be far past those online. */
static uint64_t possible_cpus(void)
{
	uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	g_autofree char *list = NULL;
	if (g_file_get_contents("/sys/devices/system/cpu/possible", &list, NULL, NULL)) {
		const char *last = strrchr(g_strdelimit(list, "-", ','), ',');
		cpus = MAX(cpus, strtoull(last ? last + 1 : list, NULL, 10) + 1);
	}
	return cpus;
}

bool buffers_measure_room(struct buffer_room *room, GError **error)
{
	struct statvfs shm;
	if (access(SHM, W_OK) != 0 || statvfs(SHM, &shm) != 0)
		return FAIL(error,
			    "LTTng keeps its buffers in " SHM
			    ", which cannot be written: %s. Mount "
			    "it:\n  sudo mount -t tmpfs -o mode=1777 tmpfs " SHM,
			    g_strerror(errno));
	room->cpus = possible_cpus();
	room->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	/* A tmpfs without a limit has no blocks. */
	room->shm_free_bytes = shm.f_blocks ? shm.f_bavail * shm.f_frsize : room->memory_bytes;
	return true;
}

static uint64_t default_bytes(struct buffer_room room, uint64_t smallest_bytes)
{
	/* PyTorch's data loader needs /dev/shm too: take a quarter, or half if necessary. */
	uint64_t total = MIN(room.shm_free_bytes / 4, DEFAULT_TOTAL_BYTES);
	total = MAX(total, MIN(room.shm_free_bytes / 2, room.cpus * BUFFERS_AMPLE_BYTES));
	total = MIN(total, room.memory_bytes / 8);

	uint64_t bytes = DEFAULT_BYTES;
	while (bytes > smallest_bytes && bytes * room.cpus > total)
		bytes /= 2;
	return bytes;
}

bool buffers_plan(struct buffer_room room, uint64_t requested_bytes, struct buffer_plan *plan,
		  GError **error)
{
	uint64_t smallest_subbuffer = MAX(SMALLEST_SUBBUFFER_BYTES, (uint64_t)getpagesize());
	uint64_t bytes = MIN_SUBBUFFERS * smallest_subbuffer;
	if (!requested_bytes)
		bytes = default_bytes(room, bytes);
	while (bytes < requested_bytes)
		bytes *= 2;

	uint64_t free_bytes = MIN(room.shm_free_bytes, room.memory_bytes);
	if (bytes + OVERHEAD_BYTES > free_bytes / room.cpus) {
		g_autofree char *each = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
		g_autofree char *left = g_format_size_full(free_bytes, G_FORMAT_SIZE_IEC_UNITS);
		return FAIL(error,
			    "buffers of %s for each of %ju CPUs do not fit in the %s free in " SHM
			    "; %s" BUFFERS_FIX,
			    each, (uintmax_t)room.cpus, left,
			    requested_bytes ? "lower --buffer-size, or " : "");
	}
	plan->subbuffer_bytes = MAX(bytes / MAX_SUBBUFFERS, smallest_subbuffer);
	plan->subbuffers = bytes / plan->subbuffer_bytes;
	return true;
}
