package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The named subscriptions, and the rules of section 8.3 of the specification. */
class SubscriptionTest extends BrokerTest {
    private static final String NAME = "audit";
    private static final Topic OTHER_TOPIC = new JmsTopic("rates");
    private static final String RED = "colour = 'red'";
    private static final String LOCKED = "amqp:resource-locked";

    /** A global subscription is one without a client id. */
    enum Kind {
        UNSHARED_DURABLE, SHARED_DURABLE, GLOBAL_DURABLE, SHARED_VOLATILE, GLOBAL_VOLATILE;

        boolean isGlobal() {
            return this == GLOBAL_DURABLE || this == GLOBAL_VOLATILE;
        }

        MessageConsumer subscribe(Session session) throws JMSException {
            return subscribe(session, TOPIC, NAME, null);
        }

        MessageConsumer subscribe(Session session, Topic topic, String name, String selector) throws JMSException {
            return switch (this) {
                case UNSHARED_DURABLE -> session.createDurableConsumer(topic, name, selector, false);
                case SHARED_DURABLE, GLOBAL_DURABLE -> session.createSharedDurableConsumer(topic, name, selector);
                case SHARED_VOLATILE, GLOBAL_VOLATILE -> session.createSharedConsumer(topic, name, selector);
            };
        }
    }

    static List<Kind> durable() {
        return List.of(Kind.UNSHARED_DURABLE, Kind.SHARED_DURABLE, Kind.GLOBAL_DURABLE);
    }

    static List<Kind> shared() {
        return List.of(Kind.SHARED_DURABLE, Kind.GLOBAL_DURABLE, Kind.SHARED_VOLATILE, Kind.GLOBAL_VOLATILE);
    }

    @ParameterizedTest
    @MethodSource("durable")
    void durableCollectsHoweverItsConsumerEnds(Kind kind) throws JMSException {
        send(TOPIC, "unheard");
        try (Connection connection = connect(kind)) {
            try (Session session = connection.createSession()) {
                kind.subscribe(session).close();
                send(TOPIC, "consumer closed");
                kind.subscribe(session);
            }
            send(TOPIC, "session closed");
            kind.subscribe(connection.createSession());
        }
        send(TOPIC, "connection closed");

        assertEquals(List.of("consumer closed", "session closed", "connection closed"),
                drain(kind.subscribe(connect(kind).createSession())));
    }

    @ParameterizedTest
    @EnumSource
    void durablesSurviveARestartWithBacklogAndSelector(Ending ending) throws Exception {
        for (Kind kind : durable()) {
            try (Connection connection = connect(kind)) {
                kind.subscribe(connection.createSession(), TOPIC, kind.name(), RED);
            }
        }
        publish("consumed", "red");
        publish("before", "red");
        for (Kind kind : durable()) {
            try (Connection connection = connect(kind)) {
                expect(kind.subscribe(connection.createSession(), TOPIC, kind.name(), RED), "consumed", 1);
            }
        }

        broker.restart(ending);

        publish("unselected", "blue");
        publish("after", "red");
        for (Kind kind : durable()) {
            try (Connection connection = connect(kind)) {
                MessageConsumer consumer = kind.subscribe(connection.createSession(), TOPIC, kind.name(), RED);
                assertEquals(List.of("before", "after"), drain(consumer), kind.name());
            }
        }
    }

    @ParameterizedTest
    @MethodSource("shared")
    void sharedGivesEachMessageToOneConsumer(Kind kind) throws JMSException {
        Connection connection = connect(kind);
        MessageConsumer first = kind.subscribe(connection.createSession());
        MessageConsumer second = kind.subscribe(peer(kind, connection));
        MessageConsumer unrelated = kind.subscribe(connection.createSession(), TOPIC, "billing", null);

        send(TOPIC, "a", "b", "c");

        expect(first, "a", 1);
        expect(second, "b", 1);
        first.close();
        assertEquals(List.of("c"), drain(second));
        assertEquals(List.of("a", "b", "c"), drain(unrelated));
    }

    @ParameterizedTest
    @MethodSource("shared")
    void sharedPassesAnUnacknowledgedMessageToAnotherConsumer(Kind kind) throws JMSException {
        Connection connection = connect(kind);
        MessageConsumer survivor = kind.subscribe(peer(kind, connection));

        try (Session session = connection.createSession(Session.CLIENT_ACKNOWLEDGE)) {
            MessageConsumer consumer = kind.subscribe(session);
            send(TOPIC, "a");
            expect(consumer, "a", 1);
        }

        expect(survivor, "a", 2);
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED_VOLATILE", "GLOBAL_VOLATILE"})
    void nonDurableEndsWithItsLastConsumer(Kind kind) throws JMSException {
        Connection connection = connect(kind);
        MessageConsumer consumer = kind.subscribe(connection.createSession());
        send(TOPIC, "backlog");

        consumer.close();

        send(TOPIC, "unheard");
        consumer = kind.subscribe(peer(kind, connection));
        send(TOPIC, "new");
        assertEquals(List.of("new"), drain(consumer));
    }

    @ParameterizedTest
    @MethodSource("durable")
    void changingTheTopicStartsAfresh(Kind kind) throws JMSException {
        Session session = connect(kind).createSession();
        kind.subscribe(session).close();
        send(TOPIC, "backlog");

        kind.subscribe(session, OTHER_TOPIC, NAME, null).close();

        send(TOPIC, "old topic");
        send(OTHER_TOPIC, "new topic");
        assertEquals(List.of("new topic"), drain(kind.subscribe(session, OTHER_TOPIC, NAME, null)));
    }

    @ParameterizedTest
    @MethodSource("durable")
    void addingChangingOrRemovingTheSelectorStartsAfresh(Kind kind) throws JMSException {
        Session session = connect(kind).createSession();
        kind.subscribe(session).close();

        for (String selector : Arrays.asList(RED, "colour <> 'blue'", null)) {
            publish("backlog", "red");
            try (MessageConsumer consumer = kind.subscribe(session, TOPIC, NAME, selector)) {
                publish("red", "red");
                publish("blue", "blue");
                assertEquals(selector == null ? List.of("red", "blue") : List.of("red"), drain(consumer), selector);
            }
        }
    }

    @Test
    void changingNoLocalStartsAfresh() throws JMSException {
        Session session = session(CLIENT_ID);
        session.createDurableConsumer(TOPIC, NAME, null, false).close();
        send(TOPIC, "backlog");

        MessageConsumer consumer = session.createDurableConsumer(TOPIC, NAME, null, true);

        send(TOPIC, "new");
        assertEquals(List.of("new"), drain(consumer));
    }

    @ParameterizedTest
    @MethodSource("shared")
    void activeSharedCannotBeChanged(Kind kind) throws JMSException {
        Connection connection = connect(kind);
        MessageConsumer active = kind.subscribe(connection.createSession());
        send(TOPIC, "backlog");
        Session peer = peer(kind, connection);
        // On one connection the client refuses before the broker can.
        String[] reason = kind.isGlobal() ? new String[] {LOCKED, NAME} : new String[0];

        assertRefused(JMSException.class, () -> kind.subscribe(peer, OTHER_TOPIC, NAME, null), reason);
        assertRefused(JMSException.class, () -> kind.subscribe(peer, TOPIC, NAME, RED), reason);

        // The client answers a refusal with a closing detach, which must not unsubscribe.
        send(TOPIC, "later");
        expect(active, "backlog", 1);
        assertEquals(List.of("later"), drain(kind.subscribe(peer)));
    }

    @Test
    void subscriptionThatIsReadAsAQueueIsActive() throws JMSException {
        Session session = session(CLIENT_ID);
        session.createSharedDurableConsumer(TOPIC, NAME).close();
        MessageConsumer reader = session(NO_PREFETCH).createConsumer(new JmsQueue("prices/Subscriptions/shop|audit"));
        send(TOPIC, "backlog");

        assertRefused(JMSException.class, () -> session.createSharedDurableConsumer(TOPIC, NAME, RED), LOCKED);
        assertRefused(JMSException.class, () -> session.unsubscribe(NAME), LOCKED);

        expect(reader, "backlog", 1);
    }

    @Test
    void unsharedDurableTakesOneConsumer() throws JMSException {
        Connection connection = connect(Kind.UNSHARED_DURABLE);
        MessageConsumer active = connection.createSession().createDurableConsumer(TOPIC, NAME);
        send(TOPIC, "a");

        assertThrows(JMSException.class, () -> connection.createSession().createDurableConsumer(TOPIC, NAME));

        expect(active, "a", 1);
    }

    @ParameterizedTest
    @CsvSource({"UNSHARED_DURABLE, SHARED_DURABLE", "SHARED_DURABLE, UNSHARED_DURABLE"})
    void sharedAndUnsharedDurableCannotHaveOneName(Kind existing, Kind clashing) throws Exception {
        try (Connection connection = connect(existing)) {
            existing.subscribe(connection.createSession());
        }
        send(TOPIC, "backlog");
        broker.restart(Ending.SIGKILL);
        Session session = session(CLIENT_ID);

        assertRefused(JMSException.class, () -> clashing.subscribe(session), LOCKED, NAME);
        assertRefused(JMSException.class, () -> clashing.subscribe(session, OTHER_TOPIC, NAME, null), LOCKED, NAME);

        assertEquals(List.of("backlog"), drain(existing.subscribe(session)));
    }

    @Test
    void oneNameMeansAnotherSubscriptionUnderAnotherClientIdOrDurability() throws JMSException {
        Session shop = session(CLIENT_ID);
        Session depot = session("jms.clientID=depot");
        Session global = session();
        List<MessageConsumer> consumers = List.of(
                shop.createDurableConsumer(TOPIC, NAME), shop.createSharedConsumer(TOPIC, NAME),
                depot.createSharedDurableConsumer(TOPIC, NAME), depot.createSharedConsumer(TOPIC, NAME),
                global.createSharedDurableConsumer(TOPIC, NAME), global.createSharedConsumer(TOPIC, NAME));

        send(TOPIC, "a", "b");

        for (MessageConsumer consumer : consumers) {
            assertEquals(List.of("a", "b"), drain(consumer));
        }
    }

    @ParameterizedTest
    @MethodSource("durable")
    void unsubscribeDeletesTheBacklogForGood(Kind kind) throws Exception {
        try (Connection connection = connect(kind)) {
            kind.subscribe(connection.createSession());
        }
        send(TOPIC, "backlog");

        connect(kind).createSession().unsubscribe(NAME);

        send(TOPIC, "unheard");
        broker.restart(Ending.SIGKILL);
        Session session = connect(kind).createSession();
        assertRefused(InvalidDestinationException.class, () -> session.unsubscribe(NAME), NAME);
        assertNull(kind.subscribe(session).receiveNoWait());
    }

    @Test
    void unsubscribeFindsOnlyDurablesOfItsOwnClientId() throws JMSException {
        Session shop = session(CLIENT_ID);
        Session depot = session("jms.clientID=depot");
        Session global = session();
        shop.createDurableConsumer(TOPIC, NAME).close();
        global.createSharedDurableConsumer(TOPIC, "billing").close();
        global.createSharedConsumer(TOPIC, "ticker");
        send(TOPIC, "backlog");

        assertRefused(InvalidDestinationException.class, () -> depot.unsubscribe(NAME));
        assertRefused(InvalidDestinationException.class, () -> global.unsubscribe(NAME));
        assertRefused(InvalidDestinationException.class, () -> shop.unsubscribe("billing"));
        assertRefused(InvalidDestinationException.class, () -> session().unsubscribe("ticker"));

        expect(shop.createDurableConsumer(TOPIC, NAME), "backlog", 1);
        expect(global.createSharedDurableConsumer(TOPIC, "billing"), "backlog", 1);
    }

    @Test
    void unsubscribeIsRefusedWhileAnotherConnectionConsumes() throws JMSException {
        MessageConsumer active = session(NO_PREFETCH).createSharedDurableConsumer(TOPIC, NAME);
        send(TOPIC, "backlog");
        Session other = session();

        assertRefused(JMSException.class, () -> other.unsubscribe(NAME), LOCKED, NAME);

        expect(active, "backlog", 1);
        active.close();
        other.unsubscribe(NAME);
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
    void unsubscribeIsRefusedWhileAMessageIsUnsettled(int mode) throws JMSException {
        Session other = session();
        try (Session session = session(mode)) {
            MessageConsumer consumer = session.createSharedDurableConsumer(TOPIC, NAME);
            send(TOPIC, "a");
            expect(consumer, "a", 1);
            consumer.close();

            assertRefused(JMSException.class, () -> other.unsubscribe(NAME), LOCKED);
        }

        expect(other.createSharedDurableConsumer(TOPIC, NAME), "a", 2);
    }

    @Test
    void nameMayHave128CharactersOfEveryKindAllowed() throws JMSException {
        String name = "Zü$_.-09".repeat(16);

        for (Kind kind : Kind.values()) {
            try (Connection connection = connect(kind)) {
                Session session = connection.createSession();
                try (MessageConsumer consumer = kind.subscribe(session, TOPIC, name, null)) {
                    send(TOPIC, kind.name());
                    expect(consumer, kind.name(), 1);
                }
                if (durable().contains(kind)) {
                    session.unsubscribe(name);
                }
            }
        }
    }

    @Test
    void nameAndClientIdMayLookLikeAddresses() throws JMSException {
        String name = "$billing/eu::a,b.*";
        Session session = session("jms.clientID=ID:host-1/app.%23:1");
        session.createDurableConsumer(TOPIC, name).close();

        send(TOPIC, "a");

        expect(session.createDurableConsumer(TOPIC, name), "a", 1);
    }

    private Connection connect(Kind kind) throws JMSException {
        return kind.isGlobal() ? connect(NO_PREFETCH) : connect(NO_PREFETCH, CLIENT_ID);
    }

    /** Opens a session that reaches the same subscriptions, on another connection where that is possible. */
    private Session peer(Kind kind, Connection connection) throws JMSException {
        return (kind.isGlobal() ? connect(kind) : connection).createSession();
    }

    private void publish(String text, String colour) throws JMSException {
        send(TOPIC, text, Map.of("colour", colour));
    }
}
