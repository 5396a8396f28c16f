/* The load over AMQP 1.0: durable messages of one data section, sent and received unsettled. */
#include "connection.h"
#include "fail.h"
#include "load.h"
#include "message.h"

#include <proton/codec.h>
#include <proton/connection.h>
#include <proton/delivery.h>
#include <proton/message.h>

enum { MESSAGE_MAX = 4 * MESSAGE_BODY };

static connection connections[DIRECTIONS];
static connection *const producer = &connections[SENDING], *const consumer = &connections[RECEIVING];

/* Proton encodes the message once and each body is patched in, which keeps the client cheap. */
static char encoded[MESSAGE_MAX];
static size_t encoded_size = sizeof encoded;

static void encode_message(void) {
    static const char blank[MESSAGE_BODY];
    pn_message_t *message = pn_message();
    pn_message_set_durable(message, true);
    pn_message_set_inferred(message, true); /* a data section rather than an amqp-value */
    pn_data_put_binary(pn_message_body(message), pn_bytes(sizeof blank, blank));
    if (pn_message_encode(message, encoded, &encoded_size) != 0) {
        FAIL("cannot encode the message");
    }
    pn_message_free(message);
}

static bool send_message(uint64_t number) {
    if (pn_link_credit(producer->link) <= 0) {
        return false;
    }
    message_write(encoded + encoded_size - MESSAGE_BODY, number);
    pn_delivery(producer->link, pn_dtag((const char *)&number, sizeof number));
    pn_link_send(producer->link, encoded, encoded_size);
    pn_link_advance(producer->link);
    return true;
}

static void on_outcome(load *l, pn_delivery_t *delivery) {
    if (!pn_delivery_settled(delivery)) {
        return;
    }
    if (pn_delivery_remote_state(delivery) != PN_ACCEPTED) {
        FAIL("a send ended as %s", pn_disposition_type_name(pn_delivery_remote_state(delivery)));
    }
    pn_delivery_settle(delivery);
    l->confirmed++;
}

static void on_message(load *l, pn_delivery_t *delivery) {
    if (!pn_delivery_readable(delivery) || pn_delivery_partial(delivery)) {
        return;
    }
    if (pn_delivery_settled(delivery)) {
        FAIL("a message arrived settled, which spares the broker its acceptance");
    }
    /* A broker may rewrite the sections in front, but the body stays last. */
    char buffer[MESSAGE_MAX];
    ssize_t size = pn_link_recv(consumer->link, buffer, sizeof buffer);
    load_receive(l, buffer, size > 0 ? (size_t)size : 0);
    pn_delivery_update(delivery, PN_ACCEPTED);
    pn_delivery_settle(delivery);
}

static void top_up_credit(void) {
    int credit = pn_link_credit(consumer->link);
    if (credit <= PREFETCH / 2 && !pn_link_get_drain(consumer->link)) {
        pn_link_flow(consumer->link, PREFETCH - credit);
    }
}

static void handle_events(load *l, direction way) {
    for (pn_event_t *event; (event = connection_event(&connections[way])) != NULL;) {
        if (pn_event_type(event) == PN_DELIVERY) {
            (way == SENDING ? on_outcome : on_message)(l, pn_event_delivery(event));
        }
    }
}

static struct pollfd flush(direction way) {
    return connection_flush(&connections[way]);
}

static void read_frames(load *l, direction way) {
    connection_read(&connections[way]);
    handle_events(l, way);
    if (pn_link_state(consumer->link) & PN_REMOTE_ACTIVE) {
        top_up_credit();
    }
}

static void attach(load *l, int port, const char *address) {
    encode_message();
    for (direction way = SENDING; way < DIRECTIONS; way++) {
        connection_open(&connections[way], port, address, way);
        handle_events(l, way);
    }
    while (pn_link_credit(producer->link) <= 0 || !(pn_link_state(consumer->link) & PN_REMOTE_ACTIVE)) {
        load_exchange(l);
    }
}

static void finish(load *l) {
    pn_link_drain(consumer->link, 1);
    while (pn_link_draining(consumer->link)) {
        load_exchange(l);
    }
    pn_connection_close(producer->driver.connection);
    pn_connection_close(consumer->driver.connection);
    while (!connection_closed(producer) || !connection_closed(consumer)) {
        load_exchange(l);
    }
    connection_free(producer);
    connection_free(consumer);
}

const protocol amqp = {.attach = attach, .send = send_message, .flush = flush, .read = read_frames, .finish = finish};
