/*
 * The layouts of CUPTI's activity records. Within CUDA 12 and 13 a record only grows at its end, so
 * each is read through its oldest form, which the headers of all those releases declare. A `*_12_8`
 * form may be read only if the loaded library is that new.
 */
#pragma once

#include <stddef.h>

#include "tracepoints/cupti/library.h"

typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopyRecord;
typedef CUpti_ActivityMemset4 MemsetRecord;
typedef CUpti_ActivityMemory3 AllocationRecord;
typedef CUpti_ActivityUnifiedMemoryCounter2 UnifiedRecord;

struct copy_12_8 {
	CopyRecord base;
	uint64_t count;
};

struct sync_12_8 {
	CUpti_ActivitySynchronization base;
	uint64_t recording;
};

struct event_12_8 {
	CUpti_ActivityCudaEvent base;
	uint32_t device, padding;
	uint64_t unread[2], recording;
};

/* Constants that the earliest headers lack. */
enum {
	CUPTI_OVERHEAD_MODULE_LOADING = 4 << 16,
	CUPTI_OVERHEAD_FUNCTION_LOADING = 5 << 16,
	CUPTI_OVERHEAD_COMMAND_BUFFER_FULL = 6 << 16,
	CUPTI_OVERHEAD_BUFFER_REQUEST = 7 << 16,
	CUPTI_OVERHEAD_UNIFIED_INIT = 8 << 16,
	CUPTI_ATTRIBUTE_PER_THREAD_BUFFER = 9,
};

#define SAME_PLACE(ours, our_field, theirs, their_field) \
	_Static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field), #theirs)
#define SAME_FIELD(ours, theirs, field) SAME_PLACE(ours, field, theirs, field)

#if CUPTI_API_VERSION >= 26
SAME_PLACE(struct copy_12_8, count, CUpti_ActivityMemcpy6, copyCount);
SAME_PLACE(struct sync_12_8, recording, CUpti_ActivitySynchronization2, cudaEventSyncId);
SAME_PLACE(struct event_12_8, device, CUpti_ActivityCudaEvent2, deviceId);
SAME_PLACE(struct event_12_8, recording, CUpti_ActivityCudaEvent2, cudaEventSyncId);
SAME_FIELD(CopyRecord, CUpti_ActivityMemcpy6, graphId);
SAME_FIELD(AllocationRecord, CUpti_ActivityMemory4, memoryPoolConfig);
SAME_FIELD(UnifiedRecord, CUpti_ActivityUnifiedMemoryCounter3, flags);
SAME_FIELD(CUpti_ActivityOverhead, CUpti_ActivityOverhead3, end);
SAME_FIELD(CUpti_ActivityContext, CUpti_ActivityContext3, nullStreamId);
_Static_assert((int)CUPTI_ATTRIBUTE_PER_THREAD_BUFFER ==
		       CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER,
	       "attribute");
_Static_assert((int)CUPTI_OVERHEAD_UNIFIED_INIT == CUPTI_ACTIVITY_OVERHEAD_UVM_ACTIVITY_INIT,
	       "overhead");
#endif
#if CUPTI_API_VERSION >= 130000
SAME_FIELD(KernelRecord, CUpti_ActivityKernel10, graphId);
#endif
#if CUPTI_API_VERSION >= 130100
SAME_FIELD(KernelRecord, CUpti_ActivityKernel11, graphId);
#endif
