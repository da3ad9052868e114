/* Lists the members that a ZIP archive stores uncompressed, as an APK does its libraries. */
#pragma once

#include "base/cursor.h"

typedef struct {
    Text archive;
    Cursor directory;
} ZipReader;

/* Anything but a ZIP archive has no members. */
ZipReader zip_open(Text archive);
bool zip_next(ZipReader *zip, Text *name, Text *content);
