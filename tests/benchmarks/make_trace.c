/*
 * Writes made-up events through the real providers, as input for benchmarks: steps of launches
 * and a wait, with the GPU's records delivered late as CUPTI does.
 *
 *   make-trace EVENTS RANGE_NAMES HOST
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cutide/cutide.h>

#include "tracepoints/events/gpu_provider.h"
#include "tracepoints/process/clock.h"

#define KERNEL_NAMES 64
#define LATE_RECORDS 4096

static struct work_payload late[LATE_RECORDS];
static uint64_t kernel_names[KERNEL_NAMES], launch_name, copy_name, wait_name;

static uint64_t define(const char *name)
{
	uint64_t id = name_hash(name, strlen(name));
	lttng_ust_tracepoint(cutide, name, id, name);
	return id;
}

static void define_all(const char *host)
{
	lttng_ust_tracepoint(cutide, process, (uint32_t)getpid(), "make-trace", host, NULL,
			     "made up", &(struct hearing){ 0 });
	lttng_ust_tracepoint(cutide, device,
			     &((struct device_payload){ .name = "Made-up GPU",
							.uuid = "GPU-0",
							.link_bytes_per_s = 64000000000,
							.copy_engines = 2 }));
	launch_name = define("cudaLaunchKernel");
	copy_name = define("cudaMemcpyAsync");
	wait_name = define("cudaDeviceSynchronize");
	for (int i = 0; i < KERNEL_NAMES; i++) {
		char name[32];
		snprintf(name, sizeof(name), "_Z4workILi%dEEvPf", i);
		kernel_names[i] = define(name);
	}
}

static bool is_copy(uint32_t correlation)
{
	return correlation % 16 == 0;
}

static void deliver(size_t count)
{
	for (const struct work_payload *work = late; work < late + count; work++) {
		struct copy_payload copy = { 64 << work->correlation / 16 % 6,
					     1,
					     0,
					     DIRECTION_H2D,
					     MEMORY_PINNED,
					     MEMORY_DEVICE,
					     true };
		struct kernel_payload kernel = { kernel_names[work->correlation % KERNEL_NAMES],
						 { 128, 1, 1 },
						 { 256, 1, 1 },
						 32 };
		if (is_copy(work->correlation))
			lttng_ust_tracepoint(cutide, copy, work, &copy);
		else
			lttng_ust_tracepoint(cutide, kernel, work, &kernel);
	}
}

static struct times make_call(uint32_t correlation, uint64_t name)
{
	struct times times = { clock_now_ns(), 0 };
	times.end_ns = clock_now_ns();
	lttng_ust_tracepoint(cutide, call, identity_thread(), correlation, times, name, 0);
	return times;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("usage: make-trace EVENTS RANGE_NAMES HOST\n", stderr);
		return 2;
	}
	uint64_t events = strtoull(argv[1], NULL, 10), names = strtoull(argv[2], NULL, 10);
	/* Steps are short if that is what it takes to use every name. */
	uint64_t launches = names > 0 && events / names < 64 ? 3 : 30, per_step = 2 * launches + 3;
	lttng_ust_tracepoint(cutide, process_start, clock_now_ns());
	define_all(argv[3]);
	uint32_t correlation = 0;
	size_t pending = 0;
	for (uint64_t step = 0; step < events / per_step; step++) {
		char name[32];
		snprintf(name, sizeof(name), "request %" PRIu64, names ? step % names : 0);
		cutide_range_push(name);
		for (uint64_t i = 0; i < launches; i++) {
			correlation++;
			uint64_t start_ns =
				make_call(correlation,
					  is_copy(correlation) ? copy_name : launch_name)
					.end_ns;
			late[pending++] =
				(struct work_payload){ { start_ns,
							 start_ns + 40 + correlation * 37 % 160 },
						       correlation,
						       0,
						       7 + correlation % 4 };
			if (pending == LATE_RECORDS) {
				deliver(pending);
				pending = 0;
			}
		}
		make_call(++correlation, wait_name);
		cutide_range_pop();
	}
	deliver(pending);
	lttng_ust_tracepoint(cutide, process_end, clock_now_ns(), ENDING_EXIT, 0);
	return 0;
}
