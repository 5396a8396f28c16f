package jetbus.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JMS request is answered by a STOMP client: go-stomp, in the stompreply command. */
class StompTest extends BrokerTest {
    private static final Queue REPLIES = new JmsQueue("replies");
    private static final String ANSWER = "re: " + Sample.NON_ASCII;

    @BeforeEach
    void sendRequest() throws JMSException {
        Session session = session();
        Message request = session.createTextMessage(Sample.NON_ASCII);
        request.setJMSCorrelationID("order:7");
        request.setJMSReplyTo(REPLIES);
        request.setJMSType("question");
        request.setStringProperty("city", "Zürich");
        request.setIntProperty("quantity", 3);
        request.setBooleanProperty("urgent", true);
        session.createProducer(QUEUE).send(request);
    }

    @Test
    void stompSeesTheTextAndItsHeaders() throws Exception {
        String[] frame = answerOverStomp().split("\n\n", 2);

        assertEquals(Sample.NON_ASCII, frame[1]);
        List<String> headers = frame[0].lines().toList();
        for (String header : List.of("destination:/queue/orders", "correlation-id:order:7", "reply-to:/queue/replies",
                "type:question", "city:Zürich", "quantity:3", "urgent:true")) {
            assertTrue(headers.contains(header), header + " is not in " + headers);
        }
        assertNothingAvailable(QUEUE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-content-type=text/plain", "-content-length=false"})
    void textualAnswerIsATextMessage(String flag) throws Exception {
        answerOverStomp(flag);

        assertEquals(ANSWER, assertInstanceOf(TextMessage.class, receiveAnswer()).getText());
    }

    @ParameterizedTest
    @ValueSource(strings = {"-content-type=application/octet-stream", "-content-length=true"})
    void anyOtherAnswerIsABytesMessage(String flag) throws Exception {
        answerOverStomp(flag);

        assertArrayEquals(ANSWER.getBytes(UTF_8),
                assertInstanceOf(BytesMessage.class, receiveAnswer()).getBody(byte[].class));
    }

    private Message receiveAnswer() throws JMSException {
        Message answer = receive(session().createConsumer(REPLIES));
        assertEquals("order:7", answer.getJMSCorrelationID());
        assertEquals("answer", answer.getJMSType());
        assertEquals("go-stomp", answer.getObjectProperty("answeredBy"));
        return answer;
    }

    /** Has the request answered, and returns it as the STOMP client saw it. */
    private String answerOverStomp(String... flags) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("stompreply.binary"),
                "-url", broker.stompUrl(), "-destination", "/queue/orders"));
        command.addAll(List.of(flags));
        Process client = new ProcessBuilder(command).start();

        String seen = new String(client.getInputStream().readAllBytes(), UTF_8);
        String errors = new String(client.getErrorStream().readAllBytes(), UTF_8);
        assertEquals(0, client.waitFor(), errors);
        return seen;
    }
}
