/* The SQL that creates the export's views, and the indexes that they need. */
#pragma once

extern const char export_views[];
