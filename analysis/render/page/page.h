/* page.html with its style and scripts in it, split where the data goes. embed.cmake makes them. */
#pragma once

extern const char page_before_data[], page_after_data[];
