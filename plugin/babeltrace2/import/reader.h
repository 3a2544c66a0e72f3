/*
 * The interface of an importer's reader, which turns one file of another profiler into events, a
 * batch at a time. Readers know nothing of Babeltrace2. Their errors give the position in the file,
 * and the caller adds its path. `error` is never NULL.
 */
#pragma once

#include "plugin/babeltrace2/import/batch.h"

struct reader_class {
	const char *name;
	/*
	 * Whether a file has this format, from as little of it as possible. If not, `why` is set
	 * where the file is so similar that a user could have mistaken it.
	 */
	bool (*recognise)(const char *path, GError **why);
	/* The reader adds its events to the batch, which must outlive it. */
	void *(*open)(const char *path, struct batch *batch, GError **error);
	/* Adds some more events, perhaps none. False at the end, or on failure with an error. */
	bool (*read)(void *reader, GError **error);
	void (*close)(void *reader);
};

extern const struct reader_class kineto_reader, nsys_reader;

/* The largest size accepted. No real copy is larger, and sums of such sizes do not overflow. */
#define IMPORT_MAX_BYTES (INT64_C(1) << 44)
