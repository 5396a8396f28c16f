package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Consumers that ask for messages: receiveNoWait, a receive that times out, and prefetch 0. */
class PullTest extends BrokerTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 1000})
    void receiveNoWaitSeesEveryConfirmedSend(int prefetch) throws JMSException {
        MessageConsumer consumer = session("jms.prefetchPolicy.all=" + prefetch).createConsumer(QUEUE);
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);

        for (int i = 0; i < 100; i++) {
            producer.send(session.createTextMessage("message " + i));
            assertEquals(List.of("message " + i), drain(consumer));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1000})
    void consumerWorksOnAfterAReceiveTimesOut(int prefetch) throws JMSException {
        MessageConsumer consumer = session("jms.prefetchPolicy.all=" + prefetch).createConsumer(QUEUE);
        assertNull(consumer.receive(10));

        send(QUEUE, "a");

        expect(consumer, "a", 1);
    }

    @Test
    void consumersWithoutPrefetchTakeOnlyWhatTheyAskFor() throws JMSException {
        MessageConsumer first = session(NO_PREFETCH).createConsumer(QUEUE);
        MessageConsumer second = session(NO_PREFETCH).createConsumer(QUEUE);
        assertNull(first.receiveNoWait()); // its credit must be gone again
        send(QUEUE, "a", "b", "c", "d");

        expect(second, "a", 1);
        expect(second, "b", 1);
        expect(first, "c", 1);
        expect(second, "d", 1);
    }
}
