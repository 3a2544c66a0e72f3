/*
 * The members of struct record as a table of columns, for code that writes records out without
 * naming each member. A field that is added to an event gets its column by itself.
 */
#pragma once

#include <stddef.h>

#include "analysis/order/record.h"

/* How to read a cell that has no labels. */
enum cell_form {
	FORM_NUMBER,
	FORM_OPTIONAL,	/* 0 stands for none, or for unknown */
	FORM_NAME,	/* an index into the catalog's names */
	FORM_TIME,	/* an instant, unless the record is untimed */
	FORM_CALL_TIME, /* an instant, if the record has a call */
};

struct record_column {
	const char *key;
	unsigned types; /* RECORD_BIT()s of the records that have it */
	size_t offset, bytes;
	const char *const *labels; /* of an enumeration; else NULL */
	enum cell_form form;
};

/* Ended by one with no key. Keys are unique among the columns of one type of record. */
extern const struct record_column record_columns[];

uint64_t record_cell(const struct record *record, const struct record_column *column);
