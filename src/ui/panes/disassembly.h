/* How the disassembly shares the Source screen with the source. */
#pragma once

#include "ui/browser.h"

/* Off, beside the source, interleaved with it, and off again. From another screen: on. */
void disassembly_cycle(Browser *browser);

bool disassembly_replaces_source(Browser *browser);
