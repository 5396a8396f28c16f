/* The load over AMQP 1.0: durable messages of one data section, sent and received unsettled. */
#include "connection.h"
#include "fail.h"
#include "load.h"
#include "message.h"

#include <proton/codec.h>
#include <proton/connection.h>
#include <proton/delivery.h>
#include <proton/message.h>

/* The most that the sections in front of the body take, and the most that an address does. */
enum { HEAD_MAX = 4096, ADDRESS_MAX = 512 };

static connection connections[DIRECTIONS];
static connection *const producer = &connections[SENDING], *const consumer = &connections[RECEIVING];

/* A receiver's context points to its own place among them. */
static pn_link_t *sender, **receivers;

/* Proton encodes the message once and each body is patched in, which keeps the client cheap. */
static char *encoded;
static size_t encoded_size;

static char *arrived;

static void encode_message(size_t body) {
    encoded_size = HEAD_MAX + body;
    encoded = allocate(encoded_size, 1);
    pn_message_t *message = pn_message();
    pn_message_set_durable(message, true);
    pn_message_set_inferred(message, true); /* a data section rather than an amqp-value */
    pn_data_put_binary(pn_message_body(message), pn_bytes(body, encoded)); /* it copies the zeros */
    if (pn_message_encode(message, encoded, &encoded_size) != 0) {
        FAIL("cannot encode the message");
    }
    pn_message_free(message);
}

static bool send_message(const load *l, uint64_t number) {
    if (pn_link_credit(sender) <= 0) {
        return false;
    }
    message_write(encoded + encoded_size - l->options.body, number);
    pn_delivery(sender, pn_dtag((const char *)&number, sizeof number));
    pn_link_send(sender, encoded, encoded_size);
    pn_link_advance(sender);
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
    load_confirm(l);
}

/* It asks for no more than the count, so that a drain leaves the rest of a backlog untouched. */
static void top_up_credit(const load *l, size_t link) {
    const uint64_t left = l->options.count - l->received[link];
    const int wanted = left < PREFETCH ? (int)left : PREFETCH, credit = pn_link_credit(receivers[link]);
    if (credit <= PREFETCH / 2 && credit < wanted) {
        pn_link_flow(receivers[link], wanted - credit);
    }
}

static void on_message(load *l, pn_delivery_t *delivery) {
    if (!pn_delivery_readable(delivery) || pn_delivery_partial(delivery)) {
        return;
    }
    if (pn_delivery_settled(delivery)) {
        FAIL("a message arrived settled, which spares the broker its acceptance");
    }
    const size_t link = (size_t)((pn_link_t **)pn_link_get_context(pn_delivery_link(delivery)) - receivers);
    /* A broker may rewrite the sections in front, but the body stays last. */
    const ssize_t size = pn_link_recv(receivers[link], arrived, HEAD_MAX + l->options.body);
    load_receive(l, link, arrived, size > 0 ? (size_t)size : 0);
    pn_delivery_update(delivery, PN_ACCEPTED);
    pn_delivery_settle(delivery);
    top_up_credit(l, link);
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
}

static void attach_receivers(load *l) {
    const options *o = &l->options;
    arrived = allocate(HEAD_MAX + o->body, 1);
    receivers = allocate(o->links, sizeof *receivers);
    connection_open(consumer, o->port, "bench-consumer");
    for (size_t link = 0; link < o->links; link++) {
        char numbered[ADDRESS_MAX];
        snprintf(numbered, sizeof numbered, "%s%zu", o->source, link);
        receivers[link] = connection_attach(consumer, o->links > 1 ? numbered : o->source, RECEIVING);
        pn_link_set_context(receivers[link], &receivers[link]);
    }
    handle_events(l, RECEIVING);
    for (size_t link = 0; link < o->links; link++) {
        while (!(pn_link_state(receivers[link]) & PN_REMOTE_ACTIVE)) {
            load_exchange(l);
        }
    }
}

static void attach_sender(load *l) {
    encode_message(l->options.body);
    connection_open(producer, l->options.port, "bench-producer");
    sender = connection_attach(producer, l->options.target, SENDING);
    handle_events(l, SENDING);
    while (pn_link_credit(sender) <= 0) {
        load_exchange(l);
    }
}

/* The receivers come first, since they may be what creates a topic. They get credit last, so
 * that nothing of a drain arrives before the clock starts. */
static void attach(load *l) {
    if (l->options.source) {
        attach_receivers(l);
    }
    if (l->options.target) {
        attach_sender(l);
    }
    for (size_t link = 0; link < l->options.links; link++) {
        top_up_credit(l, link);
    }
}

static void finish(load *l) {
    for (size_t link = 0; sender && link < l->options.links; link++) {
        pn_link_drain(receivers[link], 1);
        while (pn_link_draining(receivers[link])) {
            load_exchange(l);
        }
    }
    connection_close(producer);
    connection_close(consumer);
    while (!connection_closed(producer) || !connection_closed(consumer)) {
        load_exchange(l);
    }
    connection_free(producer);
    connection_free(consumer);
}

const protocol amqp = {.attach = attach, .send = send_message, .flush = flush, .read = read_frames, .finish = finish};
