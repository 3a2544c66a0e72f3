/*
 * The calls that a trace holds, as patterns for what follows "cuda" or "cu". A new release's
 * variants match without a change. tests/tracing/harmless_calls.txt lists all the others.
 */
#pragma once

#include <stddef.h>

/* A run of these becomes one call; see polls.h. */
static const char *const polling_calls[] = { "StreamQuery", "EventQuery", NULL };

static const char *const host_function_calls[] = { "LaunchHostFunc", "StreamAddCallback", NULL };

static const char *const traced_calls[] = {
	/* Work. */
	"Launch*",
	"GraphLaunch",
	"GraphUpload",
	"GraphInstantiate*",
	"GraphExecUpdate",
	"StreamBeginCapture*", /* launches have no work until the capture ends */
	"StreamEndCapture",
	"Memcpy*",
	"Memset*",
	"MemPrefetch*",
	"MemDiscard*",
	"MemBatchDecompress*",
	/* Memory. */
	"Malloc*",
	"MemAlloc*",
	"HostAlloc",
	"MemHostAlloc",
	"Free*",
	"MemFree*",
	"HostRegister",
	"HostUnregister",
	"MemHostRegister",
	"MemHostUnregister",
	"ArrayCreate",
	"Array3DCreate",
	"ArrayDestroy",
	"MipmappedArrayCreate",
	"MipmappedArrayDestroy",
	"MemCreate",
	"MemRelease",
	"MemMap*",
	"MemUnmap",
	"MemSetAccess",
	"MemPoolTrimTo",
	"DeviceGraphMemTrim",
	"MemAdvise",
	"Ipc*MemHandle",
	"MulticastBind*",
	"MulticastUnbind",
	/* Order. */
	"*Synchronize",
	"EventRecord*",
	"*WaitEvent",
	"StreamWaitValue*",
	"StreamWriteValue*",
	"*RecordEvent",
	"StreamBatchMemOp",
	"*ExternalSemaphoresAsync",
	"StreamAttachMemAsync",
	"*FlushGPUDirectRDMAWrites",
	"GraphicsMapResources",
	"GraphicsUnmapResources",
	"GL*apBufferObject*",
	"EGLStream*Frame",
	/* Streams and contexts. */
	"StreamCreate*",
	"GreenCtxStreamCreate",
	"Init",
	"InitDevice",
	"SetDevice",
	"*CtxCreate",
	"DevicePrimaryCtxRetain",
	"*CtxDestroy",
	"CtxDetach",
	"ThreadExit",
	"DeviceReset",
	"DevicePrimaryCtxReset",
	"DevicePrimaryCtxRelease",
	"*ablePeerAccess",
	"*SetLimit",
	/* Code. Loading it waits for the kernels that run. */
	"ModuleLoad*",
	"ModuleUnload",
	"LibraryLoad*",
	"LibraryUnload",
	"FuncLoad",
	"LinkAdd*",
	"LinkComplete",
	NULL,
};
