#include "analysis/base/labels.h"

#include <stddef.h>

#define LABEL(constant, value, label) [constant] = (label),

const char *const direction_labels[] = { DIRECTIONS(LABEL) NULL };
const char *const memory_labels[] = { MEMORY_KINDS(LABEL) NULL };
const char *const stream_labels[] = { STREAM_KINDS(LABEL) NULL };
const char *const sync_labels[] = { SYNC_KINDS(LABEL) NULL };
const char *const migration_labels[] = { MIGRATION_CAUSES(LABEL) NULL };
const char *const fault_labels[] = { FAULT_SIDES(LABEL) NULL };
const char *const allocation_labels[] = { ALLOCATION_KINDS(LABEL) NULL };
const char *const overhead_labels[] = { OVERHEAD_KINDS(LABEL) NULL };
const char *const range_labels[] = { RANGE_KINDS(LABEL) NULL };
const char *const mark_labels[] = { MARK_KINDS(LABEL) NULL };
const char *const ending_labels[] = { ENDINGS(LABEL) NULL };
const char *const notice_labels[] = { NOTICE_KINDS(LABEL) NULL };
const char *const calibration_labels[] = { CALIBRATIONS(LABEL) NULL };
