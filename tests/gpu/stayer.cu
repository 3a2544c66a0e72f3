/*
 * A CUDA program that works on until it gets a line, so that CUPTI can come and go meanwhile. It
 * then prints, as JSON: its rounds, how many gave a wrong result, its longest CUDA call, how often
 * CUPTI was finalized, and by how much it grew from the first time to the last.
 *
 * Each argument starts a thread with that job, or if it is a number, sets a pause in µs after each
 * round, so that many of these programs can share a GPU.
 *
 *   resident     one kernel waits for the host all the time, beside copies in many streams
 *   handshakes   kernel after kernel waits for a flag that a copy or another kernel raises
 *   queue        keeps the GPU half a second behind, and never waits for it to be idle
 *   backlog      one kernel waits for the host, and holds back the records of 800,000 others
 *   overflow     the same with twice as many, which CUPTI's buffers cannot take
 *   launch, copy
 *   replay       replays one graph
 *   recapture    captures a graph, launches it and destroys it
 *   instantiate  captures a graph and instantiates it, with no pause, and seldom launches it
 *   edit         changes a graph's node before each launch, and makes a stream and an allocation
 *   queries      makes calls that pass no gate
 *   contexts     makes and destroys contexts
 *   resets       launches, and resets the device again and again
 *   managed      handshakes, in a program that has used unified memory
 */
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define MS 1000000ULL
#define MORE_THAN_THE_CHANNELS 40

static int pause_us;
static std::atomic<bool> stopping;
static std::atomic<long> rounds, wrong, longest_ns, ready;

template <class Call> static void timed(const char *text, Call call)
{
	auto start = std::chrono::steady_clock::now();
	int error = call();
	long spent_ns = (std::chrono::steady_clock::now() - start).count();
	for (long known = longest_ns; spent_ns > known;)
		longest_ns.compare_exchange_weak(known, spent_ns);
	if (error && wrong++ < 10)
		fprintf(stderr, "%s gave %d\n", text, error);
}
#define CALL(...) timed(#__VA_ARGS__, [&] { return (int)(__VA_ARGS__); })
#define LAUNCH(kernel, stream, ...) \
	CALL(kernel<<<1, 1, 0, stream>>>(__VA_ARGS__), cudaGetLastError())

/* Sets `gave_up`, if there is one, unless the flag reaches `value` in time. */
__global__ void await(volatile int *flag, int value, unsigned long long limit_ns, int *gave_up)
{
	unsigned long long start, now;
	asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
	while (*flag != value && now - start < limit_ns);
	if (gave_up)
		*gave_up = *flag != value;
}

__global__ void add(volatile int *counter)
{
	*counter = *counter + 1;
}

/* What one thread works with. `host` is pinned. */
struct Bench {
	cudaStream_t stream, other;
	int *device, *host;

	Bench()
	{
		CALL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
		CALL(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
		CALL(cudaMalloc(&device, 64));
		CALL(cudaMallocHost(&host, 64));
		memset(host, 0, 64);
		CALL(cudaMemsetAsync(device, 0, 64, stream));
		/* Loading a kernel would wait for one that runs. */
		LAUNCH(await, stream, device, 0, 0, nullptr);
		LAUNCH(add, stream, device + 8);
		CALL(cudaStreamSynchronize(stream));
	}

	void expect(int value)
	{
		CALL(cudaMemcpyAsync(host + 1, device, sizeof(int), cudaMemcpyDefault, stream));
		CALL(cudaStreamSynchronize(stream));
		wrong += host[1] != value;
	}

	cudaGraphExec_t capture(int kernels, int open_us = 1000)
	{
		cudaGraph_t graph = nullptr;
		cudaGraphExec_t runnable = nullptr;
		CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
		while (kernels--)
			LAUNCH(add, stream, device);
		if (open_us)
			usleep(open_us);
		CALL(cudaStreamEndCapture(stream, &graph));
		CALL(cudaGraphInstantiate(&runnable, graph));
		CALL(cudaGraphDestroy(graph));
		return runnable;
	}
};

/* Does rounds, numbered from 1, until it is time to stop. */
template <class Round> static void repeat(Round round)
{
	ready++;
	for (int number = 1; !stopping; number++, rounds++) {
		round(number);
		if (pause_us)
			usleep(pause_us);
	}
}

static void resident(Bench &b)
{
	cudaStream_t streams[MORE_THAN_THE_CHANNELS];
	for (cudaStream_t &stream : streams)
		CALL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	LAUNCH(await, b.stream, b.host, 1, 15000 * MS, b.host + 1);
	repeat([&](int number) {
		cudaStream_t stream = streams[number % MORE_THAN_THE_CHANNELS];
		CALL(cudaMemcpyAsync(b.device, b.host + 2, 4, cudaMemcpyDefault, stream));
		CALL(cudaStreamSynchronize(stream));
		usleep(1000);
	});
	*(volatile int *)b.host = 1;
	CALL(cudaStreamSynchronize(b.stream));
	wrong += b.host[1];
}

static void handshakes(Bench &b)
{
	repeat([&](int number) {
		LAUNCH(await, b.stream, b.device, number, 2000 * MS, b.host + 1);
		usleep(200);
		*b.host = number;
		if (number % 2)
			CALL(cudaMemcpyAsync(b.device, b.host, 4, cudaMemcpyDefault, b.other));
		else
			LAUNCH(add, b.other, b.device);
		CALL(cudaStreamSynchronize(b.stream));
		wrong += b.host[1];
	});
}

static void queue(Bench &b)
{
	repeat([&](int) { LAUNCH(await, b.stream, b.device, 1, MS / 2, nullptr); });
}

template <int THOUSANDS> static void backlog(Bench &b)
{
	cudaGraphExec_t graph = b.capture(1000);
	LAUNCH(await, b.other, b.host + 2, 1, 60000 * MS, b.host + 3);
	for (int i = 0; i < THOUSANDS; i++)
		CALL(cudaGraphLaunch(graph, b.stream));
	b.expect(THOUSANDS * 1000);
	repeat([](int) { usleep(1000); });
	((volatile int *)b.host)[2] = 1;
	CALL(cudaStreamSynchronize(b.other));
	wrong += b.host[3];
}

static void launch(Bench &b)
{
	repeat([&](int number) {
		for (int i = 0; i < 20; i++)
			LAUNCH(add, b.stream, b.device);
		b.expect(20 * number);
	});
}

static void copy(Bench &b)
{
	repeat([&](int number) {
		*b.host = number;
		CALL(cudaMemsetAsync(b.device, 0, 4, b.stream));
		CALL(cudaMemcpyAsync(b.device, b.host, 4, cudaMemcpyDefault, b.stream));
		b.expect(number);
	});
}

static void replay(Bench &b)
{
	cudaGraphExec_t graph = b.capture(10);
	repeat([&](int number) {
		CALL(cudaGraphLaunch(graph, b.stream));
		b.expect(10 * number);
	});
}

static void recapture(Bench &b)
{
	repeat([&](int number) {
		cudaGraphExec_t graph = b.capture(3);
		CALL(cudaGraphLaunch(graph, b.stream));
		b.expect(3 * number);
		CALL(cudaGraphExecDestroy(graph));
		usleep(20000);
	});
}

static void instantiate(Bench &b)
{
	repeat([&](int number) {
		for (int i = 0; i < 100; i++)
			CALL(cudaGraphExecDestroy(b.capture(1, 0)));
		cudaGraphExec_t graph = b.capture(1, 0);
		CALL(cudaGraphLaunch(graph, b.stream));
		b.expect(number);
		CALL(cudaGraphExecDestroy(graph));
	});
}

static void edit(Bench &b)
{
	void *arguments[] = { &b.device };
	cudaKernelNodeParams parameters = { (void *)add, 1, 1, 0, arguments };
	cudaGraph_t graph;
	cudaGraphNode_t node;
	cudaGraphExec_t runnable;
	CALL(cudaGraphCreate(&graph, 0));
	CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
	CALL(cudaGraphInstantiate(&runnable, graph));
	repeat([&](int number) {
		cudaStream_t stream;
		void *memory;
		CALL(cudaGraphExecKernelNodeSetParams(runnable, node, &parameters));
		CALL(cudaGraphLaunch(runnable, b.stream));
		b.expect(number);
		CALL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
		CALL(cudaStreamDestroy(stream));
		CALL(cudaMalloc(&memory, 64));
		CALL(cudaFree(memory));
	});
}

static void queries(Bench &)
{
	repeat([&](int) {
		for (int i = 0, device; i < 2000; i++)
			wrong += cudaGetDevice(&device) || cudaGetLastError();
	});
}

template <class Function> static Function from_driver(const char *name, unsigned version)
{
	void *function = nullptr;
	CALL(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault));
	return (Function)function;
}

static void contexts(Bench &)
{
	auto create =
		from_driver<CUresult (*)(CUcontext *, unsigned, CUdevice)>("cuCtxCreate", 3020);
	auto destroy = from_driver<CUresult (*)(CUcontext)>("cuCtxDestroy", 4000);
	repeat([&](int) {
		CUcontext context;
		CALL(create(&context, 0, 0));
		Bench own;
		for (int number = 1; number < 300; number++) {
			LAUNCH(await, own.stream, own.device, number, 2000 * MS, own.host + 1);
			usleep(1000);
			LAUNCH(add, own.other, own.device);
			CALL(cudaStreamSynchronize(own.stream));
			wrong += own.host[1];
		}
		CALL(destroy(context));
	});
}

static void resets(Bench &)
{
	repeat([&](int) {
		CALL(cudaDeviceReset());
		Bench own;
		LAUNCH(await, own.stream, own.device, 1, 150 * MS, nullptr);
		usleep(100000);
	});
}

static void managed(Bench &b)
{
	int *counter;
	CALL(cudaMallocManaged(&counter, sizeof *counter));
	*counter = 0;
	LAUNCH(add, b.stream, counter);
	CALL(cudaStreamSynchronize(b.stream));
	handshakes(b);
}

static long anonymous_kib()
{
	long kib = 0;
	FILE *status = fopen("/proc/self/status", "r");
	for (char line[200]; fgets(line, sizeof line, status);)
		sscanf(line, "RssAnon: %ld", &kib);
	fclose(status);
	return kib;
}

static int (*finalize)();
static std::atomic<long> finalizations, first_kib, last_kib;

static int count_and_finalize()
{
	int result = finalize();
	last_kib = anonymous_kib();
	if (!finalizations++)
		first_kib = last_kib.load();
	return result;
}

/* The bridge finds cuptiFinalize() through this. All other lookups must go on by a jump. */
extern "C" void *dlsym(void *handle, const char *name) noexcept
{
	auto next = (decltype(dlsym) *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	if (strcmp(name, "cuptiFinalize") != 0)
		return next(handle, name);
	finalize = (int (*)())next(handle, name);
	return (void *)count_and_finalize;
}

static void print_stack_and_die(int number)
{
	void *frames[64];
	backtrace_symbols_fd(frames, backtrace(frames, 64), STDERR_FILENO);
	signal(number, SIG_DFL);
	raise(number);
}

/* A soak may crash once in thousands of cycles, so that once must tell where. */
static void catch_crashes()
{
	/* The first call loads a library. */
	void *frame;
	backtrace(&frame, 1);
	for (int number : { SIGSEGV, SIGBUS, SIGABRT })
		signal(number, print_stack_and_die);
}

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)(Bench &)> known = {
		{ "resident", resident },
		{ "handshakes", handshakes },
		{ "queue", queue },
		{ "backlog", backlog<800> },
		{ "overflow", backlog<1600> },
		{ "launch", launch },
		{ "copy", copy },
		{ "replay", replay },
		{ "recapture", recapture },
		{ "resets", resets },
		{ "managed", managed },
		{ "contexts", contexts },
		{ "queries", queries },
		{ "edit", edit },
		{ "instantiate", instantiate },
	};
	std::vector<void (*)(Bench &)> jobs;
	for (int i = 1; i < argc; i++)
		if (sscanf(argv[i], "%d", &pause_us) != 1)
			jobs.push_back(known.at(argv[i]));
	setlinebuf(stdout);
	catch_crashes();
	cudaSetDeviceFlags(pause_us ? cudaDeviceScheduleBlockingSync : cudaDeviceScheduleYield);
	std::vector<Bench> benches(jobs.size());
	std::vector<std::thread> threads;
	for (size_t i = 0; i < jobs.size(); i++)
		threads.emplace_back(jobs[i], std::ref(benches[i]));
	while (ready < (long)jobs.size())
		usleep(1000);
	longest_ns = 0;
	puts("ready");
	getchar();
	stopping = true;
	for (std::thread &thread : threads)
		thread.join();
	printf("{\"rounds\": %ld, \"wrong\": %ld, \"longest_ms\": %.1f, \"finalizations\": %ld, "
	       "\"grown_kib\": %ld}\n",
	       rounds.load(), wrong.load(), longest_ns / 1e6, finalizations.load(),
	       last_kib - first_kib);
}
