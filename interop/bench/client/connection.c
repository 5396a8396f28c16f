#include "connection.h"
#include "fail.h"
#include "socket.h"

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/sasl.h>
#include <proton/session.h>
#include <proton/transport.h>

#include <unistd.h>

void connection_open(connection *c, int port, const char *name) {
    c->socket = socket_dial(port);
    if (pn_connection_driver_init(&c->driver, NULL, NULL) != 0) {
        FAIL("out of memory");
    }
    pn_sasl_allowed_mechs(pn_sasl(c->driver.transport), "ANONYMOUS");
    pn_transport_set_max_frame(c->driver.transport, READ_SIZE); /* Proton's buffers grow to a frame's size */
    pn_connection_set_container(c->driver.connection, name);
    pn_connection_open(c->driver.connection);

    c->session = pn_session(c->driver.connection);
    pn_session_open(c->session);
}

pn_link_t *connection_attach(connection *c, const char *address, direction way) {
    pn_link_t *link = way == SENDING ? pn_sender(c->session, address) : pn_receiver(c->session, address);
    pn_terminus_set_address(way == SENDING ? pn_link_target(link) : pn_link_source(link), address);
    pn_link_set_snd_settle_mode(link, PN_SND_UNSETTLED);
    pn_link_open(link);
    return link;
}

static void fail_on(pn_condition_t *condition, const char *where) {
    if (pn_condition_is_set(condition)) {
        const char *description = pn_condition_get_description(condition);
        FAIL("%s: %s: %s", where, pn_condition_get_name(condition), description ? description : "");
    }
}

pn_event_t *connection_event(connection *c) {
    pn_event_t *event = pn_connection_driver_next_event(&c->driver);
    switch (pn_event_type(event)) {
    case PN_LINK_REMOTE_CLOSE:
    case PN_LINK_REMOTE_DETACH:
        fail_on(pn_link_remote_condition(pn_event_link(event)), "link");
        break;
    case PN_SESSION_REMOTE_CLOSE:
        fail_on(pn_session_remote_condition(c->session), "session");
        break;
    case PN_CONNECTION_REMOTE_CLOSE:
        fail_on(pn_connection_remote_condition(c->driver.connection), "connection");
        break;
    case PN_TRANSPORT_ERROR:
        fail_on(pn_transport_condition(c->driver.transport), "transport");
        break;
    default:
        break;
    }
    return event;
}

struct pollfd connection_flush(connection *c) {
    if (connection_closed(c)) {
        return (struct pollfd){.fd = -1};
    }
    struct pollfd wait = {.fd = c->socket, .events = POLLIN};
    for (;;) {
        pn_bytes_t pending = pn_connection_driver_write_buffer(&c->driver);
        if (pending.size == 0) {
            return wait;
        }
        size_t written = socket_write(c->socket, pending.start, pending.size);
        if (written == 0) {
            wait.events |= POLLOUT;
            return wait;
        }
        pn_connection_driver_write_done(&c->driver, written);
    }
}

void connection_read(connection *c) {
    pn_rwbytes_t room = pn_connection_driver_read_buffer_sized(&c->driver, READ_SIZE);
    pn_connection_driver_read_done(&c->driver, socket_read(c->socket, room.start, room.size));
}

void connection_close(connection *c) {
    if (c->session) {
        pn_connection_close(c->driver.connection);
    }
}

bool connection_closed(const connection *c) {
    return !c->session || pn_connection_state(c->driver.connection) == (PN_LOCAL_CLOSED | PN_REMOTE_CLOSED);
}

void connection_free(connection *c) {
    if (c->session) {
        pn_connection_driver_destroy(&c->driver);
        close(c->socket);
    }
}
