package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/client"
	"jetbus/cmd/jetbus/internal/exit"
)

// maxRefusal is how much of a refusal is read.
const maxRefusal = 1 << 20

// Error is a refusal by the broker.
type Error struct{ Body api.Error }

func (e *Error) Error() string { return strings.ReplaceAll(e.Body.Message, "\n", `\n`) }

// Exists reports whether err refuses a name that is taken.
func Exists(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Body.Code == "exists"
}

var exitCodes = map[int]exit.Code{
	http.StatusBadRequest:         exit.Usage,
	http.StatusUnauthorized:       exit.NotAllowed,
	http.StatusForbidden:          exit.NotAllowed,
	http.StatusTooManyRequests:    exit.NotAllowed,
	http.StatusNotFound:           exit.NotFound,
	http.StatusConflict:           exit.Conflict,
	http.StatusBadGateway:         exit.Unreachable,
	http.StatusServiceUnavailable: exit.Unreachable,
	http.StatusGatewayTimeout:     exit.Unreachable,
}

func (c *Client) refusal(r *http.Response) error {
	e := new(Error)
	text, _ := io.ReadAll(io.LimitReader(r.Body, maxRefusal)) // half of one is no JSON
	if json.Unmarshal(text, &e.Body) != nil || e.Body.Code == "" {
		if r.StatusCode == http.StatusBadRequest && r.TLS == nil && bytes.Contains(text, []byte("HTTPS")) {
			return exit.Errorf(exit.Unreachable, "%s requires TLS: use an https:// URL", c.URL())
		}
		if exitCodes[r.StatusCode] == exit.Unreachable {
			return exit.Errorf(exit.Unreachable, "the broker at %s is not serving now: try again shortly (%s)", c.URL(), r.Status)
		}
		if to, err := r.Location(); err == nil {
			return exit.Errorf(exit.Unreachable, "%s redirects to %s://%s, which is not followed: if that is the broker, name it with --url",
				c.URL(), to.Scheme, to.Host)
		}
		return c.foreign(r.Status)
	}
	if r.StatusCode == http.StatusUnauthorized {
		return exit.Errorf(exit.NotAllowed, "%w (log in with --user and JETBUS_PASSWORD, or with --client-cert)", e)
	}
	return exit.With(cmp.Or(exitCodes[r.StatusCode], exit.Failure), e)
}

func (c *Client) foreign(answer string) error {
	return exit.Errorf(exit.Unreachable, "%s does not answer as jetbus does: check that --url or JETBUS_ADMIN_URL is the broker's HTTP port (%s)",
		c.URL(), answer)
}

// unanswered explains why a request got no answer, or half of one.
func (c *Client) unanswered(method string, err error) error {
	failed, _ := errors.AsType[*net.OpError](err)
	untrusted := client.Untrusted(err, c.URL(), "--tls-ca")
	switch {
	case errors.Is(err, context.Canceled), exit.CodeOf(err) == exit.NotAllowed:
		return err
	case untrusted != nil:
		return untrusted
	case failed != nil && failed.Op == "dial":
		return exit.Errorf(exit.Unreachable, `no broker answers at %s: start one with "jetbus serve", or name another with --url or JETBUS_ADMIN_URL (%w)`, c.URL(), err)
	}
	doubt := ", so the change may or may not have been made"
	if method == http.MethodGet {
		doubt = ""
	}
	return exit.Errorf(exit.Unreachable, "no answer came from %s%s: check that it is the broker's HTTP port, and whether that takes TLS (%w)", c.URL(), doubt, err)
}
