/*
 * A sink that writes CTF 1.8, which is all that Trace Compass reads in full, from a graph that
 * reads CTF 2. Such a graph speaks version 1 of Babeltrace2's message protocol, in which
 * sink.ctf.fs writes only CTF 2. So this sink copies each message into a second graph, of version
 * 0.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

/*
 * A component takes the parameters of sink.ctf.fs, and that class as its initialization data. The
 * caller owns the reference.
 */
bt_component_class_sink *ctf1_sink_class_new(void);
