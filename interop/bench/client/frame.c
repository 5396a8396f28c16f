#include "frame.h"
#include "fail.h"

#include <string.h>

bool span_is(span s, const char *text) {
    return s.start && s.size == strlen(text) && memcmp(s.start, text, s.size) == 0;
}

/* Takes what precedes the first mark, and drops the mark. */
static bool take_until(span *from, char mark, span *taken) {
    const char *end = memchr(from->start, mark, from->size);
    if (!end) {
        return false;
    }
    *taken = (span){from->start, (size_t)(end - from->start)};
    *from = (span){end + 1, from->size - taken->size - 1};
    return true;
}

static bool take_counted(span *from, size_t size, span *taken) {
    if (from->size <= size) {
        return false;
    }
    if (from->start[size] != '\0') {
        FAIL("no NUL follows a body of %zu bytes", size);
    }
    *taken = (span){from->start, size};
    *from = (span){from->start + size + 1, from->size - size - 1};
    return true;
}

bool frame_take(span *input, frame *f) {
    span rest = *input, length = {0};
    *f = (frame){0};
    while (f->command.size == 0) { /* blank lines may come between frames */
        if (!take_until(&rest, '\n', &f->command)) {
            return false;
        }
    }
    for (;;) {
        span header, name;
        if (!take_until(&rest, '\n', &header)) {
            return false;
        }
        if (header.size == 0) {
            break;
        }
        if (!take_until(&header, ':', &name)) {
            FAIL("a header has no colon");
        } else if (span_is(name, "ack")) {
            f->ack = header;
        } else if (span_is(name, "receipt-id")) {
            f->receipt_id = header;
        } else if (span_is(name, "content-length")) {
            length = header;
        }
    }
    const bool whole = length.start ? take_counted(&rest, strtoul(length.start, NULL, 10), &f->body)
                                    : take_until(&rest, '\0', &f->body);
    if (whole) {
        *input = rest;
    }
    return whole;
}
