/*
 * A reader turns one file of another tool into events, a batch at a time. Readers know nothing of
 * Babeltrace2. Their errors name the place in the file; the caller adds its path, and
 * always passes a place for the error.
 */
#pragma once

#include "plugin/babeltrace2/import/batch.h"

struct reader_class {
	const char *name;
	/*
	 * Whether a file is of the format, going by as little of it as will do. If it is not, but
	 * is so like it that a user may have thought so, `why` is set.
	 */
	bool (*recognise)(const char *path, GError **why);
	/* The reader adds its events to the batch, which must outlive it. */
	void *(*open)(const char *path, struct batch *batch, GError **error);
	/* Reads on, adding any number of events. False at the end, with an error on failure. */
	bool (*read)(void *reader, GError **error);
	void (*close)(void *reader);
};

extern const struct reader_class kineto_reader, nsys_reader;

/* No copy is larger, and sums of such sizes are far from overflowing. */
#define IMPORT_MAX_BYTES (INT64_C(1) << 44)
