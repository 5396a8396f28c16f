package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the broker cannot do raises an exception. It never hangs, and it leaves the connection usable. */
class RefusalTest extends BrokerTest {
    /** A use of JMS, on a connection that has a client id. */
    interface Use {
        void on(Connection connection) throws JMSException;
    }

    enum Unsupported {
        QUEUE_SELECTOR(c -> c.createSession().createConsumer(QUEUE, "colour = 'red'")),
        TOPIC_SELECTOR(c -> c.createSession().createConsumer(TOPIC, "colour = 'red'")),
        NO_LOCAL(c -> c.createSession().createConsumer(TOPIC, null, true)),
        TRANSACTION(c -> c.createSession(Session.SESSION_TRANSACTED)),
        TEMPORARY_QUEUE(c -> c.createSession().createTemporaryQueue()),
        TEMPORARY_TOPIC(c -> c.createSession().createTemporaryTopic()),
        DURABLE_SUBSCRIPTION(c -> c.createSession().createDurableConsumer(TOPIC, "audit")),
        SHARED_SUBSCRIPTION(c -> c.createSession().createSharedConsumer(TOPIC, "audit")),
        SHARED_DURABLE_SUBSCRIPTION(c -> c.createSession().createSharedDurableConsumer(TOPIC, "audit")),
        UNSUBSCRIBE(c -> c.createSession().unsubscribe("audit")),
        BROWSER(c -> c.createSession().createBrowser(QUEUE).getEnumeration()),
        DELIVERY_DELAY(c -> {
            Session session = c.createSession();
            MessageProducer producer = session.createProducer(QUEUE);
            producer.setDeliveryDelay(TimeUnit.HOURS.toMillis(1));
            producer.send(session.createTextMessage("later"));
        });

        private final Use use;

        Unsupported(Use use) {
            this.use = use;
        }
    }

    @ParameterizedTest
    @EnumSource
    void unsupportedFeatureIsRefused(Unsupported feature) throws JMSException {
        send(QUEUE, "untouched");
        Connection connection = connect("jms.clientID=shop");

        assertThrows(JMSException.class, () -> feature.use.on(connection));

        assertEquals(List.of("untouched"), drain(connection.createSession().createConsumer(QUEUE)));
    }

    @Test
    @Serve("--no-auto-create")
    void unknownDestinationIsRefusedByName() throws JMSException {
        Session session = session();

        for (Executable attach : List.<Executable>of(
                () -> session.createProducer(new JmsQueue("missing")),
                () -> session.createConsumer(new JmsQueue("missing")),
                () -> session.createProducer(new JmsTopic("missing")),
                () -> session.createConsumer(new JmsTopic("missing")))) {
            String reason = assertThrows(InvalidDestinationException.class, attach).getMessage();
            assertTrue(reason.contains("missing"), reason);
        }
    }

    @Test
    @Serve({"--max-message-size", "1MiB"})
    void oversizedMessageIsRefused() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        Message oversized = session.createTextMessage("x".repeat(3 << 20));

        String reason = assertThrows(JMSException.class, () -> producer.send(oversized)).getMessage();

        assertTrue(reason.contains("amqp:link:message-size-exceeded"), reason);
        session.createProducer(QUEUE).send(session.createTextMessage("small"));
        assertEquals(List.of("small"), drain(session.createConsumer(QUEUE)));
    }

    @Test
    @Serve({"--max-disk", "16MiB"})
    void fullStoreRefusesSendsAndKeepsWhatItConfirmed() throws JMSException {
        Sample sample = new Sample("256 KiB", BytesMessage.class, Sample.noise(256 << 10));
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        List<String> confirmed = new ArrayList<>();

        assertThrows(ResourceAllocationException.class, () -> {
            while (confirmed.size() <= 64) { // 16 MiB
                Message message = sample.create(session);
                producer.send(message);
                confirmed.add(message.getJMSMessageID());
            }
        });

        assertFalse(confirmed.isEmpty(), "an empty store refused the first message");
        MessageConsumer consumer = session.createConsumer(QUEUE);
        for (String id : confirmed) {
            assertEquals(id, receive(consumer).getJMSMessageID());
        }
        assertNull(consumer.receiveNoWait());
    }
}
