#include "tracepoints/cupti/allocator.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdbool.h>

#include "tracepoints/process/fork_gate.h"

static bool replaced;

void allocator_init(void)
{
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	/* Not malloc(): Debian's Python takes its address, and so has a stub of that name. */
	replaced = !libc || dlsym(RTLD_DEFAULT, "calloc") != dlsym(libc, "calloc");
}

void allocator_begin_use(void)
{
	if (replaced)
		fork_gate_begin_work();
}

void allocator_end_use(void)
{
	if (replaced)
		fork_gate_end_work();
}
