/*
 * The interface for writing a workload: a small, self-checking CUDA program that shows one way to
 * move data. To add one, write its file in memory/ or streams/, inside a namespace of its own, and
 * name it in list.h.
 *
 * A workload prepares its data, does the measured part in `while (measured_pass())`, checks the
 * result against the CPU, and states what it knows about one pass. Any error ends the program.
 */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tracepoints/include/cutide/cutide.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define MAX_STREAMS 32
#define MAX_VARIANTS 8

/* All data is of this type, so that the GPU's results equal the CPU's exactly. */
typedef uint32_t word;

/* One variant of a workload, with the options that it runs with. */
struct job {
	int variant;	  /* its index in the workload's list */
	const char *name; /* of the variant, and so of the range around the measured part */
	size_t bytes, n;  /* of each buffer: a multiple of 4 KiB, and the same in words */
	int streams, repeats;
};

struct variant {
	const char *name, *summary;
	const char *beats; /* the slower variant that this one improves, if any */
};

struct workload {
	const char *name, *lesson;
	void (*run)(struct job job);
	size_t bytes;	  /* the default --size; 0 if it has no such option */
	size_t max_bytes; /* 0 for the general limit */
	int streams;	  /* the default --streams; 0 if it has no such option */
	int repeats;
	const char *judged_by; /* the lap that a faster variant shortens, if not the whole pass */
	struct variant variants[MAX_VARIANTS];
};

#define WORKLOAD(name) extern const struct workload name##_workload;
#include "workloads/list.h"
#undef WORKLOAD

/* Running */

#define CHECK(call) check_cuda((call), #call)
void check_cuda(cudaError_t error, const char *call);
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
void check_word(size_t index, word got, word expected);

/* Returns true, and marks the variant as skipped, unless `able`. The variant must then return. */
bool skip_unless(bool able, const char *reason);
int device_attribute(enum cudaDeviceAttr attribute);

/* True once for each repeat. One range, and one measurement of wall time, cover all repeats. */
bool measured_pass(void);
int64_t now_ns(void);

/*
 * Times work with CUDA events, without waiting for it. A lap runs from the start or the last lap. A
 * lap named "h2d", "d2h", "d2d" or "kernel" must hold only work of that kind, and all work of that
 * kind must then be in such laps.
 */
void stopwatch_start(cudaStream_t stream);
void stopwatch_lap(const char *name, size_t bytes);

/* Resources, which last until the variant ends. Host words are random, and new in each variant. */

word *host_words(enum cutide_memory pageable_or_pinned, size_t n);
word *device_words(size_t n);
word *uploaded(const word *host, size_t n);
word *downloaded(const word *device, size_t n);
cudaStream_t new_stream(unsigned flags);
cudaEvent_t new_event(unsigned flags);
void fill_random(word *words, size_t n);

/* Facts about one pass, worked out by the workload, that a report of it must agree with. */

void know(const char *name, size_t amount);
void know_copies(enum cutide_memory src, enum cutide_memory dst, size_t count, size_t bytes);
void know_peer_copies(size_t count, size_t bytes);
void know_buffer(const char *name, enum cutide_memory memory, size_t bytes);
void know_declared(enum cutide_memory memory, size_t bytes);

enum pair {
	COPY_AND_KERNEL,
	BOTH_DIRECTIONS,
	TWO_KERNELS,
	CPU_AND_GPU,
	PAIR_COUNT
};
enum overlap {
	OVERLAP_UNSTATED,
	NEVER,
	PARTLY,
	MOSTLY
};
void know_overlap(enum pair pair, enum overlap overlap);

/* States that the GPU does one thing at a time. */
void know_serial(void);

/* A figure that the workload measured, over all passes. Values of one name add up. */
void observe(const char *name, int64_t value);

/* Splitting work */

#define BLOCK_THREADS 256

static inline unsigned blocks_for(size_t n)
{
	return (unsigned)((n + BLOCK_THREADS - 1) / BLOCK_THREADS);
}

struct chunk {
	size_t at, n, bytes;
};

/* One of `count` nearly equal parts of n words. */
static inline struct chunk chunk_of(size_t n, int index, int count)
{
	size_t at = n * (size_t)index / (size_t)count;
	size_t end = n * (size_t)(index + 1) / (size_t)count;
	struct chunk chunk = { at, end - at, (end - at) * sizeof(word) };
	return chunk;
}

#ifdef __cplusplus
}
#endif

#ifdef __CUDACC__
static __device__ inline size_t thread_index()
{
	return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}
#endif
