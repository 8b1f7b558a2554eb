package servicebus

import (
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/stretchr/testify/assert"
)

func TestBackOffDoublesUpToItsBound(t *testing.T) {
	q := Queue{Backoff: time.Second, MaxBackoff: time.Minute}
	for failures, want := range map[uint32]time.Duration{0: time.Second, 1: 2 * time.Second, 5: 32 * time.Second, 6: time.Minute, 40: time.Minute, 1 << 31: time.Minute} {
		assert.LessOrEqual(t, q.delay(failures), want)
		assert.GreaterOrEqual(t, q.delay(failures), want*9/10)
	}
}

func TestRenewalSurvivesASkewedClock(t *testing.T) {
	assert.Equal(t, 10*time.Second, renewalDelay(new(time.Now().Add(time.Hour))))
	assert.Equal(t, time.Second, renewalDelay(new(time.Now().Add(-time.Hour))))
	assert.Equal(t, time.Second, renewalDelay(nil))
}

func TestABusyBrokerIsTriedAgain(t *testing.T) {
	for err, want := range map[error]bool{
		&azservicebus.Error{Code: azservicebus.CodeConnectionLost}: true,
		&azservicebus.Error{Code: azservicebus.CodeTimeout}:        true,
		&amqp.Error{Condition: "com.microsoft:server-busy"}:        true,
		&azservicebus.Error{Code: azservicebus.CodeClosed}:         false,
		&azservicebus.Error{Code: azservicebus.CodeNotFound}:       false,
		&amqp.Error{Condition: "com.microsoft:entity-disabled"}:    false,
	} {
		assert.Equal(t, want, transient(err), "%v", err)
	}
}
