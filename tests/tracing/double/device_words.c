#include "tests/tracing/double/device_words.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/tracing/double/activity.h"
#include "tracepoints/process/clock.h"

#define STREAM ((CUstream)7)

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

static __typeof__(cuLaunchKernel) *launch_kernel = cuLaunchKernel;

static void launch(uint64_t duration_ns)
{
	launch_kernel(NULL, 1, 2, 3, 4, 5, 6, 7, STREAM, (void *[]){ &duration_ns }, NULL);
}

static void *launch_graph(void *duration_ms)
{
	cuGraphLaunch(duration_ms, STREAM);
	return NULL;
}

static void *next_as_pointer(void)
{
	return (void *)number(); /* NOLINT(performance-no-int-to-ptr) */
}

static int do_in_loader(struct dl_phdr_info *library, size_t size, void *unused)
{
	(void)library, (void)size, (void)unused;
	do_device_word();
	return 1;
}

static void choose_launch(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);
	if (take("dlsym")) {
		launch_kernel = dlsym(driver, "cuLaunchKernel");
	} else if (take("runtime")) {
		__typeof__(cuGetProcAddress) *look_up = dlsym(driver, "cuGetProcAddress_v2");
		look_up("cuGetProcAddress", (void **)&look_up, 12000, 0, NULL);
		look_up("cuLaunchKernel", (void **)&launch_kernel, 12000, 0, NULL);
	} else {
		take("linking");
	}
}

static void shake_hands(uint64_t end_ns)
{
	uint64_t longest_ns = 0;
	for (uint64_t now_ns; (now_ns = clock_now_ns()) < end_ns;) {
		launch(DOUBLE_UNTIL_RELEASED);
		if (clock_now_ns() - now_ns > longest_ns)
			longest_ns = clock_now_ns() - now_ns;
		activity_kernel("handshake", 1000);
		usleep(500);
		double_release();
	}
	printf("%d\n", (int)(longest_ns / NS_PER_MS));
}

static long count_sleeps(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void count_holds(uint64_t end_ns)
{
	unsigned holds = 0;
	for (; clock_now_ns() < end_ns; usleep(500)) {
		long before = count_sleeps();
		launch(0);
		holds += count_sleeps() != before;
	}
	printf("%u\n", holds);
}

static void nap(void *duration_ms)
{
	usleep((useconds_t) * (uint64_t *)duration_ms * 1000);
	puts("ran");
}

static void run_host_function(uint64_t duration_ms)
{
	uint64_t start = clock_read_ns(CLOCK_REALTIME);
	cuLaunchHostFunc(STREAM, nap, &duration_ms);
	activity_call(DOUBLE_HOST_FUNCTION, start);
	cuStreamSynchronize(STREAM);
}

bool do_device_word(void)
{
	if (take("launch-by")) {
		choose_launch();
	} else if (take("resident")) {
		launch(DOUBLE_UNTIL_RELEASED);
	} else if (take("release")) {
		double_release();
	} else if (take("handshakes")) {
		shake_hands(clock_now_ns() + number() * NS_PER_MS);
	} else if (take("count-holds")) {
		count_holds(clock_now_ns() + number() * NS_PER_MS);
	} else if (take("queue")) {
		for (uint64_t end_ns = clock_now_ns() + number() * NS_PER_MS;
		     clock_now_ns() < end_ns;) {
			launch(NS_PER_MS);
			activity_kernel("queued", 1000);
		}
	} else if (take("replays")) {
		for (uint64_t end_ns = clock_now_ns() + number() * NS_PER_MS;
		     clock_now_ns() < end_ns; usleep(200)) {
			cuGraphLaunch(NULL, STREAM);
			activity_graph(2);
		}
	} else if (take("slow-replay")) {
		launch_graph(next_as_pointer());
		activity_graph(2);
	} else if (take("replay-aside")) {
		pthread_t thread;
		pthread_create(&thread, NULL, launch_graph, next_as_pointer());
		pthread_detach(thread);
	} else if (take("lazy-load")) {
		cuLibraryGetModule(&(CUmodule){ 0 }, next_as_pointer());
	} else if (take("private-load")) {
		double_load((unsigned)number());
	} else if (take("in-loader")) {
		dl_iterate_phdr(do_in_loader, NULL);
	} else if (take("skip-ids")) {
		activity_skip_correlations((uint32_t)number());
	} else if (take("capture")) {
		cuStreamBeginCapture(STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
	} else if (take("end-capture")) {
		cuStreamEndCapture(STREAM, NULL);
	} else if (take("context")) {
		cuCtxCreate_v2(&(CUcontext){ 0 }, (unsigned)number(), 0);
	} else if (take("managed")) {
		cuMemAllocManaged(&(CUdeviceptr){ 0 }, 1, 0);
	} else if (take("host-function")) {
		run_host_function(number());
	} else if (take("poll")) {
		uint64_t count = number();
		activity_poll(count, number());
	} else {
		return false;
	}
	return true;
}
