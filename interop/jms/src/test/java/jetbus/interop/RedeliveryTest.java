package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import jetbus.interop.support.Serve;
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
}
