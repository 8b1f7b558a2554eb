package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/ingress"
)

// A Filter selects quarantine entries. An entry must match every field that is set.
type Filter struct {
	// Numbers lists the entries by [Entry.Number].
	Numbers []int64
	// EventID is the event's id attribute.
	EventID string
	// Type is an exact event type, or a prefix followed by "*".
	Type  string
	Stage ingress.Stage
	// Tenant is the verified tenant or the accepted tenant claim.
	Tenant string
	// Since and Until bound the time of the first refusal. Until is exclusive.
	Since, Until time.Time
	// Contains is text to look for in the body, the attributes, the sender and
	// the reason, in any letter case. It is also found behind JSON escapes and in
	// data_base64. This reads the body of every entry that matches otherwise.
	Contains string
}

// where returns the conditions that SQL can check, and appends their arguments.
func (f *Filter) where(args []any) (string, []any) {
	var conditions string
	add := func(set bool, comparison string, value any) {
		if set {
			args = append(args, value)
			conditions += fmt.Sprintf(" AND %s $%d", comparison, len(args))
		}
	}
	add(f.EventID != "", "event_id =", f.EventID)
	add(f.Type != "" && !strings.HasSuffix(f.Type, "*"), "event_type =", f.Type)
	add(f.Stage != "", "stage =", string(f.Stage))
	add(!f.Since.IsZero(), "rejected_at >=", f.Since.UnixMicro())
	add(!f.Until.IsZero(), "rejected_at <", f.Until.UnixMicro())
	return conditions, args
}

// matchesMetadata checks the remaining conditions that need no body.
func (f *Filter) matchesMetadata(e *Entry) bool {
	prefix, wildcard := strings.CutSuffix(f.Type, "*")
	return (!wildcard || strings.HasPrefix(e.Type, prefix)) &&
		(f.Tenant == "" || f.Tenant == e.Tenant || f.Tenant == e.ClaimedTenant)
}

func (f *Filter) matchesContent(e *Entry) bool {
	if f.Contains == "" {
		return true
	}
	texts := []string{string(e.Body), e.Reason, e.Sender}
	for _, a := range e.Attributes {
		texts = append(texts, a.Value)
	}
	return containsText(f.Contains, texts...)
}

// pageSize is the number of entries that one query reads.
const pageSize = 256

// walk visits the matching entries that exist when it starts, in order, until
// visit returns false. It holds no connection during a visit.
func (s *Store) walk(ctx context.Context, consumer string, filter Filter, withBody bool, visit func(Entry) bool) error {
	type span struct{ after, last int64 }
	var spans []span
	for _, number := range slices.Compact(slices.Sorted(slices.Values(filter.Numbers))) {
		spans = append(spans, span{number - 1, number})
	}
	if len(spans) == 0 {
		spans = []span{{}}
		if err := s.query(ctx, into(&spans[0].last), `SELECT COALESCE(MAX(id), 0) FROM {quarantine} WHERE consumer = $1`, consumer); err != nil {
			return err
		}
	}
	for _, rest := range spans {
		for rest.after < rest.last {
			page, err := s.readPage(ctx, consumer, &filter, rest.after, rest.last)
			if err != nil {
				return err
			}
			if more, err := s.visitPage(ctx, page, &filter, withBody, visit); err != nil || !more {
				return err
			}
			if len(page) < pageSize {
				break
			}
			rest.after = page[len(page)-1].Number
		}
	}
	return nil
}

func (s *Store) readPage(ctx context.Context, consumer string, filter *Filter, after, last int64) (page []Entry, err error) {
	conditions, args := filter.where([]any{consumer, after, last, pageSize})
	err = s.query(ctx, func(rows *sql.Rows) error {
		e, err := scanEntry(rows)
		e.Consumer = consumer
		page = append(page, e)
		return err
	}, `SELECT `+entryColumns+` FROM {quarantine} WHERE consumer = $1 AND id > $2 AND id <= $3`+conditions+` ORDER BY id LIMIT $4`, args...)
	return page, err
}

// visitPage reports whether the walk should go on.
func (s *Store) visitPage(ctx context.Context, page []Entry, filter *Filter, withBody bool, visit func(Entry) bool) (bool, error) {
	for _, e := range page {
		matches := filter.matchesMetadata(&e)
		if matches && (withBody || filter.Contains != "") {
			exists := false // The entry may have been deleted since the page was read.
			if err := s.query(ctx, into(&exists, &e.Body), `SELECT TRUE, body FROM {quarantine} WHERE id = $1`, e.Number); err != nil {
				return false, err
			}
			matches = exists && filter.matchesContent(&e)
		}
		if matches && !visit(e) {
			return false, nil
		}
	}
	return true, nil
}
