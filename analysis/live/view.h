/* The output of `cutide top`: a line of text or a JSON object for each interval and device. */
#pragma once

#include "analysis/live/series.h"
#include "analysis/render/render.h"

#define DEFAULT_INTERVAL_NS INT64_C(1000000000)
#define SHORTEST_INTERVAL_NS 1000
#define SHORTEST_LIVE_INTERVAL_NS 10000000
#define LONGEST_INTERVAL_NS (24 * 3600 * DEFAULT_INTERVAL_NS)

/* Texts are NULL where the trace does not say. */
struct view_device {
	uint32_t ordinal;
	const char *label, *name, *uuid, *host;
};

enum row_state {
	ROW_MEASURED,
	ROW_INCOMPLETE, /* some of its time is unknown */
	ROW_PENDING,	/* the same interval follows once it is known */
	ROW_NOT_TRACED,
};

extern const char *const row_state_labels[];

struct view_row {
	const struct view_device *device; /* NULL while there is none */
	struct span time;
	struct figures figures;
	bool total, pending, was_pending, flawed;
	int64_t lost_events; /* of a total: over all devices */
};

/* A notice of this kind is shown, and makes the view flawed. */
static inline bool notice_is_flaw(uint64_t kind)
{
	return kind == NOTICE_INCOMPLETE || kind == NOTICE_NO_GPU || kind == NOTICE_UNREAD ||
	       kind == NOTICE_MAYBE_LOST;
}

struct view {
	FILE *file;
	bool json;
	bool terminal; /* the heading is repeated, and the width follows the window */
	struct render_options options;
	int64_t interval_ns;
	struct exposition *exposition; /* weak: it gets each row too; may be NULL */
	/* Set by the source of the rows. */
	int64_t origin_ns; /* the start of the first interval */
	bool time_of_day;  /* text shows that, and not the time since the origin */
	bool flawed;	   /* a note says that something is missing, so no total is whole */
	bool unflushed;	   /* set by each line; for the owner of the file to clear */
	/* Private. */
	size_t label_width, rows_under_heading;
	bool communicates; /* some row had communication */
};

void view_row(struct view *view, const struct view_row *row);

/* Something that happened at a time and that the figures do not show. */
G_GNUC_PRINTF(3, 4) void view_note(struct view *view, int64_t time_ns, const char *format, ...);

/* A note that says which device a label stands for. */
void view_introduce(struct view *view, int64_t time_ns, const struct view_device *device);

/*
 * Where the interval that starts at `start_ns` ends. Many in a row that hold nothing and end by
 * `limit_ns` are taken as one.
 */
int64_t view_interval_end_ns(const struct view *view, struct series *series, int64_t start_ns,
			     int64_t limit_ns);

/* For the two formats. */
enum row_state row_state(const struct view_row *row);
void view_text_row(struct view *view, const struct view_row *row);
void view_text_note(struct view *view, int64_t time_ns, const char *text);
void view_json_row(const struct view *view, const struct view_row *row);
void view_json_note(const struct view *view, int64_t time_ns, const char *text);
