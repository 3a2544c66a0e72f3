/* report-schema FILE: writes the JSON Schema of the report, from the definitions of its tables. */
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "analysis/render/render.h"
#include "analysis/sweep/sweep.h"

/* An object schema that is being written. Each of its properties is required. */
struct object {
	yajl_gen json;
	GPtrArray *keys;
};

static void put_text(yajl_gen json, const char *text)
{
	yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void put_pair(yajl_gen json, const char *key, const char *text)
{
	put_text(json, key);
	put_text(json, text);
}

static void open_map(yajl_gen json, const char *key)
{
	put_text(json, key);
	yajl_gen_map_open(json);
}

static void put_type(yajl_gen json, const char *type, bool nullable)
{
	if (!nullable) {
		put_pair(json, "type", type);
		return;
	}
	put_text(json, "type");
	yajl_gen_array_open(json);
	put_text(json, type);
	put_text(json, "null");
	yajl_gen_array_close(json);
}

/* Takes a schema that is open, and leaves that of its items open too. */
static void open_items(yajl_gen json)
{
	put_type(json, "array", false);
	open_map(json, "items");
}

static struct object begin_object(yajl_gen json, bool nullable)
{
	put_type(json, "object", nullable);
	open_map(json, "properties");
	return (struct object){ json, g_ptr_array_new() };
}

static void end_object(struct object object)
{
	yajl_gen_map_close(object.json);
	put_text(object.json, "required");
	yajl_gen_array_open(object.json);
	for (guint i = 0; i < object.keys->len; i++)
		put_text(object.json, object.keys->pdata[i]);
	yajl_gen_array_close(object.json);
	g_ptr_array_unref(object.keys);
}

static void open_property(struct object object, const char *key, const char *meaning)
{
	g_ptr_array_add(object.keys, (void *)key);
	open_map(object.json, key);
	put_pair(object.json, "description", meaning);
}

static void put_unit(yajl_gen json, enum unit unit)
{
	switch (unit) {
	case UNIT_TEXT:
		put_type(json, "string", true);
		break;
	case UNIT_TEXTS:
		open_items(json);
		put_type(json, "string", false);
		yajl_gen_map_close(json);
		break;
	case UNIT_FLAG:
		put_type(json, "boolean", false);
		break;
	case UNIT_ID:
	case UNIT_COUNT:
	case UNIT_BYTES:
	case UNIT_NS:
		put_type(json, "integer", true);
		break;
	case UNIT_GB_PER_S:
	case UNIT_PERCENT:
	case UNIT_RATIO:
		put_type(json, "number", true);
		break;
	}
	if (unit == UNIT_COUNT || unit == UNIT_BYTES || unit == UNIT_GB_PER_S) {
		put_text(json, "minimum");
		yajl_gen_integer(json, 0);
	}
}

static void put_columns(struct object object, const struct table_def *def)
{
	for (const struct column *column = def->columns; column->key; column++) {
		open_property(object, column->key, column->meaning);
		put_unit(object.json, column->unit);
		yajl_gen_map_close(object.json);
	}
}

static void put_table(struct object owner, const struct table_def *def)
{
	if (def->shape == SHAPE_INLINE) {
		put_columns(owner, def);
		return;
	}
	open_property(owner, def->key, def->meaning);
	if (def->shape == SHAPE_LIST)
		open_items(owner.json);
	struct object row = begin_object(owner.json, def->shape == SHAPE_SINGLE);
	put_columns(row, def);
	end_object(row);
	if (def->shape == SHAPE_LIST)
		yajl_gen_map_close(owner.json);
	yajl_gen_map_close(owner.json);
}

static void put_tables(struct object object, enum owner owner)
{
	for (const struct metric *const *metric = all_metrics; *metric; metric++)
		for (const struct table_def *const *def = (*metric)->tables; *def; def++)
			if ((*def)->owner == owner)
				put_table(object, *def);
}

static void put_owners(struct object report, const char *key, const char *meaning, enum owner owner)
{
	open_property(report, key, meaning);
	open_items(report.json);
	struct object object = begin_object(report.json, false);
	put_tables(object, owner);
	end_object(object);
	yajl_gen_map_close(report.json);
	yajl_gen_map_close(report.json);
}

static void put_schema(yajl_gen json)
{
	yajl_gen_map_open(json);
	put_pair(json, "$schema", "https://json-schema.org/draft/2020-12/schema");
	put_pair(json, "title", "The JSON report of cutide " CUTIDE_VERSION);
	put_pair(json, "description",
		 "Later versions only add fields, so others than these are allowed. A null is a "
		 "figure that was not traced or has no value.");
	struct object report = begin_object(json, false);
	open_property(report, "schema",
		      "Changes only if a field is removed or changes its meaning");
	put_text(json, "const");
	yajl_gen_integer(json, JSON_SCHEMA);
	yajl_gen_map_close(json);
	put_tables(report, OWNER_REPORT);
	put_owners(report, "devices", "The physical GPUs", OWNER_DEVICE);
	put_owners(report, "processes", "The traced processes", OWNER_PROCESS);
	end_object(report);
	yajl_gen_map_close(json);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("Usage: report-schema FILE\n", stderr);
		return 2;
	}
	yajl_gen json = yajl_gen_alloc(NULL);
	yajl_gen_config(json, yajl_gen_beautify, 1);
	yajl_gen_config(json, yajl_gen_indent_string, " ");
	put_schema(json);

	const unsigned char *text = NULL;
	size_t length = 0;
	yajl_gen_get_buf(json, &text, &length);
	g_autoptr(GError) error = NULL;
	if (!g_file_set_contents(argv[1], (const char *)text, (gssize)length, &error))
		fprintf(stderr, "report-schema: %s\n", error->message);
	yajl_gen_free(json);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
