/* The size of a recording's ring buffers. LTTng keeps one for each possible CPU, in /dev/shm. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* With less than this for each CPU, one delivery of CUPTI's records can overflow the ring. */
#define BUFFERS_AMPLE_BYTES (UINT64_C(2) << 20)

#define BUFFERS_FIX                                                                        \
	"enlarge /dev/shm (`docker run --shm-size=2g`, or `sudo mount -o remount,size=2g " \
	"/dev/shm`)"

struct buffer_room {
	uint64_t cpus;
	uint64_t shm_free_bytes;
	uint64_t memory_bytes;
};

/* Both are powers of two. */
struct buffer_plan {
	uint64_t subbuffers, subbuffer_bytes;
};

bool buffers_measure_room(struct buffer_room *room, GError **error);

/*
 * `requested_bytes` is for each CPU and is rounded up; 0 asks for the largest useful size that
 * leaves most of the room to the program. Fails if the result would not fit.
 */
bool buffers_plan(struct buffer_room room, uint64_t requested_bytes, struct buffer_plan *plan,
		  GError **error);

static inline uint64_t buffers_bytes_per_cpu(struct buffer_plan plan)
{
	return plan.subbuffers * plan.subbuffer_bytes;
}
