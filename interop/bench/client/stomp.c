/* The load over STOMP 1.2: a receipt on every SEND, and a client-individual ACK for every MESSAGE.
 * Like an acceptance in amqp.c, an ACK asks for no answer: the close confirms them all. */
#include "fail.h"
#include "frame.h"
#include "load.h"
#include "message.h"
#include "socket.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* The most that the command and headers of a frame from this client take. */
enum { HEAD_MAX = 512 };

/* The receipt of a frame that is no SEND. */
#define STEP "step"

typedef struct {
    int socket;
    bool awaiting; /* CONNECTED, or the receipt of a STEP */
    bool leaving;  /* it has sent DISCONNECT */
    char in[READ_SIZE];
    size_t in_size;
    char *out;
    size_t out_size, out_capacity;
} client;

static client clients[DIRECTIONS];
static client *const producer = &clients[SENDING], *const consumer = &clients[RECEIVING];

/* Queues a frame with a head formatted as by printf, and returns where its body goes. */
__attribute__((format(printf, 3, 4))) static char *put_frame(client *c, size_t body_size, const char *head, ...) {
    const size_t needed = c->out_size + HEAD_MAX + body_size;
    if (needed > c->out_capacity) {
        char *grown = realloc(c->out, c->out_capacity = 2 * needed);
        if (!grown) {
            FAIL("out of memory");
        }
        c->out = grown;
    }
    va_list values;
    va_start(values, head);
    const int head_size = vsnprintf(c->out + c->out_size, HEAD_MAX, head, values);
    va_end(values);
    if (head_size < 0 || head_size >= HEAD_MAX) {
        FAIL("a frame's headers take more than %d bytes", HEAD_MAX);
    }
    char *body = c->out + c->out_size + head_size;
    body[body_size] = '\0';
    c->out_size += (size_t)head_size + body_size + 1;
    return body;
}

static bool send_message(const load *l, uint64_t number) {
    char *body = put_frame(producer, l->options.body,
                           "SEND\ndestination:%s\npersistent:true\ncontent-length:%zu\nreceipt:%" PRIu64 "\n\n",
                           l->options.target, l->options.body, l->sent);
    message_write(body, number);
    return true;
}

static void on_receipt(load *l, span id) {
    char *end;
    if (strtoull(id.start, &end, 10) != l->confirmed || end != id.start + id.size || l->confirmed == l->sent) {
        FAIL("receipt %.*s arrived after %" PRIu64 " others", (int)id.size, id.start, l->confirmed);
    }
    load_confirm(l);
}

static void on_message(load *l, const frame *f) {
    if (!f->ack.start) {
        FAIL("a message arrived with no ack header, which spares the broker its acceptance");
    }
    if (f->body.size != l->options.body) {
        FAIL("a message of %zu bytes arrived", f->body.size);
    }
    load_receive(l, 0, f->body.start, f->body.size);
    put_frame(consumer, 0, "ACK\nid:%.*s\n\n", (int)f->ack.size, f->ack.start);
}

static void on_frame(load *l, client *c, const frame *f) {
    if (c == consumer && span_is(f->command, "MESSAGE")) {
        on_message(l, f);
    } else if (span_is(f->command, "ERROR")) {
        FAIL("the broker says: %.*s", (int)f->body.size, f->body.start);
    } else if (c->awaiting && (span_is(f->command, "CONNECTED") || span_is(f->receipt_id, STEP))) {
        c->awaiting = false;
    } else if (c == producer && f->receipt_id.size > 0) {
        on_receipt(l, f->receipt_id);
    } else {
        FAIL("an unexpected %.*s arrived", (int)f->command.size, f->command.start);
    }
}

static struct pollfd flush(direction way) {
    client *c = &clients[way];
    if (c->out_size > 0) {
        const size_t written = socket_write(c->socket, c->out, c->out_size);
        c->out_size -= written;
        memmove(c->out, c->out + written, c->out_size);
    }
    const bool closed = c->leaving && !c->awaiting;
    return (struct pollfd){.fd = closed ? -1 : c->socket, .events = c->out_size > 0 ? POLLIN | POLLOUT : POLLIN};
}

static void read_frames(load *l, direction way) {
    client *c = &clients[way];
    if (c->in_size == sizeof c->in) {
        FAIL("a frame of more than %zu bytes arrived", sizeof c->in);
    }
    span input = {c->in, c->in_size + socket_read(c->socket, c->in + c->in_size, sizeof c->in - c->in_size)};
    for (frame f; frame_take(&input, &f);) {
        on_frame(l, c, &f);
    }
    c->in_size = input.size;
    memmove(c->in, input.start, input.size);
}

static void await_answer(load *l, client *c) {
    for (c->awaiting = true; c->awaiting;) {
        load_exchange(l);
    }
}

static void attach(load *l) {
    producer->socket = socket_dial(l->options.port);
    consumer->socket = socket_dial(l->options.port);
    for (client *c = clients; c < clients + DIRECTIONS; c++) {
        put_frame(c, 0, "CONNECT\naccept-version:1.2\nhost:%s\n\n", l->options.stomp_host);
        await_answer(l, c);
    }
    /* Artemis takes the prefetch in bytes, under a name of its own. */
    put_frame(consumer, 0,
              "SUBSCRIBE\nid:0\ndestination:%s\nack:client-individual\n"
              "prefetch-count:%d\nconsumer-window-size:%zu\nreceipt:" STEP "\n\n",
              l->options.source, PREFETCH, PREFETCH * (HEAD_MAX + l->options.body));
    await_answer(l, consumer);
}

/* STOMP has no drain, so one more message goes through: a surplus one would arrive before it. */
static void finish(load *l) {
    load_send(l);
    while (!load_through(l)) {
        load_exchange(l);
    }
    /* RabbitMQ can lose an ACK that DISCONNECT follows at once, and the next round would get that message. */
    put_frame(consumer, 0, "UNSUBSCRIBE\nid:0\nreceipt:" STEP "\n\n");
    await_answer(l, consumer);
    for (client *c = clients; c < clients + DIRECTIONS; c++) {
        put_frame(c, 0, "DISCONNECT\nreceipt:" STEP "\n\n");
        c->leaving = true;
        await_answer(l, c);
        close(c->socket);
        free(c->out);
    }
}

const protocol stomp = {.attach = attach, .send = send_message, .flush = flush, .read = read_frames, .finish = finish};
