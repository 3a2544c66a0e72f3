/*
 * cuda-double-host: a CUDA program without a GPU. It loads CUDA_INJECTION64_PATH as the driver
 * does, and then does what its words say, in order. Times are in ns.
 *
 *     cuda-double-host push step h2d 1000 100 kernel add 5000 d2h 1000 200 pop exit 3
 *
 *   kernel NAME NS | h2d BYTES NS | d2h BYTES NS | graph LAUNCHES KERNELS | sampler
 *   stuck KERNELS        all get the id of one launch
 *   start | finish       a kernel that runs from the one to the other
 *   steady MS            a kernel of 1 ms about every 2 ms, for that long
 *   fail NAME | reset    a kernel that fails; cudaDeviceReset()
 *   kinds | queries      prints what CUPTI records; whether it has a hook in cudaGetDevice()
 *   drop N               CUPTI drops records
 *   push NAME | pop      a range of libcutide's
 *   say TEXT | read      writes a line; waits for one
 *   cancel | survive     asks for this thread's cancellation; has it ignored from then on
 *   sleep MS | flushes N | until-on | until-off      waits, the last three on CUPTI
 *   until-detached | finalizations     waits for CUPTI to be finalized; prints how often it was
 *   rival | rival-count  another tool takes CUPTI's buffers; prints how many kernels it got
 *   rival-leave          that tool gives CUPTI up
 *   _exit STATUS | segfault | abort | exec           exec runs the other words in a new image
 *   vanish STATUS        exits by the system call, past the C library
 *   fork | memory | exit STATUS | raise SIGNAL       the child exits at once; prints peak KiB
 *
 * device_words.h and copy_words.h have more. These may come first, and act before cuInit():
 *   workers N            annotates, forks N children that run the other words, and awaits them
 *   cancel-first         as cancel
 *   handle SIGNAL        the program exits with 42 on that signal
 *   load PATH            loads that library, and not the CUPTI double
 *   subscribe            another tool holds CUPTI
 *   slow-context         creating the context outlasts two flushes
 */
#include <cutide/cutide.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tracing/double/activity.h"
#include "tests/tracing/double/copy_words.h"
#include "tests/tracing/double/device_words.h"
#include "tracepoints/process/clock.h"

#define WAIT_LIMIT_MS 60000
#define WAIT_UNTIL(condition)                              \
	for (int waited_ms = 0; !(condition); waited_ms++) \
	waited_ms < WAIT_LIMIT_MS ? (void)usleep(1000) : fail("gave up waiting for", #condition)
#define CUPTI(function) ((__typeof__(function) *)dlsym(cupti, #function))

static char **words;
static void *cupti;
static unsigned rival_kernels;

static _Noreturn void fail(const char *what, const char *detail)
{
	fprintf(stderr, "cuda-double-host: %s %s\n", what, detail);
	exit(99);
}

bool take(const char *word)
{
	bool found = *words && strcmp(*words, word) == 0;
	words += found;
	return found;
}

static const char *text(void)
{
	if (!*words)
		fail("lacks an argument after", words[-1]);
	return *words++;
}

uint64_t number(void)
{
	return strtoull(text(), NULL, 10);
}

static void rival_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*size = 1 << 16;
	*buffer = malloc(*size);
	*max_records = 0;
}

static void rival_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			   size_t used)
{
	(void)context, (void)stream, (void)size;
	CUpti_Activity *record = NULL;
	while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS)
		rival_kernels += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
	free(buffer);
}

static void start_rival(void)
{
	CUpti_SubscriberHandle subscriber;
	if (CUPTI(cuptiSubscribe)(&subscriber, NULL, NULL) != CUPTI_SUCCESS)
		fail("could not", "subscribe");
	CUPTI(cuptiActivityRegisterCallbacks)(rival_request, rival_complete);
	CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

static void await_flushes(uint64_t count)
{
	uint64_t goal = double_tracer->flushes() + count;
	WAIT_UNTIL(double_tracer->flushes() >= goal);
}

static void while_creating_context(void)
{
	if (take("slow-context"))
		await_flushes(3);
}

static void await_child(void)
{
	int status;
	if (wait(&status) < 0 || status)
		fail("lost", "its child");
}

/* Returns only in the children. */
static void fork_workers(uint64_t count)
{
	cutide_mark("forking");
	for (uint64_t i = 0; i < count; i++)
		if (!fork())
			return;
	while (count--)
		await_child();
	exit(0);
}

static void on_signal(int signal_number)
{
	(void)signal_number;
	_exit(42);
}

static void on_cancelled(void *unused)
{
	(void)unused;
	fprintf(stderr, "cuda-double-host: was cancelled in %s\n", words[-1]);
	_exit(99);
}

/* The bridge's thread would keep the process alive without this one. */
static void cancel_thread(void)
{
	pthread_key_t key;
	pthread_key_create(&key, on_cancelled);
	pthread_setspecific(key, words);
	pthread_cancel(pthread_self());
}

static void start_cuda(void)
{
	if (take("workers"))
		fork_workers(number());
	if (take("cancel-first"))
		cancel_thread();
	if (take("handle"))
		signal((int)number(), on_signal);
	bool own_library = take("load");
	if (!dlopen(own_library ? text() : DOUBLE_CUPTI, RTLD_NOW))
		fail("cannot load", dlerror());
	cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
	if (take("subscribe"))
		start_rival();
	double_tracer = cupti ? dlsym(cupti, "cupti_double") : NULL;
	if (cuInit(0) != CUDA_SUCCESS)
		fail("cannot inject", getenv("CUDA_INJECTION64_PATH"));
	/* The bridge may have loaded one. */
	cupti = cupti ? cupti : dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
	cupti = cupti ? cupti : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
	double_tracer = cupti ? dlsym(cupti, "cupti_double") : NULL;
	activity_create_context(while_creating_context);
}

static bool do_gpu_word(void)
{
	bool to_device = take("h2d");
	if (to_device || take("d2h")) {
		uint64_t bytes = number();
		activity_copy(to_device, bytes, number());
	} else if (take("kernel")) {
		const char *name = text();
		activity_kernel(name, number());
	} else if (take("graph")) {
		uint64_t launches = number();
		for (uint64_t kernels = number(); launches; launches--)
			activity_graph(kernels);
	} else if (take("stuck")) {
		activity_stuck(number());
	} else if (take("steady")) {
		for (uint64_t end_ns = clock_now_ns() + number() * NS_PER_MS;
		     clock_now_ns() < end_ns;) {
			activity_kernel("steady", NS_PER_MS);
			usleep(1000);
		}
	} else if (take("fail")) {
		activity_fail(text());
	} else if (take("reset")) {
		activity_reset();
	} else if (take("sampler")) {
		activity_sampler();
	} else if (take("start")) {
		activity_start_kernel();
	} else if (take("finish")) {
		activity_finish();
	} else {
		return false;
	}
	return true;
}

static bool do_cupti_word(void)
{
	if (take("drop")) {
		double_tracer->drop(number());
	} else if (take("flushes")) {
		await_flushes(number());
	} else if (take("kinds")) {
		double_tracer->describe();
	} else if (take("until-on")) {
		WAIT_UNTIL(double_tracer->is_tracing());
	} else if (take("until-off")) {
		WAIT_UNTIL(!double_tracer->is_tracing());
	} else if (take("until-detached")) {
		WAIT_UNTIL(!double_tracer->is_attached());
	} else if (take("finalizations")) {
		printf("%u\n", double_tracer->finalizations());
	} else if (take("queries")) {
		puts(double_tracer->hooks_queries() ? "hooked" : "free");
	} else if (take("rival")) {
		start_rival();
	} else if (take("rival-leave")) {
		CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
		CUPTI(cuptiUnsubscribe)(NULL);
	} else if (take("rival-count")) {
		CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
		printf("%u\n", rival_kernels);
	} else {
		return false;
	}
	return true;
}

static void do_last_word(void)
{
	if (take("exit")) {
		exit((int)number());
	} else if (take("_exit")) {
		_exit((int)number());
	} else if (take("vanish")) {
		syscall(SYS_exit_group, (int)number());
	} else if (take("raise")) {
		raise((int)number());
	} else if (take("abort")) {
		abort();
	} else if (take("segfault")) {
		*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	} else if (take("exec")) {
		words[-1] = program_invocation_name;
		execv(program_invocation_name, words - 1);
	} else {
		fail("does not know the word", *words);
	}
}

static void do_host_word(void)
{
	static char **loop;
	static uint64_t turns;
	if (take("times")) {
		turns = number();
		loop = words;
	} else if (take("again")) {
		words = loop && --turns ? loop : words;
	} else if (take("push")) {
		cutide_range_push(text());
	} else if (take("pop")) {
		cutide_range_pop();
	} else if (take("say")) {
		puts(text());
	} else if (take("read")) {
		for (int byte = 0; byte != EOF && byte != '\n';)
			byte = getchar();
	} else if (take("sleep")) {
		usleep((useconds_t)number() * 1000);
	} else if (take("cancel")) {
		cancel_thread();
	} else if (take("survive")) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	} else if (take("fork")) {
		if (!fork())
			exit(0);
		await_child();
	} else if (take("memory")) {
		struct rusage usage;
		getrusage(RUSAGE_SELF, &usage);
		printf("%ld\n", usage.ru_maxrss);
	} else {
		do_last_word();
	}
}

int main(int argc, char **argv)
{
	(void)argc;
	words = argv + 1;
	setlinebuf(stdout);
	start_cuda();
	while (*words)
		if (!do_gpu_word() && !do_device_word() && !do_copy_word() &&
		    !(double_tracer && do_cupti_word()))
			do_host_word();
	return 0;
}
