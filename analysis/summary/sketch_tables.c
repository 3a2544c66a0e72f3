#include "analysis/summary/sketch_tables.h"

#include <inttypes.h>

#include "analysis/overview/overview.h"

/* One for each summary. */
struct sketch_row {
	struct row row;
	int64_t start_ns, end_ns, records;
};

struct band_row {
	struct row row;
	bool is_stream, shared;
	int64_t process, stream, origin_ns, shift, bins;
	/* The time covered in each bin, as "7 0*3" for 7, 0, 0, 0. */
	const char *strips[CATEGORY_COUNT];
};

/* clang-format off */
static const struct table_def sketch_table = {
	.key = "sketch",
	.row_bytes = sizeof(struct sketch_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(sketch_row, start_ns, UNIT_ID),
		PRIVATE_COLUMN(sketch_row, end_ns, UNIT_ID),
		PRIVATE_COLUMN(sketch_row, records, UNIT_COUNT)),
};

#define STRIP(constant, key, label) { key, UNIT_TEXT, offsetof(struct band_row, strips[constant]) },
static const struct table_def band_table = {
	.key = "sketch_bands",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct band_row),
	.columns = (const struct column[]){
		PRIVATE_COLUMN(band_row, is_stream, UNIT_FLAG),
		PRIVATE_COLUMN(band_row, shared, UNIT_FLAG),
		PRIVATE_COLUMN(band_row, process, UNIT_ID, ROLE_PROCESS),
		PRIVATE_COLUMN(band_row, stream, UNIT_ID),
		PRIVATE_COLUMN(band_row, origin_ns, UNIT_ID),
		PRIVATE_COLUMN(band_row, shift, UNIT_ID),
		PRIVATE_COLUMN(band_row, bins, UNIT_COUNT),
		CATEGORIES(STRIP)
		{ NULL } },
};
/* clang-format on */

void sketch_tables_add(struct report *store)
{
	report_add_private_table(store, &sketch_table);
	report_add_private_table(store, &band_table);
}

static bool is_drawn(const struct catalog *catalog, bool is_stream)
{
	return !is_stream || catalog->devices->len <= SKETCH_DEVICES_WITH_STREAMS;
}

static const char *pack(struct report *store, const int64_t *covered_ns, size_t count)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && covered_ns[end] == covered_ns[first])
			end++;
		g_string_append_printf(text, "%s%" PRId64, first ? " " : "", covered_ns[first]);
		if (end - first > 1)
			g_string_append_printf(text, "*%zu", end - first);
	}
	return report_text(store, "%s", text->str);
}

static int64_t *unpack(char *text, size_t count)
{
	int64_t *covered_ns = g_new0(int64_t, count + 1);
	for (size_t bin = 0; bin < count && g_ascii_isdigit(*text); text += *text == ' ') {
		int64_t value_ns = g_ascii_strtoll(text, &text, 10);
		uint64_t times = *text == '*' ? g_ascii_strtoull(text + 1, &text, 10) : 1;
		for (; times > 0 && bin < count; times--)
			covered_ns[bin++] = value_ns;
	}
	return covered_ns;
}

void sketch_tables_fill(struct report *store, const struct report *report)
{
	const struct overview *overview = report->sketch;
	report_add_row(
		store, &sketch_table,
		&(struct sketch_row){
			{ 0 }, overview->gpu.start_ns, overview->gpu.end_ns, overview->records });
	for (guint i = 0; i < overview->bands->len; i++) {
		const struct band *band = overview->bands->pdata[i];
		const struct bins *bins = &band->bins;
		struct band_row row = { { band->owner }, band->kind == BAND_STREAM,
					band->shared,	 band->process,
					band->id,	 bins->origin_ns,
					bins->shift,	 (int64_t)bins->count };
		if (!is_drawn(report->catalog, row.is_stream))
			continue;
		for (int strip = 0; strip < CATEGORY_COUNT; strip++)
			if (bins->strips[strip].covered_ns)
				row.strips[strip] =
					pack(store, bins->strips[strip].covered_ns, bins->count);
		report_add_row(store, &band_table, &row);
	}
}

static struct band band_of(const struct band_row *row)
{
	struct band band = {
		.kind = row->is_stream			    ? BAND_STREAM
			: row->strips[CATEGORY_UNTRACED]    ? BAND_UNTRACED
			: row->strips[CATEGORY_UNACCOUNTED] ? BAND_UNACCOUNTED
							    : BAND_DEVICE,
		.owner = row->row.owner,
		.process = (uint32_t)row->process,
		.id = (uint32_t)row->stream,
		.shared = row->shared,
		.bins = { .count = (size_t)CLAMP(row->bins, 0, SKETCH_BINS),
			  .origin_ns = row->origin_ns,
			  .shift = (int)CLAMP(row->shift, 0, 62) },
	};
	for (int strip = 0; strip < CATEGORY_COUNT; strip++)
		if (row->strips[strip])
			band.bins.strips[strip].covered_ns =
				unpack((char *)row->strips[strip], band.bins.count);
	return band;
}

struct overview *sketch_tables_restore(const struct report *store, const struct catalog *catalog)
{
	const struct table *sketches = report_table(store, sketch_table.key),
			   *rows = report_table(store, band_table.key);
	g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
	for (guint i = 0; i < rows->rows->len; i++) {
		const struct band_row *row = table_row(rows, i);
		if (is_drawn(catalog, row->is_stream))
			g_array_append_vals(bands, (struct band[]){ band_of(row) }, 1);
	}
	struct overview *overview = overview_sketch_of(catalog, bands);
	overview->records = table_sum(sketches, "records");
	for (guint i = 0; i < sketches->rows->len; i++) {
		const struct sketch_row *row = table_row(sketches, i);
		if (row->records == 0)
			continue;
		if (overview->gpu.end_ns == 0 || row->start_ns < overview->gpu.start_ns)
			overview->gpu.start_ns = row->start_ns;
		overview->gpu.end_ns = MAX(overview->gpu.end_ns, row->end_ns);
	}
	overview->all = overview->gpu;
	return overview;
}
