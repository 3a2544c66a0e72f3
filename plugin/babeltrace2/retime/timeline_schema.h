/* The events that a re-timed trace has for viewers alone. Offsets are into struct track_event. */
#pragma once

#include "analysis/tracks/tracks.h"
#include "plugin/babeltrace2/event_schema.h"

#define TIMELINE_PROVIDER "cutide_timeline:"
#define TIMELINE_STREAM "cutide_timeline"

extern const struct event_schema timeline_schemas[TRACK_EVENT_TYPE_COUNT];
