/* Writes the JSON that the page's script reads, in a form that cannot end its script element. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <yajl/yajl_gen.h>

/* It must not move between page_data_open() and page_data_close(). */
struct page_data {
	yajl_gen json;
	FILE *file;
	size_t bytes; /* written so far */
};

void page_data_open(struct page_data *data, FILE *file);
void page_data_close(struct page_data *data);

/* Any text, made printable and cut to `width` columns; null for NULL. */
void page_data_text(struct page_data *data, const char *text, size_t width);

/* A key of a map, or a text of our own. */
void page_data_word(struct page_data *data, const char *word);

/* A key and its value. */
void page_data_text_field(struct page_data *data, const char *key, const char *text);
void page_data_integer_field(struct page_data *data, const char *key, int64_t value);
void page_data_list_field(struct page_data *data, const char *key); /* leaves the list open */

/* An equal share, for each of `takers`, of what is left until `end_bytes` have been written. */
size_t page_data_share(const struct page_data *data, size_t end_bytes, size_t takers);
