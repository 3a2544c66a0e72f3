/* What the bridge does on the program's threads, around each call that passes the call gate. */
#pragma once

#include "tracepoints/gate/gate.h"

/* Must come first. Without a gate, no call is observed. */
void observer_init(struct gate *gate);

/* Before more kinds are selected. It takes the loader's lock, so no call may be held up meanwhile.
 */
void observer_prepare(unsigned enabled);

/* From now on, observes what those kinds of events need. */
void observer_select(unsigned enabled);
