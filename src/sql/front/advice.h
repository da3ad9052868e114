/* Says what may have been meant by a name that does not exist. */
#pragma once

#include "sql/front/front.h"

/* Adds to an error of the statement such as "no such table: x", and leaves any other as it is. */
void sql_advise(const SqlFront *front, Text statement, Error *error);
