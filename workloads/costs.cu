/*
 * The measurements of `cutide calibrate`, as lines of JSON. With no argument: each GPU's rates and
 * the cost of pinning. With "calls": the fixed costs of graphs and copies on the first GPU.
 */
#include <algorithm>
#include <chrono>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

#define PIN_BYTES ((size_t)128 << 20)
#define COPY_BYTES ((size_t)64 << 20)
/* A host's rates drift, so the kinds of copy take turns for this long. */
#define COPYING_NS 1500000000L
#define GRAPH_NODES 101
#define SAMPLES 101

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

static long median(std::vector<long> samples)
{
	std::sort(samples.begin(), samples.end());
	return samples[samples.size() / 2];
}

template <typename Measure> static long median(size_t count, Measure measure)
{
	std::vector<long> samples(count);
	std::generate(samples.begin(), samples.end(), measure);
	return median(samples);
}

/* Prints at least 1, since 0 would read as not measured. */
static void print(const char *label, long value)
{
	printf(", \"%s\": %ld", label, std::max(value, 1L));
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

/* How much longer it takes to allocate, touch and free a pinned buffer than a pageable one. */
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

/* One direction of the link. */
struct route {
	void *to, *from;
	cudaStream_t stream;
	cudaEvent_t start, end;
	std::vector<long> alone, crossed; /* bytes a second */

	route(void *destination, void *source) : to(destination), from(source)
	{
		CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
		CHECK(cudaEventCreate(&start));
		CHECK(cudaEventCreate(&end));
	}

	void copy(size_t bytes) const
	{
		CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
	}

	long rate(size_t bytes) const
	{
		float time_ms = 0;
		CHECK(cudaEventRecord(start, stream));
		copy(bytes);
		CHECK(cudaEventRecord(end, stream));
		CHECK(cudaDeviceSynchronize());
		CHECK(cudaEventElapsedTime(&time_ms, start, end));
		return (long)(1e3 * (double)bytes / std::max(time_ms, 1e-3F));
	}

	void sample(const route &opposite)
	{
		alone.push_back(rate(COPY_BYTES));
		/* Long enough to outlast the copy that is timed. */
		opposite.copy(COPY_BYTES);
		crossed.push_back(rate(COPY_BYTES / 4));
	}
};

static void measure_link(const cudaDeviceProp &properties)
{
	char *gpu, *pinned;
	CHECK(cudaMalloc(&gpu, 2 * COPY_BYTES));
	CHECK(cudaHostAlloc(&pinned, 2 * COPY_BYTES, cudaHostAllocDefault));
	route up(gpu, pinned), down(pinned + COPY_BYTES, gpu + COPY_BYTES);
	for (long spent_ns = 0; spent_ns < COPYING_NS;)
		spent_ns += time_ns([&] { up.sample(down), down.sample(up); });
	print("pinned_h2d_bytes_per_s", median(up.alone));
	print("pinned_d2h_bytes_per_s", median(down.alone));
	if (properties.asyncEngineCount > 1) {
		print("both_ways_bytes_per_s", median(up.crossed) + median(down.crossed));
		print("both_ways_h2d_bytes_per_s", median(up.crossed));
	}

	std::vector<char> pageable(COPY_BYTES, 1);
	up.from = down.to = pageable.data();
	print("pageable_h2d_bytes_per_s", median(5, [&] { return up.rate(COPY_BYTES); }));
	print("pageable_d2h_bytes_per_s", median(5, [&] { return down.rate(COPY_BYTES); }));
}

/* `cutide calibrate` looks up how long empty_kernel seems to take in a trace. */
__global__ void empty_node()
{
}

__global__ void empty_kernel()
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
			empty_node<<<1, 1, 0, stream>>>();
		CHECK(cudaStreamEndCapture(stream, &graph));
		CHECK(cudaGraphInstantiate(&runnable, graph, 0));
	});
	auto launch = [&] { CHECK(cudaGraphLaunch(runnable, stream)); };
	auto wait = [&] { CHECK(cudaStreamSynchronize(stream)); };
	times.issue_ns = median(SAMPLES, [&] { return wait(), time_ns(launch); });
	times.run_ns = median(SAMPLES, [&] { return wait(), time_ns([&] { launch(), wait(); }); });
	CHECK(cudaGraphExecDestroy(runnable));
	CHECK(cudaGraphDestroy(graph));
	return times;
}

static void measure_calls()
{
	cudaStream_t stream;
	CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	empty_node<<<1, 1, 0, stream>>>();
	for (int i = 0; i < SAMPLES; i++)
		empty_kernel<<<1, 1, 0, stream>>>();
	time_graph(1, stream);
	graph_times one = time_graph(1, stream), many = time_graph(GRAPH_NODES, stream);
	print("graph_launch_ns", one.issue_ns);
	print("graph_issue_node_ns", (many.issue_ns - one.issue_ns) / (GRAPH_NODES - 1));
	/* What the GPU still has to do once the call has returned. */
	print("graph_run_node_ns",
	      (many.run_ns - many.issue_ns - (one.run_ns - one.issue_ns)) / (GRAPH_NODES - 1));
	print("graph_build_node_ns", many.build_ns / GRAPH_NODES);

	int *gpu, *pinned;
	CHECK(cudaMalloc(&gpu, sizeof *gpu));
	CHECK(cudaHostAlloc(&pinned, sizeof *pinned, cudaHostAllocDefault));
	auto copy = [&] { CHECK(cudaMemcpy(gpu, pinned, sizeof *gpu, cudaMemcpyHostToDevice)); };
	print("empty_copy_ns", median(SAMPLES, [&] { return time_ns(copy); }));
}

static void measure(int device, bool calls)
{
	cudaDeviceProp properties;
	CHECK(cudaGetDeviceProperties(&properties, device));
	CHECK(cudaSetDevice(device));
	printf("{\"uuid\": \"");
	for (int i = 0; i < 16; i++)
		printf("%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
		       (unsigned char)properties.uuid.bytes[i]);
	putchar('"');
	if (calls) {
		measure_calls();
	} else {
		measure_link(properties);
		print("pin_one_gib_ns", pin_one_gib_ns());
		CHECK(cudaDeviceReset());
	}
	puts("}");
}

int main(int argc, char **argv)
{
	bool calls = argc > 1 && strcmp(argv[1], "calls") == 0;
	int devices = 0;
	CHECK(cudaGetDeviceCount(&devices));
	for (int device = 0; device < (calls ? 1 : devices); device++)
		measure(device, calls);
	return 0;
}
