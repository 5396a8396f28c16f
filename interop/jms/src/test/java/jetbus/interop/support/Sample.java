package jetbus.interop.support;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A JMS message type and a body as a plain value: a String, a byte[], a Map, a List for a
 * stream, a Serializable, or null.
 */
public record Sample(String name, Class<? extends Message> type, Object body) {
    public static final String NON_ASCII = "Grüße, 世界, مرحبا, 🚌";

    /** All six message types, with full, empty and absent bodies. */
    public static List<Sample> all() {
        Map<String, Object> values = primitives();
        return List.of(
                new Sample("bare message", Message.class, null),
                new Sample("text", TextMessage.class, NON_ASCII),
                new Sample("long text", TextMessage.class, NON_ASCII.repeat(100)),
                new Sample("empty text", TextMessage.class, ""),
                new Sample("null text", TextMessage.class, null),
                new Sample("bytes", BytesMessage.class, noise(1000)),
                new Sample("empty bytes", BytesMessage.class, new byte[0]),
                new Sample("map", MapMessage.class, values),
                new Sample("empty map", MapMessage.class, Map.of()),
                new Sample("stream", StreamMessage.class, new ArrayList<>(values.values())),
                new Sample("empty stream", StreamMessage.class, List.of()),
                new Sample("object", ObjectMessage.class, new Order(NON_ASCII, 3)),
                new Sample("null object", ObjectMessage.class, null));
    }

    /** The same bytes on every run. */
    public static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** Every type that a map or a stream can hold, in each width that AMQP gives it. */
    private static Map<String, Object> primitives() {
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("true", true);
        values.put("false", false);
        values.put("byte", Byte.MIN_VALUE);
        values.put("short", Short.MIN_VALUE);
        values.put("char", '世');
        values.put("small int", -1);
        values.put("int", Integer.MAX_VALUE);
        values.put("small long", 1L);
        values.put("long", Long.MIN_VALUE);
        values.put("float", 0.1f);
        values.put("double", Double.NaN);
        values.put(NON_ASCII, NON_ASCII);
        values.put("short bytes", noise(3));
        values.put("long bytes", noise(300));
        values.put("null", null);
        return values;
    }

    public Message create(Session session) throws JMSException {
        if (type == TextMessage.class) {
            return session.createTextMessage((String) body);
        }
        if (type == ObjectMessage.class) {
            return session.createObjectMessage((Serializable) body);
        }
        if (body instanceof byte[] bytes) {
            BytesMessage message = session.createBytesMessage();
            message.writeBytes(bytes);
            return message;
        }
        if (body instanceof Map<?, ?> entries) {
            MapMessage message = session.createMapMessage();
            for (Map.Entry<?, ?> entry : entries.entrySet()) {
                message.setObject((String) entry.getKey(), entry.getValue());
            }
            return message;
        }
        if (body instanceof List<?> items) {
            StreamMessage message = session.createStreamMessage();
            for (Object item : items) {
                message.writeObject(item);
            }
            return message;
        }
        return session.createMessage();
    }

    /** Checks that the message has this type and this body, down to the type of each value. */
    public void assertMatches(Message message) throws JMSException {
        assertInstanceOf(type, message, name);
        assertEquals(comparable(body), comparable(bodyOf(message)), name);
    }

    @Override
    public String toString() {
        return name;
    }

    private static Object bodyOf(Message message) throws JMSException {
        if (message instanceof BytesMessage bytes) {
            byte[] body = new byte[(int) bytes.getBodyLength()];
            bytes.readBytes(body);
            return body;
        }
        if (message instanceof MapMessage) {
            Map<?, ?> entries = message.getBody(Map.class);
            return entries == null ? Collections.emptyMap() : entries;
        }
        if (message instanceof StreamMessage stream) {
            List<Object> items = new ArrayList<>();
            try {
                while (true) {
                    items.add(stream.readObject());
                }
            } catch (MessageEOFException end) {
                return items;
            }
        }
        return message.getBody(Object.class);
    }

    /** Wraps byte arrays at any depth, since they are equal only to themselves. */
    private static Object comparable(Object value) {
        if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        }
        if (value instanceof List<?> items) {
            return items.stream().map(Sample::comparable).toList();
        }
        if (value instanceof Map<?, ?> entries) {
            Map<Object, Object> copy = new HashMap<>();
            entries.forEach((key, item) -> copy.put(key, comparable(item)));
            return copy;
        }
        return value;
    }

    private record Order(String article, int quantity) implements Serializable {
    }
}
