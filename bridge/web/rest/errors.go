package rest

import (
	"encoding/json"
	"errors"
	"net/http"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/definition"
)

// class is how the API names a kind of refusal.
type class struct {
	status int
	code   string
}

var classes = map[jms.Code]class{
	jms.Internal:       {http.StatusInternalServerError, "internal"},
	jms.NotFound:       {http.StatusNotFound, "not-found"},
	jms.NoSuchMessage:  {http.StatusNotFound, "not-found"},
	jms.NotAllowed:     {http.StatusBadRequest, "not-allowed"},
	jms.NotImplemented: {http.StatusBadRequest, "not-implemented"},
	jms.Unauthorized:   {http.StatusForbidden, "forbidden"},
	jms.Slowed:         {http.StatusTooManyRequests, "slowed"},
	jms.TooLarge:       {http.StatusRequestEntityTooLarge, "too-large"},
	jms.LimitExceeded:  {http.StatusConflict, "limit-exceeded"},
	jms.Exists:         {http.StatusConflict, "exists"},
	jms.InUse:          {http.StatusConflict, "in-use"},
	jms.Disabled:       {http.StatusConflict, "disabled"},
	jms.Stopping:       {http.StatusServiceUnavailable, "unavailable"},
	jms.TimedOut:       {http.StatusServiceUnavailable, "timed-out"},
}

// statusCodes name the refusals that are HTTP's own.
var statusCodes = map[int]string{
	http.StatusUnauthorized:         "unauthorized",
	http.StatusForbidden:            "forbidden",
	http.StatusMethodNotAllowed:     "method-not-allowed",
	http.StatusUnsupportedMediaType: "unsupported-media-type",
	http.StatusServiceUnavailable:   "unavailable",
}

// statusError is a refusal for which the broker has no class.
type statusError struct {
	status int
	error
}

func classOf(err error) class {
	if e, ok := errors.AsType[statusError](err); ok {
		return class{e.status, statusCodes[e.status]}
	}
	if c, ok := classes[jms.CodeOf(err)]; ok {
		return c
	}
	return class{http.StatusBadRequest, "invalid"}
}

func invalid(format string, args ...any) error { return jms.Errorf(jms.Invalid, format, args...) }

// Refuse answers as the API does, for a guard in front of it.
func Refuse(w http.ResponseWriter, status int, why error) { writeError(w, statusError{status, why}) }

func writeError(w http.ResponseWriter, err error) {
	c := classOf(err)
	body := api.Error{Code: c.code, Message: err.Error()}
	if mistake, ok := errors.AsType[*definition.Error](err); ok {
		body.Path = mistake.Path
	}
	if c.status == http.StatusServiceUnavailable || c.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, c.status, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // a client that left needs no answer
}
