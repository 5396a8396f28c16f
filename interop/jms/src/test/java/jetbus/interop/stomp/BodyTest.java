package jetbus.interop.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jetbus.interop.stomp.Script.Frame;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Sample;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Maps, streams and objects, as Qpid JMS and a stomp.py script see each other's. */
class BodyTest extends BrokerTest {
    private static final Sample MAP = new Sample("map", MapMessage.class, order());
    private static final String MAP_JSON = """
            {"city":"Zürich","quantity":3,"serial":9007199254740993,"price":2.5,"urgent":true}""";

    private static final Sample CLASSIC_MAP =
            new Sample("map", MapMessage.class, new TreeMap<>(Map.of("city", "Zürich", "quantity", 3)));
    private static final String CLASSIC_JSON = """
            {"map":{"entry":[{"string":["city","Zürich"]},{"string":"quantity","int":3}]}}""";

    private static final Sample STREAM =
            new Sample("stream", StreamMessage.class, Arrays.asList("Zürich", 3, 2.5, true, null));
    private static final String STREAM_JSON = """
            ["Zürich",3,2.5,true,null]""";

    private static final Sample OBJECT = new Sample("object", ObjectMessage.class, LocalDate.of(2000, 2, 29));

    @Test
    void mapReachesAScriptAsPlainJson() throws Exception {
        Frame frame = toStomp(MAP);

        frame.assertHas("amq-msg-type:map", "transformation:jms-map-json");
        assertEquals(MAP_JSON, frame.text());
    }

    @ParameterizedTest
    @ValueSource(strings = {"amq-msg-type:map", "transformation:jms-map-json"})
    void plainJsonReachesJmsAsAMap(String header) throws Exception {
        MAP.assertMatches(toJms(MAP_JSON.getBytes(UTF_8), header));
    }

    @Test
    void classicJsonReachesJmsAsAMap() throws Exception {
        CLASSIC_MAP.assertMatches(toJms(CLASSIC_JSON.getBytes(UTF_8), "transformation:jms-map-json"));
    }

    @Test
    void scriptThatAsksForItGetsClassicJson() throws Exception {
        assertEquals(CLASSIC_JSON, toStomp(CLASSIC_MAP, "transformation:jms-map-json").text());
    }

    @Test
    void streamReachesAScriptAsJson() throws Exception {
        Frame frame = toStomp(STREAM);

        frame.assertHas("amq-msg-type:stream");
        assertEquals(STREAM_JSON, frame.text());
    }

    @Test
    void jsonReachesJmsAsAStream() throws Exception {
        STREAM.assertMatches(toJms(STREAM_JSON.getBytes(UTF_8), "amq-msg-type:stream"));
    }

    @Test
    void objectReachesAScriptSerialized() throws Exception {
        Frame frame = toStomp(OBJECT);

        frame.assertHas("amq-msg-type:object");
        assertEquals(OBJECT.body(), new ObjectInputStream(new ByteArrayInputStream(frame.body())).readObject());
    }

    @Test
    void serializedBytesReachJmsAsAnObject() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream objects = new ObjectOutputStream(bytes)) {
            objects.writeObject(OBJECT.body());
        }

        OBJECT.assertMatches(toJms(bytes.toByteArray(), "amq-msg-type:object"));
    }

    /** A script that forwards a message with its headers must not change what JMS takes it for. */
    @Test
    void forwardedMessageKeepsItsType() throws Exception {
        Sample bare = new Sample("bare message", Message.class, null);
        for (Sample sample : List.of(MAP, STREAM, OBJECT, bare)) {
            Frame frame = toStomp(sample);
            String[] headers = frame.headers().entrySet().stream()
                    .map(header -> header.getKey() + ":" + header.getValue()).toArray(String[]::new);

            sample.assertMatches(toJms(frame.body(), headers));
        }
    }

    private static Map<String, Object> order() {
        Map<String, Object> order = new LinkedHashMap<>();
        order.put("city", "Zürich");
        order.put("quantity", 3);
        order.put("serial", (1L << 53) + 1);
        order.put("price", 2.5);
        order.put("urgent", true);
        return order;
    }

    private Frame toStomp(Sample sample, String... headers) throws IOException, JMSException {
        Session session = session();
        session.createProducer(QUEUE).send(sample.create(session));
        try (Script script = Script.consume(broker, "/queue/orders", headers)) {
            return script.take();
        }
    }

    private Message toJms(byte[] body, String... headers) throws IOException, JMSException {
        try (Script script = new Script(broker, "send", "/queue/orders", headers)) {
            script.write(body);
        }
        try (Session session = session()) {
            return receive(session.createConsumer(QUEUE));
        }
    }
}
