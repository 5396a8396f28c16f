package jetbus.interop.servicebus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.servicebus.jms.ServiceBusJmsConnectionFactory;
import com.azure.servicebus.jms.ServiceBusJmsConnectionFactorySettings;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Azure's own JMS library, which speaks only TLS. */
class AzureJmsTest extends ServiceBusTest {
    private final ServiceBusJmsConnectionFactorySettings settings = new ServiceBusJmsConnectionFactorySettings();

    private JMSContext context(int sessionMode) {
        settings.setShouldReconnect(false);
        // The constructors that take a connection string drop its port.
        return closing(new ServiceBusJmsConnectionFactory(Namespace.KEY_NAME, Namespace.KEY,
                "localhost:" + namespace.tlsPort(), settings).createContext(sessionMode));
    }

    @Test
    void queueIsCreatedOnFirstUseAndSharedWithTheSdk() {
        JMSContext context = context(JMSContext.SESSION_TRANSACTED);
        Queue queue = context.createQueue(name);

        context.createProducer().send(queue, "from JMS");
        context.commit();

        expect(deletingReceiver(), "from JMS");
        send("from the SDK");
        assertArrayEquals("from the SDK".getBytes(UTF_8),
                context.createConsumer(queue).receiveBody(byte[].class, PATIENCE.toMillis()));
        context.commit();
        assertHolds(receiver());
    }

    @Test
    void newQueueGetsTheFactorysIdleTime() {
        settings.setQueueAutoDeleteOnIdleDurationInSeconds(600);
        JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);

        context.createProducer().send(context.createQueue(name), "from JMS");

        assertEquals(Duration.ofMinutes(10), admin.getQueue(name).getAutoDeleteOnIdle());
    }

    @Test
    void sdkAnswersARequestAtATemporaryQueue() {
        admin.createQueue(name);
        JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
        Queue replies = context.createTemporaryQueue();
        context.createProducer().setJMSReplyTo(replies).send(context.createQueue(name), "request");

        ServiceBusReceivedMessage request = expect(receiver(), "request");
        sender(request.getReplyTo()).sendMessage(new ServiceBusMessage("reply"));

        assertArrayEquals("reply".getBytes(UTF_8),
                context.createConsumer(replies).receiveBody(byte[].class, PATIENCE.toMillis()));
    }

    @Test
    void durableSubscriptionSelectsWhatTheSdkPublishes() {
        admin.createTopic(name);
        JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
        JMSConsumer consumer = context.createSharedDurableConsumer(context.createTopic(name), name, "quantity > 5");

        sender().sendMessages(List.of(message("small", Map.of("quantity", 1)), message("bulk", Map.of("quantity", 9))));

        assertArrayEquals("bulk".getBytes(UTF_8), consumer.receiveBody(byte[].class, PATIENCE.toMillis()));
        assertEquals(1, admin.listSubscriptions(name).stream().count());
    }
}
