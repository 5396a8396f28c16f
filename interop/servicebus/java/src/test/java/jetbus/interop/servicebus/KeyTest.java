package jetbus.interop.servicebus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.azure.core.exception.ClientAuthenticationException;
import com.azure.core.http.policy.PortPolicy;
import com.azure.core.http.policy.ProtocolPolicy;
import com.azure.messaging.servicebus.ServiceBusFailureReason;
import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.administration.ServiceBusAdministrationClientBuilder;
import com.azure.messaging.servicebus.administration.models.CreateQueueOptions;
import com.azure.messaging.servicebus.models.SubQueue;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import jetbus.interop.support.Broker;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** A broker with users, which checks each token's signature and audience. */
class KeyTest extends ServiceBusTest {
    private static final String ORDERS = "eu/orders";

    private int port;

    @Test
    void keyHasItsUsersRightsAndNoMore(@TempDir Path directory) throws IOException {
        Broker broker = new Broker(directory);
        broker.start("--users", "../testdata/users.yaml");
        closing(broker::stop);
        port = URI.create(broker.amqpUrl()).getPort();

        logIn("owner", "owner");
        admin.createQueue(ORDERS);
        admin.createQueue("inbox", new CreateQueueOptions().setForwardTo(ORDERS));
        admin.createTopic("Prices");
        admin.createSubscription("Prices", "audit");
        assertEquals(2, admin.listQueues().stream().count());
        assertEquals(1, admin.listRules("Prices", "audit").stream().count());

        logIn("shop", "shop");
        sender(ORDERS).sendMessage(new ServiceBusMessage("tea"));
        sender("Prices").scheduleMessage(new ServiceBusMessage("dear"), OffsetDateTime.now());
        assertUnauthorized(() -> receiver(options -> options.queueName(ORDERS)).peekMessage());
        assertAdminRefused(() -> admin.deleteQueue(ORDERS), "lacks the Manage right");

        logIn("billing", "billing");
        ServiceBusReceiverClient receiver = receiver(options -> options.queueName(ORDERS));
        receiver.deadLetter(expect(receiver, "tea"));
        assertHolds(receiver(options -> options.queueName(ORDERS).subQueue(SubQueue.DEAD_LETTER_QUEUE)), "tea");
        expect(receiver(options -> options.topicName("Prices").subscriptionName("audit")), "dear");
        assertUnauthorized(() -> sender(ORDERS).sendMessage(new ServiceBusMessage("tea")));

        logIn("owner", "shop");
        assertUnauthorized(() -> sender(ORDERS).sendMessage(new ServiceBusMessage("tea")));
        assertAdminRefused(() -> admin.getQueue(ORDERS), "made by no key of that name");
    }

    /** Makes new clients under a user's name, with the key that the holder has in the users file. */
    private void logIn(String user, String holder) {
        String login = "Endpoint=sb://localhost:" + port + ";UseDevelopmentEmulator=true;SharedAccessKeyName=" + user
                + ";SharedAccessKey=" + holder + "+key/only+for/these+tests/0000000000000=";
        clients = connect(login);
        admin = new ServiceBusAdministrationClientBuilder().connectionString(login)
                .addPolicy(new PortPolicy(port, true)).addPolicy(new ProtocolPolicy("http", true)).buildClient();
    }

    private static void assertUnauthorized(Executable call) {
        assertFails(ServiceBusFailureReason.UNAUTHORIZED, call);
    }

    private static void assertAdminRefused(Executable call, String phrase) {
        assertMentions(phrase, assertThrows(ClientAuthenticationException.class, call));
    }
}
