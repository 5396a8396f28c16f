package jetbus.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jetbus.interop.frameworks.shop.Shop;
import jetbus.interop.support.BrokerTest;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;

/** The Spring Boot set-up of docs/jms.md. */
class SpringBootTest extends BrokerTest {
    @Test
    void applicationSendsListensRepliesAndRollsBack() throws JMSException {
        try (ConfigurableApplicationContext shop = SpringApplication.run(Shop.class,
                "--jetbus.url=" + broker.amqpUrl(), "--spring.main.banner-mode=off")) {
            JmsTemplate template = shop.getBean(JmsTemplate.class);

            template.convertAndSend("orders", " ");
            template.convertAndSend("orders", "tea");

            assertEquals("invoice for tea", template.receiveAndConvert("invoices"));
            assertEquals(" ", template.receiveAndConvert("orders/$DeadLetterQueue"));
            Message reply = template.sendAndReceive("orders", session -> session.createTextMessage("milk"));
            assertNotNull(reply, "no reply");
            assertEquals("invoice for milk", reply.getBody(String.class));
        }

        assertNothingAvailable(QUEUE);
    }
}
