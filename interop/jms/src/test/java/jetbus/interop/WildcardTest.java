package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.Map;
import jetbus.interop.SubscriptionTest.Kind;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Subscriptions to all the topics that match a pattern. */
class WildcardTest extends BrokerTest {
    private static final String NAME = "audit";
    private static final Topic PATTERN = new JmsTopic("prices.*");

    @ParameterizedTest
    @CsvSource({
        "prices.*, prices.eu",
        "*.eu, prices.eu rates.eu",
        "prices.>, prices prices.eu prices.eu.gold",
        "prices.#, prices prices.eu prices.eu.gold",
        "#.eu.#, prices.eu prices.eu.gold rates.eu",
    })
    void patternMatchesWords(String pattern, String matches) throws JMSException {
        MessageConsumer consumer = session().createConsumer(new JmsTopic(pattern));

        announce("prices", "prices.eu", "prices.eu.gold", "rates.eu");
        send(new JmsQueue("prices.eu"), "queued");

        expectAnnounced(consumer, matches.split(" "));
    }

    @ParameterizedTest
    @EnumSource
    void namedSubscriptionTakesAPatternAndASelector(Kind kind) throws JMSException {
        Session session = kind.isGlobal() ? session() : session(CLIENT_ID);
        MessageConsumer consumer = kind.subscribe(session, PATTERN, NAME, "skip IS NULL");

        send(new JmsTopic("prices.eu"), "unselected", Map.of("skip", true));
        announce("prices.eu", "rates.eu", "prices.us");

        expectAnnounced(consumer, "prices.eu", "prices.us");
    }

    @ParameterizedTest
    @EnumSource
    void durableSurvivesARestartUntilItIsUnsubscribed(Ending ending) throws Exception {
        try (Connection connection = connect()) {
            connection.createSession().createSharedDurableConsumer(PATTERN, NAME);
        }
        announce("prices.eu");

        broker.restart(ending);

        announce("prices.us");
        Session session = session();
        try (MessageConsumer consumer = session.createConsumer(new JmsQueue("prices.*::audit"))) {
            expectAnnounced(consumer, "prices.eu", "prices.us");
        }
        session.unsubscribe(NAME);
        assertRefused(InvalidDestinationException.class, () -> session.unsubscribe(NAME));
    }

    @Test
    void noLocalAndTemporaryTopicsAreLeftOut() throws JMSException {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(new JmsTopic(">"), null, true);

        session.createProducer(TOPIC).send(session.createTextMessage("own"));
        send(session.createTemporaryTopic(), "temporary");
        announce("rates");

        expectAnnounced(consumer, "rates");
    }

    @Test
    @Serve(config = "{queues: {orders: {forward-to: prices.eu}}, topics: {prices.eu: {}}}")
    void destinationOfAForwardedMessageIsTheTopic() throws JMSException {
        MessageConsumer consumer = session().createConsumer(PATTERN);

        send(QUEUE, "prices.eu");

        expectAnnounced(consumer, "prices.eu");
    }

    @Test
    void sendToAPatternIsRefused() throws JMSException {
        Session session = session();
        MessageProducer anonymous = session.createProducer(null);

        assertRefused(JMSException.class, () -> session.createProducer(PATTERN), "wildcard", "amqp:not-allowed");
        assertRefused(JMSException.class, () -> anonymous.send(PATTERN, session.createMessage()), "wildcard");
    }

    /** Sends each topic its own name. */
    private void announce(String... topics) throws JMSException {
        for (String topic : topics) {
            send(new JmsTopic(topic), topic);
        }
    }

    private static void expectAnnounced(MessageConsumer consumer, String... topics) throws JMSException {
        for (String topic : topics) {
            assertEquals(new JmsTopic(topic), expect(consumer, topic, 1).getJMSDestination());
        }
        assertNull(consumer.receiveNoWait());
    }
}
