package jetbus.interop;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.BrokerTest;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Selectors, which the broker evaluates: the client only checks their syntax. */
class SelectorTest extends BrokerTest {
    /** Without this the client's own parser would refuse a bad selector first. */
    private static final String UNCHECKED = "jms.validateSelector=false";

    private static final String RED = "colour = 'red'";

    /** Checks each selector against one message, by browsing. The property {@code none} is never set. */
    @Test
    void languageFollowsTheSpecification() throws JMSException {
        send(QUEUE, "a", Map.of("b", (byte) -3, "s", (short) 300, "i", 7, "l", 1L << 40, "f", 0.1f, "d", 2.5,
                "yes", true, "text", "it's 5%_ü", "digits", "7", "$größe_1", 1));
        Session session = session(UNCHECKED); // the client's parser knows only ASCII identifiers

        assertSelects(session, List.of("a"),
                "", "TRUE", "yes", "yes = TRUE", "yes <> false", "$größe_1 = 1",
                "b = -3 AND s = 300 AND i = 7 AND l = 1099511627776",
                "i = 7.0", "i = 7.", "i = 0.7E1", "i = 0x7", "s = 0454", "i = 7L", "d > i / 3", "f <> 0.1",
                "i / 2 = 3", "i / 2.0 = 3.5", "1 + i * 2 = 15", "(1 + i) * 2 = 16", "-b = 3", "i - 2 - 1 = 4",
                "l * 2 > l", "i BETWEEN 7 AND 8", "i not between 8 and 9",
                "convert_string_expressions:digits > 6", "hyphenated_props:no-such IS NULL",
                "text = 'it''s 5%_ü'", "digits IN ('6', '7')", "digits NOT IN ('8')",
                "text LIKE 'it%'", "text LIKE '%5___'", "text LIKE '%!%!__' ESCAPE '!'", "text NOT LIKE 'it'",
                "none IS NULL", "I IS NULL", "i IS NOT NULL",
                "none = 1 OR yes", "NOT (none = 1 AND FALSE)", "yes OR yes AND FALSE", "NOT (digits = 7)");
        assertSelects(session, List.of(),
                "FALSE", "NOT yes", "i > 7", "f = 0.1", "i / 2 = 3.5", "digits = 7", "i = '7'", "yes = 'true'",
                "text = 'IT''S 5%_Ü'", "text LIKE 'it.*'", "text LIKE '!%%' ESCAPE '!'", "i LIKE '7'",
                "none = 1", "none <> 1", "NOT (none = 1)", "none + 1 > 0", "none = none", "none", "NOT none",
                "none IN ('a')", "none NOT IN ('a')", "none LIKE '%'", "none NOT LIKE 'a'",
                "none BETWEEN 1 AND 2", "none NOT BETWEEN 1 AND 2",
                "none = 1 AND yes", "NOT (none = 1 OR FALSE)", "NOT (none = 1 AND yes)");
    }

    @Test
    void headersCanBeSelected() throws JMSException {
        Session session = session("jms.forceSyncSend=true");
        MessageProducer producer = session.createProducer(QUEUE);
        Message full = message(session, "full", Map.of("JMSXGroupID", "g", "JMSXGroupSeq", 3));
        full.setJMSType("order");
        full.setJMSCorrelationID("request 1");
        producer.send(full, DeliveryMode.PERSISTENT, 7, 0);
        producer.setDisableMessageID(true);
        producer.setDisableMessageTimestamp(true);
        producer.send(session.createTextMessage("bare"), DeliveryMode.NON_PERSISTENT, 4, 0);

        assertSelects(session, List.of("full"),
                "JMSDeliveryMode = 'PERSISTENT'", "JMSPriority = 7", "JMSType = 'order'",
                "JMSCorrelationID = 'request 1'", "JMSMessageID = '" + full.getJMSMessageID() + "'",
                "JMSTimestamp = " + full.getJMSTimestamp(), "JMSXGroupID = 'g'", "JMSXGroupSeq = 3");
        assertSelects(session, List.of("bare"),
                "JMSDeliveryMode = 'NON_PERSISTENT'", "JMSPriority = 4", "JMSType IS NULL",
                "JMSCorrelationID IS NULL", "JMSMessageID IS NULL", "JMSTimestamp = 0", "JMSXGroupID IS NULL");
    }

    @Test
    void queueKeepsWhatASelectorSkips() throws JMSException {
        sendColours(QUEUE, "blue", "red");
        MessageConsumer red = session().createConsumer(QUEUE, RED);
        sendColours(QUEUE, "green", "red");

        assertEquals(List.of("red", "red"), drain(red));
        MessageConsumer rest = session().createConsumer(QUEUE);
        expect(rest, "blue", 1);
        expect(rest, "green", 1);
    }

    @Test
    void selectorSeesAMessageThatComesBackBehindIt() throws JMSException {
        sendColours(QUEUE, "red", "blue");
        Session holder = session(Session.CLIENT_ACKNOWLEDGE, NO_PREFETCH);
        expect(holder.createConsumer(QUEUE), "red", 1);
        MessageConsumer red = session().createConsumer(QUEUE, RED);
        assertNull(red.receiveNoWait());

        holder.close();

        expect(red, "red", 2);
    }

    @Test
    void selectedMessagesComeByPriority() throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(QUEUE);
        for (int priority : new int[] {1, 9, 5, 8}) {
            producer.send(session.createTextMessage("" + priority), DeliveryMode.PERSISTENT, priority, 0);
        }

        assertEquals(List.of("8", "5", "1"), drain(session.createConsumer(QUEUE, "JMSPriority < 9")));
    }

    @Test
    void everyKindOfSubscriptionSelects() throws JMSException {
        Session session = session(CLIENT_ID);
        List<MessageConsumer> subscribers = List.of(
                session.createConsumer(TOPIC, RED),
                session.createDurableConsumer(TOPIC, "a", RED, false),
                session.createSharedConsumer(TOPIC, "b", RED),
                session.createSharedDurableConsumer(TOPIC, "c", RED));

        sendColours(TOPIC, "blue", "red", "green");

        for (MessageConsumer subscriber : subscribers) {
            assertEquals(List.of("red"), drain(subscriber));
        }
    }

    /** Each type of message id has its own text form, which the selector has to match. */
    @ParameterizedTest
    @ValueSource(strings = {"DEFAULT", "UUID", "UUID_STRING", "PREFIXED_UUID_STRING"})
    void requestersShareAReplyQueueByCorrelationId(String idType) throws JMSException {
        Queue replies = new JmsQueue("replies");
        Session requester = session("jms.messageIDPolicy.messageIDType=" + idType);
        Session responder = session();
        MessageConsumer requests = responder.createConsumer(QUEUE);
        List<String> ids = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Message request = requester.createMessage();
            requester.createProducer(QUEUE).send(request);
            ids.add(request.getJMSMessageID());
            Message reply = responder.createTextMessage("reply " + i);
            reply.setJMSCorrelationID(receive(requests).getJMSMessageID());
            responder.createProducer(replies).send(reply);
        }

        for (int i : new int[] {2, 0, 1}) {
            MessageConsumer consumer = requester.createConsumer(replies, "JMSCorrelationID = '" + ids.get(i) + "'");
            assertEquals(List.of("reply " + i), drain(consumer));
        }
    }

    @Test
    void selectorsReachTheEndOfADeepQueueAfterARestart() throws Exception {
        int depth = 10_000;
        try (Session session = session(Session.SESSION_TRANSACTED)) {
            MessageProducer producer = session.createProducer(QUEUE);
            for (int i = 1; i <= depth; i++) {
                Message message = message(session, "reply " + i, Map.of("n", i));
                message.setJMSCorrelationID("request " + i);
                producer.send(message);
            }
            session.commit();
        }
        broker.restart(Ending.SIGTERM);
        Session session = session();

        assertEquals(List.of("reply " + depth), drain(session.createConsumer(QUEUE, "n >= " + depth)));
        for (int i = depth - 1; i > depth - 100; i--) {
            try (MessageConsumer consumer = session.createConsumer(QUEUE, "JMSCorrelationID = 'request " + i + "'")) {
                assertEquals(List.of("reply " + i), drain(consumer));
            }
        }
    }

    @Test
    void clientRefusesABadSelectorByDefault() throws JMSException {
        Session session = session();

        assertThrows(InvalidSelectorException.class, () -> session.createConsumer(QUEUE, "colour = "));
    }

    @Test
    void badSelectorIsRefusedWithPositionAndCause() throws JMSException {
        Session session = session(UNCHECKED);

        assertInvalid(() -> session.createConsumer(QUEUE, "größe = 'XL"), "at character 9", "not closed");
        assertInvalid(() -> session.createConsumer(QUEUE, "a != 1"), "at character 3", "use <>");
        assertInvalid(() -> session.createConsumer(QUEUE, "a <= 'b'"), "at character 6", "needs a number");

        send(QUEUE, "a");
        expect(session.createConsumer(QUEUE), "a", 1);
    }

    @Test
    void badSelectorIsRefusedOnEveryKindOfConsumerAndChangesNothing() throws JMSException {
        String bad = "colour = ";
        Session session = session(UNCHECKED, CLIENT_ID);
        session.createDurableConsumer(TOPIC, "audit").close();
        send(TOPIC, "backlog");

        assertInvalid(() -> session.createConsumer(TOPIC, bad));
        assertInvalid(() -> session.createDurableConsumer(TOPIC, "audit", bad, false));
        assertInvalid(() -> session.createSharedConsumer(TOPIC, "billing", bad));
        assertInvalid(() -> session.createSharedDurableConsumer(TOPIC, "billing", bad));
        assertInvalid(() -> session.createBrowser(QUEUE, bad).getEnumeration());

        assertRefused(InvalidDestinationException.class, () -> session.unsubscribe("billing"));
        expect(session.createDurableConsumer(TOPIC, "audit"), "backlog", 1);
    }

    @Test
    void lengthAndNestingAreLimited() throws JMSException {
        int maxLength = 65536;
        int maxNesting = 100;
        sendColours(QUEUE, "red");
        Session session = session(UNCHECKED);
        String longest = "colour <> '" + "x".repeat(maxLength - 12) + "'";
        String deepest = "(".repeat(maxNesting) + RED + ")".repeat(maxNesting);

        assertInvalid(() -> session.createConsumer(QUEUE, longest.replace("<>", " <>")), "" + maxLength);
        assertInvalid(() -> session.createConsumer(QUEUE, "(" + deepest + ")"), "" + maxNesting);

        assertSelects(session, List.of("red"), longest, deepest);
    }

    private void sendColours(Destination destination, String... colours) throws JMSException {
        for (String colour : colours) {
            send(destination, colour, Map.of("colour", colour));
        }
    }

    private static void assertSelects(Session session, List<String> texts, String... selectors) {
        assertAll(Stream.of(selectors).map(selector ->
                () -> assertEquals(texts, browse(session.createBrowser(QUEUE, selector)), selector)));
    }

    private static void assertInvalid(Executable call, String... phrases) {
        assertRefused(JMSException.class, call,
                Stream.concat(Stream.of("amqp:invalid-field"), Stream.of(phrases)).toArray(String[]::new));
    }
}
