#include "plugin/cli/read/report_reader.h"

#include "analysis/base/error.h"
#include "analysis/base/json_stream.h"

/* The report, its devices, a device, its kernels, a kernel. Nothing deeper is needed. */
#define MAX_DEPTH 5

struct level {
	GVariantBuilder builder;
	bool is_object;
	char *key; /* owned; of the value that comes next, or NULL if that is not needed */
};

struct reader {
	struct json_stream *stream;
	struct level levels[MAX_DEPTH];
	int depth;
	bool is_report;
	GVariant *report; /* owned */
};

static void add(struct reader *reader, GVariant *value)
{
	if (reader->depth == 0) {
		reader->report = g_variant_ref_sink(value);
		return;
	}
	struct level *level = &reader->levels[reader->depth - 1];
	if (level->is_object)
		g_variant_builder_add(&level->builder, "{sv}", level->key, value);
	else
		g_variant_builder_add(&level->builder, "v", value);
}

static enum json_action take_key(struct reader *reader, const char *text, size_t length)
{
	struct level *level = &reader->levels[reader->depth - 1];
	g_autofree char *key = g_strndup(text, length);
	if (reader->depth == 1 && g_str_equal(key, "traceEvents")) {
		reader->is_report = false;
		return json_stream_fail(reader->stream, "it is a trace");
	}
	/* Sorting the keys puts `schema` last, where a cut-off file lacks it. */
	static const char *const signs[] = { "schema", "quality", "devices", NULL };
	reader->is_report |= reader->depth == 1 && g_strv_contains(signs, key);
	g_free(level->key);
	level->key = run_needs(key) ? g_steal_pointer(&key) : NULL;
	return JSON_GO_ON;
}

static void close_level(struct reader *reader)
{
	struct level *level = &reader->levels[--reader->depth];
	g_clear_pointer(&level->key, g_free);
	GVariant *value = g_variant_builder_end(&level->builder);
	/* Serialised, a row takes a fraction of the memory of its tree. */
	if (reader->depth == MAX_DEPTH - 1)
		g_variant_get_data(value);
	add(reader, value);
}

static GVariant *scalar(enum json_token token, const char *text, size_t length)
{
	char *copy = g_utf8_make_valid(length ? text : "", (gssize)length);
	if (token == JSON_STRING)
		return g_variant_new_take_string(copy);
	GVariant *value = token == JSON_BOOLEAN ? g_variant_new_boolean(g_str_equal(copy, "true"))
						: g_variant_new_double(g_ascii_strtod(copy, NULL));
	g_free(copy);
	return value;
}

static enum json_action take(void *data, enum json_token token, const char *text, size_t length)
{
	struct reader *reader = data;
	if (reader->depth == 0 && token != JSON_OBJECT)
		return json_stream_fail(reader->stream, "it is not a JSON object");
	if (token == JSON_KEY)
		return take_key(reader, text, length);
	if (token == JSON_END) {
		close_level(reader);
		return JSON_GO_ON;
	}
	const struct level *level = reader->depth ? &reader->levels[reader->depth - 1] : NULL;
	bool needed = !level || !level->is_object || level->key;
	if (token != JSON_OBJECT && token != JSON_ARRAY) {
		if (needed && token != JSON_NULL)
			add(reader, scalar(token, text, length));
		return JSON_GO_ON;
	}
	if (!needed || reader->depth == MAX_DEPTH)
		return JSON_SKIP;
	struct level *opened = &reader->levels[reader->depth++];
	opened->is_object = token == JSON_OBJECT;
	g_variant_builder_init(&opened->builder,
			       G_VARIANT_TYPE(opened->is_object ? "a{sv}" : "av"));
	return JSON_GO_ON;
}

struct run *report_read(const char *path, const char *name, GError **error)
{
	struct reader reader = { 0 };
	reader.stream = json_stream_open(path, take, &reader, NULL);
	if (!reader.stream)
		return NULL;
	g_autoptr(GError) cause = NULL;
	enum json_status status = JSON_MORE;
	while (status == JSON_MORE)
		status = json_stream_read(reader.stream, &cause);
	json_stream_close(reader.stream);
	while (reader.depth > 0)
		close_level(&reader);
	g_autoptr(GVariant) report = reader.report;
	if (!reader.is_report)
		return NULL;

	if (status == JSON_CUT_OFF)
		g_set_error_literal(&cause, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
				    "it is cut off. Copy or save it again");
	struct run *run = cause ? NULL : run_new(name, report, &cause);
	if (!run)
		g_propagate_prefixed_error(error, g_steal_pointer(&cause),
					   "cannot read %s as a report: ", name);
	return run;
}
