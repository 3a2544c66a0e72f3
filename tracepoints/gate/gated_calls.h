/*
 * The driver's functions that go through the call gate, as X(symbol, role). All their parameters
 * are passed as integers, and none has more than CALL_WORDS. A lookup also finds other versions of
 * these, by the part of the name before the underscore.
 */
#pragma once

/* clang-format off */
/* A function with its twin for the per-thread default stream. */
#define PTSZ(X, symbol, role) X(symbol, role) X(symbol##_ptsz, role)
#define PTDS(X, symbol, role) X(symbol, role) X(symbol##_ptds, role)
#define COPIES(X, name) PTDS(X, name##_v2, COPY) PTSZ(X, name##Async_v2, COPY)
#define FILL(X, name) PTDS(X, name##_v2, MEMSET) PTSZ(X, name##Async, MEMSET)

#define GATED_CALLS(X) \
	X(cuGetProcAddress, LOOKUP) X(cuGetProcAddress_v2, LOOKUP) \
	\
	X(cuInit, CONTEXT) X(cuDevicePrimaryCtxRetain, CONTEXT) X(cuGreenCtxCreate, CONTEXT) \
	X(cuCtxCreate_v2, CREATE) X(cuCtxCreate_v3, CREATE) X(cuCtxCreate_v4, CREATE) \
	X(cuGLCtxCreate_v2, CREATE) X(cuVDPAUCtxCreate_v2, CREATE) \
	X(cuCtxDestroy_v2, DESTROY) X(cuCtxDetach, DESTROY) X(cuGreenCtxDestroy, RELEASE) \
	X(cuDevicePrimaryCtxRelease, RELEASE) X(cuDevicePrimaryCtxRelease_v2, RELEASE) \
	X(cuDevicePrimaryCtxReset, RELEASE) X(cuDevicePrimaryCtxReset_v2, RELEASE) \
	PTSZ(X, cuStreamBeginCapture_v2, BEGIN_CAPTURE) \
	PTSZ(X, cuStreamBeginCaptureToGraph, BEGIN_CAPTURE) \
	PTSZ(X, cuStreamEndCapture, END_CAPTURE) \
	\
	PTSZ(X, cuLaunchKernel, LAUNCH) PTSZ(X, cuLaunchKernelEx, LAUNCH) \
	PTSZ(X, cuLaunchCooperativeKernel, LAUNCH) X(cuLaunchCooperativeKernelMultiDevice, LAUNCH) \
	X(cuLaunch, LAUNCH) X(cuLaunchGrid, LAUNCH) X(cuLaunchGridAsync, LAUNCH) \
	PTSZ(X, cuGraphLaunch, GRAPH_LAUNCH) \
	PTSZ(X, cuLaunchHostFunc, HOST_FUNCTION) PTSZ(X, cuStreamAddCallback, CALLBACK) \
	PTSZ(X, cuStreamWaitEvent, LAUNCH) X(cuCtxWaitEvent, LAUNCH) X(cuGreenCtxWaitEvent, LAUNCH) \
	PTSZ(X, cuStreamWaitValue32_v2, LAUNCH) PTSZ(X, cuStreamWaitValue64_v2, LAUNCH) \
	PTSZ(X, cuStreamBatchMemOp_v2, LAUNCH) PTSZ(X, cuWaitExternalSemaphoresAsync, LAUNCH) \
	\
	PTDS(X, cuMemcpy, COPY) PTSZ(X, cuMemcpyAsync, COPY) \
	PTDS(X, cuMemcpyPeer, COPY) PTSZ(X, cuMemcpyPeerAsync, COPY) \
	PTDS(X, cuMemcpy3DPeer, COPY) PTSZ(X, cuMemcpy3DPeerAsync, COPY) \
	COPIES(X, cuMemcpyHtoD) COPIES(X, cuMemcpyDtoH) COPIES(X, cuMemcpyDtoD) COPIES(X, cuMemcpyHtoA) \
	COPIES(X, cuMemcpyAtoH) COPIES(X, cuMemcpy2D) COPIES(X, cuMemcpy3D) \
	PTDS(X, cuMemcpyDtoA_v2, COPY) PTDS(X, cuMemcpyAtoD_v2, COPY) \
	PTDS(X, cuMemcpyAtoA_v2, COPY) PTDS(X, cuMemcpy2DUnaligned_v2, COPY) \
	PTSZ(X, cuMemcpyBatchAsync, COPY) PTSZ(X, cuMemcpyBatchAsync_v2, COPY) \
	PTSZ(X, cuMemcpy3DBatchAsync, COPY) PTSZ(X, cuMemcpy3DBatchAsync_v2, COPY) \
	FILL(X, cuMemsetD8) FILL(X, cuMemsetD16) FILL(X, cuMemsetD32) \
	FILL(X, cuMemsetD2D8) FILL(X, cuMemsetD2D16) FILL(X, cuMemsetD2D32) \
	X(cuCtxSynchronize, WAIT) X(cuCtxSynchronize_v2, WAIT) \
	PTSZ(X, cuStreamSynchronize, WAIT) X(cuEventSynchronize, WAIT) \
	PTSZ(X, cuEventRecord, OTHER) PTSZ(X, cuEventRecordWithFlags, OTHER) \
	X(cuStreamCreate, OTHER) X(cuStreamCreateWithPriority, OTHER) X(cuStreamDestroy_v2, OTHER) \
	PTSZ(X, cuStreamQuery, QUERY) X(cuEventQuery, QUERY) \
	X(cuEventCreate, OTHER) X(cuEventDestroy_v2, OTHER) \
	PTSZ(X, cuMemAllocAsync, OTHER) PTSZ(X, cuMemAllocFromPoolAsync, OTHER) \
	PTSZ(X, cuMemFreeAsync, OTHER) X(cuMemCreate, OTHER) X(cuMemRelease, OTHER) \
	X(cuMemMap, OTHER) X(cuMemUnmap, OTHER) X(cuMemAllocPitch_v2, OTHER) \
	X(cuMemHostRegister_v2, OTHER) X(cuMemHostUnregister, OTHER) X(cuMemAllocHost_v2, OTHER) \
	X(cuArrayCreate_v2, OTHER) X(cuArray3DCreate_v2, OTHER) X(cuArrayDestroy, OTHER) \
	X(cuMipmappedArrayCreate, OTHER) X(cuMipmappedArrayDestroy, OTHER) X(cuMemSetAccess, OTHER) \
	X(cuGraphDestroy, OTHER) X(cuGraphClone, COPY_GRAPH) \
	X(cuMemAlloc_v2, OTHER) X(cuMemFree_v2, OTHER) \
	X(cuMemHostAlloc, OTHER) X(cuMemFreeHost, OTHER) \
	X(cuGraphInstantiateWithFlags, COPY_GRAPH) PTSZ(X, cuGraphInstantiateWithParams, COPY_GRAPH) \
	PTSZ(X, cuGraphUpload, OTHER) X(cuGraphExecUpdate_v2, OTHER) X(cuGraphExecDestroy, OTHER) \
	X(cuGraphExecNodeSetParams, OTHER) X(cuGraphExecKernelNodeSetParams_v2, OTHER) \
	X(cuGraphExecMemcpyNodeSetParams, OTHER) X(cuGraphExecMemsetNodeSetParams, OTHER) \
	X(cuGraphExecChildGraphNodeSetParams, OTHER) X(cuGraphNodeSetEnabled, OTHER) \
	X(cuModuleLoad, OTHER) X(cuModuleLoadData, OTHER) X(cuModuleLoadDataEx, OTHER) \
	X(cuModuleLoadFatBinary, OTHER) X(cuModuleUnload, OTHER) \
	X(cuLibraryLoadData, OTHER) X(cuLibraryLoadFromFile, OTHER) X(cuLibraryUnload, OTHER) \
	\
	X(cuModuleGetFunction, LAZY_LOAD) X(cuModuleGetGlobal_v2, LAZY_LOAD) \
	X(cuModuleEnumerateFunctions, LAZY_LOAD) X(cuLibraryGetModule, LAZY_LOAD) \
	X(cuLibraryGetGlobal, LAZY_LOAD) X(cuLibraryGetUnifiedFunction, LAZY_LOAD) \
	X(cuLibraryGetKernel, LAZY_LOAD) X(cuLibraryEnumerateKernels, LAZY_LOAD) \
	X(cuKernelGetFunction, LAZY_LOAD) X(cuKernelGetParamInfo, LAZY_LOAD) \
	X(cuKernelGetAttribute, LAZY_LOAD) X(cuKernelSetAttribute, LAZY_LOAD) \
	X(cuKernelSetCacheConfig, LAZY_LOAD) X(cuFuncLoad, LAZY_LOAD) \
	X(cuFuncGetParamInfo, LAZY_LOAD) X(cuFuncGetAttribute, LAZY_LOAD) \
	X(cuFuncSetAttribute, LAZY_LOAD) X(cuFuncSetCacheConfig, LAZY_LOAD) \
	X(cuOccupancyAvailableDynamicSMemPerBlock, LAZY_LOAD) \
	X(cuOccupancyMaxActiveClusters, LAZY_LOAD) \
	X(cuOccupancyMaxActiveBlocksPerMultiprocessor, LAZY_LOAD) \
	X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, LAZY_LOAD) \
	X(cuOccupancyMaxPotentialBlockSize, LAZY_LOAD) \
	X(cuOccupancyMaxPotentialBlockSizeWithFlags, LAZY_LOAD) \
	X(cuOccupancyMaxPotentialClusterSize, LAZY_LOAD) X(cuGraphAddKernelNode_v2, LAZY_LOAD) \
	X(cuGraphAddNode, LAZY_LOAD) X(cuGraphAddNode_v2, LAZY_LOAD) \
	X(cuGraphKernelNodeSetParams_v2, LAZY_LOAD) X(cuGraphNodeSetParams, LAZY_LOAD) \
	\
	X(cuMemAllocManaged, UNIFIED) X(cuLibraryGetManaged, UNIFIED) \
	X(cuMemAdvise, UNIFIED) X(cuMemAdvise_v2, UNIFIED) PTSZ(X, cuMemPrefetchAsync, UNIFIED) \
	PTSZ(X, cuMemPrefetchAsync_v2, UNIFIED) PTSZ(X, cuMemPrefetchBatchAsync, UNIFIED)
/* clang-format on */
