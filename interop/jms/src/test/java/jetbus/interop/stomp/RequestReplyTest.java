package jetbus.interop.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.util.Map;
import jetbus.interop.stomp.Script.Frame;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Qpid JMS and a stomp.py script ask and answer each other. */
class RequestReplyTest extends BrokerTest {
    private static final String ANSWER = "re: " + Sample.NON_ASCII;

    private Session session;
    private Message request;

    @BeforeEach
    void makeRequest() throws JMSException {
        session = session();
        request = message(session, Sample.NON_ASCII, Map.of("city", "Zürich", "quantity", 3, "urgent", true));
        request.setJMSCorrelationID("order:7");
        request.setJMSType("question");
    }

    @Test
    void eachSideSeesTheOthersHeaders() throws Exception {
        MessageConsumer answers = ask(session.createQueue("replies"));

        Frame seen = respond("quote:correlation-id", "type:answer", "answeredBy:stomp.py");

        assertEquals(Sample.NON_ASCII, seen.text());
        seen.assertHas("destination:/queue/orders", "correlation-id:order:7", "reply-to:/queue/replies",
                "type:question", "city:Zürich", "quantity:3", "urgent:true");
        Message answer = receive(answers);
        assertEquals("order:7", answer.getJMSCorrelationID());
        assertEquals("answer", answer.getJMSType());
        assertEquals("stomp.py", answer.getObjectProperty("answeredBy"));
        assertNothingAvailable(QUEUE);
    }

    @ParameterizedTest
    @CsvSource({"message-id, queue", "amqp-message-id, queue", "message-id, topic"})
    void answerToATemporaryDestinationNamesTheRequest(String quoted, String kind) throws Exception {
        MessageConsumer answers =
                ask(kind.equals("queue") ? session.createTemporaryQueue() : session.createTemporaryTopic());

        respond("quote:" + quoted, "content-type:text/plain");

        assertEquals(request.getJMSMessageID(), expect(answers, ANSWER, 1).getJMSCorrelationID());
    }

    @ParameterizedTest
    @ValueSource(strings = {"content-type:text/plain", "auto-content-length:false"})
    void textualAnswerIsATextMessage(String header) throws Exception {
        MessageConsumer answers = ask(session.createTemporaryQueue());

        respond("quote:correlation-id", header);

        assertEquals(ANSWER, assertInstanceOf(TextMessage.class, receive(answers)).getText());
    }

    @ParameterizedTest
    @ValueSource(strings = {"content-type:application/octet-stream", "auto-content-length:true"})
    void anyOtherAnswerIsABytesMessage(String header) throws Exception {
        MessageConsumer answers = ask(session.createTemporaryQueue());

        respond("quote:correlation-id", header);

        assertArrayEquals(ANSWER.getBytes(UTF_8),
                assertInstanceOf(BytesMessage.class, receive(answers)).getBody(byte[].class));
    }

    @ParameterizedTest
    @CsvSource({
        "request,              /temp-queue/answers, replies",
        "request,              /temp-topic/answers, replies",
        "request_unsubscribed, /temp-queue/answers, /temp-queue/answers"})
    void jmsAnswersAScriptsTemporaryDestination(String role, String replyTo, String subscription) throws Exception {
        try (Script script = new Script(broker, role, "/queue/orders",
                "reply-to:" + replyTo, "correlation-id:order:8", "content-type:text/plain")) {
            script.write(Sample.NON_ASCII.getBytes(UTF_8));

            Message question = expect(session.createConsumer(QUEUE), Sample.NON_ASCII, 1);
            Class<?> kind = replyTo.startsWith("/temp-queue/") ? TemporaryQueue.class : TemporaryTopic.class;
            assertInstanceOf(kind, question.getJMSReplyTo());
            Message answer = session.createTextMessage(ANSWER);
            answer.setJMSCorrelationID(question.getJMSCorrelationID());
            session.createProducer(question.getJMSReplyTo()).send(answer);

            Frame seen = script.received();
            assertEquals(ANSWER, seen.text());
            seen.assertHas("destination:" + replyTo, "subscription:" + subscription, "correlation-id:order:8");
        }
    }

    /** Sends the request, and returns the consumer of its answers. */
    private MessageConsumer ask(Destination replyTo) throws JMSException {
        MessageConsumer answers = session.createConsumer(replyTo);
        request.setJMSReplyTo(replyTo);
        session.createProducer(QUEUE).send(request);
        return answers;
    }

    /** Has the request answered, and returns it as the script saw it. */
    private Frame respond(String... headers) throws IOException {
        try (Script script = new Script(broker, "respond", "/queue/orders", headers)) {
            return script.received();
        }
    }
}
