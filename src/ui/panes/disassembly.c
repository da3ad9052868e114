/* The instructions of the current function. */
#include "ui/panes/disassembly.h"

void disassembly_cycle(Browser *browser)
{
    browser_say(browser, "This build cannot disassemble");
}

bool disassembly_replaces_source(Browser *browser)
{
    (void)browser;
    return false;
}
