/* report-schema FILE: writes the JSON Schema of the report, from the definitions of its tables. */
#include <stdio.h>

#include "analysis/base/output.h"
#include "analysis/sweep/sweep.h"
#include "analysis/table/json.h"

/* An object schema that is being written. Each of its properties is required. */
struct object {
	struct json_writer *json;
	GPtrArray *keys;
};

static void put_type(struct json_writer *json, const char *type, bool nullable)
{
	if (!nullable) {
		json_text(json, "type", type);
		return;
	}
	json_array(json, "type");
	json_text(json, NULL, type);
	json_text(json, NULL, "null");
	json_close(json);
}

/* Takes a schema that is open, and leaves that of its items open too. */
static void open_items(struct json_writer *json)
{
	put_type(json, "array", false);
	json_object(json, "items");
}

static struct object begin_object(struct json_writer *json, bool nullable)
{
	put_type(json, "object", nullable);
	json_object(json, "properties");
	return (struct object){ json, g_ptr_array_new() };
}

static void end_object(struct object object)
{
	json_close(object.json);
	json_array(object.json, "required");
	for (guint i = 0; i < object.keys->len; i++)
		json_text(object.json, NULL, object.keys->pdata[i]);
	json_close(object.json);
	g_ptr_array_unref(object.keys);
}

static void open_property(struct object object, const char *key, const char *meaning)
{
	g_ptr_array_add(object.keys, (void *)key);
	json_object(object.json, key);
	json_text(object.json, "description", meaning);
}

static void put_unit(struct json_writer *json, enum unit unit)
{
	switch (unit) {
	case UNIT_TEXT:
		put_type(json, "string", true);
		break;
	case UNIT_TEXTS:
		open_items(json);
		put_type(json, "string", false);
		json_close(json);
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
		json_integer(json, "minimum", 0);
	}
}

static void put_columns(struct object object, const struct table_def *def)
{
	for (const struct column *column = def->columns; column->key; column++) {
		open_property(object, column->key, column->meaning);
		put_unit(object.json, column->unit);
		json_close(object.json);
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
		json_close(owner.json);
	json_close(owner.json);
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
	json_close(report.json);
	json_close(report.json);
}

static void write_schema(G_GNUC_UNUSED void *data, FILE *file)
{
	struct json_writer writer, *json = &writer;
	json_begin(json, file, JSON_INDENTED);
	json_text(json, "$schema", "https://json-schema.org/draft/2020-12/schema");
	json_text(json, "title", "The JSON report of cutide " CUTIDE_VERSION);
	json_text(json, "description",
		  "Later versions only add fields, so others than these are allowed. A null is a "
		  "figure that was not traced or has no value.");
	struct object report = begin_object(json, false);
	open_property(report, "schema",
		      "Changes only if a field is removed or changes its meaning");
	json_integer(json, "const", JSON_SCHEMA);
	json_close(json);
	put_tables(report, OWNER_REPORT);
	put_owners(report, "devices", "The physical GPUs", OWNER_DEVICE);
	put_owners(report, "processes", "The traced processes", OWNER_PROCESS);
	end_object(report);
	json_end(json);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("Usage: report-schema FILE\n", stderr);
		return 2;
	}
	g_autoptr(GError) error = NULL;
	if (!output_write(argv[1], write_schema, NULL, &error))
		fprintf(stderr, "report-schema: %s\n", error->message);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
