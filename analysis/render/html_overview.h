/* The overview as data for the HTML page, and what it shares with the page's other data. */
#pragma once

#include "analysis/base/json_writer.h"
#include "analysis/table/report.h"

/* Writes the field "timeline", as the TimelineData of page/types.js. */
void put_overview(struct json_writer *json, const struct report *report);

/* Writes a text from the trace, made printable and cut to `width` columns; null for NULL. */
void page_text(struct json_writer *json, const char *key, const char *text, size_t width);

/* An equal share, for each of `takers`, of the room until `end_bytes` have been written. */
size_t page_share(const struct json_writer *json, size_t end_bytes, size_t takers);
