package jetbus.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jetbus.interop.support.BrokerTest;
import jetbus.interop.support.Serve;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker with users, each of whom has the least rights that its work needs. */
class SecurityTest extends BrokerTest {
    private static final String USERS = "--users=src/test/resources/users.yaml";
    private static final String SHOP = "jms.username=shop&jms.password=secret";
    private static final String BILLING = "jms.username=billing&jms.password=secret";
    private static final Queue OTHER = new JmsQueue("other");

    @Test
    @Serve(USERS)
    void wrongOrMissingLoginIsRefused() {
        assertThrows(JMSSecurityException.class, () -> connect("jms.username=shop&jms.password=wrong"));
        assertRefused(JMSSecurityException.class, this::connect, "log in");
        assertThrows(JMSSecurityRuntimeException.class,
                () -> new JmsConnectionFactory(broker.amqpUrl()).createContext("nobody", "secret"));
    }

    @Test
    @Serve(USERS)
    void missingRightIsRefusedAndTheSessionGoesOn() throws JMSException {
        Session shop = session(SHOP);
        Session billing = session(BILLING);

        assertRefused(JMSSecurityException.class, () -> shop.createConsumer(QUEUE), "shop", "Listen", "orders");
        assertRefused(JMSSecurityException.class, () -> browse(shop.createBrowser(QUEUE)), "Listen");
        assertRefused(JMSSecurityException.class, () -> billing.createProducer(QUEUE), "billing", "Send", "orders");
        assertRefused(JMSSecurityException.class, () -> billing.createConsumer(new JmsTopic("#")), "can match");

        shop.createProducer(QUEUE).send(shop.createTextMessage("tea"));
        expect(billing.createConsumer(QUEUE), "tea", 1);
    }

    @Test
    @Serve(USERS)
    void anonymousProducerNeedsTheRightForEachMessage() throws JMSException {
        Session shop = session(SHOP);
        MessageProducer producer = shop.createProducer(null);
        assertRefused(JMSSecurityException.class, () -> producer.send(OTHER, shop.createMessage()), "Send", "other");
        producer.send(QUEUE, shop.createTextMessage("kept"));

        Session transacted = session(Session.SESSION_TRANSACTED, SHOP);
        MessageProducer inTransaction = transacted.createProducer(null);
        inTransaction.send(QUEUE, transacted.createTextMessage("undone"));
        inTransaction.send(OTHER, transacted.createMessage());
        assertRefused(TransactionRolledBackException.class, transacted::commit, "Send", "other");

        assertEquals(List.of("kept"), drain(session(BILLING).createConsumer(QUEUE)));
    }

    @Test
    @Serve(USERS)
    void requestAndReplyNeedOnlyTheRightsOnTheRequestsQueue() throws JMSException {
        Session shop = session(SHOP);
        Queue replies = shop.createTemporaryQueue();
        Message request = shop.createTextMessage("tea");
        request.setJMSReplyTo(replies);
        shop.createProducer(QUEUE).send(request);

        Session billing = session(BILLING);
        Message received = expect(billing.createConsumer(QUEUE), "tea", 1);
        billing.createProducer(received.getJMSReplyTo()).send(billing.createTextMessage("invoice"));

        expect(shop.createConsumer(replies), "invoice", 1);
    }

    @Test
    @Serve(USERS)
    void durableSubscriptionBelongsToThoseWhoMayListenToItsTopic() throws JMSException {
        try (Connection connection = connect(BILLING, CLIENT_ID)) {
            connection.createSession().createDurableConsumer(TOPIC, "audit");
        }
        try (Connection connection = connect(SHOP, CLIENT_ID)) {
            Session shop = connection.createSession();
            shop.createProducer(TOPIC).send(shop.createTextMessage("dear"));
            assertThrows(JMSSecurityException.class, () -> shop.createDurableConsumer(TOPIC, "audit"));
            // This would replace it.
            assertThrows(JMSSecurityException.class, () -> shop.createDurableConsumer(new JmsTopic("news"), "audit"));
            assertThrows(JMSException.class, () -> shop.unsubscribe("audit"));
        }

        Session billing = session(BILLING, CLIENT_ID);
        try (MessageConsumer consumer = billing.createDurableConsumer(TOPIC, "audit")) {
            expect(consumer, "dear", 1);
        }
        billing.unsubscribe("audit");
    }

    @Test
    void clientCertificateLogsIn(@TempDir Path tls) throws Exception {
        run(tls, System.getProperty("jetbus.binary"), "cert", "--dir=.", "--client=till");
        run(tls, "openssl", "pkcs12", "-export", "-in", "client-till.pem", "-out", "till.p12",
                "-passout", "pass:changeit");
        run(tls, Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-importcert", "-noprompt",
                "-file", "ca.pem", "-keystore", "trust.p12", "-storepass", "changeit");
        broker.stop();
        broker.start(USERS, "--amqps=127.0.0.1:0", "--stomps=off", "--tls-cert=" + tls.resolve("cert.pem"),
                "--tls-key=" + tls.resolve("key.pem"), "--tls-client-ca=" + tls.resolve("ca.pem"));
        String trusting = broker.amqpsUrl() + "?transport.trustStorePassword=changeit&transport.trustStoreLocation="
                + tls.resolve("trust.p12");

        Session till = connectTo(trusting + "&amqp.saslMechanisms=EXTERNAL&transport.keyStorePassword=changeit"
                + "&transport.keyStoreLocation=" + tls.resolve("till.p12")).createSession();
        till.createProducer(QUEUE).send(till.createTextMessage("tea"));

        assertRefused(JMSSecurityException.class, () -> till.createConsumer(QUEUE), "till", "Listen");
        expect(connectTo(trusting + "&" + BILLING).createSession().createConsumer(QUEUE), "tea", 1);
    }

    private static void run(Path directory, String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), output);
    }
}
