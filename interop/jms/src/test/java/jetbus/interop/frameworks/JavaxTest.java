package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import javax.jms.ConnectionFactory;
import javax.jms.InvalidDestinationRuntimeException;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.Message;
import javax.jms.Queue;
import javax.jms.TextMessage;
import javax.jms.Topic;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Qpid JMS 1.x, for {@code javax.jms}, across the main features. Its AMQP layer is that of 2.x. */
class JavaxTest extends BrokerTest {
    /** Takes the classes of Qpid JMS from the 1.x jar, and all others from the class path. */
    private static final class JavaxLoader extends URLClassLoader {
        JavaxLoader() throws IOException {
            super(new URL[] {Path.of(System.getProperty("javax.client")).toUri().toURL()},
                    JavaxTest.class.getClassLoader());
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("org.apache.qpid.jms.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }

    private static JavaxLoader loader;

    @BeforeAll
    static void openLoader() throws IOException {
        loader = new JavaxLoader();
    }

    @Test
    void requestAndReplyThroughATemporaryQueue() throws Exception {
        try (JMSContext requester = context(JMSContext.AUTO_ACKNOWLEDGE, "");
                JMSContext responder = context(JMSContext.AUTO_ACKNOWLEDGE, "")) {
            Queue orders = requester.createQueue("orders");
            Queue replies = requester.createTemporaryQueue();
            requester.createProducer().setJMSReplyTo(replies).send(orders, "tea");

            Message request = responder.createConsumer(orders).receive(PATIENCE_MILLIS);
            responder.createProducer().setJMSCorrelationID(request.getJMSMessageID())
                    .send(request.getJMSReplyTo(), "re: " + request.getBody(String.class));

            String selector = "JMSCorrelationID = '" + request.getJMSMessageID() + "'";
            assertEquals("re: tea", text(requester.createConsumer(replies, selector)));
        }
    }

    @Test
    void subscriptionsSelectAndDurablesSurviveARestart() throws Exception {
        try (JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE, CLIENT_ID)) {
            Topic prices = context.createTopic("prices");
            context.createDurableConsumer(prices, "audit").close();
            context.createSharedDurableConsumer(prices, "billing", "n = 2").close();
            JMSConsumer ticker = context.createSharedConsumer(prices, "ticker");
            context.createProducer().setProperty("n", 1).send(prices, "a").setProperty("n", 2).send(prices, "b");
            assertEquals("a", text(ticker));
        }

        broker.restart(Ending.SIGKILL);

        try (JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE, CLIENT_ID)) {
            Topic prices = context.createTopic("prices");
            assertEquals("b", text(context.createSharedDurableConsumer(prices, "billing", "n = 2")));
            try (JMSConsumer audit = context.createDurableConsumer(prices, "audit")) {
                assertEquals("a", text(audit));
            }
            context.unsubscribe("audit");
            assertThrows(InvalidDestinationRuntimeException.class, () -> context.unsubscribe("audit"));
        }
    }

    @Test
    void transactionBrowserAndDelayWorkWithAJakartaPeer() throws Exception {
        send(QUEUE, "tea");

        try (JMSContext context = context(JMSContext.SESSION_TRANSACTED, "")) {
            Queue orders = context.createQueue("orders");
            Queue invoices = context.createQueue("invoices");
            assertEquals("tea", ((TextMessage) context.createBrowser(orders).getEnumeration().nextElement()).getText());
            JMSConsumer consumer = context.createConsumer(orders);
            context.createProducer().send(invoices, "dropped " + text(consumer));
            context.rollback();

            Message again = consumer.receive(PATIENCE_MILLIS);
            assertEquals(2, again.getIntProperty("JMSXDeliveryCount"));
            context.createProducer().setDeliveryDelay(HOUR_MILLIS).send(invoices, "reminder");
            context.createProducer().send(invoices, "invoice");
            context.commit();
        }

        assertEquals(List.of("invoice"), drain(new JmsQueue("invoices")));
        assertNothingAvailable(QUEUE);
    }

    private JMSContext context(int mode, String option) throws ReflectiveOperationException {
        // The client finds its provider and its transport through the context class loader.
        Thread thread = Thread.currentThread();
        ClassLoader previous = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            ConnectionFactory factory = (ConnectionFactory) loader.loadClass("org.apache.qpid.jms.JmsConnectionFactory")
                    .getConstructor(String.class).newInstance(broker.amqpUrl() + "?" + option);
            return factory.createContext(mode);
        } finally {
            thread.setContextClassLoader(previous);
        }
    }

    private static String text(JMSConsumer consumer) {
        return consumer.receiveBody(String.class, PATIENCE_MILLIS);
    }
}
