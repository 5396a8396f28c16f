package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;

/** The broker keeps an idle connection alive. */
class HeartbeatTest extends BrokerTest {
    private static final long IDLE_TIMEOUT_MILLIS = 2000;

    @Test
    void connectionOutlastsItsIdleTimeout() throws JMSException {
        Connection connection = connect("amqp.idleTimeout=" + IDLE_TIMEOUT_MILLIS);
        List<JMSException> failures = new CopyOnWriteArrayList<>();
        connection.setExceptionListener(failures::add);
        MessageConsumer consumer = connection.createSession().createConsumer(QUEUE);

        // The client waits in silence, and hangs up unless it hears heartbeats.
        assertNull(consumer.receive(3 * IDLE_TIMEOUT_MILLIS));

        send(QUEUE, "a");
        expect(consumer, "a", 1);
        assertEquals(List.of(), failures);
    }
}
