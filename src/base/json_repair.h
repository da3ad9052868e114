/* Rewrites what a program printed, without a JSON library, as the JSON that it meant. */
#pragma once

#include "base/json.h"

/* Consumes the object that `json` is at, and replaces the contents of `repaired` with it. Mends
 * quotes and backslashes that were not escaped, numbers in a locale's form, missing values and bare
 * words. The object's own keys and all brackets must be whole, or the scan fails. */
void json_repair(Json *json, Buffer *repaired);
