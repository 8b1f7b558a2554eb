package eventcontract

import "github.com/eventcontract/eventcontract/wire"

// Limits bound one message. A field that is zero or negative takes its default.
// A message that exceeds a limit is refused at [StageLimit].
type Limits struct {
	// MaxBytes is the size of a message: 16 MiB by default, and 1 GiB at most.
	MaxBytes int
	// MaxDepth is how deep objects and arrays may nest: 256 levels by default,
	// and 10,000 at most.
	MaxDepth int
	// MaxMemory is how many bytes the decoded Go value may take: by default
	// 128 MiB, or 8 times MaxBytes if that is more. A short message can need far
	// more memory than its size, for example an array of empty objects that each
	// become a large struct.
	MaxMemory int
}

// WithDefaults returns the limits that are in force: each field that is not
// positive has its default, and each that is too large has its maximum.
func (l Limits) WithDefaults() Limits {
	inForce := wire.Limits(l)
	return Limits{MaxBytes: inForce.Bytes(), MaxDepth: inForce.Depth(), MaxMemory: inForce.Memory()}
}

// forBody returns the limits of a payload that comes apart from its envelope.
// It may nest one level less, so that the whole event can be written again.
func (l Limits) forBody() wire.Limits {
	body := wire.Limits(l)
	body.MaxDepth = max(1, body.Depth()-1)
	return body
}
