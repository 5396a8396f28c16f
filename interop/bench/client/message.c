#include "message.h"
#include "fail.h"

#include <proton/codec.h>
#include <proton/message.h>

#include <string.h>

static char body[MESSAGE_BODY];
static char encoded[MESSAGE_MAX];
static size_t encoded_size = sizeof encoded;

void message_init(void) {
    /* Noise, so that no broker gains by compressing it. */
    for (size_t i = 0; i < sizeof body; i++) {
        body[i] = (char)rand();
    }
    pn_message_t *message = pn_message();
    pn_message_set_durable(message, true);
    pn_message_set_inferred(message, true); /* a data section rather than an amqp-value */
    pn_data_put_binary(pn_message_body(message), pn_bytes(sizeof body, body));
    if (pn_message_encode(message, encoded, &encoded_size) != 0) {
        FAIL("cannot encode the message");
    }
    pn_message_free(message);
}

pn_bytes_t message_numbered(uint64_t number) {
    memcpy(encoded + encoded_size - sizeof body, &number, sizeof number);
    return pn_bytes(encoded_size, encoded);
}

uint64_t message_number(pn_bytes_t received) {
    uint64_t number;
    if (received.size < sizeof body) {
        FAIL("a message of only %zu bytes arrived", received.size);
    }
    /* A broker may rewrite the sections in front, but the body stays last. */
    const char *got = received.start + received.size - sizeof body;
    if (memcmp(got + sizeof number, body + sizeof number, sizeof body - sizeof number) != 0) {
        FAIL("a damaged message arrived");
    }
    memcpy(&number, got, sizeof number);
    return number;
}
