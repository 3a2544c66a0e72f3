/* Only an allocator other than glibc's makes fork() wait for the bridge's thread. */
#include <glib.h>
#include <stdlib.h>

#include "tracepoints/cupti/allocator.h"
#include "tracepoints/process/fork_gate.h"

static int begun, ended;

void fork_gate_begin_work(void)
{
	begun++;
}

void fork_gate_end_work(void)
{
	ended++;
}

/* This program is not position-independent, and so gets stubs of its own, as Debian's Python. */
static void test_program_that_takes_the_address_of_malloc(void)
{
	__typeof__(malloc) *volatile allocate = malloc;
	__typeof__(free) *volatile release = free;
	release(allocate(1));
	allocator_init();
	allocator_begin_use();
	allocator_end_use();
	g_assert_cmpint(begun, ==, HAS_SANITIZERS_ALLOCATOR);
	g_assert_cmpint(ended, ==, HAS_SANITIZERS_ALLOCATOR);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/allocator/address-taken", test_program_that_takes_the_address_of_malloc);
	return g_test_run();
}
