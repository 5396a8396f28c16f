package jetbus.interop.servicebus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.azure.core.util.BinaryData;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.administration.models.CreateRuleOptions;
import com.azure.messaging.servicebus.administration.models.CreateSubscriptionOptions;
import com.azure.messaging.servicebus.administration.models.SqlRuleAction;
import com.azure.messaging.servicebus.administration.models.SqlRuleFilter;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Service Bus behaviour as Qpid JMS and STOMP clients meet it. */
class ProtocolsTest extends ServiceBusTest {
    private static final List<String> READERS = List.of("sdk", "jms", "stomp");

    /** What a reader saw. */
    private record Copy(String text, Object label, Object store, Object audited, Object rule) {
        static Copy of(Object text, Object label, Map<?, ?> properties) {
            return new Copy((String) text, label, properties.get("StoreName"), properties.get("Audited"),
                    properties.get("RuleName"));
        }
    }

    @Test
    void everyProtocolReadsTheCopiesThatARuleAnnotated() throws Exception {
        admin.createTopic(name);
        for (String reader : READERS) {
            admin.createSubscription(name, reader, "store1-sales", new CreateSubscriptionOptions(),
                    new CreateRuleOptions(new SqlRuleFilter("StoreName = 'Store1' AND sys.Label = 'sale'"))
                            .setAction(new SqlRuleAction("SET Audited = 'yes'; SET sys.Label = 'audited sale'")));
        }
        admin.createSubscription(name, "all");

        for (String store : List.of("Store2", "Store1")) {
            for (String label : List.of("refund", "sale")) {
                publishOverJms(store, label);
                publishOverStomp(store, label);
            }
        }

        List<Copy> copies = List.of(new Copy("from JMS", "audited sale", "Store1", "yes", "store1-sales"),
                new Copy("from STOMP", "audited sale", "Store1", "yes", "store1-sales"));
        assertEquals(copies, readWithSdk("sdk", 2));
        assertEquals(copies, readOverJms("jms", 2));
        assertEquals(copies, readOverStomp("stomp", 2));
        for (String reader : READERS) {
            assertHolds(subscriber(reader));
        }
        assertEquals(new Copy("from STOMP", "sale", "Store1", null, null), readWithSdk("all", 8).get(7));
    }

    @Test
    void jmsConsumerOfASessionQueueReadsEachGroupInOrder() throws JMSException {
        admin.createQueue(name, new CreateQueueOptions().setSessionRequired(true));
        sendInSession("ann", "1", "2");
        sendInSession("bob", "1");
        sendInSession("ann", "3");
        Session session = jmsSession();
        MessageConsumer consumer = session.createConsumer(session.createQueue(name));

        Map<String, String> groups = new HashMap<>();
        for (int count = 0; count < 4; count++) {
            Message message = receiveOverJms(consumer);
            groups.merge(message.getStringProperty("JMSXGroupID"), new String(message.getBody(byte[].class), UTF_8),
                    String::concat);
        }

        assertEquals(Map.of("ann", "123", "bob", "1"), groups);
    }

    @Test
    void jmsGroupIsASessionThatItsHolderKeepsFromJmsConsumers() throws JMSException {
        admin.createQueue(name, new CreateQueueOptions().setSessionRequired(true));
        ServiceBusReceiverClient ann = closing(sessions().acceptSession("ann"));
        Session session = jmsSession();
        MessageConsumer consumer = session.createConsumer(session.createQueue(name));
        MessageProducer producer = session.createProducer(session.createQueue(name));

        for (String group : List.of("ann", "bob")) {
            Message message = session.createTextMessage("for " + group);
            message.setStringProperty("JMSXGroupID", group);
            producer.send(message);
        }

        assertEquals("for bob", receiveOverJms(consumer).getBody(String.class));
        assertEquals("ann", expect(ann, "for ann").getSessionId());
        assertMentions("JMSXGroupID",
                assertThrows(JMSException.class, () -> producer.send(session.createTextMessage("no group"))));
    }

    private void publishOverJms(String store, String label) throws JMSException {
        Session session = jmsSession();
        Message message = session.createTextMessage("from JMS");
        message.setJMSType(label);
        message.setStringProperty("StoreName", store);
        session.createProducer(session.createTopic(name)).send(message);
    }

    private void publishOverStomp(String store, String label) throws IOException, InterruptedException {
        Namespace.run(Namespace.JETBUS, "send", "/topic/" + name, "from STOMP", "--url", namespace.broker.stompUrl(),
                "--type", label, "--property", "StoreName=" + store);
    }

    private List<Copy> readWithSdk(String subscription, int count) {
        ServiceBusReceiverClient receiver = subscriber(subscription);
        List<ServiceBusReceivedMessage> messages = receive(receiver, count);
        messages.forEach(receiver::complete);
        return messages.stream()
                .map(message -> Copy.of(text(message), message.getSubject(), message.getApplicationProperties()))
                .toList();
    }

    private List<Copy> readOverJms(String subscription, int count) throws JMSException {
        List<Copy> copies = new ArrayList<>();
        try (Session session = jmsSession()) {
            MessageConsumer consumer = session.createConsumer(session.createQueue(path(subscription)));
            while (copies.size() < count) {
                Message message = receiveOverJms(consumer);
                copies.add(new Copy(message.getBody(String.class), message.getJMSType(),
                        message.getObjectProperty("StoreName"), message.getObjectProperty("Audited"),
                        message.getObjectProperty("RuleName")));
            }
        }
        return copies;
    }

    private List<Copy> readOverStomp(String subscription, int count) throws IOException, InterruptedException {
        return Namespace.run(Namespace.JETBUS, "receive", path(subscription), "--url", namespace.broker.stompUrl(),
                        "--count", Integer.toString(count), "--timeout", PATIENCE.toSeconds() + "s", "--json").lines()
                .map(line -> (Map<?, ?>) BinaryData.fromString(line).toObject(Map.class))
                .map(json -> Copy.of(json.get("text"), json.get("type"), (Map<?, ?>) json.get("properties")))
                .toList();
    }

    private String path(String subscription) {
        return name + "/Subscriptions/" + subscription;
    }

    private static Message receiveOverJms(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE.toMillis());
        assertNotNull(message, "no message arrived");
        return message;
    }
}
