/* Measures the fixed costs of pinning and of graphs for `cutide calibrate`: a line of JSON a GPU. */
#include <algorithm>
#include <chrono>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

#define PIN_BYTES ((size_t)128 << 20)
#define GRAPH_NODES 201

#define CHECK(call) check((call), #call)

static void check(cudaError_t error, const char *call)
{
	if (error == cudaSuccess)
		return;
	int driver_version = 0;
	cudaDriverGetVersion(&driver_version);
	if (driver_version)
		fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
	else
		fputs("no NVIDIA driver is installed\n", stderr);
	exit(1);
}

template <typename Action> static long time_ns(Action action)
{
	auto start = std::chrono::steady_clock::now();
	action();
	return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

template <typename Measure> static long median(size_t count, Measure measure)
{
	std::vector<long> samples(count);
	std::generate(samples.begin(), samples.end(), measure);
	std::sort(samples.begin(), samples.end());
	return samples[count / 2];
}

static void touch(void *buffer)
{
	if (!buffer) {
		fputs("out of memory\n", stderr);
		exit(1);
	}
	memset(buffer, 1, PIN_BYTES);
	/* Keeps the compiler from dropping a buffer that nothing reads. */
	asm volatile("" : : "r"(buffer) : "memory");
}

/* What a pinned buffer costs over its life beyond a pageable one, whose pages are not free either. */
static long pin_one_gib_ns()
{
	auto pageable = [] {
		void *buffer = malloc(PIN_BYTES);
		touch(buffer);
		free(buffer);
	};
	auto pinned = [] {
		void *buffer = NULL;
		CHECK(cudaHostAlloc(&buffer, PIN_BYTES, cudaHostAllocDefault));
		touch(buffer);
		CHECK(cudaFreeHost(buffer));
	};
	long extra_ns = median(3, [&] { return time_ns(pinned) - time_ns(pageable); });
	return extra_ns * (long)(((size_t)1 << 30) / PIN_BYTES);
}

__global__ void nothing()
{
}

struct graph_times {
	long build_ns, issue_ns, run_ns;
};

static graph_times time_graph(int nodes, cudaStream_t stream)
{
	cudaGraph_t graph;
	cudaGraphExec_t runnable;
	graph_times times;
	times.build_ns = time_ns([&] {
		CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
		for (int i = 0; i < nodes; i++)
			nothing<<<1, 1, 0, stream>>>();
		CHECK(cudaStreamEndCapture(stream, &graph));
		CHECK(cudaGraphInstantiate(&runnable, graph, 0));
	});
	auto launch = [&] { CHECK(cudaGraphLaunch(runnable, stream)); };
	auto wait = [&] { CHECK(cudaStreamSynchronize(stream)); };
	times.issue_ns = median(51, [&] { return wait(), time_ns(launch); });
	times.run_ns = median(51, [&] { return wait(), time_ns([&] { launch(), wait(); }); });
	CHECK(cudaGraphExecDestroy(runnable));
	CHECK(cudaGraphDestroy(graph));
	return times;
}

/* 0 would read as not measured. */
static void print_cost(const char *label, long value_ns)
{
	printf(", \"%s\": %ld", label, std::max(value_ns, 1L));
}

static void measure(int device)
{
	cudaDeviceProp properties;
	cudaStream_t stream;
	CHECK(cudaGetDeviceProperties(&properties, device));
	CHECK(cudaSetDevice(device));
	CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	nothing<<<1, 1, 0, stream>>>();
	time_graph(1, stream);
	graph_times one = time_graph(1, stream), many = time_graph(GRAPH_NODES, stream);

	printf("{\"uuid\": \"");
	for (int i = 0; i < 16; i++)
		printf("%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
		       (unsigned char)properties.uuid.bytes[i]);
	putchar('"');
	print_cost("pin_one_gib_ns", pin_one_gib_ns());
	print_cost("graph_launch_ns", one.issue_ns);
	print_cost("graph_issue_node_ns", (many.issue_ns - one.issue_ns) / (GRAPH_NODES - 1));
	print_cost("graph_run_node_ns", (many.run_ns - one.run_ns) / (GRAPH_NODES - 1));
	print_cost("graph_build_node_ns", many.build_ns / GRAPH_NODES);
	puts("}");
	CHECK(cudaDeviceReset());
}

int main()
{
	int devices = 0;
	CHECK(cudaGetDeviceCount(&devices));
	for (int device = 0; device < devices; device++)
		measure(device);
	return 0;
}
