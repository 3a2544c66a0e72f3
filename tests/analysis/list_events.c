/* Prints the table of events that ends docs/events.md, from their definitions. */
#include <stdio.h>
#include <string.h>

#include "plugin/babeltrace2/event_schema.h"

static void print_event(const struct event_schema *event)
{
	printf("| `%s` | %s | ", event->name, event->meaning);
	/* The first field is always `process`. */
	for (const struct field_schema *field = event->fields + 1; field->name; field++) {
		printf("`%s`", field->name);
		if (*field->meaning)
			printf(" (%s)", field->meaning);
		fputs(field[1].name ? ", " : " |\n", stdout);
	}
}

int main(void)
{
	puts("<!-- The rest is made from tracepoints/events/events.h by: build/tests/list-events "
	     "-->\n\n"
	     "| Event | Meaning | Fields after `process` |\n|---|---|---|");
	static const char *const providers[] = { "cutide:", "cutide_app:" };
	for (size_t i = 0; i < sizeof(providers) / sizeof(*providers); i++)
		for (int type = 0; type < EVENT_TYPE_COUNT; type++)
			if (strstr(event_schemas[type].name, providers[i]))
				print_event(&event_schemas[type]);
	return 0;
}
