/*
 * A reader of SQLite tables into structs, by column name, for Nsight Systems exports. The file is
 * never written or locked, and no SQL that it holds, such as a view, is executed.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

#define SQL_MAX_VALUE_MIB 4
#define SQL_NO_NUMBER INT64_MIN

/* A column that the table lacks reads as NULL, unless it is required. */
enum sql_type {
	SQL_UNSIGNED,  /* uint64_t; NULL is 0 */
	SQL_BYTES,     /* a count of bytes, within reader.h's limit */
	SQL_SIGNED,    /* int64_t; NULL is SQL_NO_NUMBER */
	SQL_TEXT,      /* const char *, valid until the next row */
	SQL_STRING_ID, /* the same, looked up by id in the table StringIds */
	SQL_BLOB,      /* struct sql_blob, valid as long; empty for any other type */
};

struct sql_blob {
	const uint8_t *data;
	size_t length;
};

struct sql_column {
	const char *name;
	enum sql_type type;
	size_t offset;
	bool required;
	int64_t only; /* if not 0, rows with another value here are passed over */
};

struct sql_rows {
	const char *table;
	const struct sql_column *columns; /* ended by one with no name */
	sqlite3_stmt *statement;	  /* owned; NULL if there is no such table */
	int64_t number;			  /* of the present row, from 1 */
};

sqlite3 *sql_open(const char *path, GError **error);

/* False with an error if the database cannot be read, and without one if it has no such table. */
bool sql_has_table(sqlite3 *database, const char *table, GError **error);

bool sql_rows_open(struct sql_rows *rows, sqlite3 *database, const char *table,
		   const struct sql_column *columns, GError **error);
void sql_rows_close(struct sql_rows *rows);

/* Fills `row`. False at the end, or on failure with an error. */
bool sql_rows_next(struct sql_rows *rows, void *row, GError **error);

/* Sets an error about a column of the present row, and returns false. */
bool sql_rows_fail(const struct sql_rows *rows, const char *column, const char *problem,
		   GError **error);
