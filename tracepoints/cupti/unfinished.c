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
#define MAX_STREAMS 8
/* A record that begins near the end of a copy may be read past it. */
#define LARGEST_RECORD_BYTES 1024

struct sightings {
	struct sighting {
		struct work_payload work; /* its times are those of the first and the latest look */
		const char *name;	  /* CUPTI's */
	} of[MAX_STREAMS];
	size_t count;
};

/* Through the kernel, so that memory which was freed meanwhile gives an error and no fault. */
static size_t copy_safely(void *to, const void *from, size_t bytes)
{
	ssize_t copied = process_vm_readv(getpid(), &(struct iovec){ to, bytes }, 1,
					  &(struct iovec){ (void *)from, bytes }, 1, 0);
	return copied > 0 ? (size_t)copied : 0;
}

static const struct sighting *on_stream(const struct sightings *seen, uint32_t stream)
{
	for (size_t i = 0; i < seen->count; i++)
		if (seen->of[i].work.stream == stream)
			return &seen->of[i];
	return NULL;
}

static void look_into(struct loan loan, uint8_t *copy, uint64_t now_ns, struct sightings *seen)
{
	size_t bytes = copy_safely(copy, loan.buffer, loan.bytes);
	CUpti_Activity *record = NULL;
	/* CUPTI cleared the buffer, so the records end where the zeros begin. */
	while (bytes && cupti.ActivityGetNextRecord(copy, bytes, &record) == CUPTI_SUCCESS &&
	       record->kind != CUPTI_ACTIVITY_KIND_INVALID && seen->count < MAX_STREAMS) {
		const KernelRecord *kernel = (const void *)record;
		if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && !kernel->end &&
		    !on_stream(seen, kernel->streamId))
			seen->of[seen->count++] = (struct sighting){ { { now_ns, now_ns },
								       kernel->correlationId,
								       kernel->deviceId,
								       kernel->streamId,
								       kernel->graphId,
								       kernel->graphNodeId },
								     kernel->name };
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

	struct sightings seen = { .count = 0 };
	uint8_t *copy = calloc(1, LOAN_MAX_BYTES + LARGEST_RECORD_BYTES);
	for (size_t i = 0; copy && i < count; i++)
		look_into(loans[i], copy, now_ns, &seen);
	free(copy);

	for (struct sighting *kernel = seen.of; kernel < seen.of + seen.count; kernel++) {
		const struct sighting *earlier = on_stream(&before, kernel->work.stream);
		if (!earlier || earlier->work.correlation != kernel->work.correlation ||
		    earlier->work.graph_node != kernel->work.graph_node)
			continue;
		kernel->work.times.start_ns = earlier->work.times.start_ns;
		write_sighting(kernel);
	}
	before = seen;
}
