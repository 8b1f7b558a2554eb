package storecmd

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/sqlstore"
)

var stages = []ingress.Stage{
	ingress.StageLimit, ingress.StageSyntax, ingress.StageEnvelope, ingress.StageAuthorize,
	ingress.StageRouting, ingress.StagePayload, ingress.StageTenant, ingress.StageHandler,
}

// parseFilter declares the filter flags, parses the arguments, and returns the selection.
func (inv *invocation) parseFilter() (filter sqlstore.Filter, err error) {
	inv.textFlag("id", "select by the event's `ID`", assignTo(&filter.EventID))
	inv.textFlag("type", "select by event `TYPE`, or by a prefix that ends in *", assignTo(&filter.Type))
	inv.textFlag("tenant", "select by `TENANT`", assignTo(&filter.Tenant))
	inv.textFlag("contains", "select messages that contain `TEXT`, in any letter case", assignTo(&filter.Contains))
	inv.textFlag("stage", fmt.Sprintf("select by `STAGE`, one of %s", stages), func(value string) error {
		if filter.Stage = ingress.Stage(value); !slices.Contains(stages, filter.Stage) {
			return fmt.Errorf("the stages are %s", stages)
		}
		return nil
	})
	inv.textFlag("since", "select messages first refused at or after `TIME`: "+timeForms, func(value string) (err error) {
		filter.Since, err = parseTime(value)
		return err
	})
	inv.textFlag("until", "select messages first refused before `TIME`", func(value string) (err error) {
		filter.Until, err = parseTime(value)
		return err
	})
	err = inv.parse()
	filter.Numbers = inv.numbers
	return filter, err
}

func selectsAll(filter sqlstore.Filter) bool { return reflect.ValueOf(filter).IsZero() }

const (
	day       = 24 * time.Hour
	timeForms = "an age such as 90m or 7d, a date in UTC such as 2026-03-17, or 2026-03-17T09:41:26Z"
)

func parseTime(text string) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Now().Add(-time.Duration(days) * day), nil
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("give " + timeForms)
}
