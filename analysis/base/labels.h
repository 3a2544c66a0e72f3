/* The labels of the enumerations in events, indexed by value and ended by NULL. */
#pragma once

#include "tracepoints/events/enums.h"

extern const char *const direction_labels[],
	*const memory_labels[],
		*const stream_labels[],
			*const sync_labels[],
				*const migration_labels[],
					*const fault_labels[],
						*const allocation_labels[],
							*const overhead_labels[],
								*const range_labels[],
									*const mark_labels[],
										*const notice_labels
											[];
extern const char *const ending_labels[];
extern const char *const calibration_labels[];
