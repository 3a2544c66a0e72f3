/*
 * Everyone's first CUDA program: two numbers go to the GPU, one thread adds them, and the sum
 * comes back. It is correct, and thousands of times slower than adding them on the CPU.
 */
#include "workloads/workload.h"

namespace first_program
{
__global__ void add(const word *a, const word *b, word *sum)
{
	*sum = *a + *b;
}

static void run(struct job)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, 3), *gpu = device_words(3);

	while (measured_pass()) {
		CHECK(cudaMemcpy(&gpu[0], &host[0], sizeof(word), cudaMemcpyHostToDevice));
		CHECK(cudaMemcpy(&gpu[1], &host[1], sizeof(word), cudaMemcpyHostToDevice));
		add<<<1, 1>>>(&gpu[0], &gpu[1], &gpu[2]);
		CHECK(cudaMemcpy(&host[2], &gpu[2], sizeof(word), cudaMemcpyDeviceToHost));
	}

	check_word(0, host[2], host[0] + host[1]);
	know("kernels", 1);
	know_copies(CUTIDE_MEMORY_PAGEABLE, CUTIDE_MEMORY_DEVICE, 2, 2 * sizeof(word));
	know_copies(CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_PAGEABLE, 1, sizeof(word));
	know_serial();
}
} // namespace first_program

const struct workload first_program_workload = {
	.name = "first-program",
	.lesson = "Work this small cannot repay the GPU",
	.run = first_program::run,
	.repeats = 1,
	.variants = {
		{ "one-thread", "add<<<1, 1>>> between copies of 4 bytes" },
	},
};
