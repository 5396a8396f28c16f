package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Relay;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Local transactions, across any queues and topics. */
class TransactionTest extends BrokerTest {
    private static final Queue INVOICES = new JmsQueue("invoices");

    @Test
    void commitAppliesEverySendAndReceiveAtOnce() throws JMSException {
        send(QUEUE, "order");
        Session observer = session();
        TemporaryQueue temporary = observer.createTemporaryQueue();
        List<MessageConsumer> outputs = List.of(observer.createConsumer(INVOICES), observer.createConsumer(temporary),
                observer.createConsumer(TOPIC), observer.createSharedDurableConsumer(TOPIC, "audit"));

        try (Session session = transacted()) {
            expect(session.createConsumer(QUEUE), "order", 1);
            for (Destination destination : List.of(INVOICES, temporary, TOPIC)) {
                session.createProducer(destination).send(session.createTextMessage("a"));
                MessageProducer anonymous = session.createProducer(null);
                anonymous.send(destination, session.createTextMessage("b"));
                anonymous.close(); // which waits until the broker has both
            }
            for (MessageConsumer output : outputs) {
                assertNull(output.receiveNoWait());
            }
            session.commit();
        }

        for (MessageConsumer output : outputs) {
            assertEquals(List.of("a", "b"), drain(output));
        }
        assertNothingAvailable(QUEUE);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1000})
    void rollbackDropsTheSendsAndRedeliversInOrder(int prefetch) throws JMSException {
        send(QUEUE, "a", "b", "c");
        MessageConsumer subscriber = session().createConsumer(TOPIC);
        Session session = transacted("jms.prefetchPolicy.all=" + prefetch);
        MessageConsumer consumer = session.createConsumer(QUEUE);
        MessageProducer producer = session.createProducer(null);
        expect(consumer, "a", 1);
        expect(consumer, "b", 1);
        producer.send(INVOICES, session.createTextMessage("dropped"));
        producer.send(TOPIC, session.createTextMessage("dropped"));

        session.rollback();

        expect(consumer, "a", 2);
        expect(consumer, "b", 2);
        expect(consumer, "c", 1);
        producer.send(INVOICES, session.createTextMessage("kept"));
        session.commit();
        assertEquals(List.of("kept"), drain(INVOICES));
        assertNull(subscriber.receiveNoWait());
        assertNull(consumer.receiveNoWait());
    }

    @Test
    @Serve({"--max-deliveries", "4"})
    void rollbacksDeadLetterTheMessageButNotThoseBehindIt() throws JMSException {
        send(QUEUE, "poison", "prefetched");
        Session session = transacted();
        MessageConsumer consumer = session.createConsumer(QUEUE);

        for (int delivery = 1; delivery <= 4; delivery++) {
            expect(consumer, "poison", delivery);
            session.rollback();
        }

        expect(consumer, "prefetched", 1);
        assertEquals(List.of("poison"), drain(DEAD_LETTERS));
    }

    @Test
    void rollbackRedeliversOnEveryKindOfDestination() throws JMSException {
        Session session = transacted();
        TemporaryQueue temporary = session.createTemporaryQueue();
        List<MessageConsumer> consumers = List.of(session.createConsumer(temporary), session.createConsumer(TOPIC),
                session.createSharedConsumer(TOPIC, "ticker"), session.createSharedDurableConsumer(TOPIC, "audit"));
        send(temporary, "a");
        send(TOPIC, "a");

        for (MessageConsumer consumer : consumers) {
            expect(consumer, "a", 1);
        }
        session.rollback();
        for (MessageConsumer consumer : consumers) {
            expect(consumer, "a", 2);
        }
        session.commit();
        session.rollback();

        for (MessageConsumer consumer : consumers) {
            assertNull(consumer.receiveNoWait());
        }
    }

    enum End { SESSION_CLOSED, CONNECTION_CLOSED, CONNECTION_LOST }

    @ParameterizedTest
    @EnumSource
    void endWithoutACommitRollsBack(End end) throws Exception {
        send(QUEUE, "order");
        try (Relay relay = new Relay(broker)) {
            Connection connection = connectTo(relay.url());
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            expect(session.createConsumer(QUEUE), "order", 1);
            try (MessageProducer producer = session.createProducer(INVOICES)) {
                producer.send(session.createTextMessage("dropped"));
            }

            switch (end) {
                case SESSION_CLOSED -> session.close();
                case CONNECTION_CLOSED -> connection.close();
                case CONNECTION_LOST -> relay.cut(connection);
            }

            expect(session().createConsumer(QUEUE), "order", 2);
            assertNothingAvailable(INVOICES);
            connection.close();
        }
    }

    @Test
    void commitWorksAfterItsProducerAndConsumerHaveClosed() throws JMSException {
        send(QUEUE, "order", "next");
        try (Session session = transacted()) {
            try (MessageConsumer consumer = session.createConsumer(QUEUE);
                    MessageProducer producer = session.createProducer(INVOICES)) {
                producer.send(expect(consumer, "order", 1));
            }
            session.commit();
        }

        assertEquals(List.of("order"), drain(INVOICES));
        assertEquals(List.of("next"), drain(QUEUE));
    }

    @Test
    void sessionsOfOneConnectionAreIndependent() throws JMSException {
        Connection connection = connect();
        List<Session> sessions = new ArrayList<>();
        for (String text : List.of("committed last", "rolled back", "committed first")) {
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            session.createProducer(QUEUE).send(session.createTextMessage(text));
            sessions.add(session);
        }

        sessions.get(2).commit();
        sessions.get(1).rollback();
        sessions.get(0).commit();

        assertEquals(List.of("committed first", "committed last"), drain(QUEUE));
    }

    @Test
    void sessionOutlastsItsFirstCredit() throws JMSException {
        Session session = transacted();
        MessageProducer producer = session.createProducer(QUEUE);

        // Each empty transaction takes two of the coordinator's credits.
        for (int i = 0; i < 600; i++) {
            session.commit();
        }
        List<String> sent = IntStream.range(0, 2500).mapToObj(Integer::toString).toList();
        for (String text : sent) {
            producer.send(session.createTextMessage(text));
        }
        session.commit();

        assertEquals(sent, drain(QUEUE));
    }

    @Test
    @Serve({"--memory", "32MiB"})
    void transactionPastItsSizeLimitFailsAtCommit() throws JMSException {
        assertCommitFails(session -> {
            MessageProducer producer = session.createProducer(INVOICES);
            for (int i = 0; i < 9; i++) { // the limit is a quarter of the memory
                producer.send(session.createTextMessage("x".repeat(1 << 20)));
            }
        });
    }

    @Test
    @Serve({"--max-message-size", "1KiB"})
    void refusedSendFailsTheCommit() throws JMSException {
        assertCommitFails(session ->
                session.createProducer(INVOICES).send(session.createTextMessage("x".repeat(2048))));
    }

    @Test
    @Serve(value = "--no-auto-create", config = "queues: {orders: {}, invoices: {}}")
    void sendToAnUnknownDestinationFailsTheCommit() throws JMSException {
        assertCommitFails(session ->
                session.createProducer(null).send(new JmsQueue("missing"), session.createMessage()));
    }

    @Test
    void sendToATemporaryQueueThatHasGoneFailsTheCommit() throws JMSException {
        TemporaryQueue temporary = session().createTemporaryQueue();

        assertCommitFails(session -> {
            try (MessageProducer producer = session.createProducer(temporary)) {
                producer.send(session.createMessage());
            }
            temporary.delete();
        });
    }

    @Test
    @Serve({"--lock-duration", "1s"})
    void lostLockFailsTheCommit() throws JMSException {
        send(QUEUE, "order");
        Session session = transacted("jms.prefetchPolicy.all=1");
        MessageConsumer consumer = session.createConsumer(QUEUE);
        MessageProducer producer = session.createProducer(INVOICES); // answered after the consumer's credit

        // The lock runs out while the message waits in the first consumer's buffer.
        expect(session().createConsumer(QUEUE), "order", 2);
        producer.send(expect(consumer, "order", 1));

        assertRefused(TransactionRolledBackException.class, session::commit);
        assertNothingAvailable(INVOICES);
    }

    private interface Step {
        void on(Session session) throws JMSException;
    }

    /** Checks that the step undoes a transaction that is otherwise sound, and that the session goes on. */
    private void assertCommitFails(Step step) throws JMSException {
        send(QUEUE, "order");
        Session session = transacted();
        MessageConsumer consumer = session.createConsumer(QUEUE);
        MessageProducer producer = session.createProducer(INVOICES);
        expect(consumer, "order", 1);
        producer.send(session.createTextMessage("dropped"));
        step.on(session);

        assertRefused(TransactionRolledBackException.class, session::commit);

        expect(consumer, "order", 2);
        producer.send(session.createTextMessage("kept"));
        session.commit();
        assertEquals(List.of("kept"), drain(INVOICES));
    }

    private Session transacted(String... options) throws JMSException {
        return session(Session.SESSION_TRANSACTED, options);
    }
}
