/* Reads the STOMP 1.2 frames of a broker, as far as the load needs them. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t size;
} span;

/* Headers are left escaped. One that is missing has a NULL start. */
typedef struct {
    span command, ack, receipt_id, body;
} frame;

bool span_is(span s, const char *text);

/* Takes a frame from the front of the input, which it points into, if a whole one is there. */
bool frame_take(span *input, frame *f);

#endif
