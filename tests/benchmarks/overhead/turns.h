/* A timed program's side of the talk with turns.py. For C and CUDA. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

static inline uint64_t turns_now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Answers each line "COUNT" with the ns that loop(COUNT) took. Returns an exit status. */
static inline int turns_take(const char *socket_path, void (*loop)(uint64_t count))
{
	struct sockaddr_un address = { AF_UNIX, "" };
	snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
	int driver = socket(AF_UNIX, SOCK_STREAM, 0);
	FILE *orders = driver < 0 ? NULL : fdopen(driver, "r");
	if (!orders || connect(driver, (struct sockaddr *)&address, sizeof address) != 0) {
		perror(socket_path);
		return EXIT_FAILURE;
	}
	for (char line[32]; fgets(line, sizeof line, orders);) {
		uint64_t count = strtoull(line, NULL, 10), start_ns = turns_now_ns();
		loop(count);
		dprintf(driver, "%" PRIu64 "\n", turns_now_ns() - start_ns);
	}
	fclose(orders);
	return EXIT_SUCCESS;
}
