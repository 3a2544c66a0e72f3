/*
 * The schemas of the `cutide_timeline:` events, which the re-timing filter adds to a trace for
 * viewers such as Trace Compass. Field offsets are into struct track_event.
 */
#pragma once

#include "analysis/viewer/tracks.h"
#include "plugin/babeltrace2/event_schema.h"

#define TIMELINE_PROVIDER "cutide_timeline:"
#define TIMELINE_STREAM "cutide_timeline"

extern const struct event_schema timeline_schemas[TRACK_EVENT_TYPE_COUNT];

/*
 * Replaces the event's texts by printable ASCII, with \uXXXX for every other character: Trace
 * Compass reads each byte as a character, and abandons an analysis at the first control code.
 * `escaped` is a cache from the address of a text to its replacement, which it must own.
 */
void timeline_escape(struct track_event *event, GHashTable *escaped);
