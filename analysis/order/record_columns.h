/*
 * The members of struct record as a table of columns, for code that writes records out without
 * naming each member. A field that is added to an event gets its column by itself.
 */
#pragma once

#include <stddef.h>

#include "analysis/order/record.h"

struct record_column {
	const char *key;
	unsigned types; /* RECORD_BIT()s of the records that have it */
	size_t offset, bytes;
	const char *const *labels; /* of an enumeration; else NULL */
};

/* Ended by one with no key. Keys are unique among the columns of one type of record. */
extern const struct record_column record_columns[];

uint64_t record_cell(const struct record *record, const struct record_column *column);
