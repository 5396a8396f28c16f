#include "message.h"
#include "fail.h"

#include <string.h>

/* It follows the number, so that no broker gains by compressing a body. */
static char noise[MESSAGE_BODY - sizeof(uint64_t)];

void message_init(void) {
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (char)rand();
    }
}

void message_write(char *to, uint64_t number) {
    memcpy(to, &number, sizeof number);
    memcpy(to + sizeof number, noise, sizeof noise);
}

uint64_t message_number(const char *bytes, size_t size) {
    uint64_t number;
    if (size < MESSAGE_BODY) {
        FAIL("a message of only %zu bytes arrived", size);
    }
    const char *body = bytes + size - MESSAGE_BODY;
    if (memcmp(body + sizeof number, noise, sizeof noise) != 0) {
        FAIL("a damaged message arrived");
    }
    memcpy(&number, body, sizeof number);
    return number;
}
