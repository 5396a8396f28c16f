package jetbus.interop.support;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import org.apache.qpid.jms.message.JmsMessageSupport;

/** The AMQP outcomes besides accepted that Qpid JMS can give a message in a CLIENT_ACKNOWLEDGE session. */
public enum Outcome {
    REJECTED(JmsMessageSupport.REJECTED),
    RELEASED(JmsMessageSupport.RELEASED),
    FAILED(JmsMessageSupport.MODIFIED_FAILED);

    private final int ackType;

    Outcome(int ackType) {
        this.ackType = ackType;
    }

    /** Settles the message, and all others that its session has handed out. */
    public void settle(Message message) throws JMSException {
        message.setIntProperty(JmsMessageSupport.JMS_AMQP_ACK_TYPE, ackType);
        message.acknowledge();
    }
}
