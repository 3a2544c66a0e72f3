/* One JSON object a line. docs/live.md defines the fields. */
#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "analysis/base/labels.h"
#include "analysis/live/view.h"

#define SCHEMA 1
#define NS_PER_S INT64_C(1000000000)

static const char *const state_labels[] = {
	[ROW_MEASURED] = "measured",
	[ROW_INCOMPLETE] = "incomplete",
	[ROW_PENDING] = "pending",
	[ROW_NOT_TRACED] = "not_traced",
};

#define FIGURE(member, unit) COLUMN(figures, member, unit, NULL, NULL)
static const struct column *const figure_columns = (const struct column[]){
	FIGURE(traced_ns, UNIT_NS),	 FIGURE(busy_ns, UNIT_NS),
	FIGURE(idle_ns, UNIT_NS),	 FIGURE(unknown_ns, UNIT_NS),
	FIGURE(compute_ns, UNIT_NS),	 FIGURE(comm_ns, UNIT_NS),
	FIGURE(copy_ns, UNIT_NS),	 FIGURE(copy_hidden_ns, UNIT_NS),
	FIGURE(comm_hidden_ns, UNIT_NS), FIGURE(overlap_percent, UNIT_PERCENT),
	FIGURE(kernels, UNIT_COUNT),	 FIGURE(copies, UNIT_COUNT),
	FIGURE(memsets, UNIT_COUNT),	 { NULL },
};

#define DIRECTION(member, unit) COLUMN(direction_figures, member, unit, NULL, NULL)
static const struct column *const direction_columns = (const struct column[]){
	DIRECTION(count, UNIT_COUNT),
	DIRECTION(bytes, UNIT_BYTES),
	DIRECTION(time_ns, UNIT_NS),
	DIRECTION(gb_per_s, UNIT_GB_PER_S),
	{ NULL },
};

static void put_key(yajl_gen json, const char *key)
{
	yajl_gen_string(json, (const unsigned char *)key, strlen(key));
}

static void put_text(yajl_gen json, const char *key, const char *text)
{
	put_key(json, key);
	if (text)
		put_key(json, text);
	else
		yajl_gen_null(json);
}

static void put_number(yajl_gen json, const char *key, int64_t number)
{
	put_key(json, key);
	yajl_gen_integer(json, number);
}

/* All are null if there are no figures. */
static void put_figures(yajl_gen json, const void *figures, const struct column *columns)
{
	for (const struct column *column = columns; column->key; column++) {
		put_key(json, column->key);
		char buffer[32];
		const char *literal = figures && cell_known(figures, column)
					      ? cell_literal(figures, column, buffer)
					      : "null";
		yajl_gen_number(json, literal, strlen(literal));
	}
}

static void put_directions(yajl_gen json, const struct figures *figures)
{
	put_key(json, "directions");
	yajl_gen_array_open(json);
	for (int i = 0; figures && i < DIRECTION_COUNT; i++) {
		struct direction_figures flow = figures->directions[i];
		if (!flow.count && !flow.time_ns)
			continue;
		if (flow.count && !flow.bytes)
			flow.bytes = NOT_TRACED;
		yajl_gen_map_open(json);
		put_text(json, "direction", direction_labels[i]);
		put_figures(json, &flow, direction_columns);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
}

static void put_device(yajl_gen json, const struct view_device *device)
{
	put_key(json, "device");
	if (!device) {
		yajl_gen_null(json);
		return;
	}
	yajl_gen_map_open(json);
	put_number(json, "id", device->ordinal);
	put_text(json, "label", device->label);
	put_text(json, "name", device->name);
	put_text(json, "uuid", device->uuid);
	put_text(json, "host", device->host);
	yajl_gen_map_close(json);
}

static yajl_gen begin_line(const char *type, int64_t time_ns)
{
	yajl_gen json = yajl_gen_alloc(NULL);
	yajl_gen_map_open(json);
	put_number(json, "schema", SCHEMA);
	put_text(json, "type", type);
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(time_ns / NS_PER_S);
	g_autofree char *seconds = g_date_time_format(time, "%FT%T");
	g_autofree char *text = g_strdup_printf("%s.%09" PRId64 "Z", seconds, time_ns % NS_PER_S);
	put_text(json, "time", text);
	return json;
}

static void end_line(yajl_gen json, FILE *file)
{
	yajl_gen_map_close(json);
	const unsigned char *text;
	size_t length;
	yajl_gen_get_buf(json, &text, &length);
	fprintf(file, "%.*s\n", (int)length, text);
	yajl_gen_free(json);
}

void json_row(const struct view *view, const struct view_row *row)
{
	enum row_state state = row_state(row);
	const struct figures *figures =
		state == ROW_PENDING || state == ROW_NOT_TRACED ? NULL : &row->figures;
	yajl_gen json = begin_line(row->total ? "total" : "interval", row->time.start_ns);
	put_number(json, "start_ns", row->time.start_ns - view->origin_ns);
	put_number(json, "end_ns", row->time.end_ns - view->origin_ns);
	put_device(json, row->device);
	put_text(json, "state", state_labels[state]);
	put_figures(json, figures, figure_columns);
	put_directions(json, figures);
	put_number(json, "late", row->figures.late);
	if (row->total)
		put_number(json, "lost_events", row->lost_events);
	end_line(json, view->file);
}

void json_note(const struct view *view, int64_t time_ns, const char *text)
{
	yajl_gen json = begin_line("note", time_ns);
	put_text(json, "text", text);
	end_line(json, view->file);
}
