#include "analysis/render/html_overview.h"

#include "analysis/base/printable.h"
#include "analysis/base/short_name.h"
#include "analysis/render/html_links.h"

/* The most that each takes of the page. */
#define BINS_BYTES 1500000
#define NAMES_BYTES 1200000
#define FRAMES_BYTES 400000
#define LONGEST_NAMES_BYTES 100000

/* Bars whose stacks come after so many frames show none. */
#define MAX_FRAMES 9999

#define MAX_NAME_WIDTH 1000
#define MAX_LABEL_WIDTH 100
/* A bin is one character: this one if it is empty, and one of the next LEVELS if it is not. */
#define EMPTY_BIN '^'
#define LEVELS 32

static const char *const kind_words[] = {
	[BAND_DEVICE] = "device",
	[BAND_STREAM] = "stream",
	[BAND_PAGING] = "paging",
	[BAND_RANGES] = "ranges",
	[BAND_CALLS] = "calls",
	[BAND_UNTRACED] = "untraced",
	[BAND_UNACCOUNTED] = "unaccounted",
	[BAND_OPERATORS] = "operators",
};

struct writer {
	struct json_writer *json;
	const struct catalog *catalog;
	size_t joined;		 /* neighbouring bins that the page has as one */
	GHashTable *indexes;	 /* first bar with a name, a buffer and a category -> its index */
	GPtrArray *styles;	 /* those bars, by index; weak */
	GArray *frames;		 /* uint32_t: the stacks that bars have, and their callers */
	uint32_t *frame_numbers; /* by stack: its place among those, from 1; else 0 */
};

static guint hash_style(const void *key)
{
	const struct bar *bar = key;
	return g_direct_hash(bar->name) * 31 + bar->buffer * 17 + bar->category;
}

static gboolean same_style(const void *left, const void *right)
{
	const struct bar *a = left, *b = right;
	return a->name == b->name && a->buffer == b->buffer && a->category == b->category;
}

static guint style_index(struct writer *writer, struct bar *bar)
{
	void *index;
	if (g_hash_table_lookup_extended(writer->indexes, bar, NULL, &index))
		return GPOINTER_TO_UINT(index);
	g_hash_table_insert(writer->indexes, bar, GUINT_TO_POINTER(writer->styles->len));
	g_ptr_array_add(writer->styles, bar);
	return writer->styles->len - 1;
}

static void put_bars(struct writer *writer, const GArray *bars)
{

	int64_t last_ns = writer->catalog->first_activity_ns;
	json_array(writer->json, "bars");
	for (guint i = 0; i < bars->len; i++) {
		struct bar *bar = &g_array_index(bars, struct bar, i);
		json_integer(writer->json, NULL, bar->time.start_ns - last_ns);
		json_integer(writer->json, NULL, span_ns(bar->time));
		json_integer(writer->json, NULL, style_index(writer, bar));
		json_integer(writer->json, NULL, bar->bytes);
		json_integer(writer->json, NULL, bar->delay_ns < 0 ? -1 : bar->delay_ns);
		last_ns = bar->time.start_ns;
	}
	json_close(writer->json);
}

static uint32_t frame_number(struct writer *writer, uint32_t stack)
{
	const struct stacks *stacks = writer->catalog->stacks;
	if (writer->frames->len + stacks_get(stacks, stack).depth > MAX_FRAMES)
		return writer->frame_numbers[stack];
	for (uint32_t at = stack; at && !writer->frame_numbers[at];
	     at = stacks_get(stacks, at).parent) {
		g_array_append_val(writer->frames, at);
		writer->frame_numbers[at] = writer->frames->len;
	}
	return writer->frame_numbers[stack];
}

/* For each bar, the number of its innermost frame in "frames", from 1; 0 for none. */
static void put_stacks(struct writer *writer, const GArray *bars)
{
	json_array(writer->json, "stacks");
	for (guint i = 0; i < bars->len; i++)
		json_integer(writer->json, NULL,
			     frame_number(writer, g_array_index(bars, struct bar, i).stack));
	json_close(writer->json);
}

/* Each is the number of its caller, 1 if it can be a site or else 0, and its label. */
static void put_frames(struct writer *writer)
{
	const struct stacks *stacks = writer->catalog->stacks;
	size_t end_bytes = writer->json->bytes + FRAMES_BYTES;
	json_array(writer->json, "frames");
	for (guint i = 0; i < writer->frames->len; i++) {
		struct stack stack = stacks_get(stacks, g_array_index(writer->frames, uint32_t, i));
		g_autofree char *label = frame_label(stacks_frame(stacks, stack.frame));
		size_t share = page_share(writer->json, end_bytes, writer->frames->len - i);
		json_array(writer->json, NULL);
		json_integer(writer->json, NULL, writer->frame_numbers[stack.parent]);
		json_integer(writer->json, NULL, stack.site == stack.frame);
		page_text(writer->json, NULL, label, CLAMP(share, 1, MAX_LABEL_WIDTH));
		json_close(writer->json);
	}
	json_close(writer->json);
}

static void put_strip(struct writer *writer, const struct bins *bins, const int64_t *covered_ns)
{
	g_autoptr(GString) levels = g_string_new(NULL);
	double width_ns = ldexp((double)writer->joined, bins->shift);
	for (size_t first = 0; covered_ns && first < bins->count; first += writer->joined) {
		double sum_ns = 0;
		for (size_t bin = first; bin < MIN(first + writer->joined, bins->count); bin++)
			sum_ns += (double)covered_ns[bin];
		int level = MAX((int)lround(LEVELS * sum_ns / width_ns), sum_ns > 0);
		g_string_append_c(levels, (char)(EMPTY_BIN + level));
	}
	json_text(writer->json, NULL, levels->str);
}

static void put_bins(struct writer *writer, const struct bins *bins)
{
	json_object(writer->json, "bins");
	json_integer(writer->json, "start", bins->origin_ns - writer->catalog->first_activity_ns);
	json_integer(writer->json, "width",
		     (int64_t)MIN(ldexp((double)writer->joined, bins->shift), 9e18));
	json_array(writer->json, "strips");
	for (int category = 0; category < CATEGORY_COUNT; category++)
		put_strip(writer, bins, bins->strips[category].covered_ns);
	json_close(writer->json);
	json_close(writer->json);
}

static size_t bins_to_join(const struct overview *overview)
{
	size_t total = 0;
	for (guint i = 0; i < overview->bands->len; i++) {
		const struct band *band = overview->bands->pdata[i];
		for (int category = 0; category < CATEGORY_COUNT; category++)
			total += band->bins.strips[category].covered_ns ? band->bins.count : 0;
	}
	return total / BINS_BYTES + 1;
}

/* The more names there are, the shorter the long ones are cut. */
static void put_styles(struct writer *writer)
{
	struct json_writer *json = writer->json;
	size_t end_bytes = json->bytes + NAMES_BYTES;
	json_array(writer->json, "looks");
	for (guint i = 0; i < writer->styles->len; i++) {
		const struct bar *bar = writer->styles->pdata[i];
		bool kernel = bar->category == CATEGORY_KERNEL || bar->category == CATEGORY_COMM;
		g_autofree char *brief = kernel ? short_name(bar->name) : g_strdup(bar->name);
		const char *more = g_str_equal(brief, bar->name) ? NULL : bar->name;
		if (bar->buffer && !kernel)
			more = names_text(writer->catalog->names, bar->buffer);
		size_t share = page_share(json, end_bytes, writer->styles->len - i);
		size_t width = CLAMP(share / (more ? 2 : 1), 1, MAX_NAME_WIDTH);
		json_array(writer->json, NULL);
		json_integer(writer->json, NULL, bar->category);
		page_text(writer->json, NULL, brief, width);
		if (more && width > 1)
			page_text(writer->json, NULL, more, width);
		json_close(writer->json);
	}
	json_close(writer->json);
}

static void put_span(struct writer *writer, const char *key, struct span span)
{
	json_array(writer->json, key);
	if (span.end_ns > 0) {
		int64_t origin_ns = writer->catalog->first_activity_ns;
		json_integer(writer->json, NULL, span.start_ns - origin_ns);
		json_integer(writer->json, NULL, span.end_ns - origin_ns);
	}
	json_close(writer->json);
}

static void put_longest(struct writer *writer, const GPtrArray *instances)
{
	struct json_writer *json = writer->json;
	json_array(json, "longest");
	for (guint i = 0; instances && i < instances->len; i++) {
		const struct longest_instance *instance = instances->pdata[i];
		size_t width = CLAMP(LONGEST_NAMES_BYTES / instances->len, 1, MAX_NAME_WIDTH);
		json_object(json, NULL);
		json_text(json, "table", instance->row.table);
		json_integer(json, "owner", instance->row.owner);
		json_array(json, "keys");
		for (int key = 0; key < LONGEST_KEYS && instance->row.keys[key]; key++)
			page_text(json, NULL, instance->row.keys[key], width);
		json_close(json);
		if (instance->row.group_size)
			json_integer(json, "group", instance->row.group_size);
		json_integer(json, instance->on_host ? "process" : "device", instance->place);
		json_integer(json, "start",
			     instance->time.start_ns - writer->catalog->first_activity_ns);
		json_integer(json, "length", span_ns(instance->time));
		json_close(json);
	}
	json_close(json);
}

void put_overview(struct json_writer *json, const struct report *report)
{
	/* A merge of summaries has only the sketch. */
	const struct overview *overview = report->overview ?: report->sketch;
	g_autoptr(GHashTable) indexes = g_hash_table_new(hash_style, same_style);
	g_autoptr(GPtrArray) styles = g_ptr_array_new();
	uint32_t stack_count = stacks_count(report->catalog->stacks);
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *numbers = g_new0(uint32_t, stack_count);
	struct writer writer = { json,	 report->catalog, bins_to_join(overview), indexes, styles,
				 frames, numbers };
	json_object(json, "timeline");
	put_span(&writer, "all", overview->all);
	put_span(&writer, "gpu", overview->gpu);
	json_integer(json, "records", overview->records);
	json_integer(json, "kept", overview->bars);
	json_integer(json, "limit", OVERVIEW_MAX_RECORDS);
	json_integer(json, "least", overview->least_ns);
	json_array(json, "categories");
	for (int category = 0; category < CATEGORY_COUNT; category++) {
		json_object(json, NULL);
		json_text(json, "key", category_keys[category]);
		json_text(json, "label", category_labels[category]);
		json_close(json);
	}
	json_close(json);
	struct links *links = links_new(report->catalog);
	json_array(json, "bands");
	for (guint i = 0; i < overview->bands->len; i++) {
		const struct band *band = overview->bands->pdata[i];
		json_object(json, NULL);
		json_text(json, "kind", kind_words[band->kind]);
		json_integer(json, "owner", band->owner);
		page_text(json, "label", band->label, MAX_LABEL_WIDTH);
		json_integer(json, "process", band_is_host(band) ? band->owner : band->process);
		json_integer(json, "id", band->id);
		put_bars(&writer, band->bars);
		links_put_band(links, json, band);
		if (stack_count > 1)
			put_stacks(&writer, band->bars);
		if (overview->least_ns > 0)
			put_bins(&writer, &band->bins);
		json_close(json);
	}
	json_close(json);
	put_styles(&writer);
	put_longest(&writer, overview->longest);
	links_finish(links, json);
	if (stack_count > 1)
		put_frames(&writer);
	json_close(json);
}

void page_text(struct json_writer *json, const char *key, const char *text, size_t width)
{
	g_autofree char *shown = text ? printable(text, width) : NULL;
	json_text(json, key, shown);
}

size_t page_share(const struct json_writer *json, size_t end_bytes, size_t takers)
{
	return json->bytes < end_bytes ? (end_bytes - json->bytes) / takers : 0;
}
