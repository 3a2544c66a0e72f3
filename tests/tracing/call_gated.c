/*
 * Both a program and a library with two functions of the driver, which the program calls through
 * the call gate. Its arguments are the library and `count` or `close`. x86-64 only.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tracepoints/gate/gate.h"
#include "tracepoints/process/clock.h"

#define STACK_BYTES ((size_t)1 << 20)

/* Returns how many calls of its group are under way. */
__attribute__((visibility("default"))) int cuStreamQuery(const struct gate *gate);
__attribute__((visibility("default"))) int cuLaunch(atomic_uint *count);

int cuLaunch(atomic_uint *count)
{
	++*count;
	return 0;
}

int cuStreamQuery(const struct gate *gate)
{
	return (int)GATE_UNDER_WAY(gate->groups[GATE_WAITS].calls);
}

static int call_on(void *stack, void *function, struct gate *gate)
{
	long result;
	__asm__ volatile("xchg %%rsp, %%rbx; call *%%rax; xchg %%rsp, %%rbx"
			 : "=a"(result), "+D"(gate), "+b"(stack)
			 : "0"(function)
			 : "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "memory", "cc");
	return (int)result;
}

/* Calls by both ways in, open and slowed, from a frame that cannot be written. */
static int count(void *library, struct gate *gate)
{
	char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
		return 1;
	void *ways[] = { dlsym(library, "cuStreamQuery"), dlsym(RTLD_DEFAULT, "cuStreamQuery") };
	for (enum gate_state state = GATE_OPEN; state <= GATE_SLOW; state++) {
		gate->set(GATE_WAITS, state);
		for (int i = 0; i < 2; i++) {
			int during = call_on(stack + STACK_BYTES, ways[i], gate);
			uint64_t calls = gate->groups[GATE_WAITS].calls;
			printf("%d %" PRIu64 " %" PRIu64 "\n", during, GATE_UNDER_WAY(calls),
			       calls / GATE_RETURNED);
		}
	}
	return 0;
}

static atomic_uint launches;
static atomic_bool launching = true;

static void *launch(void *function)
{
	while (launching)
		((int (*)(atomic_uint *))function)(&launches);
	return NULL;
}

/* Closes the gate on a launching thread again and again. Prints how often, and how many slipped. */
static int close_often(void *library, struct gate *gate)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, launch, dlsym(library, "cuLaunch")) != 0)
		return 1;
	unsigned closings = 0, slips = 0, seen = 0;
	uint64_t deadline_ns = clock_now_ns() + 10 * NS_PER_S;
	for (uint64_t end_ns = clock_now_ns() + NS_PER_S / 2;
	     clock_now_ns() < (closings ? end_ns : deadline_ns);) {
		if (launches == seen)
			continue;
		gate->set(GATE_LAUNCHES, GATE_CLOSED);
		uint64_t calls = gate->groups[GATE_LAUNCHES].calls;
		while (GATE_UNDER_WAY(calls) && clock_now_ns() < deadline_ns)
			calls = gate->groups[GATE_LAUNCHES].calls;
		for (uint64_t until_ns = clock_now_ns() + 2000; clock_now_ns() < until_ns;)
			continue;
		seen = launches;
		slips += seen != calls / GATE_RETURNED;
		closings++;
		gate->set(GATE_LAUNCHES, GATE_OPEN);
	}
	launching = false;
	printf("%u %u\n", closings, slips);
	return pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	struct gate *gate = dlsym(RTLD_DEFAULT, GATE_SYMBOL);
	if (argc != 3 || !gate)
		return 1;
	void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	return strcmp(argv[2], "count") == 0 ? count(library, gate) : close_often(library, gate);
}
