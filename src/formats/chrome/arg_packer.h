/* Turns an event's JSON arguments into the model's flat, packed list. One thread owns a packer. */
#pragma once

#include "formats/chrome/batch.h"
#include "formats/chrome/lead.h"

/* So many bytes must be readable beyond the end of the JSON. */
enum { ARG_PACKER_PADDING = LEAD_SIZE };

typedef struct ArgPacker ArgPacker;

ArgPacker *arg_packer_new(StringCache *strings, bool dftracer);
void arg_packer_free(ArgPacker *packer);

/* Packs the next value into the batch, as the arguments of `event`. In DFTracer's dialect it also
 * sets the event's host and adds the references of its hashes. */
void arg_packer_pack(ArgPacker *packer, Json *json, Batch *batch, ChromeEvent *event);
