package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Outcome;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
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

    @Test
    void listenerThatAlwaysThrowsEndsInTheDeadLetterQueue() throws Exception {
        send(QUEUE, "poison");
        BlockingQueue<Message> heard = new LinkedBlockingQueue<>();

        session().createConsumer(QUEUE).setMessageListener(throwOnPoison(heard));

        Message dead = receive(session().createConsumer(DEAD_LETTERS));
        assertEquals("MaxDeliveryCountExceeded", dead.getStringProperty("DeadLetterReason"));
        List<Integer> counts = new ArrayList<>();
        while (!heard.isEmpty()) {
            counts.add(next(heard).getIntProperty("JMSXDeliveryCount"));
        }
        assertEquals(List.of(1, 1, 3, 4, 5, 6, 7, 8, 9, 10), counts);
        send(QUEUE, "healthy");
        assertEquals("healthy", next(heard).getBody(String.class));
    }

    @Test
    @Serve({"--max-deliveries", "3"})
    void nonDurableSubscriptionDiscardsAtTheLimitAndLogsIt() throws Exception {
        BlockingQueue<Message> heard = new LinkedBlockingQueue<>();
        session(NO_PREFETCH).createConsumer(TOPIC).setMessageListener(throwOnPoison(heard));
        int logged = broker.log().length();

        send(TOPIC, "poison", "healthy");

        for (String text : List.of("poison", "poison", "poison", "healthy")) {
            assertEquals(text, next(heard).getBody(String.class));
        }
        await("a log line", () -> broker.log().substring(logged).toLowerCase(Locale.ROOT).contains("discard"));
    }

    @Test
    @Serve({"--forward-dead-letters-to", "ActiveMQ.DLQ", "--max-deliveries", "1"})
    void deadLettersAreForwardedWithOriginAndReason() throws Exception {
        Session session = session(Session.CLIENT_ACKNOWLEDGE);
        TemporaryQueue temporary = session.createTemporaryQueue();
        MessageConsumer letters = session().createConsumer(new JmsQueue("ActiveMQ.DLQ"));
        record Origin(String name, Destination destination, MessageConsumer consumer) { }

        for (Origin origin : List.of(
                new Origin("orders", QUEUE, session.createConsumer(QUEUE)),
                new Origin("prices/Subscriptions/audit", TOPIC, session.createSharedDurableConsumer(TOPIC, "audit")),
                new Origin(temporary.getQueueName(), temporary, session.createConsumer(temporary)))) {
            send(origin.destination(), "poison");
            Outcome.FAILED.settle(receive(origin.consumer()));

            Message dead = receive(letters);
            assertEquals("poison", dead.getBody(String.class));
            assertEquals(origin.name(), dead.getStringProperty("DeadLetterSource"));
            assertEquals("MaxDeliveryCountExceeded", dead.getStringProperty("DeadLetterReason"));
            assertNotNull(dead.getStringProperty("DeadLetterErrorDescription"));
        }
        assertNothingAvailable(DEAD_LETTERS);
    }

    @Test
    @Serve(config = "topics: {prices: {subscriptions: {audit: {max-deliveries: 1}}}}")
    void eachSubscriptionHasItsOwnLimit() throws JMSException {
        MessageConsumer audit = session(Session.CLIENT_ACKNOWLEDGE).createSharedDurableConsumer(TOPIC, "audit");
        MessageConsumer billing = session(Session.CLIENT_ACKNOWLEDGE).createSharedDurableConsumer(TOPIC, "billing");
        send(TOPIC, "poison");

        Outcome.FAILED.settle(expect(audit, "poison", 1));
        Outcome.FAILED.settle(expect(billing, "poison", 1));

        expect(billing, "poison", 2);
        assertNull(audit.receiveNoWait());
        assertEquals(List.of("poison"), drain(new JmsQueue("prices/Subscriptions/audit/$DeadLetterQueue")));
    }

    private static MessageListener throwOnPoison(BlockingQueue<Message> heard) {
        return message -> {
            heard.add(message);
            try {
                if (message.getBody(String.class).equals("poison")) {
                    throw new IllegalArgumentException("poison");
                }
            } catch (JMSException e) {
                throw new AssertionError(e);
            }
        };
    }
}
