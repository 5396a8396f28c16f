package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** Spring's JmsTemplate and listener container. */
class SpringTest extends BrokerTest {
    private final List<DefaultMessageListenerContainer> containers = new ArrayList<>();

    @AfterEach
    void stopContainers() {
        containers.forEach(DefaultMessageListenerContainer::shutdown);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sendAndReceiveGetsEachReply(boolean caching) throws JMSException {
        start(container(QUEUE, (request, session) -> session.createProducer(request.getJMSReplyTo())
                .send(session.createTextMessage("re: " + request.getBody(String.class)))));
        ConnectionFactory plain = new JmsConnectionFactory(broker.amqpUrl());
        CachingConnectionFactory cache = new CachingConnectionFactory(plain);
        JmsTemplate template = new JmsTemplate(caching ? cache : plain);
        template.setReceiveTimeout(PATIENCE_MILLIS);

        try {
            for (String text : List.of("a", "b", "c")) {
                Message reply = template.sendAndReceive(QUEUE, session -> session.createTextMessage(text));
                assertNotNull(reply, "no reply");
                assertEquals("re: " + text, reply.getBody(String.class));
            }
        } finally {
            cache.destroy();
        }
    }

    @Test
    @Serve({"--max-deliveries", "3"})
    void transactedContainersShareADurableSubscription() throws JMSException {
        session().createSharedDurableConsumer(TOPIC, "audit").close();
        List<String> texts = IntStream.range(0, 40).mapToObj("%02d"::formatted).toList();
        send(TOPIC, "poison");
        send(TOPIC, texts.subList(0, 20).toArray(String[]::new));

        // Each message is passed on before the listener fails, so a rollback has a send to undo.
        for (int i = 0; i < 2; i++) {
            DefaultMessageListenerContainer container = container(TOPIC, (message, session) -> {
                String text = message.getBody(String.class);
                session.createProducer(QUEUE).send(session.createTextMessage(text));
                if (text.equals("poison") || text.endsWith("7") && !message.getJMSRedelivered()) {
                    throw new JMSException("cannot process " + text);
                }
            });
            container.setSessionTransacted(true);
            container.setSubscriptionShared(true);
            container.setSubscriptionDurable(true);
            container.setSubscriptionName("audit");
            container.setConcurrentConsumers(2);
            start(container);
        }
        send(TOPIC, texts.subList(20, 40).toArray(String[]::new));

        Session session = session();
        Queue deadLetters = session.createQueue("prices/Subscriptions/audit/$DeadLetterQueue");
        assertEquals("poison", receive(session.createConsumer(deadLetters)).getBody(String.class));
        MessageConsumer results = session.createConsumer(QUEUE);
        List<String> passedOn = new ArrayList<>();
        while (passedOn.size() < texts.size()) {
            passedOn.add(receive(results).getBody(String.class));
        }
        stopContainers();
        passedOn.addAll(drain(results));
        assertEquals(texts, passedOn.stream().sorted().toList());
        assertNull(session.createSharedDurableConsumer(TOPIC, "audit").receiveNoWait());
    }

    private DefaultMessageListenerContainer container(Destination from, SessionAwareMessageListener<Message> listener) {
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(new JmsConnectionFactory(broker.amqpUrl()));
        container.setDestination(from);
        container.setMessageListener(listener);
        container.setReceiveTimeout(50); // each poll that times out is a drain
        return container;
    }

    private void start(DefaultMessageListenerContainer container) {
        containers.add(container);
        container.afterPropertiesSet();
        container.start();
    }
}
