/* The findings that the browser knows, and going to their evidence. They belong to one selection,
 * and stay while the user only follows them. */
#pragma once

#include "analysis/findings/findings.h"
#include "ui/browser.h"

/* NULL if they are not known yet, or if the user has selected something else since. */
const Findings *verdict_findings(Browser *browser);

/* Has them found for the present selection, unless they are known or on their way. */
void verdict_seek(Browser *browser);

/* The same for the first screen. With `open`, the first finding is opened when they come, unless
 * verdict_leave_alone was called meanwhile. */
void verdict_seek_first(Browser *browser, bool open);
void verdict_leave_alone(Browser *browser);

/* Shows the evidence for one of verdict_findings. */
void verdict_open(Browser *browser, size_t finding);

/* The one whose evidence was shown last, or NO_ID. */
size_t verdict_opened(Browser *browser);

/* The command that shows a finding's evidence. */
Text verdict_command(Browser *browser, size_t finding);
