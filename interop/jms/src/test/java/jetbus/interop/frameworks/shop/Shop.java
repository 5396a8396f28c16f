package jetbus.interop.frameworks.shop;

import org.apache.qpid.jms.JmsConnectionFactory;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.SendTo;

/** The Spring Boot application of docs/jms.md. Its settings are in application.properties. */
@SpringBootApplication
public class Shop {
    @Bean(destroyMethod = "stop")
    JmsPoolConnectionFactory connectionFactory(@Value("${jetbus.url}") String url) {
        JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();
        pool.setConnectionFactory(new JmsConnectionFactory(url));
        pool.setUseAnonymousProducers(false);
        return pool;
    }

    @JmsListener(destination = "orders")
    @SendTo("invoices")
    String bill(String order) {
        if (order.isBlank()) {
            throw new IllegalArgumentException("an empty order");
        }
        return "invoice for " + order;
    }
}
