/*
 * A summary is the catalog, a sketch of the timeline, and all rows that a sweep leaves before the
 * conclusions, each as a table. docs/merging.md describes the file.
 */
#pragma once

#include <glib.h>

#define SUMMARY_SIGN "cutide_summary"
/* Tables and columns may be added within a version, since readers find them by name. */
#define SUMMARY_VERSION 1
#define SUMMARY_NOT_TRACED "not traced"

static inline GChecksum *summary_checksum_new(void)
{
	return g_checksum_new(G_CHECKSUM_MD5);
}

/* Takes each key and value before the checksum's own, so that white space does not count. */
static inline void summary_checksum_add(GChecksum *checksum, const char *text, size_t length)
{
	if (length > 0)
		g_checksum_update(checksum, (const guchar *)text, (gssize)length);
	g_checksum_update(checksum, (const guchar *)"", 1);
}
