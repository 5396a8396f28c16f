package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import jetbus.interop.support.Relay;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** When a message comes back, where it goes, and whether that counts as a delivery. */
class RedeliveryTest extends BrokerTest {
    enum Closed { CONSUMER, SESSION, CONNECTION }

    @Test
    void eachSessionThatLeavesAMessageUnacknowledgedCounts() throws JMSException {
        send(QUEUE, "a");

        for (int delivery = 1; delivery <= 3; delivery++) {
            try (Session session = session(Session.CLIENT_ACKNOWLEDGE)) {
                expect(session.createConsumer(QUEUE), "a", delivery);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"FAILED, 2", "RELEASED, 1"})
    void returnedMessageGoesBackToItsPlace(Outcome outcome, int deliveryCount) throws JMSException {
        send(QUEUE, "a", "b");
        MessageConsumer consumer = session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH).createConsumer(QUEUE);

        outcome.settle(expect(consumer, "a", 1));

        expect(consumer, "a", deliveryCount);
        expect(consumer, "b", 1);
    }

    @ParameterizedTest
    @EnumSource
    void cleanCloseLeavesPrefetchedMessagesUnmarked(Closed closed) throws JMSException {
        send(QUEUE, "a", "b", "c");
        Connection connection = connect();
        Session session = connection.createSession();
        MessageConsumer consumer = session.createConsumer(QUEUE);
        expect(consumer, "a", 1);
        assertNothingAvailable(QUEUE); // so b and c are prefetched

        switch (closed) {
            case CONSUMER -> consumer.close();
            case SESSION -> session.close();
            case CONNECTION -> connection.close();
        }

        MessageConsumer next = session().createConsumer(QUEUE);
        expect(next, "b", 1);
        expect(next, "c", 1);
        assertNull(next.receiveNoWait());
    }

    @Test
    @Serve({"--lock-duration", "1s"})
    void expiredLockGivesTheMessageToAnotherConsumer() throws JMSException {
        send(QUEUE, "a");
        expect(session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH).createConsumer(QUEUE), "a", 1);

        expect(session(NO_PREFETCH).createConsumer(QUEUE), "a", 2);
    }

    @Test
    @Serve({"--max-deliveries", "2"})
    void prefetchingAndClosingAgainAndAgainIsFree() throws JMSException {
        send(QUEUE, "a");
        Session session = session();

        for (int i = 0; i < 5; i++) {
            MessageConsumer idle = session.createConsumer(QUEUE);
            session.createProducer(null).close(); // a round trip, which the consumer's credit precedes
            idle.close();
        }

        expect(session.createConsumer(QUEUE), "a", 1);
    }

    @Test
    @Serve({"--redelivery-delay", "100ms", "--redelivery-multiplier", "3"})
    void delayGrowsWithEachFailure() throws JMSException {
        send(QUEUE, "a");

        assertRedeliveredAfter(session(Session.CLIENT_ACKNOWLEDGE).createConsumer(QUEUE), 100, 300, 900);
    }

    @Test
    @Serve({"--redelivery-delay", "50ms", "--redelivery-multiplier", "100", "--max-redelivery-delay", "200ms"})
    void delayStopsGrowingAtItsCeiling() throws JMSException {
        send(QUEUE, "a");

        // Without the ceiling, the third delay would outlast the test.
        assertRedeliveredAfter(session(Session.CLIENT_ACKNOWLEDGE).createConsumer(QUEUE), 50, 200, 200);
    }

    @Test
    @Serve(config = "topics: {prices: {redelivery-delay: 150ms}}")
    void subscriptionInheritsTheDelayOfItsTopic() throws JMSException {
        MessageConsumer consumer = session(Session.CLIENT_ACKNOWLEDGE).createSharedDurableConsumer(TOPIC, "audit");
        send(TOPIC, "a");

        assertRedeliveredAfter(consumer, 150, 300);
    }

    @Test
    @Serve(config = "queues: {orders: {redelivery-delay: 1h}}")
    void delayHoldsBackOnlyTheFailedMessageOfThatQueueEvenAcrossARestart() throws Exception {
        Queue undelayed = new JmsQueue("invoices");
        send(QUEUE, "failed", "next");
        send(undelayed, "failed");
        try (Connection connection = connect(NO_PREFETCH)) {
            Session session = connection.createSession(Session.SESSION_TRANSACTED);
            expect(session.createConsumer(QUEUE), "failed", 1);
            expect(session.createConsumer(undelayed), "failed", 1);
            session.rollback();
        }

        assertEquals(List.of("next"), drain(QUEUE));
        assertEquals(List.of("failed"), drain(undelayed));
        broker.restart(Ending.SIGKILL);
        assertNothingAvailable(QUEUE);
    }

    @Test
    void lostConnectionMarksItsMessagesRedelivered() throws Exception {
        send(QUEUE, "a", "b");
        try (Relay relay = new Relay(broker)) {
            Connection connection = connectTo(relay.url());
            MessageConsumer consumer = connection.createSession(Session.CLIENT_ACKNOWLEDGE).createConsumer(QUEUE);
            expect(consumer, "a", 1);
            expect(consumer, "b", 1);
            relay.cut(connection);
        }

        MessageConsumer next = session().createConsumer(QUEUE);
        expect(next, "a", 2);
        expect(next, "b", 2);
    }

    private static void assertRedeliveredAfter(MessageConsumer consumer, long... delaysMillis) throws JMSException {
        int delivery = 1;
        Message message = expect(consumer, "a", delivery);
        for (long delay : delaysMillis) {
            long failed = System.currentTimeMillis();
            Outcome.FAILED.settle(message);
            message = expect(consumer, "a", ++delivery);
            assertNotBefore(failed + delay);
        }
    }
}
