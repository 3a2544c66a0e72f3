/* The fields of an event reach the columns of its record. */
#include <glib.h>

#include "analysis/order/intake.h"
#include "analysis/order/record_columns.h"
#include "plugin/babeltrace2/event_schema.h"

static const struct record_column *find_column(const struct record *record, const char *key)
{
	const struct record_column *found = NULL;
	for (const struct record_column *column = record_columns; column->key; column++) {
		if (record_is(record, column->types) && g_str_equal(column->key, key)) {
			g_assert_null(found);
			found = column;
		}
	}
	return found;
}

static void check_field(enum event_type type, const struct field_schema *field, struct names *names)
{
	/* 1 is valid in every enumeration, but would make a migration a prefetch. */
	uint64_t value = !field->labels ? 77 : type == EVENT_MIGRATION ? 2 : 1;
	struct event event = { type, .start_ns = 1, .end_ns = 100 };
	G_STRUCT_MEMBER(uint64_t, &event, field->offset) = value;
	struct record record;
	intake(&event, names, &record);

	g_test_message("%s %s", event_schemas[type].name, field->name);
	const struct record_column *column = find_column(&record, field->name);
	g_assert_nonnull(column);
	g_assert_cmpuint(record_cell(&record, column), ==, value);
	g_assert_true(column->labels == field->labels);
}

static void test_every_field(void)
{
	static const enum event_type types[] = {
		EVENT_KERNEL,	    EVENT_COPY,	     EVENT_MEMSET, EVENT_CALL,	     EVENT_SYNC,
		EVENT_EVENT_RECORD, EVENT_MIGRATION, EVENT_FAULT,  EVENT_ALLOCATION, EVENT_OVERHEAD,
	};
	/* The ordering stage turns these into indexes of its catalog, or uses them up. */
	static const char *const resolved[] = { "process", "device",   "name_id", "batch",
						"time_ns", "stack_id", NULL };
	struct names *names = names_new();
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		for (const struct field_schema *field = event_schemas[types[i]].fields; field->name;
		     field++)
			if (!g_strv_contains(resolved, field->name))
				check_field(types[i], field, names);
	names_free(names);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/record-columns/every-field", test_every_field);
	return g_test_run();
}
