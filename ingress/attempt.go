package ingress

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An attempt is one delivery on its way through the stages. A stage that
// refuses the message returns a *Refusal; any other error asks for it again.
type attempt struct {
	*Consumer
	delivery Delivery
	report   Report

	handlerRan bool
	handlerErr error
	scratch    [64]byte // holds most business keys
}

func (a *attempt) run(ctx context.Context) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Retry, fmt.Errorf("ingress: %w", err)
	}
	event, err := a.decode(ctx)
	if err != nil {
		return Retry, err
	}
	a.report.Identity = event.identity()
	believed, err := a.checkTenant(ctx, event.TenantClaims())
	if err != nil {
		return Retry, err
	}
	return a.handleOnce(ctx, a.keys(event, believed), event)
}

// checkTenant returns the claims that are believed without being the verified tenant.
func (a *attempt) checkTenant(ctx context.Context, claims []string) ([]string, error) {
	verified := a.delivery.Tenant
	claims = slices.DeleteFunc(claims, func(claim string) bool { return claim == verified && verified != "" })
	slices.Sort(claims)
	claims = slices.Compact(claims)
	for _, claim := range claims {
		var accepted bool
		err := guard("the AcceptTenant hook", func() (err error) {
			if a.config.AcceptTenant != nil {
				accepted, err = a.config.AcceptTenant(ctx, claim)
			}
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case accepted:
		case verified == "":
			return nil, refuse(StageTenant, "", "x-tenant", "the event claims a tenant, and the transport verified none", nil)
		default:
			return nil, refuse(StageTenant, "", "x-tenant", "the event claims another tenant than the transport verified", nil)
		}
	}
	return claims, nil
}

// keys must never change: inboxes store them.
func (a *attempt) keys(event call, believed []string) Keys {
	name, tenant, id := a.config.Name, a.delivery.Tenant, &a.report.Identity
	keys := Keys{Consumer: name}
	if a.delivery.Bare == nil {
		keys.Delivery = keyOf(append([]string{"delivery", name, tenant, id.Source, id.ID}, believed...)...)
	}
	if fact, ok := event.AppendKey(a.scratch[:0]); ok {
		keys.Business = keyOf(append([]string{"business", name, tenant, id.Source, a.routes[id.Type].spec.Name, string(fact)}, believed...)...)
	}
	return keys
}

func (a *attempt) handleOnce(ctx context.Context, keys Keys, event call) (Outcome, error) {
	outcome, err := a.config.Inbox.Once(ctx, keys, func(ctx context.Context) error {
		if a.config.Observe != nil {
			defer func(start time.Time) { a.report.InHandler = time.Since(start) }(time.Now())
		}
		a.handlerRan = true
		a.handlerErr = guard("the handler", func() error { return event.run(ctx) })
		return a.handlerErr
	})
	switch {
	case a.handlerErr != nil:
		if _, permanent := errors.AsType[permanentError](a.handlerErr); permanent {
			return Retry, refuse(StageHandler, "", "permanent", "the handler cannot ever take this event", a.handlerErr)
		}
		return Retry, a.handlerErr
	case err == nil && outcome == Retry:
		return Retry, errors.New("ingress: the inbox gave neither an outcome nor an error")
	case err == nil:
		return outcome, nil
	case a.handlerRan: // A deferred constraint or trigger can quote what the handler wrote.
		return Retry, hide("the inbox's commit", err)
	default:
		return Retry, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

func (a *attempt) quarantine(ctx context.Context, fallback Quarantine) (Outcome, error) {
	q, refusal := a.config.Quarantine, a.report.Refusal
	if q == nil {
		q = fallback
	}
	if q == nil {
		return Retry, fmt.Errorf("ingress: no quarantine for a message %w", refusal)
	}
	rejected := Rejected{Consumer: a.config.Name, Identity: a.report.safe(), Refusal: *refusal, Delivery: a.delivery.clone()}
	if err := guard("the quarantine", func() error { return q.Put(ctx, rejected) }); err != nil {
		causes := errors.Join(errors.Unwrap(err), refusal)
		return Retry, &hiddenError{text: err.Error() + " for a message " + refusal.Error(), cause: func() error { return causes }}
	}
	return Quarantined, nil
}
