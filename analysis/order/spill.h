/* A nameless temporary file of runs. A run is a sequence of slots, which are all of one size. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct spill;

struct run {
	off_t offset, end;
	/* While it is being read. */
	char *slot; /* the latest */
	uint32_t *buffer;
	size_t position, filled, capacity; /* in words */
};

/* slot_bytes is a multiple of 8. The first failure is set in *error, and stops all later work. */
struct spill *spill_new(size_t slot_bytes, GError **error);
void spill_free(struct spill *spill);

void spill_write(struct spill *spill, const char *slot);

/* The run of the slots written since the last one ended. */
struct run spill_end_run(struct spill *spill);

void run_open(const struct spill *spill, struct run *run, size_t buffer_bytes);
void run_close(struct run *run);

/* Reads the next slot into run->slot. False, and the run is closed, at its end or on failure. */
bool run_next(struct spill *spill, struct run *run);
