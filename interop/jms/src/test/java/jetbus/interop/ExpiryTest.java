package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.concurrent.TimeUnit;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.junit.jupiter.api.Test;

/** Time to live, as the broker enforces it. */
class ExpiryTest extends BrokerTest {
    /** Without this the client would hide expired messages, and with them a broker that delivers them. */
    private static final String TRUST_BROKER = "jms.localMessageExpiry=false";

    private static final long BRIEF_MILLIS = 200;

    @Test
    @Serve({"--lock-duration", BRIEF_MILLIS + "ms"})
    void expiredMessageIsNotDelivered() throws JMSException {
        sendWithTimeToLive("stale", BRIEF_MILLIS);
        sendWithTimeToLive("fresh", TimeUnit.HOURS.toMillis(1));

        // A dropped message leaves nothing to wait on, but a lock of the same length that starts later does.
        Session session = session(Session.CLIENT_ACKNOWLEDGE);
        Queue timer = session.createQueue("timer");
        send(timer, "tick");
        MessageConsumer ticks = session.createConsumer(timer);
        expect(ticks, "tick", 1);
        expect(ticks, "tick", 2);

        expect(session(TRUST_BROKER).createConsumer(QUEUE), "fresh", 1);
        assertNothingAvailable(DEAD_LETTERS);
    }

    @Test
    @Serve("--dead-letter-expired")
    void expiredMessageIsDeadLetteredOnRequest() throws JMSException {
        sendWithTimeToLive("stale", BRIEF_MILLIS);

        // An ordinary consumer, which must be able to read a dead letter whose time has run out.
        Message dead = receive(session().createConsumer(DEAD_LETTERS));

        assertEquals("stale", dead.getBody(String.class));
        assertNotNull(dead.getStringProperty("DeadLetterReason"));
        assertNull(session(TRUST_BROKER).createConsumer(QUEUE).receiveNoWait());
    }

    @Test
    @Serve({"--default-ttl", BRIEF_MILLIS + "ms", "--dead-letter-expired"})
    void defaultAppliesToAMessageWithoutTimeToLive() throws JMSException {
        send(QUEUE, "stale");

        assertEquals("stale", receive(session().createConsumer(DEAD_LETTERS)).getBody(String.class));
        assertNull(session(TRUST_BROKER).createConsumer(QUEUE).receiveNoWait());
    }

    @Test
    @Serve("--dead-letter-expired")
    void messageExpiresInADurableSubscription() throws JMSException {
        Session session = session(TRUST_BROKER);
        session.createSharedDurableConsumer(TOPIC, "audit").close();

        session.createProducer(TOPIC)
                .send(session.createTextMessage("stale"), DeliveryMode.PERSISTENT, 4, BRIEF_MILLIS);

        Queue deadLetters = session.createQueue("prices/Subscriptions/audit/$DeadLetterQueue");
        assertEquals("stale", receive(session.createConsumer(deadLetters)).getBody(String.class));
        assertNull(session.createSharedDurableConsumer(TOPIC, "audit").receiveNoWait());
    }

    @Test
    void messageThatExpiresBeforeItsDeliveryTimeIsNeverDelivered() throws JMSException {
        Session session = session(TRUST_BROKER);
        MessageProducer producer = session.createProducer(QUEUE);
        producer.setDeliveryDelay(3 * BRIEF_MILLIS);

        producer.send(session.createTextMessage("stale"), DeliveryMode.PERSISTENT, 4, BRIEF_MILLIS);
        producer.send(session.createTextMessage("fresh"));

        MessageConsumer consumer = session.createConsumer(QUEUE);
        expect(consumer, "fresh", 1);
        assertNull(consumer.receiveNoWait());
    }

    private void sendWithTimeToLive(String text, long millis) throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        producer.setTimeToLive(millis);
        producer.send(session.createTextMessage(text));
    }
}
