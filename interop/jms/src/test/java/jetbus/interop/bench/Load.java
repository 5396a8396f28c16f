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
 * The JMS client of interop/bench. It runs a round for each line of input, which is the round's length in seconds, so
 * that the JVM stays warm. It answers each with a line of JSON, and any failure ends it.
 */
public final class Load {
    private Load() {
    }

    /** Takes the broker's URL, the queue, the {@link Round}'s pairs and batch, and the broker's process ids. */
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        List<ProcessHandle> broker = Arrays.stream(args).skip(4)
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow()).toList();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            try (Round round = new Round(args[0], args[1], Integer.parseInt(args[2]), Integer.parseInt(args[3]))) {
                System.out.println(measure(round, Double.parseDouble(line), broker));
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
