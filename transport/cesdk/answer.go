package cesdk

import (
	"encoding/json"
	"net/http"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
)

// An answer is an HTTP response. It holds no text from the request's payloads,
// and none from the errors of handlers and hooks.
type answer struct {
	status int

	Error  string   `json:"error,omitempty"`  // what is wrong with the request as a whole
	Events []result `json:"events,omitempty"` // in the order of the request
}

type result struct {
	ID         string                    `json:"id,omitempty"`
	Outcome    string                    `json:"outcome"`
	Stage      ingress.Stage             `json:"stage,omitempty"`
	Violations []eventcontract.Violation `json:"violations,omitempty"`
}

func failure(status int, problem string) *answer { return &answer{status: status, Error: problem} }

// answerFor asks for the whole request again if any event needs it: the others
// are then duplicates. Otherwise the first refusal gives the status.
func answerFor(reports []ingress.Report) *answer {
	a := &answer{status: http.StatusNoContent}
	for _, r := range reports {
		if r.Err != nil {
			a.status = http.StatusServiceUnavailable
		} else if r.Refusal != nil && a.status == http.StatusNoContent {
			a.status = statusOf(r.Refusal.Stage)
		}
	}
	if a.status == http.StatusNoContent {
		return a
	}
	for _, r := range reports {
		event := result{ID: r.ID, Outcome: r.Outcome.String()}
		if r.Outcome == ingress.Quarantined {
			// The sender is not told whether a copy was kept.
			event.Outcome, event.Stage, event.Violations = "refused", r.Refusal.Stage, r.Refusal.Violations
		}
		a.Events = append(a.Events, event)
	}
	return a
}

func statusOf(stage ingress.Stage) int {
	switch stage {
	case ingress.StageLimit:
		return http.StatusRequestEntityTooLarge
	case ingress.StageAuthorize, ingress.StageTenant:
		return http.StatusForbidden
	case ingress.StageHandler:
		return http.StatusUnprocessableEntity
	default:
		return http.StatusBadRequest
	}
}

func (a *answer) write(w http.ResponseWriter) {
	if a.status == http.StatusNoContent {
		w.WriteHeader(a.status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a) // A sender that has gone will try again.
}
