/* The sums of a view's intervals in Prometheus's text format. docs/live.md defines the metrics. */
#pragma once

#include "analysis/live/view.h"

struct exposition;

struct exposition *exposition_new(void);
void exposition_free(struct exposition *exposition);

void exposition_add(struct exposition *exposition, const struct view_row *row);

/* An output_writer for a struct view that has an exposition. */
void exposition_write(void *view, FILE *file);
