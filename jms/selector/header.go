package selector

import (
	"math"

	"jetbus/jms/message"
)

// headers are the identifiers that do not name an application property.
var headers = map[string]struct {
	op    op
	class class
}{
	"JMSCorrelationID":  {opCorrelationID, stringClass},
	"JMSDeliveryMode":   {opDeliveryMode, stringClass},
	"JMSDeliveryTime":   {opDeliveryTime, numberClass},
	"JMSExpiration":     {opExpiration, numberClass},
	"JMSMessageID":      {opMessageID, stringClass},
	"JMSPriority":       {opPriority, numberClass},
	"JMSRedelivered":    {opRedelivered, boolClass},
	"JMSTimestamp":      {opTimestamp, numberClass},
	"JMSType":           {opType, stringClass},
	"JMSXDeliveryCount": {opDeliveryCount, numberClass},
	"JMSXGroupID":       {opGroupID, stringClass},
	"JMSXGroupSeq":      {opGroupSeq, numberClass},
	"JMSXUserID":        {opUserID, stringClass},
}

var persistent, nonPersistent = stringValue("PERSISTENT"), stringValue("NON_PERSISTENT")

func (e *evaluator) header(field op, v *message.View) value {
	switch field {
	case opCorrelationID, opMessageID:
		return e.id(field, v)
	case opDeliveryCount:
		return intValue(min(int64(v.Deliveries())+1, math.MaxInt32))
	case opDeliveryMode:
		if v.Durable() {
			return persistent
		}
		return nonPersistent
	case opDeliveryTime:
		if at := v.DeliveryTime(); at != 0 {
			return longValue(int64(at))
		}
		return longValue(int64(v.Created()))
	case opExpiration:
		return longValue(int64(v.AbsoluteExpiry()))
	case opGroupID:
		return v.GroupID()
	case opGroupSeq:
		// A JMS client leaves out a sequence of 0.
		sequence := v.GroupSequence()
		if sequence.Type == message.NullField && v.GroupID().Type == message.NullField {
			return value{}
		}
		return intValue(sequence.Int)
	case opPriority:
		return intValue(int64(v.Priority()))
	case opRedelivered:
		return truthOf(v.Deliveries() > 0).value()
	case opTimestamp:
		return longValue(int64(v.Created()))
	case opType:
		return v.Subject()
	case opUserID:
		return v.UserID()
	default:
		return value{}
	}
}
