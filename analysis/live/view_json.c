/* One JSON object a line. docs/live.md defines the fields. */
#include <inttypes.h>
#include <string.h>

#include "analysis/base/labels.h"
#include "analysis/live/view.h"
#include "analysis/table/json.h"

#define SCHEMA 1
#define NS_PER_S INT64_C(1000000000)

#define FIGURE(member, unit) COLUMN(figures, member, unit, NULL, NULL)
static const struct column *const figure_columns = (const struct column[]){
	FIGURE(traced_ns, UNIT_NS),
	FIGURE(busy_ns, UNIT_NS),
	FIGURE(idle_ns, UNIT_NS),
	FIGURE(unknown_ns, UNIT_NS),
	FIGURE(compute_ns, UNIT_NS),
	FIGURE(comm_ns, UNIT_NS),
	FIGURE(copy_ns, UNIT_NS),
	FIGURE(copy_hidden_ns, UNIT_NS),
	FIGURE(comm_hidden_ns, UNIT_NS),
	FIGURE(overlap_percent, UNIT_PERCENT),
	FIGURE(kernels, UNIT_COUNT),
	FIGURE(copies, UNIT_COUNT),
	FIGURE(memsets, UNIT_COUNT),
	FIGURE(unaccounted_ns, UNIT_NS),
	{ NULL },
};

#define DIRECTION(member, unit) COLUMN(direction_figures, member, unit, NULL, NULL)
static const struct column *const direction_columns = (const struct column[]){
	DIRECTION(count, UNIT_COUNT),
	DIRECTION(bytes, UNIT_BYTES),
	DIRECTION(time_ns, UNIT_NS),
	DIRECTION(gb_per_s, UNIT_GB_PER_S),
	{ NULL },
};

static void put_directions(struct json_writer *json, const struct figures *figures)
{
	json_array(json, "directions");
	for (int i = 0; figures && i < DIRECTION_COUNT; i++) {
		struct direction_figures flow = figures->directions[i];
		if (!flow.count && !flow.time_ns)
			continue;
		if (flow.count && !flow.bytes)
			flow.bytes = NOT_TRACED;
		json_object(json, NULL);
		json_text(json, "direction", direction_labels[i]);
		json_row_fields(json, &flow, direction_columns);
		json_close(json);
	}
	json_close(json);
}

static void put_device(struct json_writer *json, const struct view_device *device)
{
	if (!device) {
		json_text(json, "device", NULL);
		return;
	}
	json_object(json, "device");
	json_integer(json, "id", device->ordinal);
	json_text(json, "label", device->label);
	json_text(json, "name", device->name);
	json_text(json, "uuid", device->uuid);
	json_text(json, "host", device->host);
	json_close(json);
}

static void begin_line(struct json_writer *json, FILE *file, const char *type, int64_t time_ns)
{
	json_begin(json, file, JSON_COMPACT);
	json_integer(json, "schema", SCHEMA);
	json_text(json, "type", type);
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(time_ns / NS_PER_S);
	g_autofree char *seconds = g_date_time_format(time, "%FT%T");
	g_autofree char *text = g_strdup_printf("%s.%09" PRId64 "Z", seconds, time_ns % NS_PER_S);
	json_text(json, "time", text);
}

static void end_line(struct json_writer *json, FILE *file)
{
	json_end(json);
	fputc('\n', file);
}

void view_json_row(const struct view *view, const struct view_row *row)
{
	enum row_state state = row_state(row);
	const struct figures *figures =
		state == ROW_PENDING || state == ROW_NOT_TRACED ? NULL : &row->figures;
	struct json_writer line, *json = &line;
	begin_line(json, view->file, row->total ? "total" : "interval", row->time.start_ns);
	json_integer(json, "start_ns", row->time.start_ns - view->origin_ns);
	json_integer(json, "end_ns", row->time.end_ns - view->origin_ns);
	put_device(json, row->device);
	json_text(json, "state", row_state_labels[state]);
	json_row_fields(json, figures, figure_columns);
	put_directions(json, figures);
	json_integer(json, "late", row->figures.late);
	if (row->total)
		json_integer(json, "lost_events", row->lost_events);
	end_line(json, view->file);
}

void view_json_note(const struct view *view, int64_t time_ns, const char *text)
{
	struct json_writer line, *json = &line;
	begin_line(json, view->file, "note", time_ns);
	json_text(json, "text", text);
	end_line(json, view->file);
}
