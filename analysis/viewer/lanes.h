/*
 * The lanes of a trace viewer: which row each record is drawn on, and the row's name. A stream or a
 * thread has one lane, and more where its slices overlap.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"
#include "analysis/viewer/tracks.h"

/* A slice that has begun and not ended. */
struct open_slice {
	int64_t end_ns;
	uint64_t id;
	enum slice_kind kind;
};

/* What a viewer shows as one row. */
struct lane {
	const char *group, *name;
	GArray *stack; /* struct open_slice, the innermost last */
};

struct lanes;

/* The names of rows are kept in `texts`. */
struct lanes *lanes_new(const struct catalog *catalog, GStringChunk *texts);
void lanes_free(struct lanes *lanes);

/* The first lane of the record's stream or thread. */
struct lane *lanes_first(struct lanes *lanes, const struct record *record);

/* The first lane with room for a slice of the record that ends then; NULL past the limits. */
struct lane *lanes_with_room(struct lanes *lanes, const struct record *record, int64_t end_ns);

const char *lanes_device_group(struct lanes *lanes, uint32_t device);
const char *lanes_process_group(struct lanes *lanes, uint32_t process);
