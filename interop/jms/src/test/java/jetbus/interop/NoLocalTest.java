package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;

/** A noLocal subscriber does not hear itself. */
class NoLocalTest extends BrokerTest {
    @Test
    void subscriberSkipsEverySessionOfItsConnection() throws JMSException {
        Connection connection = connect();
        MessageConsumer noLocal = connection.createSession().createConsumer(TOPIC, null, true);
        MessageConsumer ordinary = connection.createSession().createConsumer(TOPIC);

        publish(connection, "own");
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        transacted.createProducer(null).send(TOPIC, transacted.createTextMessage("own, committed"));
        transacted.commit();
        send(TOPIC, "foreign");

        assertEquals(List.of("foreign"), drain(noLocal));
        assertEquals(List.of("own", "own, committed", "foreign"), drain(ordinary));
    }

    @Test
    void durableSkipsEveryConnectionWithItsClientIdEvenAfterARestart() throws Exception {
        try (Connection connection = connect(CLIENT_ID)) {
            connection.createSession().createDurableConsumer(TOPIC, "audit", null, true).close();
            publish(connection, "same connection");
        }
        send(TOPIC, "foreign");

        broker.restart(Ending.SIGKILL);

        try (Connection connection = connect(CLIENT_ID)) {
            publish(connection, "same client id");
        }
        publish(connect("jms.clientID=depot"), "other client id");
        assertEquals(List.of("foreign", "other client id"),
                drain(session(CLIENT_ID).createDurableConsumer(TOPIC, "audit", null, true)));
    }

    @Test
    void selectorAppliesAsWell() throws JMSException {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(TOPIC, "n = 1", true);

        session.createProducer(TOPIC).send(message(session, "own", Map.of("n", 1)));
        send(TOPIC, "unselected", Map.of("n", 2));
        send(TOPIC, "selected", Map.of("n", 1));

        assertEquals(List.of("selected"), drain(consumer));
    }

    private static void publish(Connection connection, String text) throws JMSException {
        Session session = connection.createSession();
        session.createProducer(TOPIC).send(session.createTextMessage(text));
    }
}
