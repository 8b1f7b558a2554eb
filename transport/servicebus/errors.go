package servicebus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
)

func codeOf(err error) azservicebus.Code {
	if e, ok := errors.AsType[*azservicebus.Error](err); ok {
		return e.Code
	}
	return ""
}

// transient reports whether receiving again can help. The client gives every
// network fault a code. What has none is lasting, but for a busy broker.
func transient(err error) bool {
	if code := codeOf(err); code != "" {
		return code == azservicebus.CodeConnectionLost || code == azservicebus.CodeTimeout || code == azservicebus.CodeLockLost
	}
	if e, ok := errors.AsType[*amqp.Error](err); ok {
		return e.Condition == "com.microsoft:server-busy" || e.Condition == "com.microsoft:operation-cancelled" ||
			e.Condition == amqp.ErrCondResourceLimitExceeded
	}
	var reply interface{ RPCCode() int }
	if errors.As(err, &reply) {
		return reply.RPCCode() == http.StatusRequestTimeout || reply.RPCCode() >= http.StatusInternalServerError
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// explain puts the cause of a lasting error in front of the broker's words.
func explain(err error) error {
	var broker amqp.Error
	if e, ok := errors.AsType[*amqp.Error](err); ok {
		broker = *e
	}
	switch {
	case codeOf(err) == azservicebus.CodeUnauthorizedAccess:
		return fmt.Errorf("the credentials are refused or lack the right to listen: %w", err)
	case codeOf(err) == azservicebus.CodeNotFound || broker.Condition == amqp.ErrCondNotFound:
		return fmt.Errorf("it does not exist: %w", err)
	case broker.Condition == amqp.ErrCondNotAllowed && strings.Contains(broker.Description, "session"):
		return fmt.Errorf("it has sessions enabled, and Consume needs a queue without them: %w", err)
	}
	return err
}
