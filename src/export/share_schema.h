/* The tables and views of a share file, as SQL for a database that is attached as `share`. */
#pragma once

/* Both end with NULL. The second runs once the tables are filled. */
extern const char *const share_tables[];
extern const char *const share_indexes_and_views[];
