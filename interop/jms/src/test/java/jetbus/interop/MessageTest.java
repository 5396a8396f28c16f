package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a producer sends is what a consumer gets, through a queue and through a topic. */
class MessageTest extends BrokerTest {
    static List<Destination> destinations() {
        return List.of(QUEUE, TOPIC);
    }

    @ParameterizedTest
    @MethodSource("destinations")
    void everyMessageTypeArrivesUnchanged(Destination destination) throws JMSException {
        MessageConsumer consumer = session().createConsumer(destination);
        Session session = session();
        MessageProducer producer = session.createProducer(destination);

        for (Sample sample : Sample.all()) {
            producer.send(sample.create(session));
            sample.assertMatches(receive(consumer));
        }
    }

    @ParameterizedTest
    @MethodSource("destinations")
    void messageOfManyMegabytesArrivesUnchanged(Destination destination) throws JMSException {
        Sample large = new Sample("20 MiB", BytesMessage.class, Sample.noise(20 << 20));
        MessageConsumer consumer = session().createConsumer(destination);
        Session session = session();

        session.createProducer(destination).send(large.create(session));

        large.assertMatches(receive(consumer));
    }

    @ParameterizedTest
    @MethodSource("destinations")
    void headersArriveUnchanged(Destination destination) throws JMSException {
        MessageConsumer consumer = session().createConsumer(destination);
        Session session = session();
        Message sent = session.createMessage();
        sent.setJMSCorrelationID("order 7");
        sent.setJMSReplyTo(new JmsTopic("replies"));
        sent.setJMSType("invoice");

        session.createProducer(destination).send(sent, DeliveryMode.PERSISTENT, 7, TimeUnit.HOURS.toMillis(1));

        Message got = receive(consumer);
        assertEquals(sent.getJMSMessageID(), got.getJMSMessageID());
        assertEquals(sent.getJMSTimestamp(), got.getJMSTimestamp());
        assertEquals(sent.getJMSExpiration(), got.getJMSExpiration());
        assertEquals(sent.getJMSDeliveryTime(), got.getJMSDeliveryTime());
        assertEquals(destination, got.getJMSDestination());
        assertEquals(new JmsTopic("replies"), got.getJMSReplyTo());
        assertEquals("order 7", got.getJMSCorrelationID());
        assertEquals("invoice", got.getJMSType());
        assertEquals(DeliveryMode.PERSISTENT, got.getJMSDeliveryMode());
        assertEquals(7, got.getJMSPriority());
        assertFalse(got.getJMSRedelivered());
    }

    @ParameterizedTest
    @MethodSource("destinations")
    void absentHeadersStayAbsent(Destination destination) throws JMSException {
        MessageConsumer consumer = session().createConsumer(destination);
        Session session = session();
        MessageProducer producer = session.createProducer(destination);
        producer.setDisableMessageID(true);
        producer.setDisableMessageTimestamp(true);
        producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);

        producer.send(session.createMessage());

        Message got = receive(consumer);
        assertNull(got.getJMSMessageID());
        assertNull(got.getJMSCorrelationID());
        assertNull(got.getJMSReplyTo());
        assertNull(got.getJMSType());
        assertEquals(0, got.getJMSTimestamp());
        assertEquals(0, got.getJMSExpiration());
        assertEquals(DeliveryMode.NON_PERSISTENT, got.getJMSDeliveryMode());
        assertEquals(Message.DEFAULT_PRIORITY, got.getJMSPriority());
    }

    @ParameterizedTest
    @MethodSource("destinations")
    void propertiesKeepTheirTypes(Destination destination) throws JMSException {
        Map<String, Object> sent = new HashMap<>(Map.of(
                "aBoolean", true, "aByte", Byte.MIN_VALUE, "aShort", Short.MIN_VALUE, "anInt", Integer.MIN_VALUE,
                "aLong", 1L, "aFloat", 0.1f, "aDouble", 0.1, "größe", Sample.NON_ASCII,
                "JMSXGroupID", "customer 12", "JMSXGroupSeq", 3));
        sent.put("aNull", null);
        MessageConsumer consumer = session().createConsumer(destination);
        Session session = session();
        Message message = session.createMessage();
        for (Map.Entry<String, Object> property : sent.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }

        session.createProducer(destination).send(message);

        Map<String, Object> got = propertiesOf(receive(consumer));
        assertEquals(1, got.remove("JMSXDeliveryCount"));
        assertEquals(sent, got);
    }

    @Test
    void correlationIdMayBeBytes() throws JMSException {
        Session session = session();
        Message message = session.createMessage();
        message.setJMSCorrelationIDAsBytes(Sample.noise(16));

        session.createProducer(QUEUE).send(message);

        assertArrayEquals(Sample.noise(16), receive(session.createConsumer(QUEUE)).getJMSCorrelationIDAsBytes());
    }

    private static Map<String, Object> propertiesOf(Message message) throws JMSException {
        Map<String, Object> properties = new HashMap<>();
        for (var names = message.getPropertyNames(); names.hasMoreElements();) {
            String name = (String) names.nextElement();
            properties.put(name, message.getObjectProperty(name));
        }
        return properties;
    }
}
