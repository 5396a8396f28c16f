package jetbus.interop.bench;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;

/** Makes the bodies of a round's messages, and checks that each arrives intact and exactly once. */
final class Ledger {
    private static final int BODY = 1024;
    /** A body is its producer, its number among that producer's, and noise that no broker can compress. */
    private static final int HEAD = 2 * Integer.BYTES;

    private final byte[] noise = new byte[BODY];
    /** By producer. Each is its own lock, so that consumers seldom wait for each other. */
    private final BitSet[] arrived;

    Ledger(int producers) {
        new Random().nextBytes(noise);
        arrived = new BitSet[producers];
        Arrays.setAll(arrived, producer -> new BitSet());
    }

    byte[] body(int producer, int number) {
        return ByteBuffer.wrap(noise.clone()).putInt(producer).putInt(number).array();
    }

    void receive(byte[] body) {
        if (body.length != BODY || !Arrays.equals(body, HEAD, BODY, noise, HEAD, BODY)) {
            throw new IllegalStateException("a damaged message arrived, or one of another round");
        }
        ByteBuffer head = ByteBuffer.wrap(body);
        int producer = head.getInt();
        int number = head.getInt();
        synchronized (arrived[producer]) {
            if (arrived[producer].get(number)) {
                throw new IllegalStateException("message " + number + " of producer " + producer + " arrived twice");
            }
            arrived[producer].set(number);
        }
    }

    void checkAllArrived(int producer, int sent) {
        synchronized (arrived[producer]) {
            int missing = arrived[producer].nextClearBit(0);
            if (missing != sent) {
                throw new IllegalStateException(
                        "producer " + producer + " sent " + sent + " messages, and the first missing is " + missing);
            }
        }
    }
}
