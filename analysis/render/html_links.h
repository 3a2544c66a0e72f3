/* The page's data that ties the timeline together: each bar's call and ranges, each gap's cause. */
#pragma once

#include "analysis/base/json_writer.h"
#include "analysis/overview/overview.h"

struct links;

struct links *links_new(const struct catalog *catalog);

/* Writes a band's field "links" or "gaps", if its kind has one. page/types.js describes them. */
void links_put_band(struct links *links, struct json_writer *json, const struct band *band);

/* Writes the fields "paths" and "texts", which those refer to, and frees the links. */
void links_finish(struct links *links, struct json_writer *json);
