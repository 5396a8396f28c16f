package rest

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/broker"
)

const jsonType = "application/json"

// The limits on a body, in bytes. That on a message follows the broker's.
const (
	maxBody = 1 << 20
	// maxLargeBody is for a subscription with its rules, and for a message to test them with.
	maxLargeBody   = 16 << 20
	maxDefinitions = 64 << 20
)

// permitLargeBody asks ahead, so that only a caller with the right gets to fill the memory.
func (x *exchange) permitLargeBody(right access.Right) (err error) {
	if x.r.ContentLength > maxBody || x.r.ContentLength < 0 {
		_, err = x.call(broker.Permit{Right: right, Address: x.address})
	}
	return err
}

// decode reads the request's body, which must be an object with only the keys of into.
func (x *exchange) decode(into any, limit int64) error {
	// No form and no simple request of another origin's page can have this type.
	if media, _, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); media != jsonType && media != "application/merge-patch+json" {
		return statusError{http.StatusUnsupportedMediaType, errors.New("this request needs a body with Content-Type: application/json, as curl --json sends it")}
	}
	tooLarge := jms.Errorf(jms.TooLarge, "the body is larger than the limit of %d bytes", limit)
	if x.r.ContentLength > limit {
		return tooLarge
	}
	text, err := io.ReadAll(http.MaxBytesReader(x.w, io.NopCloser(&bodyReader{arrival: x.arrival}), limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	} else if jms.CodeOf(err) == jms.LimitExceeded {
		return err
	} else if err != nil {
		return invalid("cannot read the body: %v", err)
	}
	return unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), into)
}

// bodyReader reads as the memory for half-sent messages allows.
type bodyReader struct {
	arrival *broker.Arrival
	held    int
}

func (r *bodyReader) Read(p []byte) (int, error) {
	n, err := r.arrival.Read(p, r.held)
	r.held += n
	return n, err
}
