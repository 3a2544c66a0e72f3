/*
 * Tables and their columns. A figure is defined once, as a column of a table; text, JSON, CSV, HTML
 * and the manual all follow from that definition.
 */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum unit {
	UNIT_TEXT,  /* const char *, NULL for none */
	UNIT_TEXTS, /* const GPtrArray * of texts */
	UNIT_FLAG,  /* bool */
	UNIT_ID,    /* int64_t, as are the next three */
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_NS,
	UNIT_GB_PER_S, /* double, as are the next two */
	UNIT_PERCENT,
	UNIT_RATIO,
};

/* Both are null in JSON and empty in CSV. Text shows "-" and "not traced". */
#define NO_VALUE INT64_MIN
#define NOT_TRACED (INT64_MIN + 1)
#define NOT_TRACED_TEXT "not traced"
#define NO_REAL ((double)NAN)
#define REAL_NOT_TRACED (-(double)INFINITY)

/* What must change in a cell when summaries are merged. */
enum column_role {
	ROLE_PLAIN,
	ROLE_INSTANT, /* UNIT_NS that count from the catalog's first_activity_ns */
	ROLE_PROCESS, /* a UNIT_ID that is the index of a process in the catalog */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables are written */
struct column {
	const char *key;
	enum unit unit;
	size_t offset;
	const char *heading; /* in the text report, which leaves out a column that has none */
	const char *meaning; /* for the manual */
	enum column_role role;
	bool uncut; /* its end matters, so text cuts it only if it takes over half of the width */
};

/* The column for a member of a row struct; the member's name is its key. A role may follow the
 * meaning. */
#define COLUMN(row, member, unit, heading, ...)                                                   \
	{                                                                                         \
		G_STRINGIFY_ARG(member), unit, offsetof(struct row, member), heading, __VA_ARGS__ \
	}

/* One that no format shows, with a role if it needs one. Its key is stored in summaries. */
#define PRIVATE_COLUMN(row, member, unit, ...) COLUMN(row, member, unit, NULL, NULL, __VA_ARGS__)

#define COLUMNS(...) ((const struct column[]){ __VA_ARGS__, { NULL } })

/* Whom a row belongs to. JSON nests it in the row of its device or process. */
enum owner {
	OWNER_REPORT,
	OWNER_DEVICE,
	OWNER_PROCESS,
};

enum shape {
	SHAPE_LIST,   /* any number of rows: an array in JSON */
	SHAPE_SINGLE, /* one row an owner: an object in JSON */
	SHAPE_INLINE, /* one row an owner, whose fields JSON puts in the owner's own object */
};

struct table_def {
	const char *key;
	const char *title;   /* in the text report, which leaves out a table that has none */
	const char *meaning; /* for the manual */
	enum owner owner;
	enum shape shape;
	size_t row_bytes;
	const struct column *columns; /* ended by one with no key */
	bool ranked;   /* most important first, so that the text report may stop after a few rows */
	bool optional; /* a stored report of an earlier release may lack it */
	const struct column *private_columns; /* more, for conclusions only; may be NULL */
};

/* Every row struct starts with this. */
struct row {
	uint32_t owner; /* index of its device or process in the catalog */
};

struct table {
	const struct table_def *def;
	GArray *rows; /* by owner */
	bool quiet; /* it adds nothing to the other tables this time, so the text report omits it */
};

static inline const void *table_row(const struct table *table, size_t index)
{
	return table->rows->data + index * table->def->row_bytes;
}

/* The rows of one owner: returns how many, and sets the index of the first. */
size_t table_rows_of(const struct table *table, uint32_t owner, size_t *first);

/* NULL if the table has no such column. */
const struct column *table_column(const struct table_def *def, const char *key);

/* Its columns and then its private ones, as const struct column *. The caller owns the array. */
GPtrArray *table_all_columns(const struct table_def *def);

/* Zeroes each member of its rows that is no column, as storing them in a summary would. */
void table_keep_columns(struct table *table);

/* Of a column of whole numbers, over all rows. It leaves out the unknown and the negative. */
int64_t table_sum(const struct table *table, const char *key);

static inline size_t cell_bytes(const struct column *column)
{
	return column->unit == UNIT_FLAG ? sizeof(bool) : sizeof(int64_t);
}

/* Whether the cell holds a value. */
bool cell_known(const void *row, const struct column *column);

/* For a number that is not known: false if that is because it was not traced. */
bool cell_traced(const void *row, const struct column *column);

/* A known number or flag, as JSON and CSV spell it. */
const char *cell_literal(const void *row, const struct column *column, char buffer[static 32]);

/* A number of any unit; NaN if it is not known. */
double cell_number(const void *row, const struct column *column);

#define CELL(type, row, column) G_STRUCT_MEMBER(type, row, (column)->offset)

/* The nearest whole number that a cell can hold; NOT_TRACED for NaN. */
static inline int64_t rounded(double value)
{
	return isnan(value) ? NOT_TRACED : llround(CLAMP(value, -9e18, 9e18));
}

/* NO_REAL unless the divisor is positive. */
static inline double percent(int64_t part, int64_t whole)
{
	return whole > 0 ? 100.0 * (double)part / (double)whole : NO_REAL;
}

static inline double gb_per_s(int64_t bytes, int64_t time_ns)
{
	return time_ns > 0 ? (double)bytes / (double)time_ns : NO_REAL;
}
