/*
 * Tables as JSON, written and read. There are two layouts. A report has an object for each row, and
 * nests the rows in those of their device or process (docs/columns.md). A summary has an array for
 * each row, private columns too, and a checksum (docs/merging.md).
 */
#pragma once

#include "analysis/base/json_stream.h"
#include "analysis/base/json_writer.h"
#include "analysis/table/report.h"

/* Readers find tables and columns by name, so adding some changes neither version. */
#define JSON_SCHEMA 1
#define SUMMARY_VERSION 1

#define SUMMARY_VERSION_KEY "cutide_summary"
#define SUMMARY_CHECKSUM G_CHECKSUM_MD5

/* Writes the columns of a row as fields of the open object. They are all null if `row` is NULL. */
void json_row_fields(struct json_writer *json, const void *row, const struct column *columns);

void json_write_report(const struct report *report, FILE *file);

/* `tables` holds struct table *. Instants are stored with `origin_ns` added. */
void json_write_summary(const GPtrArray *tables, int64_t origin_ns, FILE *file);

enum json_layout {
	LAYOUT_REPORT,
	LAYOUT_SUMMARY,
};

/* What reading found out about a file, for the caller to judge. */
struct json_file {
	enum json_status status;
	bool has_text;
	bool has_layout;     /* its first keys are those of the layout that was asked for */
	int64_t version;     /* 0 if it states none */
	const char *missing; /* a report's: the key of a list that was asked for and is absent */

	/* A summary's. */
	char release[32];
	bool checksum_matches;
	guint known, unknown; /* its tables and columns, by whether they were asked for */
};

/*
 * Appends the rows in a file, plain or gzip, to those of `tables` that have their keys, and keeps
 * their texts in `texts`. A figure that the file lacks is not traced, and a private one is 0.
 * Reading stops early in a file of another layout, and at once if `tables` is NULL.
 */
struct json_file json_read_tables(const char *path, enum json_layout layout,
				  const GPtrArray *tables, GStringChunk *texts, GError **error);

/*
 * Fills the report's tables that have these keys from a stored report of any release. Fails without
 * setting `error` if the file does not look like a report.
 */
bool json_read_report(struct report *report, const char *const *keys, const char *path,
		      GError **error);

/* Says that a stored report's field is not what it must be. Keeps an earlier error. */
void json_refuse_field(const char *key, const char *expected, GError **error);
