package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import jetbus.interop.support.Serve;
import org.junit.jupiter.api.Test;

/** A message that cannot be processed is set aside with the reason, never dropped. */
class DeadLetterTest extends BrokerTest {
    @Test
    @Serve({"--max-deliveries", "3"})
    void messageIsDeadLetteredAtTheDeliveryLimit() throws JMSException {
        Session session = session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH);
        Message poison = session.createTextMessage("poison");
        poison.setIntProperty("customer", 12);
        session.createProducer(QUEUE).send(poison);
        send(QUEUE, "healthy");
        MessageConsumer consumer = session.createConsumer(QUEUE);

        for (int delivery = 1; delivery <= 3; delivery++) {
            assertNothingAvailable(DEAD_LETTERS);
            Outcome.FAILED.settle(expect(consumer, "poison", delivery));
        }

        assertEquals(List.of("healthy"), drain(consumer));
        Message dead = receive(session().createConsumer(DEAD_LETTERS));
        assertEquals("poison", dead.getBody(String.class));
        assertEquals(poison.getJMSMessageID(), dead.getJMSMessageID());
        assertEquals(12, dead.getObjectProperty("customer"));
        assertEquals("MaxDeliveryCountExceeded", dead.getStringProperty("DeadLetterReason"));
        assertNotNull(dead.getStringProperty("DeadLetterErrorDescription"));
    }

    @Test
    void rejectedMessageIsDeadLetteredAtOnce() throws JMSException {
        send(QUEUE, "poison");
        MessageConsumer consumer = session(Session.CLIENT_ACKNOWLEDGE).createConsumer(QUEUE);

        Outcome.REJECTED.settle(receive(consumer));

        Message dead = receive(session().createConsumer(DEAD_LETTERS));
        assertEquals("poison", dead.getBody(String.class));
        assertNotNull(dead.getStringProperty("DeadLetterReason"));
        assertNull(consumer.receiveNoWait());
    }
}
