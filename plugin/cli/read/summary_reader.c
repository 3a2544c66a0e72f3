#include "plugin/cli/read/summary_reader.h"

#include <string.h>

#include "analysis/base/error.h"
#include "analysis/base/json_stream.h"
#include "analysis/summary/format.h"

#define RELEASE_BYTES 32
#define REMEDY "Copy it again, or summarise the traces again"

/* How many objects and arrays are open. */
enum depth {
	IN_ROOT = 1,
	IN_TABLES,
	IN_TABLE,
	IN_LIST, /* of columns or rows */
	IN_ROW,
};

struct reader {
	struct merger *merger; /* NULL to stop at the sign */
	struct json_stream *stream;
	GChecksum *checksum;
	GString *token, *keys[IN_TABLE + 1]; /* the latest key at each depth */
	int depth;
	bool has_text, is_summary, verified;
	uint64_t version;
	char release[RELEASE_BYTES];
	guint known, unknown; /* tables and columns, by whether this release has them */
	struct table *table;  /* weak; NULL in one that is not known */
	GPtrArray *expected;  /* its columns */
	GPtrArray *columns;   /* in the file's order; NULL for one that is not known */
	guint cells;	      /* so far in the row, of which the first is the owner */
};

static bool key_is(const struct reader *reader, enum depth depth, const char *key)
{
	return g_str_equal(reader->keys[depth]->str, key);
}

static enum json_action damaged(struct reader *reader)
{
	return json_stream_fail(reader->stream, "it is damaged. " REMEDY);
}

static void begin_table(struct reader *reader)
{
	const GPtrArray *tables = merger_tables(reader->merger);
	reader->table = NULL;
	for (guint i = 0; i < tables->len; i++)
		if (key_is(reader, IN_TABLES, ((struct table *)tables->pdata[i])->def->key))
			reader->table = tables->pdata[i];
	++*(reader->table ? &reader->known : &reader->unknown);
	g_clear_pointer(&reader->expected, g_ptr_array_unref);
	reader->expected = reader->table ? table_all_columns(reader->table->def) : NULL;
	g_ptr_array_set_size(reader->columns, 0);
}

static void add_column(struct reader *reader)
{
	const struct column *found = NULL;
	for (guint i = 0; i < reader->expected->len; i++) {
		const struct column *column = reader->expected->pdata[i];
		found = g_str_equal(column->key, reader->token->str) ? column : found;
	}
	++*(found ? &reader->known : &reader->unknown);
	g_ptr_array_add(reader->columns, (void *)found);
}

static void set_unknown(void *row, const struct column *column, bool traced)
{
	if (column->unit >= UNIT_GB_PER_S)
		CELL(double, row, column) = traced ? NO_REAL : REAL_NOT_TRACED;
	else if (column->unit >= UNIT_ID)
		CELL(int64_t, row, column) = traced ? NO_VALUE : NOT_TRACED;
}

static void *last_row(const struct reader *reader)
{
	return (void *)table_row(reader->table, reader->table->rows->len - 1);
}

/* Of the columns that the file lacks, a figure is not traced and a private one is 0. */
static void begin_row(struct reader *reader)
{
	g_array_set_size(reader->table->rows, reader->table->rows->len + 1);
	memset(last_row(reader), 0, reader->table->def->row_bytes);
	for (guint i = 0; i < reader->expected->len; i++) {
		const struct column *column = reader->expected->pdata[i];
		if (column->meaning)
			set_unknown(last_row(reader), column, false);
	}
	reader->cells = 0;
}

static bool read_cell(struct reader *reader, enum json_token token, void *row,
		      const struct column *column)
{
	const GString *text = reader->token;
	if (column->unit == UNIT_TEXT) {
		if (token == JSON_STRING)
			CELL(const char *, row, column) =
				merger_text(reader->merger, text->str, text->len);
		return token == JSON_STRING || token == JSON_NULL;
	}
	if (column->unit == UNIT_FLAG) {
		CELL(bool, row, column) = g_str_equal(text->str, "true");
		return token == JSON_BOOLEAN;
	}
	if (token != JSON_NUMBER) {
		set_unknown(row, column, token == JSON_NULL);
		return token == JSON_NULL || g_str_equal(text->str, SUMMARY_NOT_TRACED);
	}
	if (column->unit >= UNIT_GB_PER_S) {
		CELL(double, row, column) = g_ascii_strtod(text->str, NULL);
		return true;
	}
	return g_ascii_string_to_signed(text->str, 10, INT64_MIN, INT64_MAX,
					&CELL(int64_t, row, column), NULL);
}

static bool add_cell(struct reader *reader, enum json_token token)
{
	struct row *row = last_row(reader);
	guint index = reader->cells++;
	if (index == 0) {
		guint64 owner = 0;
		bool valid = g_ascii_string_to_unsigned(reader->token->str, 10, 0, UINT32_MAX,
							&owner, NULL);
		row->owner = (uint32_t)owner;
		return valid;
	}
	if (index > reader->columns->len)
		return false;
	const struct column *column = reader->columns->pdata[index - 1];
	return !column || read_cell(reader, token, row, column);
}

static enum json_action take_root_value(struct reader *reader)
{
	const char *text = reader->token->str;
	if (key_is(reader, IN_ROOT, "checksum")) {
		g_autoptr(GChecksum) final = g_checksum_copy(reader->checksum);
		reader->verified = g_str_equal(g_checksum_get_string(final), text);
	} else if (key_is(reader, IN_ROOT, "written_by")) {
		g_strlcpy(reader->release, text, sizeof(reader->release));
		g_strcanon(reader->release, G_CSET_DIGITS G_CSET_a_2_z ".-+~", '?');
	} else if (key_is(reader, IN_ROOT, SUMMARY_SIGN)) {
		if (!g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &reader->version, NULL) ||
		    reader->version > SUMMARY_VERSION)
			return damaged(reader);
	}
	return JSON_GO_ON;
}

static enum json_action take_key(struct reader *reader)
{
	if (reader->depth > IN_TABLE)
		return JSON_GO_ON;
	g_string_assign(reader->keys[reader->depth], reader->token->str);
	if (reader->depth == IN_ROOT && !reader->is_summary) {
		/* A program that sorts the keys puts the checksum first. */
		reader->is_summary = key_is(reader, IN_ROOT, SUMMARY_SIGN) ||
				     key_is(reader, IN_ROOT, "checksum");
		if (!reader->is_summary || !reader->merger)
			return damaged(reader);
	}
	return JSON_GO_ON;
}

static bool in_list(const struct reader *reader, const char *list)
{
	return reader->table && key_is(reader, IN_ROOT, "tables") && key_is(reader, IN_TABLE, list);
}

static enum json_action take_scalar(struct reader *reader, enum json_token token)
{
	bool is_checksum = reader->depth == IN_ROOT &&
			   (token == JSON_KEY ? g_str_equal(reader->token->str, "checksum")
					      : key_is(reader, IN_ROOT, "checksum"));
	if (!is_checksum) {
		summary_checksum_add(reader->checksum, reader->token->str, reader->token->len);
		reader->verified = false;
	}
	if (token == JSON_KEY)
		return take_key(reader);
	if (reader->depth == IN_ROOT)
		return take_root_value(reader);
	if (reader->depth == IN_TABLE && in_list(reader, "quiet"))
		reader->table->quiet &= g_str_equal(reader->token->str, "true");
	else if (reader->depth == IN_LIST && in_list(reader, "columns"))
		add_column(reader);
	else if (reader->depth == IN_ROW && in_list(reader, "rows") && !add_cell(reader, token))
		return damaged(reader);
	return JSON_GO_ON;
}

static enum json_action take(void *data, enum json_token token, const char *text, size_t length)
{
	struct reader *reader = data;
	if (reader->depth > 0 ? !reader->is_summary && token != JSON_KEY : token != JSON_OBJECT)
		return damaged(reader);
	if (token == JSON_END) {
		reader->depth--;
	} else if (token == JSON_OBJECT || token == JSON_ARRAY) {
		if (++reader->depth == IN_TABLE && key_is(reader, IN_ROOT, "tables"))
			begin_table(reader);
		else if (reader->depth == IN_ROW && in_list(reader, "rows"))
			begin_row(reader);
	} else {
		g_string_append_len(g_string_truncate(reader->token, 0), text, (gssize)length);
		return take_scalar(reader, token);
	}
	return JSON_GO_ON;
}

static enum json_status parse(struct reader *reader, const char *path, GError **error)
{
	reader->stream = json_stream_open(path, take, reader, error);
	if (!reader->stream)
		return JSON_FAILED;
	reader->checksum = summary_checksum_new();
	reader->columns = g_ptr_array_new();
	reader->token = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(reader->keys); i++)
		reader->keys[i] = g_string_new(NULL);

	enum json_status status = JSON_MORE;
	while (status == JSON_MORE)
		status = json_stream_read(reader->stream, error);
	reader->has_text = json_stream_bytes(reader->stream) > 0;

	for (size_t i = 0; i < G_N_ELEMENTS(reader->keys); i++)
		g_string_free(reader->keys[i], true);
	g_string_free(reader->token, true);
	g_ptr_array_unref(reader->columns);
	g_clear_pointer(&reader->expected, g_ptr_array_unref);
	g_checksum_free(reader->checksum);
	json_stream_close(reader->stream);
	return status;
}

bool summary_recognise(const char *path)
{
	struct reader reader = { 0 };
	g_autoptr(GError) error = NULL;
	parse(&reader, path, &error);
	return reader.is_summary;
}

static guint count_tables_and_columns(const struct merger *merger)
{
	const GPtrArray *tables = merger_tables(merger);
	guint count = tables->len;
	for (guint i = 0; i < tables->len; i++) {
		g_autoptr(GPtrArray) columns =
			table_all_columns(((struct table *)tables->pdata[i])->def);
		count += columns->len;
	}
	return count;
}

/* NULL if the summary is whole. The caller owns the result. */
static char *find_fault(const struct reader *reader, const char *path, enum json_status status,
			const GError *cause)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR) ||
	    (reader->has_text && !reader->is_summary && status != JSON_CUT_OFF))
		return g_strdup(
			"it is not a summary. `cutide report TRACE --format summary -o FILE` "
			"makes one, and `cutide report` itself takes many traces");
	if (reader->version > SUMMARY_VERSION)
		return g_strdup_printf("it is a summary of version %" G_GUINT64_FORMAT
				       ", and this cutide reads up to %d. Use a newer cutide, or "
				       "summarise the traces with this one",
				       reader->version, SUMMARY_VERSION);
	if (status == JSON_CUT_OFF)
		return g_strdup("it is cut off. " REMEDY);
	if (cause)
		return g_strdup(cause->message);
	return reader->verified
		       ? NULL
		       : g_strdup("its checksum is wrong, so it was changed or damaged. " REMEDY);
}

bool summary_read(struct merger *merger, const char *path, GError **error)
{
	struct reader reader = { merger };
	g_autoptr(GError) cause = NULL;
	merger_begin(merger, path);
	enum json_status status = parse(&reader, path, &cause);
	g_autofree char *fault = find_fault(&reader, path, status, cause);
	if (!fault && merger_end(merger, &cause)) {
		if (reader.unknown > 0 || reader.known != count_tables_and_columns(merger))
			merger_note_release(merger, reader.release);
		return true;
	}
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot read %s: %s", path,
		    fault ? fault : cause->message);
	return false;
}
