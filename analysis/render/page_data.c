#include "analysis/render/page_data.h"

#include <glib.h>
#include <string.h>

#include "analysis/base/printable.h"

#define MAX_FIELD_WIDTH 4000

static void print(void *context, const char *text, size_t length)
{
	struct page_data *data = context;
	static const char less_than[] = "\\u003c";
	for (const char *end = text + length; text < end; text++) {
		if (*text == '<')
			fputs_unlocked(less_than, data->file);
		else
			fputc_unlocked(*text, data->file);
		data->bytes += *text == '<' ? strlen(less_than) : 1;
	}
}

void page_data_open(struct page_data *data, FILE *file)
{
	*data = (struct page_data){ yajl_gen_alloc(NULL), file };
	yajl_gen_config(data->json, yajl_gen_print_callback, print, data);
	yajl_gen_map_open(data->json);
}

void page_data_close(struct page_data *data)
{
	yajl_gen_map_close(data->json);
	yajl_gen_free(data->json);
}

void page_data_word(struct page_data *data, const char *word)
{
	yajl_gen_string(data->json, (const unsigned char *)word, strlen(word));
}

void page_data_text(struct page_data *data, const char *text, size_t width)
{
	if (!text) {
		yajl_gen_null(data->json);
		return;
	}
	g_autofree char *shown = printable(text, width);
	page_data_word(data, shown);
}

void page_data_text_field(struct page_data *data, const char *key, const char *text)
{
	page_data_word(data, key);
	page_data_text(data, text, MAX_FIELD_WIDTH);
}

void page_data_integer_field(struct page_data *data, const char *key, int64_t value)
{
	page_data_word(data, key);
	yajl_gen_integer(data->json, value);
}

void page_data_list_field(struct page_data *data, const char *key)
{
	page_data_word(data, key);
	yajl_gen_array_open(data->json);
}

size_t page_data_share(const struct page_data *data, size_t end_bytes, size_t takers)
{
	return data->bytes < end_bytes ? (end_bytes - data->bytes) / takers : 0;
}
