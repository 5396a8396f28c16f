package rest

import (
	"net/http"

	"jetbus/bridge/internal/login"
	"jetbus/jms"
	"jetbus/jms/access"
)

func (h *Handler) login(w http.ResponseWriter, r *http.Request) (jms.Identity, error) {
	identity, err := login.HTTP(h.Node, r)
	if jms.CodeOf(err) != jms.Unauthorized {
		return identity, err
	}
	// For Basic a browser would open its own dialog, and from then on add the password to any page's request.
	if !IsBrowser(r.Header) && r.Header.Get("X-Requested-With") == "" {
		w.Header().Add("WWW-Authenticate", `Basic realm="jetbus", charset="UTF-8"`)
	}
	w.Header().Add("WWW-Authenticate", `SharedAccessSignature realm="jetbus"`)
	return identity, statusError{http.StatusUnauthorized, err}
}

// IsBrowser looks for headers that a page cannot take away. A GET to the page's
// own origin over plain HTTP has only Accept-Language. Node's fetch sends that
// too, but with a Sec-Fetch-Mode, which a page cannot add.
func IsBrowser(h http.Header) bool {
	has := func(name string) bool { return len(h.Values(name)) > 0 }
	return has("Origin") || has("Sec-Fetch-Site") || has("Accept-Language") && !has("Sec-Fetch-Mode")
}

// Require puts the API's login before what is about this node, and so needs a right in all namespaces.
func (h *Handler) Require(right access.Right, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		identity, err := h.login(w, r)
		if err == nil {
			err = h.Node.Permit(identity, right)
		}
		if err != nil {
			writeError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
