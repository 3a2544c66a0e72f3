/* A table that grows by a line for each interval, with as many columns as the width has room for.
 */
#include <inttypes.h>
#include <string.h>

#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/live/view.h"
#include "analysis/render/colour.h"
#include "analysis/render/paragraph.h"

#define NS_PER_S INT64_C(1000000000)
#define ROWS_PER_HEADING 20
#define REMARK_WIDTH (sizeof(" was pending") - 1)
#define LONGEST_STATE (sizeof("  not traced") - 1)
#define SHORTEST_LABEL (sizeof("GPU 0") - 1)

enum cell {
	CELL_SHARE, /* of the traced time */
	CELL_IDLE,
	CELL_OVERLAP,
	CELL_TRACED,
	CELL_RATE,
	CELL_BYTES,
	CELL_COUNT,
};

#define AT(member) offsetof(struct figures, member)
#define D2H_RANK 4
#define COMM_RANK 7

/* A narrow terminal drops those of the highest rank. */
static const struct text_column {
	const char *heading;
	int width, rank;
	enum cell cell;
	size_t offset;
} columns[] = {
	{ "compute", 7, 0, CELL_SHARE, AT(compute_ns) },
	{ "copy", 5, 1, CELL_SHARE, AT(copy_ns) },
	{ "comm", 5, COMM_RANK, CELL_SHARE, AT(comm_ns) },
	{ "idle", 5, 5, CELL_IDLE },
	{ "unaccounted", 11, 13, CELL_SHARE, AT(unaccounted_ns) },
	{ "overlap", 7, 2, CELL_OVERLAP },
	{ "h2d GB/s", 8, 3, CELL_RATE, AT(directions[DIRECTION_H2D]) },
	{ "h2d size", 8, 9, CELL_BYTES, AT(directions[DIRECTION_H2D]) },
	{ "d2h GB/s", 8, D2H_RANK, CELL_RATE, AT(directions[DIRECTION_D2H]) },
	{ "d2h size", 8, 10, CELL_BYTES, AT(directions[DIRECTION_D2H]) },
	{ "d2d GB/s", 8, 11, CELL_RATE, AT(directions[DIRECTION_D2D]) },
	{ "p2p GB/s", 8, 12, CELL_RATE, AT(directions[DIRECTION_P2P]) },
	{ "kernels", 9, 8, CELL_COUNT, AT(kernels) },
	{ "traced", 6, 6, CELL_TRACED },
};
#define COLUMN_COUNT ((int)G_N_ELEMENTS(columns))

static struct quantity millions_text(int64_t count)
{
	struct quantity result;
	g_snprintf(result.text, sizeof(result.text), "%.0f M", (double)count / 1e6);
	return result;
}

static struct quantity cell_text(const struct text_column *column, const struct view_row *row)
{
	static const struct quantity none = { "-" };
	const void *member = (const char *)&row->figures + column->offset;
	const struct direction_figures *flow = member;
	const int64_t *number = member;
	double share = row->figures.overlap_percent;
	switch (column->cell) {
	case CELL_RATE:
		return isnan(flow->gb_per_s) ? none : real_text(flow->gb_per_s);
	case CELL_BYTES:
		return flow->bytes ? bytes_text(flow->bytes) : none;
	case CELL_COUNT:
		return *number < 10000000 ? count_text(*number) : millions_text(*number);
	case CELL_SHARE:
		share = percent(*number, row->figures.traced_ns);
		break;
	case CELL_IDLE:
		share = percent(row->figures.idle_ns - row->figures.unaccounted_ns,
				row->figures.traced_ns);
		break;
	case CELL_TRACED:
		share = percent(row->figures.traced_ns, span_ns(row->time));
		break;
	case CELL_OVERLAP:
		break;
	}
	return isnan(share) ? none : percent_text(MIN(share, 100));
}

/* The decimals of a second that tell one interval from the next. */
static int decimals(const struct view *view)
{
	int count = 0;
	for (int64_t unit_ns = NS_PER_S; view->interval_ns % unit_ns; unit_ns /= 1000)
		count += 3;
	return count;
}

static size_t time_width(const struct view *view)
{
	return strlen("00:00:00") + (decimals(view) ? decimals(view) + 1 : 0);
}

static struct quantity time_text(const struct view *view, int64_t time_ns)
{
	struct quantity text;
	if (!view->time_of_day)
		time_ns = MAX(time_ns - view->origin_ns, 0);
	int64_t seconds = time_ns / NS_PER_S;
	if (view->time_of_day) {
		g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
		seconds = (seconds + g_date_time_get_utc_offset(time) / G_USEC_PER_SEC + 86400) %
			  86400;
	}
	int length = g_snprintf(text.text, sizeof(text.text), "%02" PRId64 ":%02d:%02d.%09" PRId64,
				seconds / 3600, (int)(seconds / 60 % 60), (int)(seconds % 60),
				time_ns % NS_PER_S);
	text.text[length - (decimals(view) ? 9 - decimals(view) : 10)] = '\0';
	return text;
}

static size_t label_limit(const struct view *view)
{
	size_t rest = view->options.width - time_width(view) - 2 - LONGEST_STATE;
	return CLAMP(view->options.width / 4, SHORTEST_LABEL, rest);
}

/* Once there is communication, its column changes places with that of copies to the host. */
static int rank_of(const struct view *view, const struct text_column *column)
{
	if (view->communicates && column->offset == AT(comm_ns))
		return D2H_RANK;
	return view->communicates && column->rank == D2H_RANK ? COMM_RANK : column->rank;
}

/* The columns of a lower rank than this fit. */
static int ranks_shown(const struct view *view)
{
	size_t used = time_width(view) + 2 + view->label_width + REMARK_WIDTH;
	for (int rank = 0; rank < COLUMN_COUNT; rank++) {
		for (int i = 0; i < COLUMN_COUNT; i++)
			used += rank_of(view, &columns[i]) == rank ? columns[i].width + 1 : 0;
		if (used > view->options.width)
			return rank;
	}
	return COLUMN_COUNT;
}

/* Headings if there is no row. */
static void write_cells(const struct view *view, const struct view_row *row)
{
	int shown = ranks_shown(view);
	for (const struct text_column *column = columns; column < columns + COLUMN_COUNT;
	     column++) {
		if (rank_of(view, column) >= shown)
			continue;
		struct quantity cell = row ? cell_text(column, row) : (struct quantity){ "" };
		fprintf(view->file, " %*s", column->width, row ? cell.text : column->heading);
	}
}

static void write_lead(const struct view *view, const char *time, const char *label)
{
	fprintf(view->file, "%-*s  %s%*s", (int)time_width(view), time, label,
		(int)(view->label_width - printed_width(label)), "");
}

static void write_heading(struct view *view)
{
	set_colour(&view->options, BOLD, view->file);
	write_lead(view, "time", "GPU");
	write_cells(view, NULL);
	set_colour(&view->options, PLAIN, view->file);
	fputc('\n', view->file);
	view->rows_under_heading = 0;
}

/* True if the columns moved. */
static bool follow_window(struct view *view)
{
	size_t before = view->options.width;
	if (view->terminal)
		view->options.width = text_width(view->file);
	return view->options.width != before;
}

static void write_state(const struct view *view, const char *look, const char *words)
{
	set_colour(&view->options, look, view->file);
	fputs(words, view->file);
}

void view_text_row(struct view *view, const struct view_row *row)
{
	bool moved = follow_window(view);
	g_autofree char *label =
		printable(row->device ? row->device->label : "-", label_limit(view));
	size_t label_width = MAX(MAX(view->label_width, SHORTEST_LABEL), printed_width(label));
	label_width = MIN(label_width, label_limit(view));
	moved |= label_width != view->label_width;
	view->label_width = label_width;
	if (row->figures.comm_ns > 0 && !view->communicates) {
		moved |= ranks_shown(view) <= COMM_RANK;
		view->communicates = true;
	}
	if (moved || (view->terminal && view->rows_under_heading >= ROWS_PER_HEADING))
		write_heading(view);
	view->rows_under_heading++;

	enum row_state state = row_state(row);
	if (row->total)
		set_colour(&view->options, BOLD, view->file);
	write_lead(view, row->total ? "total" : time_text(view, row->time.start_ns).text, label);
	if (state == ROW_PENDING) {
		write_state(view, YELLOW, "  pending");
	} else if (state == ROW_NOT_TRACED) {
		write_state(view, FAINT, "  not traced");
	} else {
		write_cells(view, row);
		if (state == ROW_INCOMPLETE)
			write_state(view, RED, " incomplete");
		else if (percent(row->figures.unaccounted_ns, row->figures.traced_ns) >= 1)
			write_state(view, RED, " unaccounted");
		else if (row->was_pending)
			write_state(view, FAINT, " was pending");
	}
	set_colour(&view->options, PLAIN, view->file);
	fputc('\n', view->file);
}

void view_text_note(struct view *view, int64_t time_ns, const char *text)
{
	if (follow_window(view))
		view->rows_under_heading = ROWS_PER_HEADING;
	write_paragraph(view->file, view->options.width, time_text(view, time_ns).text,
			time_width(view) + 2, text);
}
