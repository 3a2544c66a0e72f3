/*
 * The HTML report's template: page.html with its style and scripts inlined by embed.cmake, as the
 * text before the report's JSON and the text after it.
 */
#pragma once

extern const char page_before_data[], page_after_data[];
