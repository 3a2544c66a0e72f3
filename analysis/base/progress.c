#include "analysis/base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "analysis/base/units.h"

#define SILENT_US G_USEC_PER_SEC
#define REDRAW_US (G_USEC_PER_SEC / 5)

void progress_show(struct progress *progress)
{
	progress->wanted =
		isatty(STDERR_FILENO) && g_strcmp0(g_getenv(PROGRESS_VARIABLE), "off") != 0;
	progress->began_us = g_get_monotonic_time();
	progress->due_us = progress->began_us + SILENT_US;
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	return foreground > 0 && foreground != getpgrp();
}

void progress_clear(struct progress *progress)
{
	if (progress->width > 0 && !in_background())
		fprintf(stderr, "\r%*s\r", progress->width, "");
	progress->width = 0;
}

void progress_end(struct progress *progress)
{
	progress_clear(progress);
	progress->stage = NULL;
}

void progress_hide(struct progress *progress)
{
	progress_end(progress);
	progress->wanted = false;
}

static char *describe(const struct progress *progress)
{
	if (!progress->noun)
		return g_strdup_printf(
			"%d%%", (int)MIN(100 * progress->done / MAX(progress->total, 1), 99));
	if (progress->total == 0)
		return g_strdup_printf("%s %s", count_text(progress->done).text, progress->noun);
	return g_strdup_printf("%s of %s %s", count_text(progress->done).text,
			       count_text(progress->total).text, progress->noun);
}

/* It needs no escapes: spaces cover the line before, and any message would cover this one. */
static void draw(struct progress *progress)
{
	int64_t now_us = g_get_monotonic_time();
	if (now_us < progress->due_us || !progress->stage || in_background())
		return;
	progress->due_us = now_us + REDRAW_US;
	g_autofree char *amount = describe(progress);
	g_autofree char *line =
		g_strdup_printf("cutide: %s, %s (%d s)", progress->stage, amount,
				(int)((now_us - progress->began_us) / G_USEC_PER_SEC));
	progress->width = fprintf(stderr, "\r%-*s\r", progress->width, line) - 2;
}

void progress_begin(struct progress *progress, const char *stage, int64_t total, const char *noun)
{
	progress->stage = stage;
	progress->noun = noun;
	progress->total = total;
	progress->done = 0;
	progress->due_us = progress->began_us + SILENT_US;
}

bool progress_set(struct progress *progress, int64_t done)
{
	progress->done = done;
	if (progress->wanted)
		draw(progress);
	return !progress->interrupted || !progress->interrupted(progress->data);
}

bool progress_fail(GError **error)
{
	return FAIL(error, "interrupted");
}
