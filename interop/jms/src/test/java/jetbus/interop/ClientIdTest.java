package jetbus.interop;

import jakarta.jms.Connection;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Relay;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;

/** A client id belongs to one connection at a time. */
class ClientIdTest extends BrokerTest {
    @Test
    void secondConnectionIsRefusedAndTheFirstGoesOn() throws JMSException {
        MessageConsumer consumer = session(CLIENT_ID).createConsumer(QUEUE);

        // Twice, since a refusal must not free the id.
        assertRefused(InvalidClientIDException.class, () -> connect(CLIENT_ID), "shop");
        try (Connection second = new JmsConnectionFactory(broker.amqpUrl()).createConnection()) {
            assertRefused(InvalidClientIDException.class, () -> second.setClientID("shop"), "shop");
        }

        send(QUEUE, "a");
        expect(consumer, "a", 1);
    }

    @Test
    void idIsFreeAsSoonAsCloseReturns() throws JMSException {
        for (int i = 0; i < 20; i++) {
            try (Connection connection = connect(CLIENT_ID)) {
                MessageConsumer consumer = connection.createSession().createDurableConsumer(TOPIC, "audit");
                send(TOPIC, "message " + i);
                expect(consumer, "message " + i, 1);
            }
        }
    }

    @Test
    void lostConnectionFreesTheIdAndKeepsItsSubscription() throws Exception {
        try (Relay relay = new Relay(broker)) {
            Connection connection = connectTo(relay.url() + "?" + CLIENT_ID);
            connection.createSession().createDurableConsumer(TOPIC, "audit");
            relay.cut(connection);
        }

        await("the id to be free", () -> {
            try {
                connect(CLIENT_ID).close();
                return true;
            } catch (InvalidClientIDException inUse) {
                return false;
            }
        });

        send(TOPIC, "a");
        expect(session(CLIENT_ID).createDurableConsumer(TOPIC, "audit"), "a", 1);
    }
}
