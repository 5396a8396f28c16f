#include "message.h"
#include "fail.h"

#include <string.h>

/* It follows the number, so that no broker gains by compressing a body. */
static char *noise;
static size_t noise_size;

void message_init(size_t size) {
    noise_size = size - sizeof(uint64_t);
    noise = allocate(noise_size, 1);
    for (size_t i = 0; i < noise_size; i++) {
        noise[i] = (char)rand();
    }
}

void message_write(char *to, uint64_t number) {
    memcpy(to, &number, sizeof number);
    memcpy(to + sizeof number, noise, noise_size);
}

uint64_t message_number(const char *bytes, size_t size) {
    uint64_t number;
    if (size < sizeof number + noise_size) {
        FAIL("a message of only %zu bytes arrived", size);
    }
    const char *tail = bytes + size - noise_size;
    if (memcmp(tail, noise, noise_size) != 0) {
        FAIL("a damaged message arrived");
    }
    memcpy(&number, tail - sizeof number, sizeof number);
    return number;
}
