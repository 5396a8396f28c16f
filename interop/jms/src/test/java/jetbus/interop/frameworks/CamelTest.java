package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.MessageConsumer;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;

/** The Camel set-up of docs/jms.md. */
class CamelTest extends BrokerTest {
    private final JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();
    private final CamelContext camel = new DefaultCamelContext();

    @BeforeEach
    void configureCamel() {
        pool.setConnectionFactory(new JmsConnectionFactory(broker.amqpUrl()));
        pool.setUseAnonymousProducers(false);
        camel.addComponent("jms", JmsComponent.jmsComponent(pool));
    }

    @AfterEach
    void stopCamel() {
        camel.stop();
        pool.stop();
    }

    @Test
    @Serve({"--max-deliveries", "2"})
    void transactedRouteMovesOrdersAndRollsBackAFailure() throws Exception {
        MessageConsumer subscriber = session().createConsumer(TOPIC);
        RouteBuilder.addRoutes(camel, routes -> routes
                .from("jms:queue:orders?transacted=true")
                .to("jms:topic:prices")
                .validate(routes.body().isNotEqualTo("poison")));
        camel.start();

        send(QUEUE, "poison", "tea");

        assertEquals("poison", receive(session().createConsumer(DEAD_LETTERS)).getBody(String.class));
        expect(subscriber, "tea", 1);
        assertNull(subscriber.receiveNoWait());
    }

    /** By a temporary queue, by a selector on a shared queue, and by a queue of the requester's own. */
    @ParameterizedTest
    @ValueSource(strings = {"", "&replyTo=replies", "&replyTo=replies&replyToType=Exclusive"})
    void requestGetsItsReply(String options) throws Exception {
        RouteBuilder.addRoutes(camel, routes -> routes
                .from("jms:queue:quotes?receiveTimeout=50")
                .transform().simple("quote for ${body}"));
        camel.start();
        ProducerTemplate template = camel.createProducerTemplate();

        for (String text : List.of("tea", "milk", "sugar")) {
            Object reply = template.requestBody("jms:queue:quotes?receiveTimeout=50" + options, text);
            assertEquals("quote for " + text, reply);
        }
    }
}
