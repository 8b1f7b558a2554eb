package servicebus

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/stretchr/testify/assert"
)

func TestRetryable(t *testing.T) {
	for err, want := range map[error]bool{
		&azservicebus.Error{Code: azservicebus.CodeConnectionLost}:     true,
		&azservicebus.Error{Code: azservicebus.CodeTimeout}:            true,
		&amqp.Error{Condition: "com.microsoft:server-busy"}:            true,
		&azservicebus.Error{Code: azservicebus.CodeClosed}:             false,
		&azservicebus.Error{Code: azservicebus.CodeNotFound}:           false,
		&azservicebus.Error{Code: azservicebus.CodeUnauthorizedAccess}: false,
		&amqp.Error{Condition: "com.microsoft:entity-disabled"}:        false,
	} {
		assert.Equal(t, want, retryable(err, err), "%v", err)
	}
	assert.True(t, retryable(&azservicebus.Error{Code: azservicebus.CodeUnauthorizedAccess}, nil), "the token may only have expired")
}
