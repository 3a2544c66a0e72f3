#include "tracepoints/cupti/unfinished.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/correlations.h"
#include "tracepoints/cupti/in_flight.h"
#include "tracepoints/cupti/layouts.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

#define SCAN_PERIOD_NS (250 * NS_PER_MS)
#define MAX_BUFFERS 16
#define MAX_DEVICES 16
/* Padding for the copy of a buffer, since a record that begins near its end may be read past it. */
#define LARGEST_RECORD_BYTES 1024
/* CUPTI sets this bit in the kind of a record that it has yet to complete. */
#define PENDING UINT32_C(0x80000000)

/*
 * The earliest pending record of each device. CUPTI completes records in the order of issue, so the
 * later pending ones may be of work that has long finished.
 */
struct pending_by_device {
	struct pending_work {
		struct cutide_unfinished work; /* from the first scan to the latest */
		uint64_t graph_node;
		const char *name; /* CUPTI's; NULL for a copy or a memset */
	} of[MAX_DEVICES];
};

/* Copies by a system call, so that memory which was freed meanwhile gives an error and no crash. */
static size_t copy_safely(void *to, const void *from, size_t bytes)
{
	ssize_t copied = process_vm_readv(getpid(), &(struct iovec){ to, bytes }, 1,
					  &(struct iovec){ (void *)from, bytes }, 1, 0);
	return copied > 0 ? (size_t)copied : 0;
}

static void note(struct pending_by_device *seen, struct pending_work pending)
{
	if (pending.work.device >= MAX_DEVICES)
		return;
	struct pending_work *first = &seen->of[pending.work.device];
	if (!first->work.time_ns ||
	    (int32_t)(pending.work.correlation - first->work.correlation) < 0)
		*first = pending;
}

#define NOTE_IF_PENDING(record, name)                                               \
	if (!(record)->end)                                                         \
	note(seen, (struct pending_work){ { .correlation = (record)->correlationId, \
					    .time_ns = now_ns,                      \
					    .since_ns = now_ns,                     \
					    .device = (uint16_t)(record)->deviceId, \
					    .stream = (record)->streamId },         \
					  (record)->graphNodeId,                    \
					  name })

static void scan_buffer(struct in_flight_buffer held, uint32_t *copy, uint64_t now_ns,
			struct pending_by_device *seen)
{
	size_t bytes = copy_safely(copy, held.buffer, held.bytes);
	/* Clear the PENDING bits, at which CUPTI stops reading. Records are aligned to 8 bytes. */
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

static void emit_unfinished(const struct pending_work *kernel)
{
	static char name[NAME_MAX_BYTES + 2];
	static struct name_buffer buffer;
	name[copy_safely(name, kernel->name, sizeof name - 1)] = '\0';
	struct cutide_unfinished event = kernel->work;
	event.name = name_for_event(name, &buffer);
	buffers_lock();
	event.correlation = correlations_convert(event.correlation);
	buffers_unlock();
	EMIT_PAYLOAD(cutide, unfinished, event);
}

void unfinished_report(void)
{
	static struct pending_by_device before;
	static uint64_t scanned_ns;
	struct in_flight_buffer buffers[MAX_BUFFERS];
	size_t count = in_flight_oldest(buffers, MAX_BUFFERS);
	uint64_t now_ns = clock_now_ns();
	if (!count || now_ns - buffers[0].since_ns < SCAN_PERIOD_NS ||
	    now_ns - scanned_ns < SCAN_PERIOD_NS ||
	    !lttng_ust_tracepoint_enabled(cutide, unfinished))
		return;
	scanned_ns = now_ns;

	struct pending_by_device seen = { 0 };
	uint32_t *copy = calloc(1, MAX_BUFFER_BYTES + LARGEST_RECORD_BYTES);
	for (size_t i = 0; copy && i < count; i++)
		scan_buffer(buffers[i], copy, now_ns, &seen);
	free(copy);

	for (size_t device = 0; device < MAX_DEVICES; device++) {
		struct pending_work *kernel = &seen.of[device];
		const struct pending_work *earlier = &before.of[device];
		if (!kernel->name || !earlier->name ||
		    earlier->work.correlation != kernel->work.correlation ||
		    earlier->graph_node != kernel->graph_node)
			continue;
		kernel->work.since_ns = earlier->work.since_ns;
		emit_unfinished(kernel);
	}
	before = seen;
}
