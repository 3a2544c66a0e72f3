#include "tracepoints/cupti/settings.h"

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/kinds.h"
#include "tracepoints/cupti/layouts.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/retention.h"
#include "tracepoints/cupti/timestamps.h"

static bool shared;   /* CUPTI has accepted that all threads share a buffer */
static bool may_wipe; /* see pin_device_buffers() */

/*
 * CUPTI 12 clears a device buffer that it reuses in the stream of the graph that first needs it,
 * which wipes the times that other streams have written meanwhile. Their records then stay pending,
 * and hold back all later ones. Buffers in pinned memory are cleared at once. A context gets its
 * buffers when it is made, or when CUPTI starts, which is before any attribute can be set.
 */
static bool pin_device_buffers(void)
{
	return cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED,
					  &(size_t){ 1 }, &(uint8_t){ 1 }) == CUPTI_SUCCESS;
}

void settings_attach(bool ours, bool injecting)
{
	may_wipe = cupti.version < CUPTI_13_0 && !(ours && pin_device_buffers() && injecting);
}

void settings_remark(void)
{
	if (may_wipe && idle_has_seen_graphs())
		notices_add(
			NOTICE_REMARK,
			"CUPTI 12 could not be given pinned buffers before CUDA started, so graphs "
			"in several streams may hold its records back for good.");
}

/*
 * Makes all threads share one buffer. With one for each thread, a flush from our thread can take a
 * buffer away while its thread adds a record, and that thread then crashes. Once CUPTI has accepted
 * the setting, a later refusal does not matter.
 */
static CUptiResult share_buffers(void)
{
	if (cupti.version < CUPTI_12_3)
		return CUPTI_SUCCESS;
	CUptiResult result = cupti.ActivitySetAttribute(
		(CUpti_ActivityAttribute)CUPTI_ATTRIBUTE_PER_THREAD_BUFFER, &(size_t){ 1 },
		&(uint8_t){ 0 });
	shared = shared || result == CUPTI_SUCCESS;
	return shared ? CUPTI_SUCCESS : result;
}

static CUptiResult take_cupti(void)
{
	buffers_lock();
	timestamps_init();
	buffers_unlock();
	CUptiResult result = share_buffers();
	if (result != CUPTI_SUCCESS)
		return result;
	/* Otherwise each poll of an event or a stream would be a record. */
	if (cupti.ActivityEnableAllSyncRecords)
		cupti.ActivityEnableAllSyncRecords(0);
	result = cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
	return result == CUPTI_SUCCESS ? buffers_register() : result;
}

/* Another tool may have come and gone unseen, in the days for which CUPTI 12 can retain kinds. */
static CUptiResult take_back_retained(void)
{
	if (cupti.version >= CUPTI_13_0)
		return CUPTI_SUCCESS;
	kinds_doubt(retention_kinds(0));
	return buffers_register();
}

CUptiResult settings_apply(void)
{
	return retention_kinds(0) ? take_back_retained() : take_cupti();
}

void settings_forget(void)
{
	shared = false;
}
