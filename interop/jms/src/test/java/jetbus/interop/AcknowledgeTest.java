package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each acknowledge mode removes from a queue. */
class AcknowledgeTest extends BrokerTest {
    // Qpid JMS adds these two modes to the standard ones.
    private static final int NO_ACKNOWLEDGE = 100;
    private static final int INDIVIDUAL_ACKNOWLEDGE = 101;

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE, NO_ACKNOWLEDGE})
    void receivingRemovesTheMessage(int mode) throws JMSException {
        send(QUEUE, "a", "b");

        try (Session session = session(mode, NO_PREFETCH)) {
            expect(session.createConsumer(QUEUE), "a", 1);
        }

        assertEquals(List.of("b"), drain(session().createConsumer(QUEUE)));
    }

    @Test
    void listenerRemovesTheMessageByReturning() throws JMSException, InterruptedException {
        BlockingQueue<Message> heard = new LinkedBlockingQueue<>();
        try (Session session = session()) {
            session.createConsumer(QUEUE).setMessageListener(heard::add);
            send(QUEUE, "a");
            assertEquals("a", heard.take().getBody(String.class));
        }

        assertNothingAvailable(QUEUE);
    }

    @Test
    void clientAcknowledgeCoversAllThatWasReceivedBefore() throws JMSException {
        send(QUEUE, "a", "b", "c");

        try (Session session = session(Session.CLIENT_ACKNOWLEDGE)) {
            MessageConsumer consumer = session.createConsumer(QUEUE);
            expect(consumer, "a", 1);
            expect(consumer, "b", 1).acknowledge();
            expect(consumer, "c", 1);
        }

        assertEquals(List.of("c"), drain(session().createConsumer(QUEUE)));
    }

    @Test
    void individualAcknowledgeCoversOneMessage() throws JMSException {
        send(QUEUE, "a", "b", "c");

        try (Session session = session(INDIVIDUAL_ACKNOWLEDGE)) {
            MessageConsumer consumer = session.createConsumer(QUEUE);
            expect(consumer, "a", 1);
            expect(consumer, "b", 1).acknowledge();
        }

        assertEquals(List.of("a", "c"), drain(session().createConsumer(QUEUE)));
    }

    @Test
    void recoveredMessageCanStillBeAcknowledged() throws JMSException {
        send(QUEUE, "a");

        try (Session session = session(Session.CLIENT_ACKNOWLEDGE)) {
            MessageConsumer consumer = session.createConsumer(QUEUE);
            expect(consumer, "a", 1);
            session.recover();
            expect(consumer, "a", 2).acknowledge();
        }

        assertNothingAvailable(QUEUE);
    }

    @Test
    void recoverStartsAgainAtTheFirstUnacknowledgedMessage() throws JMSException {
        send(QUEUE, "a", "b", "c", "d");
        Session session = session(Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(QUEUE);
        expect(consumer, "a", 1).acknowledge();
        expect(consumer, "b", 1);
        expect(consumer, "c", 1);

        session.recover();

        expect(consumer, "b", 2);
        expect(consumer, "c", 2);
        expect(consumer, "d", 1);
    }

    @Test
    void messageCanBeAcknowledgedAfterItsConsumerHasClosed() throws JMSException {
        send(QUEUE, "a", "b");

        try (Session session = session(Session.CLIENT_ACKNOWLEDGE)) {
            MessageConsumer consumer = session.createConsumer(QUEUE);
            Message message = expect(consumer, "a", 1);
            consumer.close();
            message.acknowledge();
        }

        expect(session().createConsumer(QUEUE), "b", 1);
    }
}
