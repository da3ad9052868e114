/* What a screen shows besides the selection, as flags: `Y` and share files write them, and the
 * browser starts from them. */
#pragma once

#include "ui/browser.h"

typedef struct ScreenFlags ScreenFlags;

ScreenFlags *screen_flags_new(void);
void screen_flags_free(ScreenFlags *flags);

/* The first comes before the first tree, and the second after it. */
void screen_flags_read(Browser *browser, const Profile *profile);
void screen_flags_place_cursor(Browser *browser);

/* Whether flags, or a share file, chose the first selection, screen or cursor. */
bool screen_flags_have_chosen(const Browser *browser);

/* Makes the selection of these flags a breadcrumb, and shows their screen once its tree is there.
 * The second is told of every new tree. */
void screen_flags_go(Browser *browser, Text flags);
void screen_flags_arrive(Browser *browser);

void screen_flags_print(Browser *browser, Buffer *flags);
