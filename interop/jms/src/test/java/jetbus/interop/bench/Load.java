package jetbus.interop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.JMSException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The JMS client of interop/bench. It runs a round for each line of input, so that the JVM stays warm, and answers
 * with a line of JSON. Any failure ends it.
 *
 * <p>A line is the {@link Round}'s URL, queue, pairs and batch, then its seconds, then the broker's process ids.
 */
public final class Load {
    private Load() {
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] words = line.split(" ");
            List<ProcessHandle> broker = Arrays.stream(words).skip(5)
                    .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow()).toList();
            try (Round round = new Round(words[0], words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]))) {
                System.out.println(measure(round, Double.parseDouble(words[4]), broker));
            } catch (JMSException e) {
                if (!String.valueOf(e.getMessage()).contains("amqp:not-implemented")) {
                    throw e;
                }
                System.out.println("{\"refused\": true}");
            }
        }
    }

    /** Connecting and closing are left out of the times. */
    private static String measure(Round round, double seconds, List<ProcessHandle> broker)
            throws JMSException, InterruptedException {
        List<ProcessHandle> client = List.of(ProcessHandle.current());
        round.connect();
        double brokerBefore = cpuSeconds(broker);
        double clientBefore = cpuSeconds(client);
        long start = System.nanoTime();
        long messages = round.run(start + (long) (seconds * 1e9));
        double took = (System.nanoTime() - start) / 1e9;
        double brokerCpu = cpuSeconds(broker) - brokerBefore;
        double clientCpu = cpuSeconds(client) - clientBefore;
        round.checkEmpty();
        return String.format(Locale.ROOT, "{\"deliveries\": %d, \"seconds\": %f, \"brokerCPU\": %f, \"clientCPU\": %f}",
                messages, took, brokerCpu, clientCpu);
    }

    private static double cpuSeconds(List<ProcessHandle> processes) {
        return processes.stream().map(process -> process.info().totalCpuDuration().orElseThrow())
                .mapToLong(Duration::toNanos).sum() / 1e9;
    }

    /** Ends the program from any thread. Qpid JMS would swallow what a listener throws, and redeliver. */
    static void fail(Throwable failure) {
        failure.printStackTrace();
        System.exit(1);
    }
}
