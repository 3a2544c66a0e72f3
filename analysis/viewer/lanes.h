/* Which row a record is drawn on, and under what name. */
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

struct rows;

struct rows *rows_new(const struct catalog *catalog);
void rows_free(struct rows *rows);

/* The first lane of the record's stream or thread. */
struct lane *rows_first_lane(struct rows *rows, const struct record *record);

/* The first lane with room for a slice of the record that ends then; NULL past the limits. */
struct lane *rows_free_lane(struct rows *rows, const struct record *record, int64_t end_ns);

const char *rows_device_group(struct rows *rows, uint32_t device);

/* Makes the text live as long as `rows`. */
const char *rows_keep(struct rows *rows, const char *text);

/* SLICE_NONE for a record that is not drawn as a slice. */
enum slice_kind slice_kind_of(const struct record *record);

const char *rows_slice_name(struct rows *rows, const struct record *record);
