/*
 * Both a program and a library with one function of the driver. The program calls that through the
 * call gate, open and slowed, from a frame that cannot be written, and prints the gate's counts.
 * x86-64 only.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "tracepoints/gate/gate.h"

#define STACK_BYTES ((size_t)1 << 20)

/* Returns how many calls of its group are under way. */
__attribute__((visibility("default"))) int cuStreamQuery(const struct gate *gate);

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

int main(int argc, char **argv)
{
	char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct gate *gate = dlsym(RTLD_DEFAULT, GATE_SYMBOL);
	if (argc != 2 || !gate || mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
		return 1;
	void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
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
