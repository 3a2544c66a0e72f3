#include "tracepoints/cupti/unfinished.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracepoints/cupti/layouts.h"
#include "tracepoints/cupti/loans.h"
#include "tracepoints/events/gpu_provider.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

#define LOOK_PERIOD_NS (250 * NS_PER_MS)
#define MAX_BUFFERS 16
#define MAX_DEVICES 16
/* A record that begins near the end of a copy may be read past it. */
#define LARGEST_RECORD_BYTES 1024
/* CUPTI sets this bit in the kind of a record that it has yet to complete. */
#define PENDING UINT32_C(0x80000000)

/*
 * CUPTI completes records in the order of issue, so those behind the first pending one may be of
 * work that has long finished. Only the first of each device says anything.
 */
struct sightings {
	struct sighting {
		struct work_payload work; /* its times are those of the first and the latest look */
		const char *name;	  /* CUPTI's; NULL for a copy or a memset */
	} of[MAX_DEVICES];
};

/* Through the kernel, so that memory which was freed meanwhile gives an error and no fault. */
static size_t copy_safely(void *to, const void *from, size_t bytes)
{
	ssize_t copied = process_vm_readv(getpid(), &(struct iovec){ to, bytes }, 1,
					  &(struct iovec){ (void *)from, bytes }, 1, 0);
	return copied > 0 ? (size_t)copied : 0;
}

static void note(struct sightings *seen, struct sighting pending)
{
	if (pending.work.device >= MAX_DEVICES)
		return;
	struct sighting *first = &seen->of[pending.work.device];
	if (!first->work.times.end_ns ||
	    (int32_t)(pending.work.correlation - first->work.correlation) < 0)
		*first = pending;
}

#define NOTE_IF_PENDING(record, name)                            \
	if (!(record)->end)                                      \
	note(seen, (struct sighting){ { { now_ns, now_ns },      \
					(record)->correlationId, \
					(record)->deviceId,      \
					(record)->streamId,      \
					(record)->graphId,       \
					(record)->graphNodeId }, \
				      name })

static void look_into(struct loan loan, uint32_t *copy, uint64_t now_ns, struct sightings *seen)
{
	size_t bytes = copy_safely(copy, loan.buffer, loan.bytes);
	/* Else CUPTI would not read on. Records begin at multiples of 8 bytes. */
	for (size_t i = 0; i < bytes / sizeof *copy; i += 2)
		if ((copy[i] ^ PENDING) < CUPTI_ACTIVITY_KIND_COUNT)
			copy[i] ^= PENDING;
	CUpti_Activity *record = NULL;
	/* CUPTI cleared the buffer, so the records end where the zeros begin. */
	while (bytes &&
	       cupti.ActivityGetNextRecord((uint8_t *)copy, bytes, &record) == CUPTI_SUCCESS &&
	       record->kind != CUPTI_ACTIVITY_KIND_INVALID) {
		const KernelRecord *kernel = (const void *)record;
		if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
			NOTE_IF_PENDING(kernel, kernel->name);
		} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
			NOTE_IF_PENDING((const CopyRecord *)record, NULL);
		} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
			NOTE_IF_PENDING((const PeerCopyRecord *)record, NULL);
		} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
			NOTE_IF_PENDING((const MemsetRecord *)record, NULL);
		}
	}
}

static void write_sighting(const struct sighting *kernel)
{
	static char name[NAME_MAX_BYTES + 2];
	static struct name_buffer buffer;
	name[copy_safely(name, kernel->name, sizeof name - 1)] = '\0';
	EMIT(cutide, unfinished, &kernel->work, name_for_event(name, &buffer));
}

void unfinished_report(void)
{
	static struct sightings before;
	static uint64_t looked_ns;
	struct loan loans[MAX_BUFFERS];
	size_t count = loans_oldest(loans, MAX_BUFFERS);
	uint64_t now_ns = clock_now_ns();
	if (!count || now_ns - loans[0].since_ns < LOOK_PERIOD_NS ||
	    now_ns - looked_ns < LOOK_PERIOD_NS ||
	    !lttng_ust_tracepoint_enabled(cutide, unfinished))
		return;
	looked_ns = now_ns;

	struct sightings seen = { 0 };
	uint32_t *copy = calloc(1, LOAN_MAX_BYTES + LARGEST_RECORD_BYTES);
	for (size_t i = 0; copy && i < count; i++)
		look_into(loans[i], copy, now_ns, &seen);
	free(copy);

	for (size_t device = 0; device < MAX_DEVICES; device++) {
		struct sighting *kernel = &seen.of[device];
		const struct sighting *earlier = &before.of[device];
		if (!kernel->name || !earlier->name ||
		    earlier->work.correlation != kernel->work.correlation ||
		    earlier->work.graph_node != kernel->work.graph_node)
			continue;
		kernel->work.times.start_ns = earlier->work.times.start_ns;
		write_sighting(kernel);
	}
	before = seen;
}
