package cesdk

import (
	"net/http"
	"slices"
	"strings"
)

// handshake answers the validation request of the CloudEvents webhook specification.
func (h *handler) handshake(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("WebHook-Request-Origin")
	allowed := slices.ContainsFunc(h.AllowedOrigins, func(o string) bool { return o == "*" || strings.EqualFold(o, origin) })
	if origin == "" || !allowed {
		h.Logger.WarnContext(r.Context(), "cesdk: refused a webhook handshake: its origin is not in HandlerConfig.AllowedOrigins",
			"origin", origin[:min(len(origin), maxHostName)])
		errorResponse(http.StatusForbidden, "this origin may not send events").write(w)
		return
	}
	w.Header().Set("WebHook-Allowed-Origin", origin)
	w.Header().Set("WebHook-Allowed-Rate", "*")
	w.Header().Set("Allow", h.allowedMethods())
	w.WriteHeader(http.StatusOK)
}

const maxHostName = 253

// forPushService converts a response for a sender that only retries or discards.
// The response to a request as a whole becomes a retry, because nothing was kept
// and Event Grid discards an event after 400, 401, 403 or 413.
func (h *handler) forPushService(r *http.Request, rejection *response) *response {
	if rejection.status == http.StatusMethodNotAllowed { // No push service sent this.
		return rejection
	}
	h.Logger.WarnContext(r.Context(), "cesdk: asked a push service to retry a request", "reason", rejection.Error)
	return errorResponse(http.StatusServiceUnavailable, rejection.Error)
}
