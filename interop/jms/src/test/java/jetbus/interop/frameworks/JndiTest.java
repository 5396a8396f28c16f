package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.util.Hashtable;
import java.util.Map;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;

/** The plain JMS set-up of docs/jms.md, which reads jndi.properties and names no class of Qpid JMS. */
class JndiTest extends BrokerTest {
    @Test
    void lookedUpObjectsWorkWithTheSimplifiedApi() throws NamingException {
        Context jndi = new InitialContext(new Hashtable<>(Map.of("jetbus.url", broker.amqpUrl())));
        ConnectionFactory factory = (ConnectionFactory) jndi.lookup("jetbus");
        Queue orders = (Queue) jndi.lookup("orders");
        Topic prices = (Topic) jndi.lookup("prices");

        try (JMSContext context = factory.createContext()) {
            context.createProducer().send(orders, "tea");
            assertEquals("tea", context.createConsumer(orders).receiveBody(String.class, PATIENCE_MILLIS));

            JMSConsumer audit = context.createSharedDurableConsumer(prices, "audit");
            context.createProducer().send(prices, "2.50");
            assertEquals("2.50", audit.receiveBody(String.class, PATIENCE_MILLIS));
        }
    }
}
