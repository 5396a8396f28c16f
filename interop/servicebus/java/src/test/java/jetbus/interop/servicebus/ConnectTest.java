package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.azure.core.amqp.AmqpTransportType;
import com.azure.core.http.policy.ProtocolPolicy;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The ways in, other than the plain port that every test uses. */
class ConnectTest extends ServiceBusTest {
    @ParameterizedTest
    @EnumSource(AmqpTransportType.class)
    void tlsPortServesAdminAndData(AmqpTransportType transport) {
        namespace.admin(namespace.tlsPort()).buildClient().createQueue(name);
        clients = connect(namespace.tlsConnectionString()).transportType(transport);
        String manyFrames = "secret".repeat(30_000);

        send(manyFrames);

        ServiceBusReceiverClient receiver = receiver();
        receiver.complete(expect(receiver, manyFrames));
        assertHolds(receiver);
    }

    @Test
    void adminClientWorksWithoutTls() {
        namespace.admin(namespace.plainPort()).addPolicy(new ProtocolPolicy("http", true)).buildClient()
                .createQueue(name);

        assertTrue(admin.getQueueExists(name));
    }

    @Test
    void entitiesOfTheEmulatorsFileAreThere() {
        sender("configured.topic").sendMessages(List.of(new ServiceBusMessage("text").setContentType("text/plain"),
                new ServiceBusMessage("{}").setContentType("application/json")));

        assertHolds(receiver(options -> options.topicName("configured.topic").subscriptionName("json")), "{}");
        assertEquals(Duration.ofMinutes(2), admin.getSubscription("configured.topic", "json").getLockDuration());
    }
}
