/* The ring buffers that a snapshot is made of: one for each CPU and channel. */
#pragma once

#include "plugin/cli/read/inputs.h"

/*
 * A map from the name of each of the source's ports to the time, in ns from the epoch, since which
 * no ring of that port's channel has been overwritten. The caller owns it.
 */
bt_value *rings_common_begins(const struct source *source);
