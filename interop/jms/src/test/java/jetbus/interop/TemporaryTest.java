package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Relay;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Temporary queues and topics: open to every sender, read by their owner, and gone with it. */
class TemporaryTest extends BrokerTest {
    enum Kind {
        QUEUE, TOPIC;

        Destination create(Session session) throws JMSException {
            return this == QUEUE ? session.createTemporaryQueue() : session.createTemporaryTopic();
        }

        void delete(Destination destination) throws JMSException {
            switch (this) {
                case QUEUE -> ((TemporaryQueue) destination).delete();
                case TOPIC -> ((TemporaryTopic) destination).delete();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void replyReachesTheRequester(Kind kind) throws JMSException {
        Session requester = session();
        Destination replyTo = kind.create(requester);
        MessageConsumer replies = requester.createConsumer(replyTo);
        Session responder = session();

        Destination seen = passOn(requester, replyTo, responder);
        responder.createProducer(seen).send(responder.createTextMessage("named"));
        responder.createProducer(null).send(seen, responder.createTextMessage("anonymous"));

        assertEquals(replyTo, seen);
        assertEquals(replyTo, expect(replies, "named", 1).getJMSDestination());
        expect(replies, "anonymous", 1);
    }

    @Test
    void queueOutlivesItsSessionAndItsConsumers() throws JMSException {
        Connection owner = connect();
        TemporaryQueue queue;
        try (Session session = owner.createSession(Session.CLIENT_ACKNOWLEDGE)) {
            queue = session.createTemporaryQueue();
            send(queue, "a", "b");
            expect(session.createConsumer(queue), "a", 1);
        }
        send(queue, "c");

        MessageConsumer consumer = owner.createSession().createConsumer(queue);
        expect(consumer, "a", 2);
        expect(consumer, "b", 1);
        expect(consumer, "c", 1);
    }

    @Test
    void queuesAreDistinct() throws JMSException {
        Session session = session();
        TemporaryQueue first = session.createTemporaryQueue();
        TemporaryQueue second = session.createTemporaryQueue();

        send(first, "1");
        send(second, "2");

        assertEquals(List.of("1"), drain(session.createConsumer(first)));
        assertEquals(List.of("2"), drain(session.createConsumer(second)));
    }

    @Test
    void queueCanBeBrowsedAndSelectedFrom() throws JMSException {
        Session session = session();
        TemporaryQueue queue = session.createTemporaryQueue();
        send(queue, "a", Map.of("n", 1));
        send(queue, "b", Map.of("n", 2));

        assertEquals(List.of("b"), drain(session.createConsumer(queue, "n = 2")));
        assertEquals(List.of("a"), browse(session.createBrowser(queue)));
    }

    @Test
    void topicReachesEachSubscriberThatExists() throws JMSException {
        Session session = session();
        TemporaryTopic topic = session.createTemporaryTopic();
        send(topic, "unheard");
        MessageConsumer all = session.createConsumer(topic);
        MessageConsumer some = session.createConsumer(topic, "n = 2");

        send(topic, "a", Map.of("n", 1));
        send(topic, "b", Map.of("n", 2));

        assertEquals(List.of("a", "b"), drain(all));
        assertEquals(List.of("b"), drain(some));
    }

    @Test
    void anotherConnectionCannotConsume() throws JMSException {
        Session owner = session();
        TemporaryQueue queue = owner.createTemporaryQueue();
        TemporaryTopic topic = owner.createTemporaryTopic();
        send(queue, "private");
        Session other = session();

        // The client refuses a temporary destination that is not its own, but passes on a plain name.
        assertRefused(InvalidDestinationException.class, () -> other.createConsumer(queue));
        assertRefused(JMSException.class,
                () -> other.createConsumer(new JmsQueue(queue.getQueueName())), "amqp:resource-locked");
        assertRefused(JMSException.class,
                () -> other.createConsumer(new JmsTopic(topic.getTopicName())), "amqp:resource-locked");

        assertEquals(List.of("private"), drain(owner.createConsumer(queue)));
    }

    @ParameterizedTest
    @EnumSource
    void lateReplyIsRefusedAfterDelete(Kind kind) throws JMSException {
        Session requester = session();
        Destination replyTo = kind.create(requester);
        Session responder = session();
        Destination seen = passOn(requester, replyTo, responder);
        MessageProducer attached = responder.createProducer(seen);

        kind.delete(replyTo);

        assertRefused(InvalidDestinationException.class, () -> attached.send(responder.createMessage()));
        assertGone(seen);
    }

    @ParameterizedTest
    @EnumSource
    void lateReplyIsRefusedAfterTheOwnerCloses(Kind kind) throws JMSException {
        Destination seen;
        try (Connection owner = connect()) {
            Session requester = owner.createSession();
            seen = passOn(requester, kind.create(requester), session());
            send(seen, "unread");
        }

        assertGone(seen);
    }

    @Test
    void lateReplyIsRefusedAfterTheOwnerIsLost() throws Exception {
        Session responder = session();
        Destination seen;
        try (Relay relay = new Relay(broker)) {
            Connection owner = connectTo(relay.url());
            Session requester = owner.createSession();
            seen = passOn(requester, requester.createTemporaryQueue(), responder);
            relay.cut(owner);
        }

        await("the queue to go", () -> {
            try {
                responder.createProducer(seen).close();
                return false;
            } catch (InvalidDestinationException gone) {
                return true;
            }
        });
        assertGone(seen);
    }

    @Test
    void lateReplyIsRefusedAfterARestart() throws Exception {
        Session requester = session();
        Destination seen = passOn(requester, requester.createTemporaryQueue(), session());

        broker.restart(Ending.SIGTERM);

        assertGone(seen);
    }

    @Test
    void nameOfADeletedQueueIsNotCreatedOnUse() throws JMSException {
        TemporaryQueue queue = session().createTemporaryQueue();
        Queue plain = new JmsQueue(queue.getQueueName());

        queue.delete();

        assertGone(plain);
    }

    @Test
    void topicCannotHaveADurableSubscription() throws JMSException {
        Session session = session(CLIENT_ID);
        TemporaryTopic topic = session.createTemporaryTopic();

        assertThrows(JMSException.class, () -> session.createDurableConsumer(topic, "audit"));

        assertRefused(InvalidDestinationException.class, () -> session.unsubscribe("audit"));
    }

    @Test
    @Serve("--no-auto-create")
    void needsNoCreationOnFirstUse() throws JMSException {
        Session session = session();
        TemporaryQueue queue = session.createTemporaryQueue();

        send(queue, "a");

        expect(session.createConsumer(queue), "a", 1);
    }

    /** Sends a request, and returns its JMSReplyTo as the responder sees it. */
    private static Destination passOn(Session requester, Destination replyTo, Session responder) throws JMSException {
        Message request = requester.createMessage();
        request.setJMSReplyTo(replyTo);
        requester.createProducer(QUEUE).send(request);
        try (MessageConsumer requests = responder.createConsumer(QUEUE)) {
            return receive(requests).getJMSReplyTo();
        }
    }

    private void assertGone(Destination destination) throws JMSException {
        Session session = session();
        MessageProducer anonymous = session.createProducer(null);
        assertRefused(InvalidDestinationException.class, () -> session.createProducer(destination), "amqp:not-found");
        assertRefused(InvalidDestinationException.class,
                () -> anonymous.send(destination, session.createMessage()), "amqp:not-found");
    }
}
