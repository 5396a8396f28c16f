package jetbus.interop;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import jetbus.interop.support.Broker;
import jetbus.interop.support.Broker.Ending;
import jetbus.interop.support.Cluster;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client that is given one node of three learns of the others, and outlasts any of them. */
@Timeout(180)
class ClusterTest {
    private static final Queue QUEUE = new JmsQueue("orders");
    private static final String BILLING = "namespaces: {billing: {}}";

    private final Cluster cluster = new Cluster();
    private final List<JMSContext> contexts = new CopyOnWriteArrayList<>();

    @TempDir
    Path directory;

    @RegisterExtension
    final AfterTestExecutionCallback showLogsOnFailure = context -> {
        if (context.getExecutionException().isPresent()) {
            for (Broker node : cluster.nodes()) {
                System.err.printf("jetbus log of a node:%n%s%n", node.log());
            }
        }
    };

    @AfterEach
    void stop() throws InterruptedException {
        try {
            contexts.forEach(JMSContext::close);
        } finally {
            cluster.kill();
        }
    }

    @ParameterizedTest(name = "that node is the owner: {0}")
    @ValueSource(booleans = {true, false})
    void outlastsAKillOfTheOnlyNodeThatItWasGiven(boolean owner) throws Throwable {
        cluster.start(directory, "");
        Broker given = cluster.find(owner);
        JMSContext context = failover(given.amqpUrl());

        List<String> sent = sendThrough(context, List.of(given::kill));

        assertEquals(sent, drain(context));
    }

    @Test
    void outlastsARollingRestartAndStaysInItsNamespace() throws Throwable {
        cluster.start(directory, BILLING);
        Broker given = cluster.nodes().get(0);
        JMSContext context = failover(given.amqpUrl() + "?amqp.vhost=billing");

        List<String> sent = sendThrough(context,
                cluster.nodes().stream().<Executable>map(node -> () -> node.restart(Ending.SIGTERM)).toList());

        cluster.awaitOwners(2);
        assertEquals(sent, drain(context));
        assertNull(connect(given.amqpUrl()).createConsumer(QUEUE).receiveNoWait());
    }

    @Test
    void vhostPicksTheNamespaceOnEveryNodeAndTransactionsAreRelayed() throws Exception {
        cluster.start(directory, BILLING);
        cluster.awaitOwners(2);
        for (Broker node : cluster.nodes()) {
            for (String vhost : List.of("billing", "no.such.host")) {
                JMSContext transacted = connect(node.amqpUrl() + "?amqp.vhost=" + vhost, JMSContext.SESSION_TRANSACTED);
                transacted.createProducer().send(QUEUE, "rolled back");
                transacted.rollback();
                transacted.createProducer().send(QUEUE, vhost);
                transacted.commit();
            }
        }

        String url = cluster.nodes().get(0).amqpUrl();
        assertEquals(List.of("billing", "billing", "billing"), drain(connect(url + "?amqp.vhost=billing")));
        assertEquals(List.of("no.such.host", "no.such.host", "no.such.host"), drain(connect(url)));
    }

    /** Sends without a pause, before and after each fault, and returns what was confirmed. */
    private List<String> sendThrough(JMSContext context, List<Executable> faults) throws Throwable {
        Semaphore confirmed = new Semaphore(0);
        AtomicBoolean over = new AtomicBoolean();
        FutureTask<List<String>> sender = new FutureTask<>(() -> {
            List<String> sent = new ArrayList<>();
            for (; !over.get(); confirmed.release()) {
                String text = Integer.toString(sent.size());
                context.createProducer().setProperty("_AMQ_DUPL_ID", text).send(QUEUE, text);
                sent.add(text);
            }
            return sent;
        });
        new Thread(sender).start();
        try {
            awaitMore(confirmed);
            for (Executable fault : faults) {
                fault.execute();
                awaitMore(confirmed);
            }
        } finally {
            over.set(true);
        }
        return sender.get();
    }

    private static void awaitMore(Semaphore confirmed) throws InterruptedException {
        confirmed.drainPermits();
        assertTrue(confirmed.tryAcquire(50, 60, SECONDS), "sends are not confirmed");
    }

    /** Reads up to a mark of its own, so that no wait has to run out. */
    private static List<String> drain(JMSContext context) {
        context.createProducer().send(QUEUE, "end");
        List<String> texts = new ArrayList<>();
        JMSConsumer consumer = context.createConsumer(QUEUE);
        for (String text; !(text = consumer.receiveBody(String.class)).equals("end");) {
            texts.add(text);
        }
        return texts;
    }

    private JMSContext failover(String url) {
        return connect("failover:(" + url + ")?failover.maxReconnectDelay=200&jms.clientID=shop");
    }

    private JMSContext connect(String url) {
        return connect(url, JMSContext.AUTO_ACKNOWLEDGE);
    }

    private JMSContext connect(String url, int mode) {
        JMSContext context = new JmsConnectionFactory(url).createContext(mode);
        contexts.add(context);
        return context;
    }
}
