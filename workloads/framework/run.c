/* Runs one variant: its errors, its measured part and its stopwatch. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "workloads/framework/framework.h"

/* An event of the stopwatch. One with a name ends a lap that began at the one before. */
struct stamp {
	cudaEvent_t event;
	const char *name;
	size_t bytes;
};

static struct variant_result current;
static int passes;
static int64_t start_ns;
static cudaStream_t stopwatch_stream;
static struct stamp *stamps;
static size_t stamp_count;

void fail(const char *format, ...)
{
	fflush(stdout);
	fputs("cutide-workloads: ", stderr);
	if (current.workload)
		fprintf(stderr, "%s, variant %s: ", current.workload->name, current.job.name);
	va_list arguments;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

void check_cuda(cudaError_t error, const char *call)
{
	if (error != cudaSuccess)
		fail("%s: %s%s", call, cudaGetErrorString(error),
		     error == cudaErrorMemoryAllocation ? "; try a smaller --size" : "");
}

void check_word(size_t index, word got, word expected)
{
	if (got != expected)
		fail("word %zu of the result is %u, but the CPU says %u", index, got, expected);
}

bool skip_unless(bool able, const char *reason)
{
	if (!able)
		current.skipped = reason;
	return !able;
}

int device_attribute(enum cudaDeviceAttr attribute)
{
	int value = 0;
	CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
	return value;
}

int64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool measured_pass(void)
{
	if (passes == 0) {
		CHECK(cudaDeviceSynchronize());
		cutide_range_push(current.job.name);
		start_ns = now_ns();
	}
	if (passes++ < current.job.repeats)
		return true;
	current.wall_ns = now_ns() - start_ns;
	cutide_range_pop();
	check_cuda(cudaGetLastError(), "a launch");
	return false;
}

void stopwatch_start(cudaStream_t stream)
{
	stopwatch_stream = stream;
	stopwatch_lap(NULL, 0);
}

void stopwatch_lap(const char *name, size_t bytes)
{
	struct stamp *grown = reallocarray(stamps, stamp_count + 1, sizeof *stamps);
	if (!grown)
		fail("out of memory");
	stamps = grown;
	stamps[stamp_count] = (struct stamp){ new_event(cudaEventDefault), name, bytes };
	CHECK(cudaEventRecord(stamps[stamp_count++].event, stopwatch_stream));
}

static void read_stopwatch(void)
{
	for (size_t i = 1; i < stamp_count; i++) {
		if (!stamps[i].name)
			continue;
		float time_ms = 0;
		CHECK(cudaEventElapsedTime(&time_ms, stamps[i - 1].event, stamps[i].event));
		facts_add_lap(stamps[i].name, stamps[i].bytes, (int64_t)(time_ms * 1e6));
	}
	stamp_count = 0;
}

const char *start_gpu(void)
{
	/* Loading a kernel at its first launch would be timed, and can wait for other kernels. */
	setenv("CUDA_MODULE_LOADING", "EAGER", 0);

	int driver_version = 0, devices = 0;
	cudaDriverGetVersion(&driver_version);
	if (!driver_version)
		return "no NVIDIA driver is installed";
	cudaError_t error = cudaGetDeviceCount(&devices);
	if (error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ||
	    error == cudaErrorStubLibrary)
		return cudaGetErrorString(error);
	check_cuda(error, "cudaGetDeviceCount");
	CHECK(cudaSetDevice(0));
	return NULL;
}

struct variant_result run_variant(const struct workload *workload, struct job job)
{
	current = (struct variant_result){ .workload = workload, .job = job };
	passes = 0;
	workload->run(job);
	CHECK(cudaDeviceSynchronize());
	read_stopwatch();
	resources_release();
	return current;
}
