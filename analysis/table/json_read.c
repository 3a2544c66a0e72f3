#include "analysis/table/json.h"

#include <string.h>

#include "analysis/base/error.h"

/* What an open object or array is. */
enum place {
	IN_UNKNOWN,
	IN_ROOT,

	/* A report's. */
	IN_OWNERS,
	IN_OWNER,
	IN_LIST,
	IN_ROW,

	/* A summary's. */
	IN_TABLES,
	IN_TABLE,
	IN_COLUMN_NAMES,
	IN_STORED_ROWS,
	IN_STORED_ROW,
};

struct reader {
	struct json_file file;
	enum json_layout layout;
	const GPtrArray *tables;
	GStringChunk *texts;
	struct json_stream *stream;
	GChecksum *checksum;
	GError *refusal; /* of the first wrong field in a report */

	enum place places[JSON_MAX_DEPTH + 1]; /* by depth */
	int depth;
	GString *key, *text; /* the latest of each */
	struct table *table; /* weak: the one whose rows are open */

	/* In a report: the list of devices or processes that is open, and how many have begun. */
	enum owner owner_kind;
	uint32_t owners;
	unsigned owner_kinds_seen;
	GPtrArray *lists_due; /* struct table *: the open owner's that have not come yet */

	/* In a summary: the table's columns in the file's order, NULL for one that is not known. */
	GPtrArray *columns;
	guint cells; /* so far in the row, of which the first is the owner */
};

void json_refuse_field(const char *key, const char *expected, GError **error)
{
	if (!*error)
		FAIL(error,
		     "`%s` must be %s. Save the report again with `cutide report --format json`",
		     key, expected);
}

static enum json_action stop(struct reader *reader)
{
	return json_stream_fail(reader->stream,
				"it is damaged. Copy it again, or summarise the traces again");
}

/* A report is read to its end, where a later schema may explain the wrong field. */
static enum json_action refuse(struct reader *reader, const char *key, const char *expected)
{
	if (reader->layout == LAYOUT_SUMMARY)
		return stop(reader);
	json_refuse_field(key, expected, &reader->refusal);
	return JSON_SKIP;
}

static bool key_is(const struct reader *reader, const char *key)
{
	return g_str_equal(reader->key->str, key);
}

/* The caller then takes the tokens inside, unless the place is IN_UNKNOWN. */
static enum json_action enter(struct reader *reader, enum json_token token, enum place place)
{
	if (token != JSON_OBJECT && token != JSON_ARRAY)
		return JSON_GO_ON;
	/* A summary's checksum covers what we do not know, too. */
	if (place == IN_UNKNOWN && reader->layout == LAYOUT_REPORT)
		return JSON_SKIP;
	reader->places[++reader->depth] = place;
	return JSON_GO_ON;
}

static struct row *last_row(const struct table *table)
{
	return (struct row *)table_row(table, table->rows->len - 1);
}

static void set_unknown(void *row, const struct column *column, bool traced)
{
	if (column->unit >= UNIT_GB_PER_S)
		CELL(double, row, column) = traced ? NO_REAL : REAL_NOT_TRACED;
	else if (column->unit >= UNIT_ID)
		CELL(int64_t, row, column) = traced ? NO_VALUE : NOT_TRACED;
}

static void add_row(struct table *table, uint32_t owner)
{
	g_array_set_size(table->rows, table->rows->len + 1);
	memset(last_row(table), 0, table->def->row_bytes);
	last_row(table)->owner = owner;
	for (const struct column *column = table->def->columns; column->key; column++)
		if (column->meaning)
			set_unknown(last_row(table), column, false);
}

/* Tools such as jq write a large whole number with an exponent. */
static bool parse_integer(const char *text, int64_t *value)
{
	if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, value, NULL))
		return true;
	double real = g_ascii_strtod(text, NULL);
	*value = rounded(real);
	return fabs(real) < 0x1p63;
}

static enum json_action read_cell(struct reader *reader, enum json_token token, void *row,
				  const struct column *column)
{
	const GString *text = reader->text;
	if (!column || column->unit == UNIT_TEXTS)
		return enter(reader, token, IN_UNKNOWN);
	if (token == JSON_NULL) {
		set_unknown(row, column, true);
	} else if (column->unit == UNIT_TEXT) {
		if (token != JSON_STRING)
			return refuse(reader, column->key, "a string");
		g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
		CELL(const char *, row, column) = g_string_chunk_insert(reader->texts, valid);
	} else if (column->unit == UNIT_FLAG) {
		if (token != JSON_BOOLEAN)
			return refuse(reader, column->key, "true or false");
		CELL(bool, row, column) = g_str_equal(text->str, "true");
	} else if (token != JSON_NUMBER) {
		if (!g_str_equal(text->str, NOT_TRACED_TEXT))
			return refuse(reader, column->key, "a number");
		set_unknown(row, column, false);
	} else if (column->unit >= UNIT_GB_PER_S) {
		CELL(double, row, column) = g_ascii_strtod(text->str, NULL);
	} else if (!parse_integer(text->str, &CELL(int64_t, row, column))) {
		return refuse(reader, column->key, "a number from 0 to 2^63");
	}
	return JSON_GO_ON;
}

static enum json_action read_version(struct reader *reader, enum json_token token, int64_t newest)
{
	bool valid =
		token == JSON_NUMBER && parse_integer(reader->text->str, &reader->file.version);
	return valid && reader->file.version <= newest
		       ? JSON_GO_ON
		       : refuse(reader, reader->key->str, "a number");
}

static enum json_action begin_row(struct reader *reader, enum json_token token)
{
	const struct table_def *def = reader->table->def;
	if (token != JSON_OBJECT)
		return refuse(reader, def->key,
			      def->shape == SHAPE_LIST ? "an array of objects" : "an object");
	add_row(reader->table, def->owner == OWNER_REPORT ? 0 : reader->owners - 1);
	return enter(reader, token, IN_ROW);
}

/* A field of the report, a device or a process is a column of its own or a nested table. */
static enum json_action take_field(struct reader *reader, enum json_token token, enum owner kind)
{
	for (guint i = 0; i < reader->tables->len; i++) {
		struct table *table = reader->tables->pdata[i];
		const struct table_def *def = table->def;
		if (def->owner != kind)
			continue;
		if (def->shape == SHAPE_INLINE) {
			const struct column *column = table_column(def, reader->key->str);
			if (column)
				return read_cell(reader, token, last_row(table), column);
		} else if (key_is(reader, def->key) && token != JSON_NULL) {
			reader->table = table;
			g_ptr_array_remove(reader->lists_due, table);
			if (def->shape == SHAPE_SINGLE)
				return begin_row(reader, token);
			return token == JSON_ARRAY ? enter(reader, token, IN_LIST)
						   : refuse(reader, def->key, "an array");
		}
	}
	return enter(reader, token, IN_UNKNOWN);
}

static enum json_action begin_owner(struct reader *reader, enum json_token token)
{
	if (token != JSON_OBJECT)
		return refuse(reader, reader->owner_kind == OWNER_DEVICE ? "devices" : "processes",
			      "an array of objects");
	for (guint i = 0; i < reader->tables->len; i++) {
		struct table *table = reader->tables->pdata[i];
		if (table->def->owner == reader->owner_kind && table->def->shape == SHAPE_INLINE)
			add_row(table, reader->owners);
		else if (table->def->owner == reader->owner_kind &&
			 table->def->shape == SHAPE_LIST && !table->def->optional)
			g_ptr_array_add(reader->lists_due, table);
	}
	reader->owners++;
	return enter(reader, token, IN_OWNER);
}

static enum json_action take_report_field(struct reader *reader, enum json_token token)
{
	if (key_is(reader, "schema"))
		return read_version(reader, token, JSON_SCHEMA);
	if (!key_is(reader, "devices") && !key_is(reader, "processes"))
		return take_field(reader, token, OWNER_REPORT);
	reader->owner_kind = key_is(reader, "devices") ? OWNER_DEVICE : OWNER_PROCESS;
	reader->owners = 0;
	/* A second list would put the rows out of the order of their owners. */
	if (token != JSON_ARRAY || (reader->owner_kinds_seen & 1U << reader->owner_kind))
		return refuse(reader, reader->key->str, "an array");
	reader->owner_kinds_seen |= 1U << reader->owner_kind;
	return enter(reader, token, IN_OWNERS);
}

static enum json_action take_summary_field(struct reader *reader, enum json_token token)
{
	struct json_file *file = &reader->file;
	if (key_is(reader, SUMMARY_VERSION_KEY))
		return read_version(reader, token, SUMMARY_VERSION);
	if (key_is(reader, "checksum")) {
		g_autoptr(GChecksum) final = g_checksum_copy(reader->checksum);
		file->checksum_matches =
			g_str_equal(g_checksum_get_string(final), reader->text->str);
	} else if (key_is(reader, "written_by")) {
		g_strlcpy(file->release, reader->text->str, sizeof(file->release));
		g_strcanon(file->release, G_CSET_DIGITS G_CSET_a_2_z ".-+~", '?');
	}
	return enter(reader, token, key_is(reader, "tables") ? IN_TABLES : IN_UNKNOWN);
}

static enum json_action begin_stored_table(struct reader *reader, enum json_token token)
{
	reader->table = NULL;
	for (guint i = 0; i < reader->tables->len; i++)
		if (key_is(reader, ((struct table *)reader->tables->pdata[i])->def->key))
			reader->table = reader->tables->pdata[i];
	++*(reader->table ? &reader->file.known : &reader->file.unknown);
	g_ptr_array_set_size(reader->columns, 0);
	return enter(reader, token, reader->table ? IN_TABLE : IN_UNKNOWN);
}

static void add_stored_column(struct reader *reader)
{
	g_autoptr(GPtrArray) all = table_all_columns(reader->table->def);
	const struct column *found = NULL;
	for (guint i = 0; i < all->len; i++)
		if (g_str_equal(((const struct column *)all->pdata[i])->key, reader->text->str))
			found = all->pdata[i];
	++*(found ? &reader->file.known : &reader->file.unknown);
	g_ptr_array_add(reader->columns, (void *)found);
}

static enum json_action take_stored_cell(struct reader *reader, enum json_token token)
{
	struct row *row = last_row(reader->table);
	guint index = reader->cells++;
	if (index > 0 && index <= reader->columns->len)
		return read_cell(reader, token, row, reader->columns->pdata[index - 1]);
	guint64 owner;
	if (index > 0 ||
	    !g_ascii_string_to_unsigned(reader->text->str, 10, 0, UINT32_MAX, &owner, NULL))
		return stop(reader);
	row->owner = (uint32_t)owner;
	return JSON_GO_ON;
}

static enum json_action take_value(struct reader *reader, enum json_token token)
{
	switch (reader->places[reader->depth]) {
	case IN_ROOT:
		return reader->layout == LAYOUT_REPORT ? take_report_field(reader, token)
						       : take_summary_field(reader, token);
	case IN_OWNERS:
		return begin_owner(reader, token);
	case IN_OWNER:
		return take_field(reader, token, reader->owner_kind);
	case IN_LIST:
		return begin_row(reader, token);
	case IN_ROW:
		return read_cell(reader, token, last_row(reader->table),
				 table_column(reader->table->def, reader->key->str));
	case IN_TABLES:
		return begin_stored_table(reader, token);
	case IN_TABLE:
		if (key_is(reader, "quiet"))
			reader->table->quiet &= g_str_equal(reader->text->str, "true");
		return enter(reader, token,
			     key_is(reader, "columns") ? IN_COLUMN_NAMES
			     : key_is(reader, "rows")  ? IN_STORED_ROWS
						       : IN_UNKNOWN);
	case IN_COLUMN_NAMES:
		add_stored_column(reader);
		break;
	case IN_STORED_ROWS:
		add_row(reader->table, 0);
		reader->cells = 0;
		return enter(reader, token, IN_STORED_ROW);
	case IN_STORED_ROW:
		return take_stored_cell(reader, token);
	case IN_UNKNOWN:
		break;
	}
	return enter(reader, token, IN_UNKNOWN);
}

/* False if the key shows that the file has another layout. A tool may have sorted the keys. */
static bool check_root_key(struct reader *reader)
{
	bool *has_layout = &reader->file.has_layout;
	if (reader->layout == LAYOUT_SUMMARY)
		return *has_layout |=
		       key_is(reader, SUMMARY_VERSION_KEY) || key_is(reader, "checksum");
	if (key_is(reader, "traceEvents"))
		return *has_layout = false;
	*has_layout |=
		key_is(reader, "schema") || key_is(reader, "quality") || key_is(reader, "devices");
	return true;
}

static enum json_action take(void *data, enum json_token token, const char *text, size_t length)
{
	struct reader *reader = data;
	if (reader->depth == 0)
		return token == JSON_OBJECT ? enter(reader, token, IN_ROOT) : stop(reader);
	if (token == JSON_END) {
		if (reader->places[reader->depth--] == IN_OWNER && reader->lists_due->len > 0)
			reader->file.missing =
				((struct table *)reader->lists_due->pdata[0])->def->key;
		return JSON_GO_ON;
	}

	GString *latest = token == JSON_KEY ? reader->key : reader->text;
	g_string_append_len(g_string_truncate(latest, 0), text, (gssize)length);
	if (reader->layout == LAYOUT_SUMMARY && token != JSON_OBJECT && token != JSON_ARRAY &&
	    !(reader->depth == 1 && key_is(reader, "checksum"))) {
		json_checksum_add(reader->checksum, text, length);
		reader->file.checksum_matches = false;
	}
	if (token != JSON_KEY)
		return take_value(reader, token);
	if (reader->depth == 1 && (!check_root_key(reader) || !reader->tables))
		return stop(reader);
	return JSON_GO_ON;
}

struct json_file json_read_tables(const char *path, enum json_layout layout,
				  const GPtrArray *tables, GStringChunk *texts, GError **error)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(SUMMARY_CHECKSUM);
	g_autoptr(GString) key = g_string_new(NULL), text = g_string_new(NULL);
	g_autoptr(GPtrArray) lists_due = g_ptr_array_new(), columns = g_ptr_array_new();
	struct reader reader = { .layout = layout,
				 .tables = tables,
				 .texts = texts,
				 .checksum = checksum,
				 .key = key,
				 .text = text,
				 .lists_due = lists_due,
				 .columns = columns };
	reader.stream = json_stream_open(path, take, &reader, error);
	if (!reader.stream)
		return (struct json_file){ JSON_FAILED };
	do
		reader.file.status = json_stream_read(reader.stream, error);
	while (reader.file.status == JSON_MORE);
	reader.file.has_text = json_stream_bytes(reader.stream) > 0;
	json_stream_close(reader.stream);
	if (reader.refusal && reader.file.status == JSON_WHOLE)
		g_propagate_error(error, g_steal_pointer(&reader.refusal));
	g_clear_error(&reader.refusal);

	if (!(reader.owner_kinds_seen & 1U << OWNER_PROCESS))
		reader.file.missing = "processes";
	if (!(reader.owner_kinds_seen & 1U << OWNER_DEVICE))
		reader.file.missing = "devices";
	return reader.file;
}

bool json_read_report(struct report *report, const char *const *keys, const char *path,
		      GError **error)
{
	g_autoptr(GPtrArray) tables = g_ptr_array_new();
	for (; *keys; keys++)
		g_ptr_array_add(tables, report_table(report, *keys));
	g_autoptr(GError) cause = NULL;
	struct json_file file =
		json_read_tables(path, LAYOUT_REPORT, tables, report->texts, &cause);
	if (!file.has_layout)
		return false;

	if (file.version > JSON_SCHEMA) {
		g_clear_error(&cause);
		FAIL(&cause,
		     "it is a report of schema %" G_GINT64_FORMAT
		     ", and this cutide reads schema %d. Use a newer cutide",
		     file.version, JSON_SCHEMA);
	} else if (file.status == JSON_CUT_OFF) {
		FAIL(&cause, "it is cut off. Copy or save it again");
	} else if (file.version != JSON_SCHEMA) {
		json_refuse_field("schema", G_STRINGIFY(JSON_SCHEMA), &cause);
	}
	for (guint i = 0; i < tables->len; i++) {
		const struct table *table = tables->pdata[i];
		if (g_str_equal(table->def->key, "quality") && table->rows->len == 0)
			json_refuse_field("quality", "an object", &cause);
	}
	if (file.missing)
		json_refuse_field(file.missing, "an array", &cause);
	if (!cause)
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}
