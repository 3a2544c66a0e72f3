#include "analysis/render/html_links.h"

#include "analysis/render/html_overview.h"

/* Later paths and texts are left out, and the page says so. */
#define MAX_PATHS 30000
#define MAX_TEXTS 9999
#define LEFT_OUT (-1)
#define TEXTS_BYTES 300000
#define MAX_TEXT_WIDTH 200

struct links {
	const struct catalog *catalog;
	GArray *paths;		  /* uint32_t: the scopes that bars have, and those around them */
	uint32_t *path_numbers;	  /* by scope: its place among those, from 1; else 0 */
	GPtrArray *texts;	  /* weak */
	GHashTable *text_numbers; /* by address: its place among those, from 1 */
};

struct links *links_new(const struct catalog *catalog)
{
	struct links *links = g_new(struct links, 1);
	*links = (struct links){ catalog, g_array_new(false, false, sizeof(uint32_t)),
				 g_new0(uint32_t, scopes_count(catalog->scopes)), g_ptr_array_new(),
				 g_hash_table_new(NULL, NULL) };
	return links;
}

static guint text_number(struct links *links, const char *text)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(links->text_numbers, text));
	if (number || !text || links->texts->len == MAX_TEXTS)
		return number;
	g_ptr_array_add(links->texts, (void *)text);
	g_hash_table_insert(links->text_numbers, (void *)text, GUINT_TO_POINTER(links->texts->len));
	return links->texts->len;
}

static int64_t path_number(struct links *links, uint32_t scope)
{
	if (scope && !links->path_numbers[scope] && links->paths->len >= MAX_PATHS)
		return LEFT_OUT;
	for (uint32_t at = scope; at && !links->path_numbers[at];
	     at = scopes_get(links->catalog->scopes, at).parent) {
		g_array_append_val(links->paths, at);
		links->path_numbers[at] = links->paths->len;
	}
	return links->path_numbers[scope];
}

static void put_links(struct links *links, struct json_writer *json, const GArray *bars)
{
	uint64_t last_id = 0;
	json_array(json, "links");
	for (guint i = 0; i < bars->len; i++) {
		const struct bar *bar = &g_array_index(bars, struct bar, i);
		json_integer(json, NULL, (int64_t)(bar->call_id - last_id));
		json_integer(json, NULL, path_number(links, bar->scope));
		json_integer(json, NULL,
			     text_number(links, names_text(links->catalog->names, bar->call_name)));
		last_id = bar->call_id;
	}
	json_close(json);
}

static void put_gaps(struct links *links, struct json_writer *json, const GArray *gaps)
{
	int64_t last_ns = links->catalog->first_activity_ns;
	json_array(json, "gaps");
	for (guint i = 0; i < gaps->len; i++) {
		const struct drawn_gap *gap = &g_array_index(gaps, struct drawn_gap, i);
		json_integer(json, NULL, gap->time.start_ns - last_ns);
		json_integer(json, NULL, span_ns(gap->time));
		json_integer(json, NULL, text_number(links, gap->host));
		json_integer(json, NULL, gap->host_percent);
		json_integer(json, NULL, text_number(links, gap->range));
		json_integer(json, NULL, gap->unaccounted_ns);
		last_ns = gap->time.end_ns;
	}
	json_close(json);
}

void links_put_band(struct links *links, struct json_writer *json, const struct band *band)
{
	if (band->kind == BAND_STREAM || band->kind == BAND_CALLS)
		put_links(links, json, band->bars);
	else if (band->kind == BAND_DEVICE)
		put_gaps(links, json, band->gaps);
}

void links_finish(struct links *links, struct json_writer *json)
{
	json_array(json, "paths");
	for (guint i = 0; i < links->paths->len; i++) {
		struct scope scope = scopes_get(links->catalog->scopes,
						g_array_index(links->paths, uint32_t, i));
		json_integer(json, NULL, links->path_numbers[scope.parent]);
		json_integer(json, NULL,
			     text_number(links, names_text(links->catalog->names, scope.name)));
	}
	json_close(json);
	size_t end_bytes = json->bytes + TEXTS_BYTES;
	json_array(json, "texts");
	for (guint i = 0; i < links->texts->len; i++) {
		size_t share = page_share(json, end_bytes, links->texts->len - i);
		page_text(json, NULL, links->texts->pdata[i], CLAMP(share, 1, MAX_TEXT_WIDTH));
	}
	json_close(json);
	g_array_unref(links->paths);
	g_free(links->path_numbers);
	g_ptr_array_unref(links->texts);
	g_hash_table_unref(links->text_numbers);
	g_free(links);
}
